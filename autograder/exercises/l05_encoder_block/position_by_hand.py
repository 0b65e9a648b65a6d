"""`position_by_hand`: one position by hand."""

import random

import numpy as np

from autograder.exercises.l05_encoder_block.shared import (
    EXPONENT_DOUBLED,
    EXPONENT_HALVED,
    FREQUENCIES_RISING,
    WAVES_IN_HALVES,
    WAVES_SWAPPED,
)
from autograder.exercises.shared.working import each
from autograder.spec.exercise import Hints
from autograder.spec.paper import Lines, PaperExercise, Problem, Slip, Step

_PAIRS = np.arange(2)


def _waves(lines: Lines, degrees: bool = False) -> np.ndarray:
    angles = np.radians(lines["angles"]) if degrees else lines["angles"]
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1)  # (pair, 2)


def _problem(position: int, base: float, tolerance: float) -> Problem:
    return Problem(
        rf"The position is $p = {position}$ and the width is $d_\text{{model}} = 4$.",
        (
            Step(
                "frequencies",
                "the frequency of each of the two pairs",
                lambda _: base ** (-_PAIRS / 2),
                (
                    Slip.of(EXPONENT_DOUBLED, lambda _: base**-_PAIRS),
                    Slip.of(EXPONENT_HALVED, lambda _: base ** (-_PAIRS / 4)),
                    Slip.of(FREQUENCIES_RISING, lambda _: base ** (_PAIRS / 2)),
                ),
                tolerance=tolerance,
                working=f"{base:g}^0, {base:g}^(−2/4)",
            ),
            Step(
                "angles",
                "the two angles, in radians",
                lambda lines: position * lines["frequencies"],
                working=lambda lines: each(f"{position}×{{}}", lines["frequencies"]),
            ),
            Step(
                "row",
                "the four entries of the row",
                lambda lines: _waves(lines).flatten(),
                (
                    Slip.of(WAVES_IN_HALVES, lambda lines: _waves(lines).T.flatten()),
                    Slip.of(WAVES_SWAPPED, lambda lines: _waves(lines)[:, ::-1].flatten()),
                    Slip(
                        "degrees",
                        "You took the angles as degrees.",
                        "Switch your calculator to radians.",
                        lambda lines: _waves(lines, degrees=True).flatten(),
                    ),
                ),
                working=lambda lines: each("sin {0}, cos {0}", lines["angles"]),
            ),
        ),
    )


def _own_numbers(rng: random.Random) -> Problem:
    base = rng.randrange(10, 200)
    problem = _problem(rng.randrange(11, 100), float(base), tolerance=0.0011)
    return problem.reworded(
        f"{problem.statement} The sinusoidal table has the base {base} in place of 10000. Give "
        "the frequencies to three decimals."
    )


EXERCISE = PaperExercise(
    id="position_by_hand",
    title="one position by hand",
    difficulty="Easy",
    minutes=5,
    problem=_problem(30, 10000.0, tolerance=1e-5),
    vary=_own_numbers,
    hints=Hints(
        idea="Four columns make two pairs, numbered 0 and 1. Each pair has one angle.",
        formula=r"$\omega_i = 10000^{-2i/4}$, and pair $i$ is $(\sin p\omega_i, \cos p\omega_i)$.",
        outline="The exponents are 0 and −1/2. Multiply each frequency by 30. Write the sine and "
        "the cosine of the first angle, then those of the second.",
    ),
)
