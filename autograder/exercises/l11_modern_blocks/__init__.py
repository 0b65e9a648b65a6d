"""Lesson 11: the parts of a recent language model."""

from autograder.exercises.modern_blocks.gate import SWIGLU
from autograder.exercises.modern_blocks.groups import GROUPED_CACHE_SIZE, GROUPED_QUERY_ATTENTION
from autograder.exercises.modern_blocks.norm import RMS_NORM, RMS_NORM_BY_HAND
from autograder.exercises.modern_blocks.rotary import ROTATE, ROTATE_BY_HAND
from autograder.exercises.modern_blocks.running_softmax import TILES_BY_HAND
from autograder.exercises.modern_blocks.tiles import TILED_ATTENTION
from autograder.spec.lesson import Lesson

LESSON = Lesson(
    "11_modern_blocks",
    (
        RMS_NORM_BY_HAND,
        RMS_NORM,
        SWIGLU,
        ROTATE_BY_HAND,
        ROTATE,
        GROUPED_CACHE_SIZE,
        GROUPED_QUERY_ATTENTION,
        TILES_BY_HAND,
        TILED_ATTENTION,
    ),
)
