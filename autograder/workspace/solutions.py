"""`solution()`: a model answer, when it is asked for."""

from autograder.checking.display import show_markdown
from autograder.checking.hints import is_withheld
from autograder.checking.individual import NO_ID, as_set
from autograder.checking.page import float_note, id_of, items_called, unknown
from autograder.class_answers import installed_answers
from autograder.masters import Master, read_master
from autograder.spec.curriculum import curriculum
from autograder.spec.paper import PaperExercise
from autograder.workspace.saved import saved_lessons

_NOT_YET = (
    "Your instructor has not released the answer to {} yet. When they do, it comes in a new "
    ".whl file."
)


def solution(name: str | float) -> None:
    """Show the model answer to an exercise, or to a written question that you have answered.

    Give its name or its number: "softmax", 1.2, "Exercise 1.2" or "Question 1.1".
    """
    show_markdown(_model_answer(name) + float_note(name))


def _model_answer(name: object) -> str:
    if (item := id_of(name)) is None:
        return unknown(name)
    if exercise := curriculum().find(item):
        if exercise.seal:
            return f"`{item}` is your instructor's own exercise, and its answer is private."
        if is_withheld(exercise):
            return _NOT_YET.format(f"`{item}`")
        if (own := as_set(exercise)) is None:
            return NO_ID
        working = f"\n\n{own.problem.worked()}" if isinstance(own, PaperExercise) else ""
        return f"```python\n{own.source}\n```{working}"
    return _written_answer(items_called(name)[0][0], item)


def _written_answer(master: Master, item: str) -> str:
    path = curriculum().solutions / f"{master.stem}.ipynb"
    cells = read_master(path).cells if path.exists() else ()
    model = next((cell.source for cell in cells if cell.grade_id == item), None)
    model = installed_answers().written.get(master.stem, {}).get(item, model)
    if model is None:
        return _NOT_YET.format(master.label(item))
    saved = saved_lessons().get(master.stem)
    if saved is None:  # so it cannot be told whether there is an answer
        summary = f"Open this once you have written your own answer to {master.label(item)}."
        return f"<details><summary>{summary}</summary>\n\n{model}\n\n</details>"
    if item not in saved.work.written:
        return (
            f"{saved.path.name} has no answer to {master.label(item)} yet. Write yours, save the "
            "notebook, and run this again to compare it with the model answer."
        )
    return model
