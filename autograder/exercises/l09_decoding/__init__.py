"""Lesson 09: decoding."""

from autograder.exercises.decoding.beams import BEAM_STEP, BEST_BEAM
from autograder.exercises.decoding.cache import CACHED_PROJECTION, CACHED_STEP
from autograder.exercises.decoding.cuts import TOP_K, TOP_P
from autograder.exercises.decoding.nucleus import NUCLEUS_BY_HAND, NUCLEUS_DRILL
from autograder.exercises.decoding.sampling import DRAW, TEMPERATURE
from autograder.exercises.decoding.search import BEAM_SEARCH
from autograder.spec.lesson import Lesson

LESSON = Lesson(
    "09_decoding",
    (
        DRAW,
        TEMPERATURE,
        NUCLEUS_BY_HAND,
        TOP_K,
        TOP_P,
        BEAM_STEP,
        BEST_BEAM,
        BEAM_SEARCH,
        CACHED_PROJECTION,
        CACHED_STEP,
    ),
    (NUCLEUS_DRILL,),
)
