"""The sinusoidal table: one row on paper, the whole table, and the rotation along it."""

from typing import Any

import numpy as np

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.paper import Lines, PaperExercise, Problem, Slip, Step
from autograder.spec.trial import Trial
from course_lib.offsets import position_rotation
from course_lib.positions import sinusoidal_positions

_DOUBLED = (
    "exponent_doubled",
    "Your frequencies fall twice as fast as they should.",
    "The formula's 2i is already the number of the even column. Do you double it again?",
)
_HALVED = (
    "exponent_halved",
    "Your frequencies fall half as fast as they should.",
    "If i counts pairs, the exponent has 2i in it.",
)
_RISING = (
    "frequencies_rise",
    "Your frequencies rise along the columns. They should fall.",
    "Check the sign of the exponent, and whether you multiply or divide by the power.",
)
_HALVES = (
    "sines_and_cosines_in_halves",
    "You put all the sines first and all the cosines after them.",
    "Each frequency owns two neighbouring columns.",
)
_SWAPPED = (
    "sine_and_cosine_swapped",
    "You have cosines in the even columns and sines in the odd ones.",
    "Columns count from 0, and the row of position 0 begins 0, 1.",
)
_FROM_ONE = (
    "positions_from_one",
    "You count positions from 1.",
    "The first token stands at position 0.",
)
_PAIRS = np.arange(2)


def _waves(lines: Lines, degrees: bool = False) -> np.ndarray:
    angles = np.radians(lines["angles"]) if degrees else lines["angles"]
    return np.stack([np.sin(angles), np.cos(angles)], axis=-1)  # (pair, 2)


ROW_BY_HAND = PaperExercise(
    id="position_by_hand",
    title="one position by hand",
    difficulty="Easy",
    minutes=5,
    problem=Problem(
        r"The position is $p = 30$ and the width is $d_\text{model} = 4$.",
        (
            Step(
                "frequencies",
                "the frequency of each of the two pairs",
                lambda _: 10000.0 ** (-_PAIRS / 2),
                (
                    Slip(*_DOUBLED, lambda _: 10000.0**-_PAIRS),
                    Slip(*_HALVED, lambda _: 10000.0 ** (-_PAIRS / 4)),
                    Slip(*_RISING, lambda _: 10000.0 ** (_PAIRS / 2)),
                ),
                tolerance=1e-5,
            ),
            Step("angles", "the two angles, in radians", lambda lines: 30 * lines["frequencies"]),
            Step(
                "row",
                "the four entries of the row",
                lambda lines: _waves(lines).flatten(),
                (
                    Slip(*_HALVES, lambda lines: _waves(lines).T.flatten()),
                    Slip(*_SWAPPED, lambda lines: _waves(lines)[:, ::-1].flatten()),
                    Slip(
                        "degrees",
                        "You took the angles as degrees.",
                        "Switch your calculator to radians.",
                        lambda lines: _waves(lines, degrees=True).flatten(),
                    ),
                ),
            ),
        ),
    ),
    hints=Hints(
        idea="Four columns make two pairs, numbered 0 and 1. Each pair has one angle.",
        formula=r"$\omega_i = 10000^{-2i/4}$, and pair $i$ is $(\sin p\omega_i, \cos p\omega_i)$.",
        outline="The exponents are 0 and −1/2. Multiply each frequency by 30. Write the sine and "
        "the cosine of the first angle, then those of the second.",
    ),
)


def _small_table(answer: Any, t: Trial) -> None:
    length, pairs = t.sizes(2, low=4)
    t.record("table", t.call(answer, length, 2 * pairs), "position column", draw=True)


def _any_table(answer: Any, t: Trial) -> None:
    length, pairs = t.sizes(2, low=8)
    t.record("long table", t.call(answer, 15 * length, 2 * pairs), "position column")
    t.record("table for one position", t.call(answer, 1, 4), "position column")


_COLUMNS = "torch.arange(0, d_model, 2)"
_EVENS = f"-{_COLUMNS} / d_model"
_POWERS = f"10000 ** ({_EVENS})"
_FLOORED = (
    "exponent_floored",
    "Your exponent is rounded down to a whole number.",
    "`//` throws away the fraction, and here the fraction is all there is.",
)
_WAVES = "torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)"

