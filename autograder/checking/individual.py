"""A learner's own problems in their kernel: `use_id`, `problem` and `read_back`."""

from dataclasses import dataclass
from typing import Any

from autograder.checking.display import show, show_markdown
from autograder.checking.judge_paper import lines_as_read, stray_lines
from autograder.checking.page import id_of, unknown
from autograder.checking.probe import read_lines
from autograder.masters import handed_masters
from autograder.notebook import (
    ID_VARIABLE,
    METADATA_KEY,
    SHOWN_KEY,
    cell_digest,
    plain_id,
    quiz_of,
    variant_seed,
)
from autograder.spec.curriculum import curriculum
from autograder.spec.lesson import Exercise
from autograder.spec.paper import PaperExercise
from autograder.spec.variants import variant

NO_ID = f"This problem is your own. Fill in `{ID_VARIABLE}` near the top, and run that cell first."


@dataclass
class _Learner:
    id: str = ""
    key: str = ""  # of the notebook, once its cell for the id has run


_learner = _Learner()


def use_id(learner_id: object, *, key: str) -> None:
    """From here on, paper exercises have this learner's numbers."""
    _learner.id, _learner.key = plain_id(learner_id), key
    if _learner.id:
        show_markdown(f"The problems are those of `{_learner.id}`. Check that this is your id.")
    else:
        show_markdown("**Type your id between the quotes, and run this cell again.**")


def is_individual(exercise: Exercise) -> bool:
    if not isinstance(exercise, PaperExercise) or not exercise.vary:
        return False
    is_set_so = any(exercise.id in master.individual for master in handed_masters().values())
    return bool(_learner.key or quiz_of(exercise.id)) or is_set_so


def as_set(exercise: Exercise) -> Exercise | None:
    """The exercise as this learner has it, or None if that takes an id that they have not given."""
    if not (isinstance(exercise, PaperExercise) and is_individual(exercise)):
        return exercise
    return variant(exercise, variant_seed(_learner.key, _learner.id)) if _learner.id else None


def _on_paper(name: object) -> PaperExercise | str:
    """The learner's exercise, or else what to tell them."""
    if (exercise := curriculum().find(id_of(name))) is None:
        return unknown(name)
    own = as_set(exercise) or NO_ID
    return own if isinstance(own, PaperExercise | str) else f"`{own.id}` is not worked on paper."


def problem(name: str | float) -> None:
    """Show a paper exercise with your own numbers."""
    if isinstance(own := _on_paper(name), str):
        show_markdown(own)
        return
    text = own.problem.statement
    shown = {SHOWN_KEY: [own.id, _learner.id, cell_digest(text)]}
    show(text, text, "text/markdown", {METADATA_KEY: shown})


def read_back(name: str, answer: Any) -> None:
    """Show what will be marked of an answer, and nothing of whether it is right."""
    if isinstance(own := _on_paper(name), str):
        show_markdown(own)
        return
    observed = read_lines(own.problem, answer)
    lines = [observed.fault.message] if observed.fault else lines_as_read(own.problem, observed)
    show_markdown("\n".join(f"- {each}" for each in (*lines, *stray_lines(own.problem, answer))))
