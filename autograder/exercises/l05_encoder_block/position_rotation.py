"""`position_rotation`: the rotation that moves a position."""

from typing import Any

from autograder.exercises.l05_encoder_block.shared import (
    EXPONENT_DOUBLED,
    EXPONENT_HALVED,
    FREQUENCIES_RISING,
)
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib.offsets import position_rotation
from course_lib.positions import sinusoidal_positions


def _rotation(answer: Any, trial: Trial) -> None:
    offset, pairs = trial.sizes(2, low=3)
    trial.record("matrix", trial.call(answer, offset, 2 * pairs), "row column", draw=True)


def _moves_the_table(answer: Any, trial: Trial) -> None:
    offset, pairs = trial.sizes(2, low=9)
    matrix = trial.call(answer, 7 * offset, 2 * pairs)
    trial.record("matrix for a long move", matrix, "row column")
    trial.record("matrix for no move", trial.call(answer, 0, 4), "row column")
    table = sinusoidal_positions(8 * offset, 2 * pairs)
    moved = table[:offset] @ matrix.float()
    trial.same("`table[p] @ R` is not `table[p + offset]`.", moved, table[-offset:])


_BLOCK = "[[cos, -sin], [sin, cos]]"

EXERCISE = CodeExercise(
    reference=position_rotation,
    placement="cpu",
    title="the rotation that moves a position",
    difficulty="Hard",
    minutes=15,
    criteria=(Criterion("values", 1, _rotation), Criterion("any offset", 1, _moves_the_table)),
    local_names="blocks column angle cos sin",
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
        Mistake.of(EXPONENT_DOUBLED, {"-column": "-2 * column"}),
        Mistake.of(EXPONENT_HALVED, {"-column": "-0.5 * column"}),
        Mistake.of(FREQUENCIES_RISING, {"-column": "column"}),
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
