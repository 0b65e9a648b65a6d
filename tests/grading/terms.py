"""A term of the toy course, graded by a runner that reads each answer's share off its source."""

import csv
import json
import re
import sqlite3
from concurrent.futures import Future
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import pytest

from autograder.checking.result import Mark, Result
from autograder.cli import main
from autograder.grading.memo import Memo
from autograder.grading.pages import html
from autograder.grading.pages.publish import publish
from autograder.grading.pipeline import Request, grade
from autograder.grading.records.term import open_term
from autograder.grading.run.jobs import Outcome
from autograder.integrations.nbgrader.formgrader import Formgrader
from autograder.notebook import grade_id
from autograder.spec.curriculum import curriculum
from tests.grading.notebooks import write_folder, write_zip

ONE, TWO = "01_averages", "02_layers"
EXERCISE = {ONE: "centre", TWO: "Gate"}
QUESTION = {ONE: "why-twice", TWO: "why-sigmoid"}


@cache
def _blank(lesson):
    return (curriculum().notebooks / f"{lesson}.ipynb").read_text(encoding="utf-8")


def notebook(lesson=ONE, quarters=None, essay="", picture="", note="", without=()):
    """The lesson with `quarters` of its last exercise right; None leaves that untouched."""
    found = json.loads(_blank(lesson))
    for cell in found["cells"]:
        if grade_id(cell) == EXERCISE[lesson] and quarters is not None:
            cell["source"] = f"def {EXERCISE[lesson]}(x):\n    quarters = {quarters}\n    return x"
            cell["source"] += f" + len({note!r})" if note else ""
        if grade_id(cell) == QUESTION[lesson] and (essay or picture):
            cell["source"] = essay + (" ![plot](attachment:image.png)" if picture else "")
            if picture:
                cell["attachments"] = {"image.png": {"image/png": picture}}
    found["cells"] = [cell for cell in found["cells"] if cell.get("id") not in without]
    return json.dumps(found).encode()


@dataclass
class FakeRunner:
    most: int = 4  # the quarters that the checks allow
    held: dict = field(default_factory=dict)
    failure: str = ""
    jobs: list = field(default_factory=list)
    settings: list = field(default_factory=list)
    capacity: int = 4

    def open(self, settings, preload):
        self.settings.append(settings)
        return self

    def result(self, exercise, job):
        source = "".join(each.source for each in job.program if each.exercise == exercise)
        found = re.search(r"quarters = (\d)", source)
        quarters = min(int(found[1]), self.most) if found else 0
        marks = tuple(Mark(str(each), 1, each < quarters) for each in range(4))
        mistake = f"short-by-{4 - quarters}" if quarters < 4 else None
        return Result(exercise, marks, started=bool(found), mistake=mistake, headline=str(mistake))

    def submit(self, job):
        self.jobs.append(job)
        results = tuple(self.result(each, job) for each in job.exercises)
        future = Future()
        future.set_result(
            Outcome(failure=self.failure) if self.failure else Outcome(results, held=self.held)
        )
        return future

    def close(self):
        pass


def table(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


class Instructor:
    """Drives one output folder. The policy makes each lesson's last exercise worth 4."""

    def __init__(self, folder: Path, course: Path | None = None):
        self.folder, self.course, self.out = folder, course, folder / "out"
        self.runner, self.downloads = FakeRunner(), 0
        if course:
            self.policy("")

    def policy(self, text):
        points = "\n".join(f"lessons.{stem}.points.{name} = 4" for stem, name in EXERCISE.items())
        text = f'time_zone = "UTC"\n{points}\n{text}'
        (self.course / "policy.toml").write_text(text, encoding="utf-8")

    def download(self, files, name="submissions.zip"):
        """Each zip takes the place of the last of its name, as a browser's does."""
        if name.endswith(".zip"):
            return write_zip(self.folder / name, files)
        return write_folder(self.folder / name, files)

    def grade(self, files=None, name="submissions.zip", roster=None, **options):
        path = files and self.download(files, name)
        if roster:
            (self.folder / "roster.csv").write_text(roster, encoding="utf-8")
            options["roster"] = self.folder / "roster.csv"
        request = Request(path, self.out, self.course, cluster=self.runner.open, **options)
        self.tally = grade(request, Formgrader())
        return self.tally.published

    def decide(self, *words):
        assert main(["decide", *map(str, words), "--out", str(self.out)]) == 0

    def scores(self, column=ONE):
        rows = table(self.out / "grades.csv")
        return {row["student"]: float(row[column]) if row[column] else None for row in rows}

    def item(self, student, item):
        (row,) = (
            row
            for row in table(self.out / "scores.csv")
            if (row["student"], row["exercise"]) == (student, item)
        )
        return float(row["score"]) if row["score"] else None, row["status"]

    def report(self):
        return (self.out / "report.html").read_text(encoding="utf-8")

    def feedback(self, student):
        return (self.out / "feedback" / f"{student}.html").read_text(encoding="utf-8")

    def _in_gradebook(self, statement, kind, student, cell, *values):
        """As the formgrader does, less the second that nbgrader's classes take."""
        where = (
            f" WHERE cell_id IN (SELECT id FROM base_cell WHERE name = ?) AND {kind}.notebook_id IN"
            " (SELECT submitted_notebook.id FROM submitted_notebook JOIN submitted_assignment ON"
            " submitted_notebook.assignment_id = submitted_assignment.id WHERE student_id = ?)"
        )
        with closing(sqlite3.connect(self.course / "gradebook.db")) as book, book:
            done = book.execute(statement + where, [*values, cell, student])
            return done.fetchone() or done.rowcount > 0

    def mark(self, student, item, score=None, extra=None, comment=None):
        cell = item if item.startswith("why-") else f"check-{item}"
        if comment is not None:
            update = "UPDATE comment SET manual_comment = ?"
            assert self._in_gradebook(update, "comment", student, item, comment)
        update = "UPDATE grade SET manual_score = ?, extra_credit = ?, needs_manual_grade = 0"
        assert self._in_gradebook(update, "grade", student, cell, score, extra)

    def in_formgrader(self, student, item):
        """The manual score and whether it is flagged, or False if there is no such submission."""
        cell = item if item.startswith("why-") else f"check-{item}"
        select = "SELECT manual_score, needs_manual_grade FROM grade"
        return self._in_gradebook(select, "grade", student, cell)


def pages(instructor):
    paths = [*instructor.out.glob("*.csv"), *instructor.out.glob("**/*.html")]
    return {str(path.relative_to(instructor.out)): path.read_bytes() for path in paths}


def assert_nothing_is_stale(instructor):
    """Every page and table is as it would be with nothing remembered. The memo stays as it is."""
    written, desk = pages(instructor), Formgrader()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Memo, "recall", lambda *_: None)
        patch.setattr(Memo, "keep", lambda *_: None)
        patch.setattr(html, "replace_file", lambda path, page: afresh.update({path: page}))
        afresh = {}
        with open_term(instructor.out, None, desk) as term:
            assert not publish(term, desk).moves
    assert pages(instructor) == written and len(afresh) == len(written) - 2
    for path, page in afresh.items():
        assert path.read_bytes() == (page if isinstance(page, bytes) else page.encode()), path


def attention(published, student=None):
    """Without the count of unmarked answers, which nearly every run has."""
    return [
        each.message
        for each in published.attention
        if student in (None, each.student) and not each.message.startswith("Written answers to")
    ]
