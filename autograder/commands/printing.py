"""What the commands that change grades say afterwards."""

from collections.abc import Sequence
from pathlib import Path

from autograder.grading.pages.html import REPORT_FILE
from autograder.grading.pages.publish import Published
from autograder.grading.pages.tables import number

_LINES_SHOWN = 10


def print_line(line: str) -> None:
    """A learner's name, or their file's, must not steer the terminal."""
    print("".join(each if each.isprintable() else " " for each in line))


def _print_some(heading: str, lines: Sequence[str]) -> None:
    print(f"{heading}: {len(lines)}")
    for line in lines[:_LINES_SHOWN]:
        print_line(f"  {line}")
    if lines[_LINES_SHOWN:]:
        print(f"  and {len(lines) - _LINES_SHOWN} more, in the report")


def score_words(score: float | None) -> str:
    return "no score" if score is None else number(score, decimals=2)


def print_published(published: Published, out: Path) -> None:
    def who(student: str) -> str:
        name = published.names.get(student)
        return f"{student} ({name})" if name and student.isdigit() else student

    if published.new_lessons:
        print(f"New in the grades: {', '.join(published.new_lessons)}")
    # A score that fell is the likeliest to be somebody's mistake.
    moves = sorted(published.moves, key=lambda each: (each.after or 0) >= (each.before or 0))
    changes = (f"{score_words(each.before)} -> {score_words(each.after)}" for each in moves)
    _print_some(
        "Scores that moved",
        [
            f"{who(m.student)}, {m.lesson}: {c}: {m.why}"
            for m, c in zip(moves, changes, strict=True)
        ],
    )
    parts = (
        [who(n.student) or n.lesson, "" if n.file in n.message else n.file, n.message]
        for n in published.attention
    )
    lines = [": ".join(filter(None, each)) for each in parts]
    if lines:
        _print_some("Needs your attention", lines)
    print(f"Report: {out / REPORT_FILE}")
