"""Help in steps, beyond what the page has folded away."""

from collections import Counter

from autograder.checking.display import show_markdown
from autograder.checking.individual import is_individual
from autograder.checking.page import float_note, id_of, items_called, unknown
from autograder.class_answers import installed_answers
from autograder.notebook import quiz_of
from autograder.spec.curriculum import curriculum
from autograder.spec.lesson import Exercise

_given: Counter[str] = Counter()


def hint(name: str | float) -> None:
    """Show one more hint each time: the formula, then an outline. The idea is on the page.

    Give the exercise's name or its number: "softmax", 1.2 or "Exercise 1.2".
    """
    show_markdown(_next_hint(name) + float_note(name))


def is_withheld(exercise: Exercise) -> bool:
    """Whether the instructor has yet to release its model answer."""
    answers = installed_answers()
    lessons = {quiz_of(exercise.id), *(master.stem for master, _ in items_called(exercise.id))}
    return (answers.are_withheld or is_individual(exercise)) and lessons.isdisjoint(
        answers.released
    )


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
    elif exercise.seal or is_withheld(exercise):
        more = "*That is the last hint.*"
    else:
        more = f'*That is the last hint. `solution("{item}")` shows the answer.*'
    return "\n\n".join([*hints[: _given[item]], more])
