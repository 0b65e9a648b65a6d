"""What markers were given and gave back. Stored: add fields with defaults, never rename one."""

from dataclasses import dataclass, field
from datetime import datetime

from autograder.grading.records.entries import Manual

# A lesson, a question, and the digest of an answer to it. Identical answers have the same.
AnswerKey = tuple[str, str, str]


@dataclass(frozen=True)
class Handed:
    """One answer in a marker's file, with everyone who had written it by then."""

    key: AnswerKey
    out_of: float
    writers: dict[str, int]  # student -> their attempt


@dataclass(frozen=True)
class Batch:
    """One marker's file. It knows an answer only by its place in `answers`."""

    number: int
    token: str
    marker: str
    time: datetime
    answers: tuple[Handed, ...]
    taken_back: bool = False

    def key(self, place: int) -> str:
        return f"{self.token} {place}"


@dataclass(frozen=True)
class Merged:
    """The latest mark that has come back for one answer of a batch."""

    score: float | None
    comment: str
    edited: int  # by the marker's clock, in milliseconds
    # By student: the mark as the merge left it, or None where it clashed.
    left: dict[str, Manual | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Clash:
    """A marker's mark that was not entered, since the answer had another."""

    number: int
    student: str
    key: AnswerKey
    standing: Manual
    standing_marker: str  # "" for the formgrader
    offered: Manual
    marker: str
    settled: bool = False