SINUSOIDAL_POSITIONS = CodeExercise(
    reference=sinusoidal_positions,
    title="the position table",
    difficulty="Medium",
    minutes=10,
    criteria=(Criterion("values", 1, _small_table), Criterion("any size", 1, _any_table)),
    mistakes=(
        Mistake(*_DOUBLED, {_EVENS: f"2 * {_EVENS}"}),
        Mistake(*_HALVED, {_EVENS: f"0.5 * {_EVENS}"}),
        Mistake(*_RISING, {"(-torch": "(torch"}),
        Mistake(*_HALVES, {"torch.stack": "torch.cat"}),
        Mistake(*_SWAPPED, {"angles.sin(), angles.cos()": "angles.cos(), angles.sin()"}),
        Mistake(*_FROM_ONE, {"arange(length)": "arange(1, length + 1)"}),
        Mistake(*_FLOORED, {_EVENS: f"-({_COLUMNS} // d_model)"}),
        Mistake(*_FLOORED, {_EVENS: f"-(2 * {_COLUMNS} // d_model)"}),
        Mistake(*_FLOORED, {"2) / d_model": "2) // d_model"}),
        Mistake(*_FLOORED, {_POWERS: f"({_COLUMNS} * (-math.log(10000) // d_model)).exp()"}),
        Mistake(*_FLOORED, {_POWERS: f"({_COLUMNS} * -(math.log(10000) // d_model)).exp()"}),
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


def _rotation(answer: Any, t: Trial) -> None:
    offset, pairs = t.sizes(2, low=3)
    t.record("matrix", t.call(answer, offset, 2 * pairs), "row column", draw=True)


def _moves_the_table(answer: Any, t: Trial) -> None:
    offset, pairs = t.sizes(2, low=9)
    matrix = t.call(answer, 7 * offset, 2 * pairs)
    t.record("matrix for a long move", matrix, "row column")
    t.record("matrix for no move", t.call(answer, 0, 4), "row column")
    table = sinusoidal_positions(8 * offset, 2 * pairs)
    moved = table[:offset] @ matrix.float()
    t.same("`table[p] @ R` is not `table[p + offset]`.", moved, table[-offset:])


_BLOCK = "[[cos, -sin], [sin, cos]]"

POSITION_ROTATION = CodeExercise(
    reference=position_rotation,
    title="the rotation that moves a position",
    difficulty="Hard",
    minutes=15,
    criteria=(Criterion("values", 1, _rotation), Criterion("any offset", 1, _moves_the_table)),
    mistakes=(
        Mistake(
            "turns_backwards",
            "Your matrix moves a position backwards: it is the transpose of the right one.",
            "The row stands on the left, so each *column* of R makes one new entry.",
            {_BLOCK: "[[cos, sin], [-sin, cos]]"},
        ),
        Mistake(
            "no_minus_sign",
            "Your blocks have no minus sign, so they stretch a pair and do not turn it.",
            "One of the two addition formulas subtracts.",
            {"-sin": "sin"},
        ),
        Mistake(
            "sines_on_the_diagonal",
            "Your blocks have sines on the diagonal.",
            "An offset of 0 must give the identity matrix.",
            {_BLOCK: "[[sin, -cos], [cos, sin]]"},
        ),
        Mistake(
            "one_angle_for_all_pairs",
            "You turn every pair by the offset itself.",
            "A slow pair turns less in the same number of steps.",
            {" * 10000 ** (-column / d_model)": ""},
        ),
        Mistake(
            "offset_ignored",
            "Your matrix moves a position by one, whatever the offset.",
            "How far does a pair turn in `offset` steps?",
            {"offset * ": ""},
        ),
        Mistake(*_DOUBLED, {"-column": "-2 * column"}),
        Mistake(*_HALVED, {"-column": "-0.5 * column"}),
        Mistake(*_RISING, {"-column": "column"}),
    ),
    hints=Hints(
        idea="A pair's new entries depend only on its own old entries. So the matrix is zero but "
        "for a 2 × 2 block on the diagonal for each pair.",
        formula=r"$(\sin a, \cos a)\,B = (\sin(a + b), \cos(a + b))$ with $b = k\omega_i$. The "
        r"first column of $B$ holds what multiplies $\sin a$ and $\cos a$ in $\sin(a + b)$.",
        outline="Start from zeros. For each pair, find the angle that the offset turns it by, and "
        "write four entries where the pair's two rows meet its two columns.",
    ),
    help={
        "Where does the minus sign go?": "Work one pair on paper from position 0. The row (0, 1) "
        "times your block picks out its second row, which must be the pair at `offset`.",
        "`torch.sin` refuses my number": "It takes tensors. `math.sin` takes a Python number.",
    },
)
