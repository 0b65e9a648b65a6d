"""Lesson 06: hiding the future, cross-attention, and the decoder."""

from functools import partial

from autograder.exercises.architecture.blocks import DECODER_BLOCK
from autograder.exercises.architecture.decoder_on_paper import CROSS_SHAPES, MASKED_ROW
from autograder.exercises.architecture.masks import CAUSAL_MASK, DECODER_MASK
from autograder.exercises.architecture.stacks import DECODER
from autograder.exercises.attention_rows import random_row
from autograder.spec.lesson import Lesson
from autograder.spec.paper import Drill

LESSON = Lesson(
    "06_decoder",
    (MASKED_ROW, CAUSAL_MASK, DECODER_MASK, CROSS_SHAPES, DECODER_BLOCK, DECODER),
    (Drill("masked_row", "One row under a causal mask", partial(random_row, masked=True)),),
)
