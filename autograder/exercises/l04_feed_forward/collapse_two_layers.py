"""`collapse_two_layers`: two layers that are one."""

import random

from autograder.exercises.l04_feed_forward.shared import GIVENS, NO_BIAS, Givens, own_givens
from autograder.exercises.shared.working import row_times
from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step


def _problem(givens: Givens) -> Problem:
    x, up, up_bias, down, down_bias = givens
    return Problem(
        "The token, the matrices and the biases are those of the last exercise.",
        (
            Step(
                "matrix",
                "the single layer's matrix, as a list of rows",
                lambda _: up @ down,
                (
                    Slip(
                        "matrix_transposed",
                        "Your rows and columns have changed places.",
                        "Row i says what feature i of the input adds to the output.",
                        lambda _: (up @ down).T,
                    ),
                ),
                working="\n".join(row_times(row, down) for row in up),
            ),
            Step(
                "bias",
                "the single layer's bias",
                lambda _: up_bias @ down + down_bias,
                (
                    Slip(
                        "first_bias_lost",
                        "You kept only the second layer's bias.",
                        "What do the two layers give for an input of zero?",
                        lambda _: down_bias,
                    ),
                    Slip(
                        "second_bias_lost",
                        "You left out the second layer's bias.",
                        "What do the two layers give for an input of zero?",
                        lambda _: up_bias @ down,
                    ),
                ),
                working=row_times(up_bias, down, down_bias),
            ),
            Step(
                "output",
                "what the single layer gives for x",
                lambda lines: x @ lines["matrix"] + lines["bias"],
                (Slip.of(NO_BIAS, lambda lines: x @ lines["matrix"]),),
                working=lambda lines: row_times(x, lines["matrix"], lines["bias"]),
            ),
        ),
    )


def _own_numbers(rng: random.Random) -> Problem:
    givens = own_givens(rng)
    task = "With no activation between them, these two layers are one. Find it."
    return _problem(givens).reworded(f"{task}\n\n{givens.as_maths()}")


EXERCISE = PaperExercise(
    id="collapse_two_layers",
    title="two layers that are one",
    difficulty="Medium",
    minutes=7,
    problem=_problem(GIVENS),
    vary=_own_numbers,
    hints=Hints(
        idea="Multiply out the brackets. One term has $x$ in it, and the rest is the bias.",
        formula=r"$(xA + a)B + b = x(AB) + (aB + b)$",
        outline="Send each row of the first matrix through the second, with no bias. Send the "
        "first bias through the whole second layer. Check against your `widened` line, narrowed.",
    ),
    help={"How do I type a matrix?": "As a list of its rows, such as `[[1, 2], [3, 4]]`."},
)
