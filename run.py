"""Set up .venv if need be, then run the course.

python run.py            open the course in JupyterLab
python run.py test       lint, types, tests and notebooks; name paths to test only those
python run.py COMMAND    any transformer-course command, such as progress or --help
"""

import hashlib
import os
import platform
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
# What the pinned torch is built for.
PYTHONS = ["3.11", "3.12", "3.13", "3.14"]
LEAST_MACOS, LEAST_GLIBC = (14,), (2, 28)
# Windows allows 259 characters. torch's longest path takes 167, below Lib\site-packages\.
LONGEST_VENV_PATH = 73
CPU_BUILDS = "https://download.pytorch.org/whl/cpu"
COLAB = "Or work in Colab, which needs no install: see docs/learners.md."
EXTRAS = ["lab", "local", "dev"]  # a learner's, an instructor's, ours: each holds those before it
LEARNERS_COMMANDS = ["start", "progress"]
CHECKS = [
    "ruff check",
    "ruff format --check",
    "mypy",
    "lint-imports",
    "transformer-course build --check",
]
PYTEST = (
    "pytest -q -n auto --maxprocesses 8 --dist loadfile --nbval --nbval-current-env "
    "-p tests.lessons_on_a_gpu"
)


def _numbers(version: str) -> "tuple[int, ...]":  # quoted, so that an old Python can say it is old
    return tuple(map(int, re.findall(r"\d+", version)))


def obstacle(python: str, build: str, machine: str, system_version: str) -> str:
    """Why torch cannot be installed here and what to do, or "" if it can.

    `build` is the platform that this Python was built for, and `system_version` is that of macOS
    or of glibc.
    """
    if build.startswith("macosx") and machine != "arm64":
        return (
            "torch has no build for Intel Macs. If this Mac has Apple's own processor, install "
            "Python again from python.org, since this one runs as an Intel program."
        )
    if build.startswith("macosx") and _numbers(system_version) < LEAST_MACOS:
        return f"torch needs macOS 14 or later, and this is {system_version}. Update macOS."
    if build.startswith("win") and build != "win-amd64":
        return (
            "On Windows, torch needs the 64-bit Intel and AMD build of Python. Install that from "
            "python.org; on an ARM machine, use Linux under WSL 2."
        )
    if build.startswith("linux"):
        if machine not in ("x86_64", "aarch64") or _numbers(system_version) < LEAST_GLIBC:
            return "torch needs a 64-bit Linux with glibc 2.28 or later, such as Ubuntu 20.04."
    elif not build.startswith(("macosx", "win")):
        return f"torch has no build for {build}. Use Linux, macOS or Windows."
    if python not in PYTHONS:
        return (
            f"The course needs Python {PYTHONS[0]} to {PYTHONS[-1]}, and this is {python}. "
            "Install one of those from python.org, and run this with it."
        )
    return ""


def obstacle_here() -> str:
    python, build = "{}.{}".format(*sys.version_info), sysconfig.get_platform()
    system_version = platform.mac_ver()[0] or platform.libc_ver()[1]
    return obstacle(python, build, platform.machine(), system_version)


def venv_folder(root: Path, windows_data: str) -> Path:
    """.venv, unless torch's paths would be too long there and it has not been installed yet."""
    usual = root / ".venv"
    if not windows_data or len(str(usual)) <= LONGEST_VENV_PATH or any(usual.glob("installed-*")):
        return usual
    name = hashlib.sha256(os.fsencode(root)).hexdigest()[:8]
    return Path(windows_data, "transformer-course", name)


VENV = venv_folder(ROOT, os.environ.get("LOCALAPPDATA", "") if os.name == "nt" else "")
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def _pip_install(*arguments: str) -> bool:
    command = ["-m", "pip", "install", "--quiet", "-c", "constraints.txt", *arguments]
    return not subprocess.call([PYTHON, *command], cwd=ROOT)


def wants_cpu_build(system: str, has_nvidia: bool, pip_settings: str) -> bool:
    """On Linux, PyPI's torch brings gigabytes of CUDA. Someone's own package source is obeyed."""
    has_own_source = re.search("index-url|find-links|no-index", pip_settings)
    return system == "linux" and not has_nvidia and not has_own_source


def set_up(extra: str) -> None:
    """Install the tested versions, unless these very ones are installed already."""
    recipe = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    digest = hashlib.sha256(recipe + os.fsencode(ROOT)).hexdigest()
    stamps = [VENV / f"installed-{each}" for each in EXTRAS[EXTRAS.index(extra) :]]
    installed = [stamp.read_text(encoding="ascii") for stamp in stamps if stamp.exists()]
    if PYTHON.exists() and digest in installed:
        return
    if reason := obstacle_here():
        sys.exit(f"{reason}\n{COLAB}")
    print(f"Installing into {VENV}. The first time, this takes a few minutes.", flush=True)
    if not PYTHON.exists() or not any(PYTHON.parent.glob("pip*")):
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt", clear=True)
    settings = subprocess.check_output([PYTHON, "-m", "pip", "config", "list"], text=True)
    if wants_cpu_build(sys.platform, bool(shutil.which("nvidia-smi")), settings):
        # If that index cannot be reached, the next step takes PyPI's torch.
        _pip_install("--no-deps", "--index-url", CPU_BUILDS, "torch")
    if not _pip_install("-e", f".[{extra}]"):
        sys.exit(
            "The install failed, for the reason above. If the connection broke, run this again to "
            f"resume.\n{COLAB}"
        )
    stamps[0].write_text(digest, encoding="ascii")


def test(paths: "list[str]") -> int:
    # One thread a process, because the tests already use every core.
    settings = {**os.environ, "TRANSFORMER_COURSE_QUICK": "1", "OMP_NUM_THREADS": "1"}
    settings["PATH"] = os.pathsep.join([str(PYTHON.parent), *os.get_exec_path()])
    steps = [] if paths else [step.split() for step in CHECKS]
    steps.append([*PYTEST.split(), *(paths or ["tests", "solutions", "notebooks"])])
    for name, *rest in steps:
        print("$", name, *rest, flush=True)
        if status := subprocess.call([PYTHON.with_name(name), *rest], cwd=ROOT, env=settings):
            return status
    return 0


def main(arguments: "list[str]") -> int:
    if arguments[:1] == ["test"]:
        set_up("dev")
        return test(arguments[1:])
    arguments = arguments or ["start"]
    set_up("lab" if arguments[0] in LEARNERS_COMMANDS else "local")
    # Ctrl+C is for the command: JupyterLab asks before it stops.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call([PYTHON, "-m", "autograder", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
