"""A course: its lessons as set, its policy and its secret. Nothing here loads torch."""

import secrets
from dataclasses import dataclass
from pathlib import Path

from autograder.class_answers import ClassAnswers
from autograder.errors import UserError
from autograder.grading.contents import read_contents, require_finished, source_path
from autograder.grading.policy import Policy
from autograder.grading.policy_file import POLICY_FILE, read_policy
from autograder.masters import Master, builtin_masters, read_master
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


def course_stems(folder: Path) -> list[str]:
    """The lessons in a course's `source/`. The instructor's other assignments are left out."""
    stems = sorted({*curriculum().stems, *read_contents(folder).own_notebooks})
    return [stem for stem in stems if source_path(folder, stem).exists()]


def course_masters(folder: Path) -> dict[str, Master]:
    require_finished(folder)
    seals = read_contents(folder).seals
    return {s: read_master(source_path(folder, s), seals.get(s, {})) for s in course_stems(folder)}


def handed_stems(folder: Path) -> list[str]:
    """The lessons that go in the handout. A quiz is handed out alone, on the day."""
    quizzes = read_contents(folder).quizzes
    return [stem for stem in course_stems(folder) if stem not in quizzes]


def class_answers(folder: Path) -> ClassAnswers:
    """What the course's wheel may show."""
    contents = read_contents(folder)
    released = (stem for stem in course_stems(folder) if stem in contents.released)
    written = {
        master.stem: {c.grade_id: c.source for c in master.cells if c.grade_id in master.questions}
        for master in (read_master(source_path(folder, stem)) for stem in released)
    }
    return ClassAnswers(contents.withholds_answers, contents.released, written)


def make_secret(folder: Path) -> None:
    store(folder / SECRET_FILE, _Secret(secrets.token_hex(32)), private=True)


def read_secret(folder: Path) -> str:
    return load(folder / SECRET_FILE, _Secret).secret


def require_course_folder(folder: Path) -> None:
    if not (folder / SECRET_FILE).is_file() or not (folder / "source").is_dir():
        raise UserError(
            f"{folder} is not a course folder: it needs {SECRET_FILE} and source/. "
            "`transformer-course new-course DIR` makes one."
        )


def read_course(folder: Path) -> Course:
    """A folder that `new-course` made."""
    require_course_folder(folder)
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
