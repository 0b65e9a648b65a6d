"""Everyone's grades: the attempts that count, their marks, and today's policy."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

from autograder.grading.intake.senders import Sender
from autograder.grading.model import Learner, Notice
from autograder.grading.policy import DECIMALS, Total
from autograder.grading.records import attention
from autograder.grading.records.choice import Counted
from autograder.grading.records.entries import Manual
from autograder.grading.records.people import Person
from autograder.grading.records.term import Desk, Term, open_term
from autograder.masters import Master

# A lesson in one of these states has no score at all, which is not a score of zero.
UNDECIDED = ("grader_failed", "needs_attention")


@dataclass(frozen=True)
class LessonGrade:
    """`status` is complete, pending, not_submitted, or one of UNDECIDED."""

    lesson: str
    learner: Learner
    status: str
    total: Total
    statuses: dict[str, str]  # by exercise or question
    manual: dict[str, Manual] = field(default_factory=dict)
    counted: Counted | None = None
    is_late: bool = False  # by its time, or else on the download's word
    sender: Sender | None = None  # the learner or their group, as this lesson's download had it
    # On the course's clock. `due` is their own, with any extension.
    due: datetime | None = None
    is_extended: bool = False
    handed_in: datetime | None = None

    @property
    def score(self) -> float | None:
        """The points so far, after any late penalty."""
        return None if self.status in UNDECIDED else self.total.score


@dataclass(frozen=True)
class LearnerGrades:
    learner: Learner
    lessons: dict[str, LessonGrade]
    notices: tuple[Notice, ...] = ()  # for the instructor

    @property
    def counted(self) -> list[LessonGrade]:
        return [grade for grade in self.lessons.values() if grade.total.max_score]

    @property
    def score(self) -> float | None:
        return None if self.status in UNDECIDED else self.sum_of("score")

    @property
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


def _with_times(term: Term, grade: LessonGrade) -> LessonGrade:
    policy, key = term.policy, (grade.learner.id, grade.lesson)
    due = policy.due(*key)
    arrival = policy.handed_in.get(key, grade.counted.submitted_at) if grade.counted else None
    return replace(
        grade,
        due=policy.on_course_clock(grade.lesson, due),
        is_extended=due != policy.rules(grade.lesson, grade.learner.id).due,
        handed_in=policy.on_course_clock(grade.lesson, arrival),
    )


def _sender(term: Term, person: Person, counted: Counted) -> Sender | None:
    """None for work that was moved to this learner, whose sender's number is someone else's."""
    lesson, key = counted.attempt.lesson, counted.attempt.signature
    signature = term.people.signatures[key]
    own = [each.sender for each in person.signatures if each.assignment == lesson]
    if person.keys & {key, *signature.rows}:
        own.append(signature.sender)
    return max(reversed(own), key=lambda e: (bool(e.system), not e.anonymous), default=None)


def _submitted(
    term: Term, learner: Learner, counted: Counted, manual: dict[str, Manual], master: Master
) -> LessonGrade:
    assessment, policy = counted.assessment, term.policy
    marks, held, statuses = assessment.marks(master), assessment.held(master), {}
    for item in master.points:
        entered = manual.get(item, Manual())
        marks[item] = entered.applied_to(marks[item])
        if entered.score is not None:
            statuses[item] = "marked"
        elif item in held:
            statuses[item] = "needs_attention"
        elif marks[item] is None:
            statuses[item] = "pending" if item in master.questions else "grader_failed"
        else:
            result = assessment.result(item)
            statuses[item] = result.status if result else "not_started"
    total = policy.total(master, learner.id, marks, counted.submitted_at)
    that_count = {status for item, status in statuses.items() if total.points[item]}
    status = next((each for each in (*UNDECIDED, "pending") if each in that_count), "complete")
    is_late = policy.is_late(learner.id, master.stem, counted.submitted_at, counted.marked_late)
    return LessonGrade(master.stem, learner, status, total, statuses, manual, counted, is_late)


def _absent(term: Term, learner: Learner, master: Master, held: bool) -> LessonGrade:
    status = "needs_attention" if held else "not_submitted"
    marks = dict.fromkeys(master.points, None if held else 0.0)
    total = term.policy.total(master, learner.id, marks)
    return LessonGrade(master.stem, learner, status, total, dict.fromkeys(master.points, status))


def each_learner(term: Term) -> Iterator[LearnerGrades]:
    """One learner at a time, so that the class's work is never all in memory."""
    suspected, anonymous = term.people.suspected(), attention.anonymous_lessons(term)
    for person in term.learners:
        sent = {each.lesson for each in person.attempts} & term.course.masters.keys()
        choices = {lesson: term.choice(person, lesson) for lesson in sorted({*sent, *term.lessons})}
        unread = attention.unread_files(term, person, choices)
        notices = [*attention.about_files(term, person, choices, unread)]
        # A file that could not be graded may be the missing lesson, so that lesson is not a zero.
        held = {lesson for each in unread if each.file for lesson in each.may_hold}
        held |= set() if person.is_anonymous else anonymous
        lessons = {}
        for lesson in term.lessons:
            master = term.course.masters[lesson]
            if counted := choices[lesson].counted:
                marking = term.marking(person, counted)
                grade = _submitted(term, person.learner, counted, marking.current, master)
                lessons[lesson] = replace(grade, sender=_sender(term, person, counted))
                notices += attention.about_work(term, person, counted, marking)
                continue
            if sender := " or ".join(suspected.get((person.id, lesson), ())):
                message = f"{person.id} is on the roster, and may have sent the work of {sender}."
                notices.append(Notice(message, person.id, lesson, needs_attention=True))
            lessons[lesson] = _absent(term, person.learner, master, bool(sender) or lesson in held)
        lessons = {lesson: _with_times(term, grade) for lesson, grade in lessons.items()}
        yield LearnerGrades(person.learner, lessons, tuple(notices))


def read_grades(out: Path, course_folder: Path | None, desk: Desk) -> Grades:
    """The grades in an output folder, with manual marks and the policy as they are now."""
    with open_term(out, course_folder, desk) as term:
        term.refuse_if_unfinished()
        learners = (
            replace(each, lessons={k: replace(v, counted=None) for k, v in each.lessons.items()})
            for each in each_learner(term)
        )
        return Grades(counted_lessons(term), tuple(learners))
