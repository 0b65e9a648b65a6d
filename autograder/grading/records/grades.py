"""Everyone's grades: the attempts that count, their marks, and today's policy."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from autograder.grading.intake.senders import Sender
from autograder.grading.model import Learner, Notice
from autograder.grading.policy import DECIMALS
from autograder.grading.records import attention
from autograder.grading.records.choice import Chosen
from autograder.grading.records.entries import Attempt
from autograder.grading.records.lesson_grade import (
    UNDECIDED,
    LessonGrade,
    absent_grade,
    submitted_grade,
)
from autograder.grading.records.people import Person
from autograder.grading.records.stamps import Stamps
from autograder.grading.records.term import Desk, Term, open_term


@dataclass(frozen=True)
class LearnerGrades:
    learner: Learner
    lessons: dict[str, LessonGrade]
    notices: tuple[Notice, ...] = ()  # for the instructor

    @cached_property
    def counted(self) -> list[LessonGrade]:
        return [grade for grade in self.lessons.values() if grade.total.max_score]

    @property
    def score(self) -> float | None:
        return None if self.status in UNDECIDED else self.sum_of("score")

    @cached_property
    def status(self) -> str:
        statuses = {grade.status for grade in self.counted}
        if statuses == {"not_submitted"}:
            return "not_submitted"
        return next((each for each in (*UNDECIDED, "pending") if each in statuses), "complete")

    def sum_of(self, figure: str) -> float:
        """One of a `Total`'s figures, over all lessons."""
        return round(sum((getattr(each.total, figure) for each in self.counted), 0.0), DECIMALS)


@dataclass(frozen=True)
class Grades:
    lessons: dict[str, float]  # those that were set and count -> their points
    learners: tuple[LearnerGrades, ...]


def counted_lessons(term: Term) -> dict[str, float]:
    """The class's points, or a section's for a lesson that counts in sections alone."""
    policy, found = term.policy, {}
    one_of_each = {policy.section(person.id): person.id for person in term.learners}
    for stem in term.lessons:
        master = term.course.masters[stem]
        points = (policy.total(master, each, {}).max_score for each in ("", *one_of_each.values()))
        if worth := next(filter(None, points), 0):
            found[stem] = worth
    return found


def _sender(term: Term, person: Person, attempt: Attempt) -> Sender | None:
    """None for work that was moved to this learner, whose sender's number is someone else's."""
    signature = term.people.signatures[attempt.signature]
    own = [each.sender for each in person.signatures if each.assignment == attempt.lesson]
    if person.keys & {attempt.signature, *signature.rows}:
        own.append(signature.sender)
    return max(reversed(own), key=lambda e: (bool(e.system), not e.anonymous), default=None)


@dataclass(frozen=True)
class _FromWork:
    """All that takes reading a learner's assessments of one lesson."""

    chosen: Chosen
    grade: LessonGrade | None = None
    notices: tuple[Notice, ...] = ()


def _from_work(term: Term, person: Person, lesson: str) -> _FromWork:
    """It may read only what `Stamps` covers."""
    choice = term.choice(person, lesson)
    if not (counted := choice.counted) or lesson not in term.lessons:
        return _FromWork(choice.in_brief())
    marking, master = term.marking(person, counted), term.course.masters[lesson]
    grade = submitted_grade(term.policy, Learner(person.id), counted, marking.current, master)
    notices = tuple(attention.about_work(term, person, counted, marking))
    return _FromWork(choice.in_brief(), grade, notices)


def _completed(term: Term, person: Person, grade: LessonGrade, stamp: bytes) -> LessonGrade:
    """With what can change while the stamp does not, and the time zone, which is not stored."""
    return replace(
        grade,
        learner=person.learner,
        sender=_sender(term, person, term.attempts[grade.attempt]) if grade.attempt else None,
        due=term.policy.on_course_clock(grade.lesson, grade.due),
        handed_in=term.policy.on_course_clock(grade.lesson, grade.handed_in),
        stamp=stamp,
    )


def each_learner(term: Term) -> Iterator[LearnerGrades]:
    """One learner at a time. Only the lessons that have changed for them are worked out again."""
    suspected, anonymous = term.people.suspected(), attention.anonymous_lessons(term)
    masters, stamps = term.course.masters, Stamps(term)
    for person in term.learners:
        stamp, found = {}, {}
        for lesson in sorted({*person.by_lesson.keys() & masters.keys(), *term.lessons}):
            stamp[lesson], slot = stamps.of(person, lesson), f"grade {lesson} {person.id}"
            make = partial(_from_work, term, person, lesson)
            found[lesson] = term.store.memo.get(slot, stamp[lesson], _FromWork, make)
        choices = {lesson: each.chosen for lesson, each in found.items()}
        unread = attention.unread_files(term, person, choices)
        notices = [*attention.about_files(term, person, choices, unread)]
        # A file that could not be graded may be the missing lesson, so that lesson is not a zero.
        held = {lesson for each in unread if each.file for lesson in each.may_hold}
        held |= set() if person.is_anonymous else anonymous
        lessons = {}
        for lesson in term.lessons:
            notices += found[lesson].notices
            if not (grade := found[lesson].grade):
                if sender := " or ".join(suspected.get((person.id, lesson), ())):
                    notices.append(attention.about_suspicion(person, lesson, sender))
                is_held = bool(sender) or lesson in held
                grade = absent_grade(term.policy, person.learner, masters[lesson], is_held)
            lessons[lesson] = _completed(term, person, grade, stamp[lesson])
        yield LearnerGrades(person.learner, lessons, tuple(notices))


def read_grades(out: Path, course_folder: Path | None, desk: Desk) -> Grades:
    """The grades in an output folder, with manual marks and the policy as they are now."""
    with open_term(out, course_folder, desk) as term:
        term.refuse_if_unfinished()
        return Grades(counted_lessons(term), tuple(each_learner(term)))
