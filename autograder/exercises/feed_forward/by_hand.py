"""One token through a feed-forward layer on paper, with and without its activation."""

import numpy as np

from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step

X = np.array([2, -1])
UP, UP_BIAS = np.array([[1, -1, 2, 0], [1, 2, 1, -3]]), np.array([0, 1, -1, 1])
DOWN, DOWN_BIAS = np.array([[1, 0], [2, 1], [-1, 3], [0, -2]]), np.array([-1, -2])


def _matrix(rows: np.ndarray) -> str:
    body = r" \\ ".join(" & ".join(map(str, row)) for row in np.atleast_2d(rows))
    return rf"\begin{{pmatrix}} {body} \end{{pmatrix}}"


_GIVENS = (
    rf"$$x = {_matrix(X)} \qquad W_\text{{up}} = {_matrix(UP)} \qquad "
    rf"b_\text{{up}} = {_matrix(UP_BIAS)}$$"
    "\n\n"
    rf"$$W_\text{{down}} = {_matrix(DOWN)} \qquad b_\text{{down}} = {_matrix(DOWN_BIAS)}$$"
)
_NO_BIAS = ("no_bias", "You left out the bias.", "Each linear layer multiplies and then adds.")

BY_HAND = PaperExercise(
    id="feed_forward_by_hand",
    title="one token by hand",
    difficulty="Easy",
    minutes=8,
    problem=Problem(
        _GIVENS,
        (
            Step(
                "widened",
                "after the first linear layer",
                lambda _: X @ UP + UP_BIAS,
                (Slip(*_NO_BIAS, lambda _: X @ UP),),
            ),
            Step(
                "hidden",
                "after the ReLU",
                lambda lines: np.maximum(lines["widened"], 0),
                (
                    Slip(
                        "absolute_value",
                        "You dropped the minus sign.",
                        "A ReLU switches a negative unit off.",
                        lambda lines: np.abs(lines["widened"]),
                    ),
                    Slip(
                        "on_or_off",
                        "You wrote only whether each unit is on.",
                        "A ReLU lets a positive number through as it is.",
                        lambda lines: (lines["widened"] > 0).astype(int),
                    ),
                ),
            ),
            Step(
                "output",
                "after the second linear layer",
                lambda lines: lines["hidden"] @ DOWN + DOWN_BIAS,
                (
                    Slip(*_NO_BIAS, lambda lines: lines["hidden"] @ DOWN),
                    Slip(
                        "no_activation",
                        "You narrowed the numbers from before the ReLU.",
                        "Each line starts from the one just above it.",
                        lambda lines: lines["widened"] @ DOWN + DOWN_BIAS,
                    ),
                    Slip(
                        "activation_after_both_layers",
                        "You applied the ReLU again at the end.",
                        "The output is added to the token, so it must be free to be negative.",
                        lambda lines: np.maximum(lines["hidden"] @ DOWN + DOWN_BIAS, 0),
                    ),
                ),
            ),
        ),
    ),
    hints=Hints(
        idea="Each column of the first matrix is one hidden unit. Each row of the second is what "
        "that unit adds to the output.",
        formula=r"$\max(0,\ xW_\text{up} + b_\text{up})\,W_\text{down} + b_\text{down}$",
        outline="The first unit is 2·1 + (−1)·1 + 0. Zero the negative units. Multiply each row of "
        "the second matrix by its unit, add the rows, and add the bias.",
    ),
    help={"How long is each line?": "Four numbers, four numbers, and two."},
)

COLLAPSE = PaperExercise(
    id="collapse_two_layers",
    title="two layers that are one",
    difficulty="Medium",
    minutes=7,
    problem=Problem(
        "The token, the matrices and the biases are those of the last exercise.",
        (
            Step(
                "matrix",
                "the single layer's matrix, as a list of rows",
                lambda _: UP @ DOWN,
                (
                    Slip(
                        "matrix_transposed",
                        "Your rows and columns have changed places.",
                        "Row i says what feature i of the input adds to the output.",
                        lambda _: (UP @ DOWN).T,
                    ),
                ),
            ),
            Step(
                "bias",
                "the single layer's bias",
                lambda _: UP_BIAS @ DOWN + DOWN_BIAS,
                (
                    Slip(
                        "first_bias_lost",
                        "You kept only the second layer's bias.",
                        "What do the two layers give for an input of zero?",
                        lambda _: DOWN_BIAS,
                    ),
                    Slip(
                        "second_bias_lost",
                        "You left out the second layer's bias.",
                        "What do the two layers give for an input of zero?",
                        lambda _: UP_BIAS @ DOWN,
                    ),
                ),
            ),
            Step(
                "output",
                "what the single layer gives for x",
                lambda lines: X @ lines["matrix"] + lines["bias"],
                (Slip(*_NO_BIAS, lambda lines: X @ lines["matrix"]),),
            ),
        ),
    ),
    hints=Hints(
        idea="Multiply out the brackets. One term has $x$ in it, and the rest is the bias.",
        formula=r"$(xA + a)B + b = x(AB) + (aB + b)$",
        outline="Send each row of the first matrix through the second, with no bias. Send the "
        "first bias through the whole second layer. Check against your `widened` line, narrowed.",
    ),
    help={"How do I type a matrix?": "As a list of its rows, such as `[[1, 2], [3, 4]]`."},
)
