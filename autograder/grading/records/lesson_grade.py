"""One learner's grade for one lesson. It holds none of their work, so a term's fit in memory."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import NamedTuple

from autograder.grading.intake.senders import Sender
from autograder.grading.model import Learner
from autograder.grading.policy import Policy, Total
from autograder.grading.records.choice import Counted
from autograder.grading.records.entries import Assessment, Manual
from autograder.masters import Master
from autograder.storage import digest

# A lesson in one of these states has no score at all, which is not a score of zero.
UNDECIDED = ("grader_failed", "needs_attention")


class Showing(NamedTuple):
    """How one item went, where a person has overruled the checks too."""

    item: str
    share: float
    status: str
    mistake: str = ""
    headline: str = ""


class Basis(NamedTuple):
    """Digests of what a score came from, which tell why it moved."""

    automatic: str = ""
    manual: str = ""
    policy: str = ""


@dataclass(frozen=True)
class LessonGrade:
    """`status` is complete, pending, not_submitted, or one of UNDECIDED."""

    lesson: str
    learner: Learner
    status: str
    total: Total
    statuses: dict[str, str]  # by exercise or question
    manual: dict[str, Manual] = field(default_factory=dict)
    attempt: int = 0  # the one that counts, if any does
    is_late: bool = False  # by its time, or else on the download's word
    sender: Sender | None = None  # the learner or their group, as this lesson's download had it
    # On the course's clock. `due` is their own, with any extension.
    due: datetime | None = None
    is_extended: bool = False
    handed_in: datetime | None = None
    showings: tuple[Showing, ...] = ()
    answers: str = ""  # a digest of them all
    basis: Basis = field(default_factory=Basis)
    stamp: bytes = b""  # see `Stamps`

    @property
    def score(self) -> float | None:
        """The points so far, after any late penalty."""
        return None if self.status in UNDECIDED else self.total.score


def _showings(
    assessment: Assessment, manual: Mapping[str, Manual], master: Master, total: Total
) -> Iterator[Showing]:
    for item, points in master.points.items():
        result, entered = assessment.result(item), manual.get(item)
        if entered and entered.score is not None:
            share = min(entered.score / points, 1) if points else 1
            status = "passed" if share == 1 else "partial" if share > 0 else "failed"
        elif result:
            share, status = result.score / (result.max_score or 1), result.status
        else:
            continue
        if status == "not_started" and total.max_score and not total.points[item]:
            continue  # it was not required of them
        if result and result.mistake and result.started and status != "passed":
            yield Showing(item, share, status, result.mistake, result.headline)
        else:
            yield Showing(item, share, status)


def _basis(automatic: str, manual: Mapping[str, Manual], total: Total) -> Basis:
    scores = [(item, each.score, each.extra_credit) for item, each in sorted(manual.items())]
    given = [each for each in scores if each[1:] != (None, 0)]
    return Basis(automatic, digest(given), digest(total.points, total.percent_off))


def _with_times(grade: LessonGrade, policy: Policy, counted: Counted | None) -> LessonGrade:
    key = grade.learner.id, grade.lesson
    due = policy.due(*key)
    arrival = policy.handed_in.get(key, counted.submitted_at) if counted else None
    return replace(
        grade,
        due=policy.on_course_clock(grade.lesson, due),
        is_extended=due != policy.rules(grade.lesson, grade.learner.id).due,
        handed_in=policy.on_course_clock(grade.lesson, arrival),
    )


def submitted_grade(
    policy: Policy, learner: Learner, counted: Counted, manual: dict[str, Manual], master: Master
) -> LessonGrade:
    assessment = counted.assessment
    automatic, held = assessment.marks(master), assessment.held(master)
    marks, statuses = {}, {}
    for item in master.points:
        entered = manual.get(item, Manual())
        marks[item] = entered.applied_to(automatic[item])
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
    grade = LessonGrade(
        master.stem,
        learner,
        next((each for each in (*UNDECIDED, "pending") if each in that_count), "complete"),
        total,
        statuses,
        manual,
        counted.attempt.number,
        policy.is_late(learner.id, master.stem, counted.submitted_at, counted.marked_late),
        showings=tuple(_showings(assessment, manual, master, total)),
        answers=digest(assessment.digests),
        basis=_basis(digest(automatic), manual, total),
    )
    return _with_times(grade, policy, counted)


def absent_grade(policy: Policy, learner: Learner, master: Master, held: bool) -> LessonGrade:
    status = "needs_attention" if held else "not_submitted"
    total = policy.total(master, learner.id, dict.fromkeys(master.points, None if held else 0.0))
    statuses, basis = dict.fromkeys(master.points, status), _basis("", {}, total)
    grade = LessonGrade(master.stem, learner, status, total, statuses, basis=basis)
    return _with_times(grade, policy, None)
