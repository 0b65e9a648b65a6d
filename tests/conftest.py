import os
import re
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from autograder.sandbox import confinement
from autograder.spec.curriculum import CURRICULUM_VARIABLE, curriculum

# nbval would run its notebooks against the built-in curriculum.
collect_ignore = ["toy_course"]

# Without these Chromium tries to reach its maker's servers at every start.
OFFLINE_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def _toy_course():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(CURRICULUM_VARIABLE, "toy_exercises")
        patch.setenv("PYTHONPATH", str(curriculum().root), prepend=os.pathsep)
        yield curriculum()


@pytest.fixture
def toy():
    """The toy curriculum, handed to the engine and to any process that the test starts."""
    with _toy_course() as handed:
        yield handed


@pytest.fixture(scope="module")
def toy_module():
    """`toy`, for a whole file whose fixtures need it too."""
    with _toy_course() as handed:
        yield handed


@pytest.fixture
def pretend_gpu(monkeypatch):
    """The test runs on a machine whose best device is the pretend GPU."""
    from autograder.checking.pretend_gpu import GPU, PretendGPU
    from tests.pretend_kernel import choose_the_pretend_gpu

    choose_the_pretend_gpu(monkeypatch)
    with PretendGPU():
        yield GPU


@pytest.fixture(scope="session")
def browser():
    """Headless Chromium, as a playwright Browser."""
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("there is no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=chromium, args=OFFLINE_FLAGS)
        yield launched
        launched.close()


@pytest.fixture(scope="session")
def confined_threads():
    """Skips for a root in a default container, where confined code gets no threads."""
    status = Path("/proc/self/status").read_text(encoding="utf-8")
    if os.getuid() == 0 and not int(re.search(r"CapEff:\s*(\w+)", status)[1], 16) & 1 << 19:
        pytest.skip("root lacks CAP_SYS_PTRACE")


def pytest_runtest_setup(item):
    """On Linux a missing Landlock fails, or the guards would go untested with CI green."""
    if item.get_closest_marker("confined") and (reason := confinement.unavailable("landlock")):
        stop = pytest.fail if sys.platform == "linux" else pytest.skip
        stop(f"this machine cannot confine code: {reason}")
