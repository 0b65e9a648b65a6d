"""A course: its lessons as set, its policy and its secret. Nothing here loads torch."""

import secrets
from dataclasses import dataclass
from pathlib import Path

from autograder.errors import UserError
from autograder.grading.policy import Policy
from autograder.grading.policy_file import POLICY_FILE, read_policy
from autograder.masters import Master, builtin_masters, read_master
from autograder.notebook import lesson_number
from autograder.spec.curriculum import curriculum
from autograder.storage import load, store

# Kept in a course folder, or in the output folder when the built-in course is graded.
SECRET_FILE = "secret.json"


@dataclass(frozen=True)
class Course:
    """`folder` is None for the built-in course."""

    folder: Path | None
    secret: str
    policy: Policy
    masters: dict[str, Master]


@dataclass(frozen=True)
class _Secret:
    secret: str


def course_masters(folder: Path) -> dict[str, Master]:
    """The lessons in a course's `source/`. The instructor's other assignments are left out."""
    paths = sorted(folder.glob("source/[0-9][0-9]_*/*.ipynb"))
    lessons = set(map(lesson_number, curriculum().stems))
    return {
        path.stem: read_master(path)
        for path in paths
        if path.stem == path.parent.name and lesson_number(path.stem) in lessons
    }


def make_secret(folder: Path) -> None:
    store(folder / SECRET_FILE, _Secret(secrets.token_hex(32)), private=True)


def read_secret(folder: Path) -> str:
    return load(folder / SECRET_FILE, _Secret).secret


def read_course(folder: Path) -> Course:
    """A folder that `new-course` made."""
    if not (folder / SECRET_FILE).is_file() or not (folder / "source").is_dir():
        raise UserError(
            f"{folder} is not a course folder: it needs {SECRET_FILE} and source/. "
            "`transformer-course new-course DIR` makes one."
        )
    masters = course_masters(folder)
    policy = read_policy(folder / POLICY_FILE, masters)
    return Course(folder.resolve(), read_secret(folder), policy, masters)


def open_course(folder: Path | None, out: Path) -> Course:
    """The course in `folder`, or the built-in one, whose secret is made once and kept in `out`."""
    if folder is not None:
        return read_course(folder)
    if not (out / SECRET_FILE).exists():
        make_secret(out)
    return Course(None, read_secret(out), Policy(), builtin_masters())
