"""Each notebook's latest checks, kept outside it: it may be unsaved, or lose its outputs."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from autograder.checking.display import notebook_shell
from autograder.errors import UserError
from autograder.masters import handed_masters
from autograder.source.record import Record
from autograder.spec.curriculum import curriculum
from autograder.storage import digest, load, store

_STARTED_IN = Path.cwd()  # a cell may move elsewhere


@dataclass(frozen=True)
class Entry:
    record: Record
    time: float  # as a file's time of saving is counted


def open_notebook() -> Path | None:
    """The file that this kernel runs, where JupyterLab or VS Code says so."""
    if not (shell := notebook_shell()):
        return None
    names = [shell.user_ns.get(key) for key in ("__session__", "__vsc_ipynb_file__")]
    for name in filter(None, [*names, os.environ.get("JPY_SESSION_NAME")]):
        for path in (_STARTED_IN / str(name), _STARTED_IN / Path(str(name)).name):
            if path.suffix == ".ipynb" and path.is_file():
                return path.resolve()
    return None


def own_folder() -> Path | None:
    """The kernel's folder, unless it holds the course's own copies, which are nobody's work."""
    course = (curriculum().notebooks.resolve(), curriculum().solutions.resolve())
    return _STARTED_IN if notebook_shell() and _STARTED_IN.resolve() not in course else None


def _file_for(notebook: Path) -> Path:
    folder = platformdirs.user_state_path(curriculum().name) / "checks"
    return folder / f"{digest(str(notebook.resolve()))}.json"


def entries(notebook: Path) -> dict[str, Entry]:
    """The latest check of each exercise that was made in this notebook by this user."""
    with suppress(OSError, UserError):
        return load(_file_for(notebook), dict[str, Entry])
    return {}


def note(record: Record) -> None:
    """Keep a check that has just run, if it can be told which notebook it belongs to."""
    notebook = open_notebook()
    if notebook is None and (folder := own_folder()):
        stems = (stem for stem, m in handed_masters().items() if record.exercise in m.exercises)
        notebook = folder / f"{next(stems, '')}.ipynb"
    with suppress(OSError):  # a full disk must not break a check
        if notebook and notebook.is_file():
            kept = entries(notebook) | {record.exercise: Entry(record, time.time())}
            store(_file_for(notebook), kept, private=True)
