"""What a report says about a known wrong answer, in code or on paper."""

from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class Wording:
    """Name one to share it between exercises, through `Mistake.of` and `Slip.of`."""

    id: str
    headline: str  # what the learner did
    nudge: str  # where to look, without the answer
