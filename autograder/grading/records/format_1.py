"""Bringing an output folder of format 1 into format 2.

Format 1 kept one record for each learner and lesson, with answers and results but no notebook.
Each becomes an attempt whose notebook is the lesson with those answers in it.
"""

import csv
import hashlib
import io
import json
import shutil
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from autograder.checking.result import Result
from autograder.errors import UserError
from autograder.grading.intake.senders import Sender
from autograder.grading.model import Learner, Notice
from autograder.grading.records.answers import answer_digests, code_lines
from autograder.grading.records.entries import Assessment, Attempt, Signature
from autograder.grading.records.store import RECORDS_FOLDER, Store, index_path
from autograder.grading.run.jobs import Outcome
from autograder.masters import Master
from autograder.notebook import grade_id
from autograder.repair import read_work, rebuild
from autograder.repair.saved_notebook import Notebook, load_notebook
from autograder.storage import digest, load, replace_file
from autograder.work import Snippet, Work

RUN_SUMMARY = "grade, in format 1"
_KEPT_FOLDER = "format-1"


@dataclass(frozen=True)
class _Work:
    answers: dict[str, str]
    written: dict[str, str]
    repairs: tuple[str, ...] = ()
    started: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Record:
    learner: Learner
    work: _Work
    results: tuple[Result, ...]
    file: str = ""
    submitted_at: datetime | None = None
    marked_late: bool = False
    notices: tuple[Notice, ...] = ()
    failure: str = ""
    replaced: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Run:
    source: str
    lessons: tuple[str, ...]
    learners: tuple[Learner, ...]
    notices: tuple[Notice, ...]


@dataclass(frozen=True)
class _Index:
    runs: tuple[_Run, ...]


def is_superseded(
    path: Path, lesson: str, masters: Mapping[str, Master], replaced: Collection[str]
) -> bool:
    """Whether format 1 saw these answers, and then later ones."""
    with suppress(Exception):  # grading it will say what is wrong
        work = read_work(path, masters, lesson)
        return hashlib.sha256(ascii((work.answers, work.written)).encode()).hexdigest() in replaced
    return False


def _recovered_notebook(record: _Record, master: Master, course: Path | None) -> Notebook:
    shown: Notebook = {"cells": []}
    if course:  # only nbgrader's copy has the pasted pictures
        with suppress(OSError, UserError):
            name = Path("autograded", record.learner.id, master.stem, master.path.name)
            shown = load_notebook(course / name)
    notebook = rebuild(shown, Work(master.stem, (), {}, record.work.written), master)
    for cell in notebook["cells"]:
        if grade_id(cell) in master.exercises:
            cell["source"] = record.work.answers.get(grade_id(cell), "")
    return notebook


def _items_by_lesson(out: Path) -> dict[str, set[str]]:
    """Only scores.csv says which written questions each lesson had."""
    items = defaultdict(set)
    with suppress(OSError, KeyError, csv.Error):
        text = (out / "scores.csv").read_text(encoding="utf-8-sig", errors="replace")
        for row in csv.DictReader(io.StringIO(text)):
            items[row["notebook"]].add(row["exercise"])
    return items


def _reads_the_same(work: Work, recorded: _Work) -> bool:
    return work.written.keys() == recorded.written.keys() and all(
        set(code_lines(code)) == set(code_lines(work.answers.get(exercise, "")))
        for exercise, code in recorded.answers.items()
    )


def _sign(store: Store, learner: Learner, lesson: str, notices: tuple[Notice, ...] = ()) -> str:
    sender = Sender(learner.system, learner.system_id or learner.id, learner.name)
    key = digest("format 1", learner.id, lesson)
    known = store.signatures.get(key) or Signature(sender, lesson, former_id=learner.id)
    store.signatures.put(key, replace(known, notices=(*known.notices, *notices)))
    return key


