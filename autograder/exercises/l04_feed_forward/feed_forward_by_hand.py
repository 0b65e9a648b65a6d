"""`feed_forward_by_hand`: one token by hand."""

import random

import numpy as np

from autograder.exercises.l04_feed_forward.shared import GIVENS, NO_BIAS, Givens, own_givens
from autograder.exercises.shared.working import each, row_times
from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step


def _problem(givens: Givens) -> Problem:
    x, up, up_bias, down, down_bias = givens
    return Problem(
        givens.as_maths(),
        (
            Step(
                "widened",
                "after the first linear layer",
                lambda _: x @ up + up_bias,
                (Slip.of(NO_BIAS, lambda _: x @ up),),
                working=row_times(x, up, up_bias),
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
                working=lambda lines: each("max(0, {})", lines["widened"]),
            ),
            Step(
                "output",
                "after the second linear layer",
                lambda lines: lines["hidden"] @ down + down_bias,
                (
                    Slip.of(NO_BIAS, lambda lines: lines["hidden"] @ down),
                    Slip(
                        "no_activation",
                        "You narrowed the numbers from before the ReLU.",
                        "Each line starts from the one just above it.",
                        lambda lines: lines["widened"] @ down + down_bias,
                    ),
                    Slip(
                        "activation_after_both_layers",
                        "You applied the ReLU again at the end.",
                        "The output is added to the token, so it must be free to be negative.",
                        lambda lines: np.maximum(lines["hidden"] @ down + down_bias, 0),
                    ),
                ),
                working=lambda lines: row_times(lines["hidden"], down, down_bias),
            ),
        ),
    )


def _own_numbers(rng: random.Random) -> Problem:
    return _problem(own_givens(rng))


EXERCISE = PaperExercise(
    id="feed_forward_by_hand",
    title="one token by hand",
    difficulty="Easy",
    minutes=8,
    problem=_problem(GIVENS),
    vary=_own_numbers,
    hints=Hints(
        idea="Each column of the first matrix is one hidden unit. Each row of the second is what "
        "that unit adds to the output.",
        formula=r"$\max(0,\ xW_\text{up} + b_\text{up})\,W_\text{down} + b_\text{down}$",
        outline="The first unit is 2·1 + (−1)·1 + 0. Zero the negative units. Multiply each row of "
        "the second matrix by its unit, add the rows, and add the bias.",
    ),
    help={"How long is each line?": "Four numbers, four numbers, and two."},
)
