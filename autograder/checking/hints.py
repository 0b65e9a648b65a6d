"""Help in steps, and the solution only when it is asked for."""

from collections import Counter
from dataclasses import asdict

from autograder.checking.display import show_markdown
from autograder.checking.session import unknown
from autograder.spec.curriculum import curriculum

_given: Counter[str] = Counter()


def hint(exercise_id: str) -> None:
    """Show one more hint each time: the idea, then the formula, then an outline."""
    exercise = curriculum().find(exercise_id)
    if exercise is None:
        show_markdown(unknown(exercise_id))
        return
    if exercise.hints is None:
        show_markdown(f"`{exercise_id}` has no hints.")
        return
    _given[exercise_id] += 1
    hints = [f"**The {name}.** {text}" for name, text in asdict(exercise.hints).items()]
    if _given[exercise_id] < len(hints):
        more = "*Run this again for the next hint.*"
    else:
        more = f'*That is the last hint. `solution("{exercise_id}")` shows the answer.*'
    show_markdown("\n\n".join([*hints[: _given[exercise_id]], more]))


def solution(exercise_id: str) -> None:
    """Show the model answer."""
    exercise = curriculum().find(exercise_id)
    show_markdown(f"```python\n{exercise.source}\n```" if exercise else unknown(exercise_id))
