"""Lesson 10: what stands between the course's blocks and a published model."""

from autograder.exercises.real_weights.blanks import FILL_BLANKS
from autograder.exercises.real_weights.counting import COUNT_DISTILGPT2
from autograder.exercises.real_weights.embedding import LEARNED_EMBEDDING
from autograder.exercises.real_weights.fused import SPLIT_QKV
from autograder.exercises.real_weights.language_model import CAUSAL_LM
from autograder.exercises.real_weights.padding import POSITIONS_AND_MASK
from autograder.exercises.real_weights.speech import WHISPER_SHAPES
from autograder.spec.lesson import Lesson

LESSON = Lesson(
    "10_real_weights",
    (
        COUNT_DISTILGPT2,
        LEARNED_EMBEDDING,
        SPLIT_QKV,
        POSITIONS_AND_MASK,
        CAUSAL_LM,
        FILL_BLANKS,
        WHISPER_SHAPES,
    ),
)
