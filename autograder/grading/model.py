"""What the steps of grading hand to one another. Nothing here loads torch."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path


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
class Submission:
    """The one notebook that counts for a learner and a lesson.

    The work itself stays on disk, so that memory does not grow with the class.
    """

    learner: Learner
    lesson: str
    file: str  # its name in what the instructor gave us
    path: Path  # a readable copy, for as long as the intake is open
    submitted_at: datetime | None = None  # with no zone, it is the course's local time
    marked_late: bool = False
