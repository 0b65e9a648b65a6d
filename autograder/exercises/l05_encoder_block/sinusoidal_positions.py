"""`sinusoidal_positions`: the position table."""

from typing import Any

from autograder.exercises.l05_encoder_block.shared import (
    EXPONENT_DOUBLED,
    EXPONENT_HALVED,
    FREQUENCIES_RISING,
    WAVES_IN_HALVES,
    WAVES_SWAPPED,
)
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from autograder.spec.wording import Wording
from course_lib.positions import sinusoidal_positions

_FROM_ONE = Wording(
    "positions_from_one",
    "You count positions from 1.",
    "The first token stands at position 0.",
)


def _small_table(answer: Any, trial: Trial) -> None:
    length, pairs = trial.sizes(2, low=4)
    trial.record("table", trial.call(answer, length, 2 * pairs), "position column", draw=True)


def _any_table(answer: Any, trial: Trial) -> None:
    length, pairs = trial.sizes(2, low=8)
    trial.record("long table", trial.call(answer, 15 * length, 2 * pairs), "position column")
    trial.record("table for one position", trial.call(answer, 1, 4), "position column")


_COLUMNS = "torch.arange(0, d_model, 2)"
_EVENS = f"-{_COLUMNS} / d_model"
_POWERS = f"10000 ** ({_EVENS})"
_FLOORED = Wording(
    "exponent_floored",
    "Your exponent is rounded down to a whole number.",
    "`//` throws away the fraction, and here the fraction is all there is.",
)
_WAVES = "torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)"

EXERCISE = CodeExercise(
    reference=sinusoidal_positions,
    title="the position table",
    difficulty="Medium",
    minutes=10,
    criteria=(Criterion("values", 1, _small_table), Criterion("any size", 1, _any_table)),
    local_names="positions frequencies angles",
    mistakes=(
        Mistake.of(EXPONENT_DOUBLED, {_EVENS: f"2 * {_EVENS}"}),
        Mistake.of(EXPONENT_HALVED, {_EVENS: f"0.5 * {_EVENS}"}),
        Mistake.of(FREQUENCIES_RISING, {"(-torch": "(torch"}),
        Mistake.of(WAVES_IN_HALVES, {"torch.stack": "torch.cat"}),
        Mistake.of(WAVES_SWAPPED, {"angles.sin(), angles.cos()": "angles.cos(), angles.sin()"}),
        Mistake.of(_FROM_ONE, {"arange(length)": "arange(1, length + 1)"}),
        Mistake.of(_FLOORED, {_EVENS: f"-({_COLUMNS} // d_model)"}),
        Mistake.of(_FLOORED, {_EVENS: f"-(2 * {_COLUMNS} // d_model)"}),
        Mistake.of(_FLOORED, {"2) / d_model": "2) // d_model"}),
        Mistake.of(_FLOORED, {_POWERS: f"({_COLUMNS} * (-math.log(10000) // d_model)).exp()"}),
        Mistake.of(_FLOORED, {_POWERS: f"({_COLUMNS} * -(math.log(10000) // d_model)).exp()"}),
        Mistake(
            "pair_has_two_frequencies",
            "Your cosines have other frequencies than their sines.",
            "Columns 2i and 2i + 1 both use the exponent of column 2i.",
            {"angles.cos()": "(angles * 10000 ** (-1 / d_model)).cos()"},
        ),
        Mistake(
            "exponent_doubled",
            "You put each column's own number in place of i, which doubles the exponent.",
            "In the formula, i counts pairs of columns.",
            {_EVENS: f"2 * {_EVENS}", "angles.cos()": "(angles * 10000 ** (-2 / d_model)).cos()"},
        ),
        Mistake(
            "wrong_base",
            "Your frequencies are powers of 1000.",
            "Count the zeros in the formula.",
            {"10000": "1000"},
        ),
        Mistake(
            "extra_batch_axis",
            "Your table has a batch axis in front.",
            "Broadcasting supplies that axis when the table is added to a batch.",
            {_WAVES: f"{_WAVES}[None]"},
        ),
    ),
    hints=Hints(
        idea="First make a table of angles, with a row for each position and a column for each "
        "pair. Its sines go into the even columns of the result, and its cosines into the odd.",
        formula=r"$T_{p,2i} = \sin p\omega_i$ and $T_{p,2i+1} = \cos p\omega_i$, where "
        r"$\omega_i = 10000^{-2i/d_\text{model}}$.",
        outline="Make a column of positions and a row of frequencies, and multiply them. Make a "
        "table of zeros, and assign to every second column, starting at 0 and then at 1.",
    ),
    help={
        "How do I get every position times every frequency?": "Multiply a `(length, 1)` column by "
        "a `(pairs,)` row. Broadcasting does the rest.",
        "How do I reach every second column?": "A slice takes a step: `table[:, 1::2]` is columns "
        "1, 3, 5 and so on, and you can assign to it.",
    },
)
