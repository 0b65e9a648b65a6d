"""What an output folder remembers between runs, in `records/`. All else is derived from it."""

import hashlib
import os
from collections.abc import Set
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from autograder.checking.result import Result
from autograder.grading.model import Learner, Notice
from autograder.masters import Master
from autograder.storage import load, store
from autograder.work import Work


@dataclass(frozen=True)
class Record:
    """One graded submission, before manual marks and before any policy."""

    learner: Learner
    work: Work
    results: tuple[Result, ...]
    source: str = ""  # the folder or archive that was graded
    file: str = ""
    submitted_at: datetime | None = None
    marked_late: bool = False
    notices: tuple[Notice, ...] = ()
    failure: str = ""
    replaced: tuple[str, ...] = ()  # digests of the work that this took the place of

    @property
    def digest(self) -> str:
        return hashlib.sha256(ascii((self.work.answers, self.work.written)).encode()).hexdigest()

    def result(self, exercise: str) -> Result | None:
        found = (result for result in self.results if result.exercise == exercise)
        return None if self.failure else next(found, None)

    def marks(self, master: Master) -> dict[str, float | None]:
        """In the notebook's points. None where it takes a person to decide."""
        marks: dict[str, float | None] = dict.fromkeys(master.points)
        for exercise, points in master.exercises.items():
            if result := self.result(exercise):
                marks[exercise] = result.score * points / (result.max_score or 1)
        if not self.failure:
            marks |= {each: 0.0 for each in master.questions if each not in self.work.written}
        return marks


@dataclass(frozen=True)
class Run:
    """One use of `grade`: what it was given and what it said."""

    source: str
    lessons: tuple[str, ...]
    learners: tuple[Learner, ...]
    notices: tuple[Notice, ...]

    def lessons_of(self, notice: Notice) -> tuple[str, ...]:
        """The lessons that a notice may be about."""
        return (notice.lesson,) if notice.lesson else self.lessons


@dataclass(frozen=True)
class Index:
    """`course` is where the course folder was: seen from the output folder, and in full."""

    runs: tuple[Run, ...] = ()
    course: tuple[str, ...] = ()

    @property
    def learners(self) -> dict[str, Learner]:
        found: dict[str, Learner] = {}
        for run in self.runs:
            for learner in run.learners:
                known = found.get(learner.id, learner)
                if not learner.system_id:
                    learner = replace(learner, system=known.system, system_id=known.system_id)
                found[learner.id] = replace(learner, name=learner.name or known.name)
        return dict(sorted(found.items()))

    @property
    def lessons(self) -> list[str]:
        return sorted({lesson for run in self.runs for lesson in run.lessons})

    def after(self, new: Run, graded: Set[tuple[str, str]]) -> "Index":
        """A run replaces what earlier ones said of its source, and of the work that it graded."""
        runs = []
        for run in self.runs:
            redone = new.lessons if run.source == new.source else ()
            left = tuple(lesson for lesson in run.lessons if lesson not in redone)
            if run.source == new.source and not left:
                continue
            notices = (
                notice
                for notice in run.notices
                if not all(
                    lesson in redone or (notice.student, lesson) in graded
                    for lesson in run.lessons_of(notice) or ("",)
                )
            )
            runs.append(replace(run, lessons=left, notices=tuple(notices)))
        return replace(self, runs=(*runs, new))


def ways_to(target: Path, out: Path) -> tuple[str, ...]:
    """Paths that find `target` again if the output folder moves with it, or without it."""
    ways = [str(target.resolve())]
    with suppress(ValueError):  # Windows has no path from one drive to another.
        ways.insert(0, Path(os.path.relpath(target.resolve(), out.resolve())).as_posix())
    return tuple(ways)


def index_path(out: Path) -> Path:
    return out / "records" / "index.json"


def read_index(out: Path) -> Index:
    return load(index_path(out), Index) if index_path(out).exists() else Index()


def record_path(out: Path, student: str, lesson: str) -> Path:
    return out / "records" / lesson / f"{student}.json"


def read_record(out: Path, student: str, lesson: str) -> Record | None:
    path = record_path(out, student, lesson)
    return load(path, Record) if path.exists() else None


def write_record(out: Path, record: Record) -> None:
    store(record_path(out, record.learner.id, record.work.lesson), record)
