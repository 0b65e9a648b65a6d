"""The standard that work is graded by: a digest of everything that can decide a result."""

import hashlib
import os
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path

from autograder.spec.curriculum import curriculum
from autograder.storage import digest

_ENGINE = Path(__file__).parents[2]
# Listing what is left out means that a new or moved file counts until someone says otherwise.
DECIDES_NOTHING = tuple(
    _ENGINE / name
    for name in (
        *("_materials", "authoring", "cli.py", "commands", "integrations", "workspace"),
        *("course_folder", "handout.py", "class_answers.py"),
        *("grading/intake", "grading/pages", "grading/similarity"),
        *("grading/policy.py", "grading/policy_file.py", "grading/sample_class.py"),
    )
)


def _files(folder: str, left_out: frozenset[str]) -> Iterator[str]:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if not entry.name.startswith((".", "__pycache__")) and entry.path not in left_out:
            if entry.is_dir():
                yield from _files(entry.path, left_out)
            elif entry.is_file():
                yield entry.path


@cache
def files_fingerprint(folders: tuple[Path, ...], left_out: tuple[Path, ...] = ()) -> str:
    """Changes with the name or content of any file in these folders, data as well as code."""
    found = hashlib.sha256()
    for folder in folders:
        for path in _files(str(folder), frozenset(map(str, left_out))):
            name = folder.name + path.removeprefix(str(folder)).replace(os.sep, "/")
            found.update(name.encode() + b"\0" + Path(path).read_bytes().replace(b"\r\n", b"\n"))
    return found.hexdigest()


def course_fingerprint() -> str:
    """Changes with the exercises, the references and the code that runs them."""
    return files_fingerprint(curriculum().code_folders, DECIDES_NOTHING)


@cache
def library_versions() -> tuple[str, ...]:
    return version("torch"), version("numpy")


def checks_fingerprint() -> str:
    """Changes with the course, and with the libraries too."""
    return digest(course_fingerprint(), library_versions())
