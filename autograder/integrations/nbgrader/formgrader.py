"""The formgrader as a desk: the term's work and marks go out to it, and new marks come back.

A kill at any point leaves no mark beside another answer. Marks are saved in the term before the
gradebook changes, and a notebook is taken away before its marks change and put back after.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from autograder.grading.model import Notice
from autograder.grading.records.choice import Counted
from autograder.grading.records.entries import Manual
from autograder.grading.records.people import Person
from autograder.grading.records.stamps import Stamps
from autograder.grading.records.term import Term
from autograder.grading.run.standard import files_fingerprint
from autograder.integrations.nbgrader import autograded
from autograder.integrations.nbgrader.gradebook import (
    Assignment,
    Gradebook,
    Shown,
    Submissions,
    Submitted,
    open_gradebook,
)
from autograder.masters import Master
from autograder.storage import digest


def _token(term: Term) -> str:
    return term.runs[max(term.runs)].token


def _ours(term: Term, submitted: Submitted) -> Shown | None:
    """Another output folder, or a later state of this one, may have written the gradebook."""
    shown = submitted.shown
    return shown if shown and shown.run in term.tokens else None


def _collect_one(
    term: Term, folder: Path, master: Master, student: str, submitted: Submitted, items: set[str]
) -> Shown | None:
    """Save the marks of `items`. Returns what was on the screen, unless the work is unknown."""
    ours, last = _ours(term, submitted), submitted.shown
    person = term.people.find(student)
    counted = person and term.choice(person, master.stem).counted
    if ours:
        attempt = term.attempts[ours.attempt]
    elif counted:
        attempt = counted.attempt
    else:
        return None
    on_screen = autograded.shown_answers(
        autograded.autograded_path(folder, student, master.stem), master
    )
    if not last and attempt.recovered:  # format 1 wrote its record and this notebook together
        on_screen = term.assessment(attempt).digests
    digests = on_screen or (last.digests if last else {})
    for item in sorted(items):
        manual = submitted.marks.get(item, Manual())
        if last and manual.score is not None:
            # `nbgrader autograde` flags every mark. It matters only if that put another answer
            # here, before or after the mark was given.
            was_in_doubt = manual.look_again and last.marks.get(item, Manual()).look_again
            is_another = digests.get(item) != last.digests.get(item)
            manual = replace(manual, look_again=is_another or was_in_doubt)
        term.set_mark(student, attempt.number, item, digests.get(item, ""), manual)
    return Shown(_token(term), attempt.number, digests, submitted.marks)


def _collect(term: Term, folder: Path, gradebook: Gradebook) -> Submissions:
    """Returns the submissions as they then stand."""
    submissions = gradebook.submissions()
    for lesson, master in term.course.masters.items():
        if not (assignment := gradebook.assignment(lesson)):
            continue
        theirs = submissions[assignment.notebook]
        for student, submitted in theirs.items():
            ours, now = _ours(term, submitted), submitted.marks
            if now == (before := ours.marks if ours else {}):
                continue
            items = {each for each in {*now, *before} if now.get(each) != before.get(each)}
            items &= {*assignment.graded, *assignment.commented}
            if items and (shown := _collect_one(term, folder, master, student, submitted, items)):
                stamp = ours.notebook_stamp if ours and ours.digests == shown.digests else ""
                shown = replace(shown, notebook_stamp=stamp)
                gradebook.remember(submitted.row, shown)
                theirs[student] = replace(submitted, shown=shown)
    term.store.commit()
    return submissions


@dataclass(frozen=True)
class _Lesson:
    """One lesson's rows in an open gradebook."""

    term: Term
    folder: Path
    gradebook: Gradebook
    assignment: Assignment
    master: Master
    submissions: dict[str, Submitted]

    @cached_property
    def _edition(self) -> str:
        code = files_fingerprint((Path(__file__).parent,))
        return digest(self.master.cells, self.master.points, code)

    def _enter(self, person: Person, counted: Counted, last: Shown | None, inputs: bytes) -> None:
        term, gradebook, assignment = self.term, self.gradebook, self.assignment
        assessment, marking = counted.assessment, term.marking(person, counted)
        automatic, key = assessment.marks(self.master), counted.attempt.assessment
        # The formgrader's flag means something only beside a score.
        marks = {
            item: replace(each, look_again=each.look_again and each.score is not None)
            for item, each in marking.current.items()
            if item in assignment.graded
        }
        standard = term.store.standards.get(key)
        notebook = digest(key, standard, self._edition, automatic, counted.submitted_at)
        rows = digest(notebook, marks, sorted(marking.stale), assignment.graded)
        if not last or last.notebook_stamp != notebook:
            autograded.remove_autograded(self.folder, person.id, self.master.stem)
        if last and (last.rows_stamp, last.attempt) == (rows, counted.attempt.number):
            gradebook.remember(self.submissions[person.id].row, replace(last, inputs_stamp=inputs))
            return
        row = gradebook.submit(person.id, assignment, counted.submitted_at)
        gradebook.enter(row, assignment, self.master, automatic, marks, marking.stale)
        about = _token(term), counted.attempt.number, assessment.digests, marks
        gradebook.remember(row, Shown(*about, notebook, rows, inputs))

    def lay_out(self, stamps: Stamps) -> Iterator[Person]:
        """Bring the rows up to date. Yields the work whose notebook has to be written."""
        term, lesson, others = self.term, self.master.stem, dict(self.submissions)
        cells = digest(self.assignment).encode()
        for person in (each for each in term.learners if each.attempts_at(lesson)):
            known, inputs = others.get(person.id), stamps.of(person, lesson) + cells
            last = _ours(term, known) if known else None
            if not last or last.inputs_stamp != inputs:
                if not (counted := term.choice(person, lesson).counted):
                    continue
                self._enter(person, counted, last, inputs)
            others.pop(person.id, None)
            if not autograded.is_written(self.folder, person.id, lesson):
                yield person
        for student, submitted in others.items():
            owner = term.people.find(student)
            in_format_1 = owner and any(each.recovered for each in owner.attempts_at(lesson))
            if _ours(term, submitted) or in_format_1:  # it no longer counts, and its marks are kept
                autograded.remove_autograded(self.folder, student, lesson)
                self.gradebook.remove(submitted.row)


