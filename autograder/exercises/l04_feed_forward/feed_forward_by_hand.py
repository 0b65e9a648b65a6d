"""`feed_forward_by_hand`: one token by hand."""

import numpy as np

from autograder.exercises.l04_feed_forward.shared import DOWN, DOWN_BIAS, NO_BIAS, UP, UP_BIAS, X
from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step


def _matrix(rows: np.ndarray) -> str:
    body = r" \\ ".join(" & ".join(map(str, row)) for row in np.atleast_2d(rows))
    return rf"\begin{{pmatrix}} {body} \end{{pmatrix}}"


_GIVENS = (
    rf"$$x = {_matrix(X)} \qquad W_\text{{up}} = {_matrix(UP)} \qquad "
    rf"b_\text{{up}} = {_matrix(UP_BIAS)}$$"
    "\n\n"
    rf"$$W_\text{{down}} = {_matrix(DOWN)} \qquad b_\text{{down}} = {_matrix(DOWN_BIAS)}$$"
)

EXERCISE = PaperExercise(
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
                (Slip.of(NO_BIAS, lambda _: X @ UP),),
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
                    Slip.of(NO_BIAS, lambda lines: lines["hidden"] @ DOWN),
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
