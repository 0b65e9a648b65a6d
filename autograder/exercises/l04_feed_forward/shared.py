"""What several of this lesson's exercises share."""

import random
from typing import NamedTuple

import numpy as np

from autograder.spec.wording import Wording

NO_BIAS = Wording(
    "no_bias", "You left out the bias.", "Each linear layer multiplies and then adds."
)


def _matrix(rows: np.ndarray) -> str:
    body = r" \\ ".join(" & ".join(map(str, row)) for row in np.atleast_2d(rows))
    return rf"\begin{{pmatrix}} {body} \end{{pmatrix}}"


class Givens(NamedTuple):
    """A token, and a feed-forward layer with four hidden units."""

    x: np.ndarray
    up: np.ndarray
    up_bias: np.ndarray
    down: np.ndarray
    down_bias: np.ndarray

    def as_maths(self) -> str:
        x, up, up_bias, down, down_bias = map(_matrix, self)
        return (
            rf"$$x = {x} \qquad W_\text{{up}} = {up} \qquad b_\text{{up}} = {up_bias}$$"
            "\n\n"
            rf"$$W_\text{{down}} = {down} \qquad b_\text{{down}} = {down_bias}$$"
        )


GIVENS = Givens(
    np.array([2, -1]),
    np.array([[1, -1, 2, 0], [1, 2, 1, -3]]),
    np.array([0, 1, -1, 1]),
    np.array([[1, 0], [2, 1], [-1, 3], [0, -2]]),
    np.array([-1, -2]),
)


def own_givens(rng: random.Random) -> Givens:
    """As in the fixed problem, exactly one of the four units is off."""
    shapes = [each.shape for each in GIVENS]
    while True:
        drawn = (rng.choices((-3, -2, -1, 1, 2, 3), k=int(np.prod(shape))) for shape in shapes)
        givens = Givens(*map(np.reshape, drawn, shapes))
        if sorted(np.sign(givens.x @ givens.up + givens.up_bias)) == [-1, 1, 1, 1]:
            return givens
