"""`post_ln`: a Post-LN step."""

from autograder.exercises.l03_layer_norm_and_residuals.shared import (
    IN_PLACE_HELP,
    PLACEMENT_CRITERIA,
    POST_LN_STEP,
    placement_mistakes,
)
from autograder.spec.exercise import CodeExercise, Hints
from course_lib import post_ln

_IDEA = "If whatever leaves the step is normalised, which of the three must come last?"

EXERCISE = CodeExercise(
    reference=post_ln,
    title="a Post-LN step",
    difficulty="Easy",
    minutes=5,
    criteria=PLACEMENT_CRITERIA,
    mistakes=placement_mistakes(
        POST_LN_STEP,
        "In Post-LN the norm is the last thing to happen, and it sees both paths together.",
    ),
    hints=Hints(
        idea=_IDEA,
        formula=r"$y = \mathrm{LN}(x + f(x))$",
        outline="Run the sublayer on the input. Add the input. Normalise the sum.",
    ),
    help={
        **IN_PLACE_HELP,
        "Show me the idea": _IDEA,  # listed here to come before the formula
        "Show me the formula": r"$y = \mathrm{LN}(x + f(x))$",
    },
)
