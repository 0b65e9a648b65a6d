"""The standard that work is graded by: a digest of everything that can decide a result."""

import hashlib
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


@cache
def files_fingerprint(folders: tuple[Path, ...], left_out: tuple[Path, ...] = ()) -> str:
    """Changes with the name or content of any file in these folders, data as well as code."""
    found = hashlib.sha256()
    for folder in folders:
        for path in sorted(folder.rglob("*")):
            name = path.relative_to(folder.parent)
            is_ours = not any(part.startswith((".", "__pycache__")) for part in name.parts)
            if is_ours and path.is_file() and not any(map(path.is_relative_to, left_out)):
                found.update(name.as_posix().encode() + b"\0")
                found.update(path.read_bytes().replace(b"\r\n", b"\n"))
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
