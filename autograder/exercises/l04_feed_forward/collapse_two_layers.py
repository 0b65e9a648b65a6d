"""`collapse_two_layers`: two layers that are one."""

from autograder.exercises.l04_feed_forward.shared import DOWN, DOWN_BIAS, NO_BIAS, UP, UP_BIAS, X
from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step

EXERCISE = PaperExercise(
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
                (Slip.of(NO_BIAS, lambda lines: X @ lines["matrix"]),),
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
