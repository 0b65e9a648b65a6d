"""What the steps of grading hand to one another. Nothing here loads torch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Learner:
    """`id` is the `student` of every record: unique, and safe as a file name."""

    id: str
    name: str = ""
    system: str = ""  # "canvas", "moodle", "blackboard" or "brightspace"
    system_id: str = ""
    aliases: frozenset[str] = frozenset()  # every id that a roster or download gave, in lower case


@dataclass(frozen=True)
class Notice:
    """A repair, a choice or a problem that the instructor is told about, with its cause."""

    message: str
    student: str = ""
    lesson: str = ""
    file: str = ""
    needs_attention: bool = False


@dataclass(frozen=True)
class Excerpt:
    exercise: str
    first_code: str
    second_code: str


@dataclass(frozen=True)
class Pair:
    """Two learners whose answers are unusually alike."""

    lesson: str
    first: str
    second: str  # or "", for the published answers
    share: float  # of what is unusual in the excerpts, how much the two have in common
    excerpts: tuple[Excerpt, ...]
    evidence: float  # the weight of the fingerprints in common
    finding: str = ""  # against the published answers: what matches, and how closely
