"""`loss_by_hand`: one training example by hand."""

import random
from collections.abc import Sequence

import numpy as np

from autograder.exercises.l07_full_model.shared import (
    NOT_AVERAGED,
    NOT_SHIFTED,
    PADDING_IN_LOSS,
    PADDING_IN_MEAN,
    SHIFTED_TWICE,
    WRONG_SIGN,
)
from autograder.exercises.shared.working import added
from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step


def _problem(k: int, iy: int, given: Sequence[float]) -> Problem:
    chances = np.array(given)
    return Problem(
        f"*Key* is pronounced K IY. The ids are: padding 0, start 1, end 2, K {k}, IY {iy}. Rows "
        "in this batch are four long. At the four positions, the model gives the target's token "
        f"there a probability of {given[0]}, {given[1]}, {given[2]} and {given[3]}.",
        (
            Step(
                "target",
                "the four ids that the model is scored on",
                lambda _: [k, iy, 2, 0],
                (
                    Slip(
                        "no_end_token",
                        "Your target has no end token.",
                        "How would the model ever learn to stop?",
                        lambda _: [k, iy, 0, 0],
                    ),
                    Slip(
                        "start_token_in_target",
                        "Your target begins with the start token.",
                        "The model reads that token, but it never has to write it.",
                        lambda _: [1, k, iy, 2],
                    ),
                    Slip(
                        "end_token_after_padding",
                        "Your end token comes after the padding.",
                        "The word ends where its sounds do. Padding only fills the rest.",
                        lambda _: [k, iy, 0, 2],
                    ),
                ),
                working="K, IY, end, padding",
            ),
            Step(
                "decoder_input",
                "the four ids that the decoder reads",
                lambda lines: [1, *lines["target"][:-1]],
                (
                    Slip.of(NOT_SHIFTED, lambda lines: lines["target"]),
                    Slip.of(SHIFTED_TWICE, lambda lines: [1, 1, *lines["target"][:-2]]),
                    Slip(
                        "end_token_not_shifted",
                        "You put padding where the end token moves to.",
                        "The loss would be the same, but a shift moves every id, this one too.",
                        lambda _: [1, k, iy, 0],
                    ),
                ),
                working="start, K, IY, end",
            ),
            Step(
                "loss",
                "the loss of this row, one number",
                lambda _: -np.log(chances[:3]).mean(),
                (
                    Slip.of(PADDING_IN_LOSS, lambda _: -np.log(chances).mean()),
                    Slip.of(PADDING_IN_MEAN, lambda _: -np.log(chances[:3]).sum() / 4),
                    Slip.of(NOT_AVERAGED, lambda _: -np.log(chances[:3]).sum()),
                    Slip.of(WRONG_SIGN, lambda _: np.log(chances[:3]).mean()),
                    Slip(
                        "no_end_token",
                        "You left the end token out of the loss.",
                        "Stopping is a prediction like any other.",
                        lambda _: -np.log(chances[:2]).mean(),
                    ),
                    Slip(
                        "wrong_base",
                        "You took logarithms to base 10.",
                        "The loss uses the natural logarithm, ln.",
                        lambda _: -np.log10(chances[:3]).mean(),
                    ),
                ),
                working=f"−({added(chances[:3], 'ln {}')}) / 3",
            ),
        ),
    )


def _own_numbers(rng: random.Random) -> Problem:
    k, iy = rng.sample(range(3, 42), 2)
    return _problem(k, iy, [each / 20 for each in rng.sample(range(1, 20), 4)])


EXERCISE = PaperExercise(
    id="loss_by_hand",
    title="one training example by hand",
    difficulty="Easy",
    minutes=5,
    problem=_problem(k=7, iy=5, given=(0.5, 0.8, 0.25, 0.9)),
    vary=_own_numbers,
    hints=Hints(
        idea="The target is everything that the model must write, and then padding. The input is "
        "the same row, one place later.",
        formula=r"The loss is the mean of $-\ln p$ over the positions whose target is not padding.",
        outline="Write the two sounds, the end token and one padding. For the input, put the start "
        "token in front and drop the last id. Three positions count in the loss.",
    ),
)
