"""Set up .venv if need be, then run the course.

python run.py            open the course in JupyterLab
python run.py test       lint, types, tests and notebooks
python run.py COMMAND    any transformer-course command, such as progress or --help
"""

import hashlib
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
EXTRAS = ["lab", "local", "dev"]  # a learner's, an instructor's, ours: each holds those before it
LEARNERS_COMMANDS = ["start", "progress"]
TESTS = [
    "ruff check",
    "ruff format --check",
    "mypy",
    "lint-imports",
    "transformer-course build --check",
    "pytest -q -n auto --maxprocesses 8 --dist loadfile --nbval --nbval-current-env"
    " tests solutions notebooks",
]


def set_up(extra: str) -> None:
    """Install the tested versions, unless these very ones are installed already."""
    recipe = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))
    digest = hashlib.sha256(recipe + os.fsencode(ROOT)).hexdigest()
    stamps = [VENV / f"installed-{each}" for each in EXTRAS[EXTRAS.index(extra) :]]
    installed = [stamp.read_text(encoding="ascii") for stamp in stamps if stamp.exists()]
    if PYTHON.exists() and digest in installed:
        return
    print("Installing into .venv. The first time, this takes a few minutes.", flush=True)
    if not PYTHON.exists() or not any(PYTHON.parent.glob("pip*")):
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt", clear=True)
    install = ["pip", "install", "--quiet", "-c", "constraints.txt", "-e", f".[{extra}]"]
    if subprocess.call([PYTHON, "-m", *install], cwd=ROOT):
        sys.exit("The install failed, for the reason above. Run this again to resume it.")
    stamps[0].write_text(digest, encoding="ascii")


def test() -> int:
    # One thread a process, because the tests already use every core.
    settings = {**os.environ, "TRANSFORMER_COURSE_QUICK": "1", "OMP_NUM_THREADS": "1"}
    settings["PATH"] = os.pathsep.join([str(PYTHON.parent), *os.get_exec_path()])
    for step in TESTS:
        print(f"$ {step}", flush=True)
        name, *rest = step.split()
        if status := subprocess.call([PYTHON.with_name(name), *rest], cwd=ROOT, env=settings):
            return status
    return 0


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("The course needs Python 3.11 or later.")
    if arguments == ["test"]:
        set_up("dev")
        return test()
    arguments = arguments or ["start"]
    set_up("lab" if arguments[0] in LEARNERS_COMMANDS else "local")
    # Ctrl+C is for the command: JupyterLab asks before it stops.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call([PYTHON, "-m", "autograder", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
