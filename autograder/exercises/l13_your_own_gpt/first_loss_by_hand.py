"""Why a tied model with large first weights starts far worse than guessing."""

import math
import random

from autograder.exercises.shared.working import dot, filled
from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step


def _steps(vocab: int, width: int, spread: float) -> tuple[Step, ...]:
    return (
        Step(
            "even",
            "the loss of guessing evenly",
            lambda _: math.log(vocab),
            (
                Slip(
                    "base_ten",
                    "You took the logarithm to base 10.",
                    "The loss uses the natural logarithm, `math.log`.",
                    lambda _: math.log10(vocab),
                ),
                Slip(
                    "base_two",
                    "You have given the loss in bits.",
                    "The loss uses the natural logarithm, `math.log`.",
                    lambda _: math.log2(vocab),
                ),
            ),
            tolerance=0.04,
            working=f"ln {vocab}",
        ),
        Step(
            "row",
            "the length of a row of the table",
            lambda _: spread * math.sqrt(width),
            (
                Slip(
                    "root_missing",
                    "That is the sum of the squares.",
                    "A length is the root of that.",
                    lambda _: spread**2 * width,
                ),
                Slip(
                    "sizes_added",
                    "You added up the sizes of the entries.",
                    "It is their squares that add.",
                    lambda _: spread * width,
                ),
            ),
            points=0.25,
            working=f"√({width} × {spread}²)",
        ),
        Step(
            "normed",
            "its length after the final norm",
            lambda _: math.sqrt(width),
            (
                Slip(
                    "unit_length",
                    "You gave the whole vector a length of 1.",
                    f"RMSNorm makes the *mean* of the squares 1, and there are {width} of them.",
                    lambda _: 1.0,
                ),
            ),
            points=0.25,
            working=f"√{width}",
        ),
        Step(
            "own_logit",
            "the logit of the token just read",
            lambda lines: lines["row"] * lines["normed"],
            (
                Slip(
                    "norm_left_out",
                    "You multiplied the row by itself.",
                    "One of the two vectors has been through the final norm.",
                    lambda lines: lines["row"] ** 2,
                ),
            ),
            working=lambda lines: dot([lines["row"]], [lines["normed"]]),
        ),
        Step(
            "loss",
            "roughly, if the target's logit is 0",
            lambda lines: lines["own_logit"] * 1.0,
            (
                Slip(
                    "still_even",
                    "That is the loss of an even guess.",
                    "This guess is far from even. Which term dominates the softmax's total?",
                    lambda lines: lines["even"],
                ),
                Slip(
                    "even_loss_added",
                    "You add the loss of an even guess to the logit.",
                    "That would need every token to have so large a logit. How many have?",
                    lambda lines: lines["own_logit"] + lines["even"],
                ),
            ),
            tolerance=0.6,
        ),
        Step(
            "spread",
            "that would make own_logit 1",
            lambda lines: spread / lines["own_logit"],
            (
                Slip(
                    "rows_of_length_one",
                    "That spread gives the rows a length of 1.",
                    "The logit is that length times another, which the norm keeps fixed.",
                    lambda _: width**-0.5,
                ),
            ),
            tolerance=0.0005,
            working=lambda lines: filled("{} / {}", spread, lines["own_logit"]),
        ),
    )


def _problem(vocab: int, width: int, spread: float) -> Problem:
    return Problem(
        f"The table has {vocab:,} tokens and {width} features, with a spread of {spread}. The "
        "blocks add nothing, and the final RMSNorm has gains of 1. The target is not the token "
        "just read.",
        _steps(vocab, width, spread),
    )


def _own_numbers(rng: random.Random) -> Problem:
    vocab = int(round(10 ** rng.uniform(2.7, 4.8), -2))
    problem = _problem(vocab, rng.randrange(60, 200), rng.randrange(11, 19) / 20)
    return problem.reworded(f"The output layer is tied to the token table. {problem.statement}")


EXERCISE = PaperExercise(
    id="first_loss_by_hand",
    title="the first loss",
    difficulty="Medium",
    minutes=10,
    problem=_problem(vocab=1000, width=100, spread=0.5),
    vary=_own_numbers,
    hints=Hints(
        idea="The final vector is the token's own row, stretched. Two vectors that point the "
        "same way have a dot product equal to the product of their lengths.",
        formula=r"The loss is $\ln \sum_t e^{\text{logit}_t}$ minus the target's logit. When one "
        "logit is far above the rest, that sum is almost all one term.",
        outline="A row has 100 squares of about 0.25 each. After the norm it has 100 squares "
        "that average 1, whatever the spread was. So the own logit is in proportion to the spread.",
    ),
)
