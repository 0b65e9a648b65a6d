"""One line of a learner's progress, worded alike in a notebook and on the command line."""

from dataclasses import dataclass

from autograder.masters import Master
from autograder.work import Work


@dataclass(frozen=True)
class Row:
    item: str
    label: str  # as on the page: "Exercise 1.2"
    text: str
    is_due: bool  # there is known to be work left in it
    points: float
    score: float = 0.0
    is_question: bool = False


def _points(points: float) -> str:
    return f"{points:g} point{'' if points == 1 else 's'}"


def exercise_row(master: Master, item: str, state: float | str) -> Row:
    """`state` is the score, or why there is none."""
    label, points = master.label(item), master.exercises[item]
    name = label if label == item else f"{label}, {item}"
    if isinstance(state, str):
        return Row(item, label, f"○ {name}: {state} ({_points(points)})", True, points)
    text = f"{'✗' if state < points else '✓'} {name}: {state:g} of {_points(points)}"
    return Row(item, label, text, state < points, points, state)


def question_row(master: Master, item: str, work: Work | None) -> Row:
    """Without the saved work, it claims nothing either way."""
    label, points = master.label(item), master.questions[item]
    is_due = work is not None and item not in work.written
    sign, state = ("○", "not answered") if is_due else ("✎", "answered")
    if work is None:
        sign, state = "·", "in your own words"
    text = f"{sign} {label}: {state} ({_points(points)})"
    return Row(item, label, text, is_due, points, is_question=True)
