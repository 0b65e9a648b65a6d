"""Lesson 07: the whole model, how it learns, and how it writes."""

from autograder.exercises.whole_model.embedding import TOKEN_EMBEDDING
from autograder.exercises.whole_model.greedy import GREEDY_DECODE
from autograder.exercises.whole_model.targets import LOSS_BY_HAND, SEQUENCE_LOSS, SHIFT_RIGHT
from autograder.exercises.whole_model.train_step import TRAIN_STEP
from autograder.exercises.whole_model.transformer import BASE_PARAMETERS, TRANSFORMER
from autograder.spec.lesson import Lesson

LESSON = Lesson(
    "07_full_model",
    (
        TOKEN_EMBEDDING,
        TRANSFORMER,
        BASE_PARAMETERS,
        LOSS_BY_HAND,
        SHIFT_RIGHT,
        SEQUENCE_LOSS,
        TRAIN_STEP,
        GREEDY_DECODE,
    ),
)
