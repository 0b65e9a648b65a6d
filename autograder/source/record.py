"""What `check` saves with its output: the source that it checked, and the score that it showed."""

from dataclasses import asdict, dataclass
from typing import Any

from autograder.notebook import METADATA_KEY

RECORD_KEY = "checked"


@dataclass(frozen=True)
class Record:
    """Saved notebooks hold these, so add fields with defaults and never rename one."""

    exercise: str
    answer: str  # the expression that was checked, which is usually the exercise's name
    statements: tuple[tuple[int, str], ...]  # as they ran: the line in its cell, and the text
    score: float
    out_of: float
    substituted: tuple[str, ...] = ()  # earlier exercises whose references stood in

    def as_metadata(self) -> dict[str, Any]:
        return {METADATA_KEY: {RECORD_KEY: asdict(self)}}
