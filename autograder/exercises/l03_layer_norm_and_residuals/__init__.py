"""Lesson 03: LayerNorm, and the two places for it in a residual step."""

from autograder.exercises.norms.by_hand import BY_HAND, WHICH_PLACEMENT, random_token
from autograder.exercises.norms.layer_norm import LAYER_NORM
from autograder.exercises.norms.placements import POST_LN, PRE_LN
from autograder.spec.lesson import Lesson
from autograder.spec.paper import Drill

LESSON = Lesson(
    "03_layer_norm_and_residuals",
    (BY_HAND, LAYER_NORM, POST_LN, PRE_LN, WHICH_PLACEMENT),
    (Drill("layer_norm", "LayerNorm of one token", random_token),),
)
