"""The verdict on one answer, as plain data and as text. Importing it does not load torch."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["passed", "partial", "failed", "not_started"]
Grid = tuple[tuple[float, ...], ...]
EXAMPLE_TITLE = "A small input that shows it:"
_SIGNS = {"passed": "✓", "partial": "✗", "failed": "✗", "not_started": "○"}


@dataclass(frozen=True)
class Mark:
    """One criterion, or one line of a paper exercise."""

    name: str
    points: float
    passed: bool
    tried: bool = True  # a line of a paper exercise may be still to do


@dataclass(frozen=True)
class Comparison:
    """A small matrix as it should be and as it was, to be drawn side by side."""

    axes: tuple[str, str]
    expected: Grid
    theirs: Grid


@dataclass(frozen=True)
class Result:
    """What `check` returns. All of its text is plain: whoever puts it in a page escapes it."""

    exercise: str
    marks: tuple[Mark, ...]
    started: bool = True
    mistake: str | None = None
    headline: str = ""
    evidence: tuple[str, ...] = ()
    nudge: str = ""
    comparison: Comparison | None = None
    advice: tuple[str, ...] = ()
    printed: str = ""
    substituted: tuple[str, ...] = ()  # earlier exercises replaced by their references
    substitution_note: str = ""  # the piece of `advice` that sends the learner back to those
    is_accounted_for: bool = False  # the named mistake behaves as the answer does throughout
    # Only a check in a kernel fills in the rest.
    second_mistake: str | None = None  # to be told once `mistake` is mended
    line: int | None = None  # the one that `location` points at, as numbered in its cell
    location: tuple[str, ...] = ()
    example: tuple[str, ...] = ()  # lines of a small input, and of what it gives
    how_to_try: str = ""
    statement: str = ""  # of a learner's own problem, in Markdown, since no master copy has it

    @property
    def score(self) -> float:
        return float(sum(mark.points for mark in self.marks if mark.passed))

    @property
    def max_score(self) -> float:
        return float(sum(mark.points for mark in self.marks))

    @property
    def passed(self) -> bool:
        return bool(self.marks) and all(mark.passed for mark in self.marks)

    @property
    def status(self) -> Status:
        if not self.started:
            return "not_started"
        return "passed" if self.passed else "partial" if self.score else "failed"

    def __str__(self) -> str:
        return as_text(self)

    def _ipython_display_(self) -> None:
        """`check` has shown the report, so a cell that ends in it shows no second copy."""


def title(result: Result) -> str:
    if not result.marks:
        return f"✗ {result.exercise}: not checked"
    points = f"{result.max_score:g} point{'' if result.max_score == 1 else 's'}"
    if not result.started:
        return f"○ {result.exercise}: not started ({points})"
    is_right_so_far = not result.passed and all(m.passed or not m.tried for m in result.marks)
    sign = "◐" if is_right_so_far else _SIGNS[result.status]
    return f"{sign} {result.exercise}: {result.score:g} of {points}"


def mark_labels(result: Result) -> list[str]:
    shown = result.marks if result.started else ()
    return [f"{'✓' if mark.passed else '✗' if mark.tried else '○'} {mark.name}" for mark in shown]


def as_text(result: Result) -> str:
    body = [result.headline, *result.evidence, *_text_grids(result.comparison), result.nudge]
    sections = [
        ["   ".join(mark_labels(result))],
        body,
        list(result.location),
        [EXAMPLE_TITLE, *(f"  {line}" for line in result.example)] if result.example else [],
        [result.how_to_try],
        [f"Note: {advice}" for advice in result.advice],
        ["Your code printed:", *result.printed.splitlines()] if result.printed else [],
    ]
    paragraphs = ["\n".join(f"  {line}".rstrip() for line in lines if line) for lines in sections]
    return "\n".join([title(result), "\n\n".join(filter(None, paragraphs))]).rstrip()


def _text_grids(comparison: Comparison | None) -> list[str]:
    if comparison is None:
        return []
    cells = [value for row in comparison.expected + comparison.theirs for value in row]
    is_mask = set(cells) <= {0.0, 1.0}

    def draw(row: tuple[float, ...]) -> str:
        return " ".join("·■"[int(value)] if is_mask else f"{value:5.2f}" for value in row)

    width = max(len("expected"), len(draw(comparison.expected[0]))) + 4
    down, across = comparison.axes
    rows = zip(comparison.expected, comparison.theirs, strict=True)
    return [
        f"{'expected':<{width}}yours ({down} down, {across} across)",
        *(f"{draw(expected):<{width}}{draw(theirs)}" for expected, theirs in rows),
    ]
