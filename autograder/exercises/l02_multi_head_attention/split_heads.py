"""`split_heads`: split the heads."""

import math
from typing import Any

import numpy as np

from autograder.exercises.l02_multi_head_attention.shared import (
    EXACT,
    SPLIT_AXES,
    listed,
    numbered,
    origins_of,
)
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from autograder.spec.wording import Wording
from course_lib import split_heads


def _describe_split(index: tuple[int, ...], want: np.ndarray, got: np.ndarray) -> str:
    batch, heads, seq, d_head = want.shape

    def source(result: np.ndarray) -> str:
        origins = origins_of(result[index[:3]], (batch, seq, heads * d_head))
        if origins is None:
            return "numbers that are not in the input"
        sequences, tokens, features = origins
        elsewhere = "" if (sequences == index[0]).all() else f" of {listed('sequence', sequences)}"
        return f"{listed('feature', features)} of {listed('token', tokens)}{elsewhere}"

    return (
        f"Head {index[1]} at position {index[2]} should be {source(want)}. Yours is {source(got)}."
    )


def _split_shape(answer: Any, trial: Trial) -> None:
    batch, heads, seq, d_head = trial.sizes(4)
    result = trial.call(answer, trial.normal(batch, seq, heads * d_head), heads)
    trial.record("result", result, SPLIT_AXES, tolerance=math.inf)


def _split_values(answer: Any, trial: Trial) -> None:
    batch, heads, seq, d_head = trial.sizes(4)
    result = trial.call(answer, numbered(batch, seq, heads * d_head), heads)
    trial.record("result", result, SPLIT_AXES, tolerance=EXACT, describe=_describe_split)
    trial.record(
        "result for one token and one head",
        trial.call(answer, trial.normal(1, 1, d_head), 1),
        SPLIT_AXES,
    )
    x = trial.normal(heads, batch, seq * d_head)
    result = trial.call(answer, x, seq)
    trial.record("result for other sizes", result, SPLIT_AXES)
    trial.gradients(result, x=x)


_SPLIT = "x.reshape(batch, seq, n_heads, d_head).transpose(1, 2)"
_FLOAT_SIZE = Wording(
    "size_is_a_float",
    "One of your sizes is a float.",
    "In Python, `/` always gives a float. Which division gives a whole number?",
)

EXERCISE = CodeExercise(
    reference=split_heads,
    title="split the heads",
    difficulty="Medium",
    minutes=10,
    criteria=(Criterion("shape", 1, _split_shape), Criterion("values", 1, _split_values)),
    local_names="batch seq d_model d_head",
    mistakes=(
        Mistake(
            "split_without_transpose",
            "Your heads hold pieces of different tokens.",
            "A reshape only regroups neighbours in memory. Which axis has to move afterwards?",
            {_SPLIT: "x.reshape(batch, n_heads, seq, d_head)"},
        ),
        Mistake(
            "heads_axis_not_moved",
            "You cut the features correctly, but the heads still come after the tokens.",
            "Attention treats the last two axes as tokens and features. Where must the heads go?",
            {".transpose(1, 2)": ""},
        ),
        Mistake(
            "features_dealt_in_turn",
            "You deal the features to the heads in turn, like cards.",
            "When an axis is cut in two, the second counts fastest. Which should that be?",
            {_SPLIT: "x.reshape(batch, seq, -1, n_heads).permute(0, 3, 1, 2)"},
        ),
        Mistake(
            "head_count_and_width_swapped",
            "You have swapped the number of heads and the width of a head.",
            "`n_heads` says how many pieces there are, not how long each one is.",
            {"n_heads, d_head": "d_head, n_heads"},
        ),
        Mistake(
            "heads_before_batch",
            "Your heads come first, ahead of the batch.",
            "The batch stays on axis 0 throughout.",
            {".transpose(1, 2)": ".permute(2, 0, 1, 3)"},
        ),
        Mistake(
            "wrong_axes_swapped",
            "You swap the heads with the features.",
            "Write the four axes' names after your reshape. Which two are out of order?",
            {".transpose(1, 2)": ".transpose(2, 3)"},
        ),
        Mistake(
            "transposed_then_reshaped",
            "You move the features ahead of the tokens and then cut, which mixes the two.",
            "Cut the feature axis while it is still last. Move an axis after that.",
            {_SPLIT: "x.transpose(1, 2).reshape(batch, n_heads, seq, -1)"},
        ),
        Mistake.of(_FLOAT_SIZE, {"//": "/"}),
        Mistake.of(_FLOAT_SIZE, {"//": "/", "reshape": "view"}),
    ),
    hints=Hints(
        idea="It takes two moves. One cuts the feature axis in two and moves nothing. The other "
        "changes the order of the axes.",
        formula="Entry (b, h, t, i) of the result is entry (b, t, h × `d_head` + i) of `x`.",
        outline="Read the three sizes from `x`. Reshape so that each token holds `n_heads` runs of "
        "`d_head` features. Swap the axis of tokens with the axis of heads.",
    ),
    help={
        "My shape is right but the check fails": "Many arrangements have the right shape. Try "
        "your function on `torch.arange(24).reshape(1, 4, 6)` with 2 heads, and read the result.",
        "I get an error about `view` or `reshape`": "Sizes must be whole numbers, so divide with "
        "`//`. Their product must equal the number of entries.",
    },
)
