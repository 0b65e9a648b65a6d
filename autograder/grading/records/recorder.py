"""Taking in one graded submission at a time, and writing the class's files at the end."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from autograder.errors import UserError
from autograder.grading.course import Course
from autograder.grading.model import Graded, Learner, Notice
from autograder.grading.records import archive, tables
from autograder.grading.records.archive import Index, Record, Run
from autograder.grading.records.autograded import write_autograded
from autograder.grading.records.gradebook import open_gradebook
from autograder.grading.records.grades import counted_lessons, each_learner
from autograder.grading.records.pages import feedback_path, write_feedback, write_report
from autograder.grading.records.summary import ClassSummary
from autograder.storage import store


class Recorder:
    """After the block, `summary` holds what the class report says."""

    def __init__(self, out: Path, course: Course, source: Path | None) -> None:
        self._out, self._course = out, course
        self._source = archive.ways_to(source, out)[0] if source else ""
        self._index = archive.read_index(out)
        self._learners: dict[str, Learner] = {}
        self._changed: dict[tuple[str, str], set[str]] = {}  # by (student, lesson), for this run
        self._notices: list[Notice] = []
        self.summary = ClassSummary(course)
        if self._index.course and not course.folder:
            raise UserError(
                f"{out} was graded with --course {self._index.course[-1]}. Give --course again, "
                "or choose another --out folder: without it the manual marks would be left out."
            )
        if course.folder:
            with open_gradebook(course.folder) as gradebook:
                for master in course.masters.values():
                    gradebook.assignment(master)

    def add(self, graded: Graded) -> None:
        submission = graded.submission
        student, lesson = submission.learner.id, submission.lesson
        record = Record(
            submission.learner,
            replace(graded.work, lesson=lesson, program=()),
            graded.results,
            self._source,
            submission.file,
            submission.submitted_at,
            submission.marked_late,
            graded.notices,
            graded.failure,
        )
        self._learners[student] = submission.learner
        earlier = archive.read_record(self._out, student, lesson)
        if earlier and earlier.source != record.source and earlier.digest != record.digest:
            if self._is_superseded(record, earlier):
                message = f"The later work in {earlier.source} counts in place of this file."
                self._notices.append(Notice(message, student, lesson, record.file))
                return
            message = f"This file counts in place of the different work in {earlier.source}."
            self._notices.append(Notice(message, student, lesson, record.file))
            record = replace(record, replaced=(*earlier.replaced, earlier.digest))
        elif earlier:
            record = replace(record, replaced=earlier.replaced)
        archive.write_record(self._out, record)
        self._changed[student, lesson] = set()
        if folder := self._course.folder:
            master = self._course.masters[lesson]
            self._changed[student, lesson] = write_autograded(
                folder, submission.path, graded.work, record, master, self._time(record)
            )

    def finish(self, learners: Iterable[Learner], notices: Iterable[Notice]) -> None:
        learners = ({each.id: each for each in learners} | self._learners).values()
        notices = [*notices, *self._notices]
        lessons = {lesson for _, lesson in self._changed} | {each.lesson for each in notices}
        lessons &= set(self._course.masters)
        notices += self._withdraw(lessons)
        run = Run(self._source, tuple(sorted(lessons)), tuple(learners), tuple(notices))
        index = self._index.after(run, self._changed.keys())
        if self._course.folder:
            index = replace(index, course=archive.ways_to(self._course.folder, self._out))
            self._fill_gradebook(self._course.folder, learners)
        for student in self._index.learners.keys() - index.learners.keys():
            feedback_path(self._out, student).unlink(missing_ok=True)
        store(archive.index_path(self._out), index)
        self._write_class_files(index)

    def _time(self, record: Record) -> datetime | None:
        time = record.submitted_at
        return time and self._course.policy.in_utc(record.work.lesson, time)

    def _is_superseded(self, record: Record, earlier: Record) -> bool:
        """Grading the first download again must not undo a resubmission that came separately."""
        time, other = self._time(record), self._time(earlier)
        return time < other if time and other else record.digest in earlier.replaced

    def _withdraw(self, lessons: Iterable[str]) -> Iterator[Notice]:
        """Drop the results of work that this source used to hold, and no longer does."""
        students = self._index.learners
        for lesson in lessons:
            for student in students:
                if (student, lesson) in self._changed:
                    continue
                record = archive.read_record(self._out, student, lesson)
                if record and record.source == self._source:
                    archive.record_path(self._out, student, lesson).unlink()
                    message = f"{record.file} was graded earlier and is gone, so its results are."
                    if self._course.folder:
                        message += " nbgrader's gradebook keeps its marks."
                    yield Notice(message, student, lesson, needs_attention=True)

    def _fill_gradebook(self, folder: Path, learners: Iterable[Learner]) -> None:
        with open_gradebook(folder) as gradebook:
            gradebook.enrol(learners)
            for (student, lesson), changed in self._changed.items():
                if record := archive.read_record(self._out, student, lesson):
                    master = self._course.masters[lesson]
                    marks = record.marks(master)
                    gradebook.enter(student, master, marks, self._time(record), changed)

    def _write_class_files(self, index: Index) -> None:
        out = self._out
        columns = tables.grade_columns(counted_lessons(self._course, index))
        with (
            tables.open_table(out / "scores.csv", tables.SCORE_COLUMNS) as add_score,
            # Excel reads non-ASCII names rightly only after a byte order mark.
            tables.open_table(out / "grades.csv", columns, "utf-8-sig") as add_grades,
        ):
            for grades in each_learner(out, self._course, index):
                for row in tables.score_rows(grades):
                    add_score(row)
                add_grades(tables.grade_row(grades))
                write_feedback(out, grades, self._course)
                self.summary.add(grades)
        self.summary.finish(notice for run in index.runs for notice in run.notices)
        write_report(out, self.summary)


@contextmanager
def open_records(
    out: Path,
    course: Course,
    learners: Iterable[Learner],
    notices: Iterable[Notice],
    source: Path | None = None,
) -> Iterator[Recorder]:
    """Record one run over `source`. `learners` and `notices` are read when the block ends."""
    recorder = Recorder(out, course, source)
    yield recorder
    recorder.finish(learners, notices)
