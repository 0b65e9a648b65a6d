"""`pre_ln`: a Pre-LN step."""

from autograder.exercises.l03_layer_norm_and_residuals.shared import (
    IN_PLACE_HELP,
    PLACEMENT_CRITERIA,
    PRE_LN_STEP,
    placement_mistakes,
)
from autograder.spec.exercise import CodeExercise, Hints
from course_lib import pre_ln

_IDEA = "There are two paths from `x` to the sum. The norm may lie on only one of them."

EXERCISE = CodeExercise(
    reference=pre_ln,
    title="a Pre-LN step",
    difficulty="Easy",
    minutes=5,
    criteria=PLACEMENT_CRITERIA,
    mistakes=placement_mistakes(
        PRE_LN_STEP,
        "In Pre-LN only the sublayer sees the normalised tensor. The skip carries the input.",
    ),
    hints=Hints(
        idea=_IDEA,
        formula=r"$y = x + f(\mathrm{LN}(x))$",
        outline="Normalise the input under a new name. Run the sublayer on that. Add the original.",
    ),
    help={
        "I normalise first and it still fails": "If you store the normalised tensor under the "
        "name `x`, what is left for the skip path?",
        **IN_PLACE_HELP,
        "Show me the idea": _IDEA,  # listed here to come before the formula
        "Show me the formula": r"$y = x + f(\mathrm{LN}(x))$",
    },
)