class Formgrader:
    """For a term with no course folder there is no gradebook, and nothing to do."""

    def collect(self, term: Term) -> None:
        if folder := term.course.folder:
            with open_gradebook(folder) as gradebook:
                _collect(term, folder, gradebook)

    def show(self, term: Term) -> Sequence[Notice]:
        if not (folder := term.course.folder):
            return ()
        notices, unwritten = [], []
        with open_gradebook(folder) as gradebook:
            submissions = _collect(term, folder, gradebook)
            if gradebook.save():  # so that a kill below cannot bring these marks back
                submissions = _collect(term, folder, gradebook)
            stamps = Stamps(term)
            gradebook.enrol(person.learner for person in term.learners)
            for lesson in sorted({each.lesson for each in term.attempts.values()}):
                if not (master := term.course.masters.get(lesson)):
                    continue
                assignment = gradebook.assignment(lesson)
                if assignment and assignment.graded.keys() == master.points.keys():
                    theirs = submissions[assignment.notebook]
                    rows = _Lesson(term, folder, gradebook, assignment, master, theirs)
                    unwritten += [(person, lesson) for person in rows.lay_out(stamps)]
                else:
                    message = (
                        f"The gradebook and source/ disagree about the cells of {lesson}, so the "
                        "formgrader and nbgrader's own export were not brought up to date."
                    )
                    notices.append(Notice(message, lesson=lesson, needs_attention=True))
            for student in set(term.store.ids.all().values()) - {
                e.id for e in term.people.everyone
            }:
                gradebook.unenrol(student)
        for person, lesson in unwritten:
            if counted := term.choice(person, lesson).counted:
                autograded.write_autograded(
                    autograded.autograded_path(folder, person.id, lesson),
                    term.store.notebook_path(counted.attempt.notebook),
                    counted.assessment,
                    term.course.masters[lesson],
                    counted.submitted_at,
                )
        autograded.copy_exchange_secrets(folder, term.lessons)
        return notices