def _add_record(
    store: Store, record: _Record, master: Master, course: Path | None, items: set[str]
) -> None:
    notebook, lesson = _recovered_notebook(record, master, course), master.stem
    work, old = read_work(notebook, {lesson: master}, lesson), record.work
    regradable = _reads_the_same(work, old) and bool(old.answers or not record.failure)
    if not regradable:
        shown = tuple(Snippet(code, "the record", item) for item, code in old.answers.items())
        work = Work(lesson, shown, old.answers, old.written, started=old.started)
    graded = {result.exercise for result in record.results} or items or set(master.exercises)
    had = graded | old.written.keys() | (items or set(master.questions))
    lacks = tuple(item for item in master.points if item not in had)
    attempt = Attempt(
        store.attempts.next_number(),
        _sign(store, record.learner, lesson),
        lesson,
        lesson,
        store.keep_notebook(json.dumps(notebook).encode()),
        record.file,
        run=1,
        last_run=1,
        submitted_at=record.submitted_at,
        marked_late=record.marked_late,
        notices=record.notices,
        recovered=True,
        regradable=regradable,
        lacks=lacks,
        replaced=record.replaced,
    )
    store.attempts.put(attempt.number, attempt)
    outcome = Outcome(record.results, failure=record.failure)
    digests = answer_digests(notebook, work, master)
    assessment = Assessment(replace(work, repairs=old.repairs), outcome, digests, lacks)
    store.assessments.put(attempt.assessment, assessment)


def _add_notices(store: Store, run: _Run, learners: Mapping[str, Learner]) -> Iterator[Notice]:
    """Files that could not be graded become attempts. Yields the notices that are nobody's."""
    for notice in run.notices:
        lessons = (notice.lesson,) if notice.lesson else run.lessons
        lesson = lessons[0] if len(lessons) == 1 else ""
        if notice.student not in learners:
            yield notice
        elif notice.needs_attention and notice.file:
            number, key = (
                store.attempts.next_number(),
                _sign(store, learners[notice.student], lesson),
            )
            attempt = Attempt(number, key, lesson, notice.lesson, "", notice.file, 1, 1)
            unread = replace(attempt, problem="format 1 did not keep it", may_hold=lessons)
            store.attempts.put(number, replace(unread, notices=(notice,)))
        elif notice.file:
            _sign(store, learners[notice.student], lesson, (notice,))


def migrate(store: Store, masters: Mapping[str, Master], course: Path | None) -> None:
    """Copy everything into the store, unless a run that was then killed has done so already."""
    folder = store.out / RECORDS_FOLDER
    runs = load(index_path(store.out), _Index).runs
    replace_file(folder / _KEPT_FOLDER / "index.json", index_path(store.out).read_bytes())
    if store.runs.all():
        return
    lessons = sorted({lesson for each in runs for lesson in each.lessons})
    if missing := [lesson for lesson in lessons if lesson not in masters]:
        raise UserError(
            f"{store.out} has grades for {missing[0]}, which the course no longer has. "
            "Put it back in source/ for this one run, so that they are not lost."
        )
    learners: dict[str, Learner] = {}
    for learner in (learner for each in runs for learner in each.learners):
        known = learners.get(learner.id, learner)
        newer = learner if learner.system_id else known
        learners[learner.id] = replace(newer, name=learner.name or known.name)
    items = _items_by_lesson(store.out)
    for student, learner in learners.items():
        store.ids.put(_sign(store, learner, ""), student)
        for lesson in lessons:
            if (path := folder / lesson / f"{student}.json").exists():
                _add_record(store, load(path, _Record), masters[lesson], course, items[lesson])
    for lesson in lessons:
        store.set_lessons.put(lesson, 1)
        if items[lesson]:
            store.set_items.put(lesson, tuple(sorted(items[lesson])))
    for each in runs:
        notices = tuple(_add_notices(store, each, learners))
        run = replace(store.begin_run(RUN_SUMMARY), source=each.source, lessons=each.lessons)
        store.runs.put(run.number, replace(run, notices=notices, finished=True))


def put_away(out: Path) -> None:
    """Move the old records aside. They are never read again, and are the instructor's to delete."""
    folder = out / RECORDS_FOLDER
    for lesson in folder.glob("[0-9]*_*") if (folder / _KEPT_FOLDER).is_dir() else ():
        shutil.move(lesson, folder / _KEPT_FOLDER / lesson.name)
