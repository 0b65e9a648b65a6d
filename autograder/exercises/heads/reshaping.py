"""split_heads and merge_heads."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib import merge_heads, split_heads

SPLIT_AXES, MERGED_AXES = "batch heads seq d_head", "batch seq d_model"
EXACT = 1e-6


def _numbered(*shape: int) -> Tensor:
    """Each entry is its own place in reading order, so a result shows where it came from."""
    return torch.arange(math.prod(shape), dtype=torch.float32).reshape(shape)


def _origins(entries: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, ...] | None:
    """The indices that these entries had in a numbered tensor, if they are entries of it."""
    if not np.isin(entries, np.arange(math.prod(shape))).all():
        return None
    return np.unravel_index(entries.astype(int), shape)


def _listed(noun: str, indices: np.ndarray) -> str:
    """`token 1`, `features 4-7` or `features 0, 2, 4`."""
    distinct = list(dict.fromkeys(indices.tolist()))
    if len(distinct) == 1:
        return f"{noun} {distinct[0]}"
    if distinct == list(range(distinct[0], distinct[-1] + 1)):
        return f"{noun}s {distinct[0]}-{distinct[-1]}"
    return f"{noun}s {', '.join(map(str, distinct))}"


def _describe_split(index: tuple[int, ...], want: np.ndarray, got: np.ndarray) -> str:
    batch, heads, seq, d_head = want.shape

    def source(result: np.ndarray) -> str:
        origins = _origins(result[index[:3]], (batch, seq, heads * d_head))
        if origins is None:
            return "numbers that are not in the input"
        sequences, tokens, features = origins
        elsewhere = "" if (sequences == index[0]).all() else f" of {_listed('sequence', sequences)}"
        return f"{_listed('feature', features)} of {_listed('token', tokens)}{elsewhere}"

    return (
        f"Head {index[1]} at position {index[2]} should be {source(want)}. Yours is {source(got)}."
    )


def _split_shape(answer: Any, t: Trial) -> None:
    batch, heads, seq, d_head = t.sizes(4)
    result = t.call(answer, t.normal(batch, seq, heads * d_head), heads)
    t.record("result", result, SPLIT_AXES, tolerance=math.inf)


def _split_values(answer: Any, t: Trial) -> None:
    batch, heads, seq, d_head = t.sizes(4)
    result = t.call(answer, _numbered(batch, seq, heads * d_head), heads)
    t.record("result", result, SPLIT_AXES, tolerance=EXACT, describe=_describe_split)
    t.record(
        "result for one token and one head", t.call(answer, t.normal(1, 1, d_head), 1), SPLIT_AXES
    )
    x = t.normal(heads, batch, seq * d_head)
    result = t.call(answer, x, seq)
    t.record("result for other sizes", result, SPLIT_AXES)
    t.gradients(result, x=x)


_SPLIT = "x.reshape(batch, seq, n_heads, d_model // n_heads).transpose(1, 2)"
_FLOAT_SIZE = (
    "size_is_a_float",
    "One of your sizes is a float.",
    "In Python, `/` always gives a float. Which division gives a whole number?",
)

SPLIT = CodeExercise(
    reference=split_heads,
    title="split the heads",
    difficulty="Medium",
    minutes=10,
    criteria=(Criterion("shape", 1, _split_shape), Criterion("values", 1, _split_values)),
    mistakes=(
        Mistake(
            "split_without_transpose",
            "Your heads hold pieces of different tokens.",
            "A reshape only regroups neighbours in memory. Which axis has to move afterwards?",
            {_SPLIT: "x.reshape(batch, n_heads, seq, d_model // n_heads)"},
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
            {"n_heads, d_model // n_heads": "d_model // n_heads, n_heads"},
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
        Mistake(*_FLOAT_SIZE, {"//": "/"}),
        Mistake(*_FLOAT_SIZE, {"//": "/", "reshape": "view"}),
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


def _merge_shape(answer: Any, t: Trial) -> None:
    t.record("result", t.call(answer, t.normal(*t.sizes(4))), MERGED_AXES, tolerance=math.inf)


def _merge_values(answer: Any, t: Trial) -> None:
    batch, heads, seq, d_head = t.sizes(4)

    def describe(index: tuple[int, ...], want: np.ndarray, got: np.ndarray) -> str:
        first = index[2] // d_head * d_head

        def source(result: np.ndarray) -> str:
            entries = result[index[:2]][first : first + d_head]
            origins = _origins(entries, (batch, heads, seq, d_head))
            if origins is None:
                return "numbers that are not in the input"
            return f"from {_listed('head', origins[1])} at {_listed('position', origins[2])}"

        place = f"Features {first}-{first + d_head - 1} of token {index[1]}"
        return f"{place} should be {source(want)}. Yours are {source(got)}."

    result = t.call(answer, _numbered(batch, heads, seq, d_head))
    t.record("result", result, MERGED_AXES, tolerance=EXACT, describe=describe)
    t.record(
        "result for one token and one head", t.call(answer, t.normal(1, 1, 1, seq)), MERGED_AXES
    )
    x = t.normal(heads, batch, seq * d_head)
    result = t.call(answer, split_heads(x, seq))
    t.record("result for heads that were just split", result, MERGED_AXES)
    t.gradients(result, x=x)


_MERGE = "x.transpose(1, 2).reshape(batch, seq, n_heads * d_head)"
_HEADS_POOLED = (
    "heads_pooled",
    "You add or average the heads, so their results blur together again.",
    "Each head keeps features of its own in the result.",
)

MERGE = CodeExercise(
    reference=merge_heads,
    title="merge the heads",
    difficulty="Easy",
    minutes=5,
    criteria=(Criterion("shape", 0.5, _merge_shape), Criterion("values", 1.5, _merge_values)),
    mistakes=(
        Mistake(
            "merge_without_transpose",
            "Your tokens hold pieces of other tokens.",
            "A reshape joins axes that are next to each other. Which axis is in the way?",
            {".transpose(1, 2)": ""},
        ),
        Mistake(
            "heads_interleaved",
            "You interleave the heads, a feature from each in turn.",
            "Of the two axes that you join, the second counts fastest. Which should that be?",
            {".transpose(1, 2)": ".permute(0, 2, 3, 1)"},
        ),
        Mistake(
            "wrong_axes_swapped",
            "You swap the tokens with the features.",
            "Undo the swap that `split_heads` made, on the same two axes.",
            {".transpose(1, 2)": ".transpose(2, 3)"},
        ),
        Mistake(
            "steps_in_split_order",
            "You reshape first and swap afterwards, as the split does.",
            "To undo two steps, undo the last one first.",
            {_MERGE: "x.reshape(batch, n_heads * d_head, seq).transpose(1, 2)"},
        ),
        Mistake(
            "view_after_transpose",
            "`view` cannot join axes that a transpose has pulled apart in memory.",
            "The entries need copying into their new order. Which methods are allowed to copy?",
            {"reshape": "view"},
        ),
        Mistake(
            "heads_not_joined",
            "Your result still has an axis of heads.",
            "The last two axes have to become one.",
            {".reshape(batch, seq, n_heads * d_head)": ""},
        ),
        Mistake(*_HEADS_POOLED, {_MERGE: "x.mean(dim=1)"}),
        Mistake(*_HEADS_POOLED, {_MERGE: "x.sum(dim=1)"}),
    ),
    hints=Hints(
        idea="Run `split_heads` backwards: the same two moves, in the opposite order.",
        formula="Entry (b, t, h × `d_head` + i) of the result is entry (b, h, t, i) of `x`.",
        outline="Read the four sizes. Bring each token's heads next to its features. Join those "
        "two axes into one.",
    ),
    help={
        "I get an error about `view` and strides": "`view` never copies, and after a transpose "
        "the entries are out of order in memory. `reshape` copies when it has to.",
    },
)
