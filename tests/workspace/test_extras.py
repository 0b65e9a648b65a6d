"""A learner's commands work without a grader's packages, and a grader's say what to install."""

import os
import subprocess
import sys
import tomllib
from importlib import metadata

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import run
from autograder.exercises import CURRICULUM
from autograder.grading.sample_class import write_notebook

PROJECT = tomllib.loads((CURRICULUM.root / "pyproject.toml").read_text(encoding="utf-8"))["project"]
LESSON = CURRICULUM.core_stems[0]


def installed_by(extra):
    """Every distribution that `pip install ".[extra]"` brings."""
    seen, waiting = set(), [Requirement(f"{PROJECT['name']}[{extra}]")]
    while waiting:
        wanted = waiting.pop()
        name = canonicalize_name(wanted.name)
        for part in {"", *wanted.extras}:
            if (name, part) not in seen:
                seen.add((name, part))
                if name == PROJECT["name"]:
                    lines = PROJECT["optional-dependencies"].get(part, PROJECT["dependencies"])
                else:
                    lines = metadata.requires(name) or ()
                needed = map(Requirement, lines)
                waiting += [r for r in needed if not r.marker or r.marker.evaluate({"extra": part})]
    return {name for name, _ in seen}


def python_with_only(extra, folder):
    """Runs Python, and whatever that starts, as if nothing but this extra were installed."""
    kept = installed_by(extra)
    hidden = [
        module
        for module, owners in metadata.packages_distributions().items()
        if not kept & set(map(canonicalize_name, owners))
    ]
    assert "nbgrader" in hidden
    (folder / "site").mkdir()
    code = f"import sys\nsys.modules.update(dict.fromkeys({hidden!r}))"
    (folder / "site" / "sitecustomize.py").write_text(code, encoding="utf-8")
    path = os.pathsep.join(map(str, [folder / "site", CURRICULUM.root]))
    settings = os.environ | {"PYTHONPATH": path, "XDG_CACHE_HOME": str(folder / "cache")}

    def python(*arguments):
        command = [sys.executable, *arguments]
        return subprocess.run(command, cwd=folder, env=settings, capture_output=True, text=True)

    return python


def test_a_learner_starts_and_sees_progress_and_is_told_what_grading_needs(tmp_path):
    python = python_with_only("lab", tmp_path)
    assert python("-m", "autograder", "start", "--copy-only").returncode == 0
    assert python("-c", "import autograder.workspace.lab").returncode == 0
    answers = {"softmax": CURRICULUM.find("softmax").source}
    write_notebook(tmp_path / "my-course" / f"{LESSON}.ipynb", LESSON, answers)
    done = python("-m", "autograder", "progress")
    assert "✓ Exercise 1.2, softmax" in done.stdout, done.stderr
    for command in (["grade", "my-course", "--out", "results"], ["new-course", "class"]):
        done = python("-m", "autograder", *command)
        assert done.returncode == 2 and 'pip install ".[local]"' in done.stderr, done.stderr


@pytest.mark.confined
def test_the_grading_extra_is_enough_for_gradescope_and_a_dask_worker(tmp_path):
    assert installed_by("grading") < installed_by("cluster")
    code = (
        "import autograder.integrations.dask, autograder.integrations.gradescope.run\n"
        "import autograder.grading.pipeline, autograder.sandbox.confinement as confinement\n"
        "confinement.require([], '')"
    )
    done = python_with_only("grading", tmp_path)("-c", code)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("arguments", "extra"),
    [([], "lab"), (["progress"], "lab"), (["--help"], "local"), (["grade", "in"], "local")],
)
def test_run_py_installs_what_the_command_needs(arguments, extra, monkeypatch):
    asked = []
    monkeypatch.setattr(run, "set_up", asked.append)
    monkeypatch.setattr(run.subprocess, "call", lambda command: 0)
    monkeypatch.setattr(run.signal, "signal", lambda *arguments: None)
    run.main(arguments)
    assert asked == [extra]
