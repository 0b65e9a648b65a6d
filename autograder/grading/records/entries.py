"""What the records hold. All of it is stored: add fields with defaults, and never rename one."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from autograder.checking.result import Result
from autograder.grading.intake.roster import Enrolled
from autograder.grading.intake.senders import Sender
from autograder.grading.model import Notice
from autograder.grading.run.jobs import Outcome
from autograder.masters import Master
from autograder.sandbox.settings import Confinement, Limits
from autograder.work import Work


@dataclass(frozen=True)
class Run:
    """One command that changed the records, or brought the pages up to date."""

    number: int
    token: str  # tells this run from those of any other output folder, or of a copy of this one
    time: datetime
    summary: str  # such as "grade submissions.zip"
    source: str = ""  # the download's path
    download: str = ""  # the digest of all that it held
    lessons: tuple[str, ...] = ()  # what it was for
    notices: tuple[Notice, ...] = ()  # about its layout, and files that are nobody's
    finished: bool = False


@dataclass(frozen=True)
class Signature:
    """A sender as the downloads of one assignment name them, and what rosters made of that."""

    sender: Sender
    assignment: str
    rows: tuple[str, ...] = ()  # keys of the roster's rows: one learner, or all of `group`
    group: str = ""
    possible: tuple[str, ...] = ()
    doubt: str = ""
    notices: tuple[Notice, ...] = ()  # about files that cannot hold work
    former_id: str = ""  # their id in format 1


@dataclass(frozen=True)
class RosterRow:
    enrolled: Enrolled
    roster: int  # the run that last gave it
    dropped: bool = False  # a later version of its roster left it out


def assessment_key(lesson: str, notebook: str | int) -> str:
    return f"{lesson} {notebook}"


@dataclass(frozen=True)
class Attempt:
    """One file as it was received. Receiving it again makes no second attempt."""

    number: int
    signature: str
    assignment: str  # the lesson that its download was for, or "" if it was for several others
    lesson: str  # the one that it holds
    notebook: str  # the digest of its stored copy, if there is one
    file: str
    run: int  # the first that brought it
    last_run: int
    submitted_at: datetime | None = None  # with no zone, it is the course's local time
    serial: int = 0
    marked_late: bool = False
    notices: tuple[Notice, ...] = ()
    problem: str = ""  # why it cannot be graded
    may_hold: tuple[str, ...] = ()  # with a problem: the lessons that it may be
    # Format 1 kept answers and results, and no notebook.
    recovered: bool = False
    regradable: bool = True
    lacks: tuple[str, ...] = ()  # the items that the lesson has gained since
    replaced: tuple[str, ...] = ()  # format 1's digests of the work that this one followed
    superseded: bool = False  # format 1 had already seen later work than this

    @property
    def assessment(self) -> str:
        """The key of its assessment, which copies of the notebook share."""
        return assessment_key(self.lesson, self.number if self.recovered else self.notebook)


@dataclass(frozen=True)
class Assessment:
    """What the checks made of one notebook, before manual marks and before any policy."""

    work: Work
    outcome: Outcome
    digests: dict[str, str] = field(default_factory=dict)  # of each item's answer
    absent: tuple[str, ...] = ()  # the items that the learner's edition does not have
    borrowed_id: str = ""  # the classmate whose id it bears; see `OwnIds`

    @property
    def answered(self) -> int:
        return len(self.work.started) + len(self.work.written)

    @property
    def points(self) -> float:
        return sum(result.score for result in self.outcome.results)

    def held(self, master: Master) -> dict[str, str]:
        """The items that get no score until a person gives one, each with the cause and remedy."""
        if self.outcome.failure:
            return {}
        cause = (
            "This notebook does not have it, so it may be an earlier edition of the lesson. "
            "Ask for the answer, mark it by hand, or make it worth 0 in policy.toml."
        )
        unknown = [item for item in master.points if item not in self.digests]
        held = self.outcome.held | dict.fromkeys([*self.absent, *unknown], cause)
        return {item: held[item] for item in master.points if item in held}

    def result(self, exercise: str) -> Result | None:
        if exercise in self.outcome.held or exercise in self.absent:
            return None
        return next((each for each in self.outcome.results if each.exercise == exercise), None)

    def marks(self, master: Master) -> dict[str, float | None]:
        """In the notebook's points. None where it takes a person to decide."""
        marks: dict[str, float | None] = dict.fromkeys(master.points)
        for exercise, points in master.exercises.items():
            if result := self.result(exercise):
                marks[exercise] = result.score * points / (result.max_score or 1)
        if not self.outcome.failure:
            marks |= {each: 0.0 for each in master.questions if each not in self.work.written}
        return marks | dict.fromkeys(self.held(master))


@dataclass(frozen=True)
class Brief:
    """Enough to tell, without reading an assessment, that nothing about it has changed."""

    digest: bytes
    learner_id: str


@dataclass(frozen=True)
class RunSettings:
    """How a lesson was last asked to be run. Grading another lesson leaves it so."""

    confinement: Confinement = "landlock"
    limits: Limits = field(default_factory=Limits)


@dataclass(frozen=True)
class Decision:
    number: int
    kind: Literal["accept", "withdraw", "pick", "whose", "same", "allow-id"]
    run: int
    summary: str
    attempt: int = 0
    learners: tuple[str, ...] = ()  # each by the key of a signature or of a roster's row
    undone: bool = False


@dataclass(frozen=True)
class Manual:
    """What a person gave for one answer, in the notebook's points."""

    score: float | None = None
    extra_credit: float = 0.0
    comment: str = ""
    look_again: bool = False  # it stands, but may have been given for another answer

    def applied_to(self, automatic: float | None) -> float | None:
        score = automatic if self.score is None else self.score
        return None if score is None else score + self.extra_credit


@dataclass(frozen=True)
class GivenMark:
    """A later one for the same answer takes its place. An empty `manual` takes the mark back."""

    attempt: int
    item: str
    digest: str
    manual: Manual
    member: str = ""  # in group work, the one whose copy was marked
    marker: str = ""
    is_as_read: bool = False  # `digest` is of the answer that `attempt` was then read to hold


@dataclass(frozen=True)
class Standing:
    """A learner's lesson as the last run left it, with digests of what the score came from."""

    student: str
    lesson: str
    score: float | None
    status: str
    attempt: int
    automatic: str
    manual: str
    policy: str


@dataclass(frozen=True)
class Move:
    """A score that changed. None is no score, which is not zero."""

    run: int
    student: str
    lesson: str
    before: float | None
    after: float | None
    why: str
