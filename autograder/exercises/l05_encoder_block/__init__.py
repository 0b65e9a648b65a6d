"""Lesson 05: order, positions, padding, and the encoder."""

from autograder.exercises.architecture.blocks import ENCODER_BLOCK
from autograder.exercises.architecture.equivariance import IS_EQUIVARIANT
from autograder.exercises.architecture.masks import PADDING_MASK
from autograder.exercises.architecture.positions import (
    POSITION_ROTATION,
    ROW_BY_HAND,
    SINUSOIDAL_POSITIONS,
)
from autograder.exercises.architecture.stacks import ENCODER
from autograder.spec.lesson import Lesson

LESSON = Lesson(
    "05_encoder_block",
    (
        IS_EQUIVARIANT,
        ROW_BY_HAND,
        SINUSOIDAL_POSITIONS,
        POSITION_ROTATION,
        PADDING_MASK,
        ENCODER_BLOCK,
        ENCODER,
    ),
)
