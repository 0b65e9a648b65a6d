"""Help in steps, beyond what the page has folded away."""

from collections import Counter

from autograder.checking.display import show_markdown
from autograder.checking.page import float_note, id_of, unknown
from autograder.spec.curriculum import curriculum

_given: Counter[str] = Counter()


def hint(name: str | float) -> None:
    """Show one more hint each time: the formula, then an outline. The idea is on the page.

    Give the exercise's name or its number: "softmax", 1.2 or "Exercise 1.2".
    """
    show_markdown(_next_hint(name) + float_note(name))


def _next_hint(name: object) -> str:
    if (item := id_of(name)) is None:
        return unknown(name)
    if (exercise := curriculum().find(item)) is None:
        return "A written question has no hints. What it needs is in the section just above it."
    if exercise.hints is None:
        return f"`{item}` has no hints."
    _given[item] += 1
    hints = [
        f"**The formula.** {exercise.hints.formula}",
        f"**The outline.** {exercise.hints.outline}",
    ]
    if _given[item] < len(hints):
        more = "*Run this again for the next hint.*"
    elif exercise.seal:
        more = "*That is the last hint.*"
    else:
        more = f'*That is the last hint. `solution("{item}")` shows the answer.*'
    return "\n\n".join([*hints[: _given[item]], more])
