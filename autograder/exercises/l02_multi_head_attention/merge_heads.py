"""`merge_heads`: merge the heads."""

import math
from typing import Any

import numpy as np

from autograder.exercises.l02_multi_head_attention.shared import (
    EXACT,
    MERGED_AXES,
    listed,
    numbered,
    origins_of,
)
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from autograder.spec.wording import Wording
from course_lib import merge_heads, split_heads


def _merge_shape(answer: Any, trial: Trial) -> None:
    trial.record(
        "result", trial.call(answer, trial.normal(*trial.sizes(4))), MERGED_AXES, tolerance=math.inf
    )


def _merge_values(answer: Any, trial: Trial) -> None:
    batch, heads, seq, d_head = trial.sizes(4)

    def describe(index: tuple[int, ...], want: np.ndarray, got: np.ndarray) -> str:
        first = index[2] // d_head * d_head

        def source(result: np.ndarray) -> str:
            entries = result[index[:2]][first : first + d_head]
            origins = origins_of(entries, (batch, heads, seq, d_head))
            if origins is None:
                return "numbers that are not in the input"
            return f"from {listed('head', origins[1])} at {listed('position', origins[2])}"

        place = f"Features {first}-{first + d_head - 1} of token {index[1]}"
        return f"{place} should be {source(want)}. Yours are {source(got)}."

    result = trial.call(answer, numbered(batch, heads, seq, d_head))
    trial.record("result", result, MERGED_AXES, tolerance=EXACT, describe=describe)
    trial.record(
        "result for one token and one head",
        trial.call(answer, trial.normal(1, 1, 1, seq)),
        MERGED_AXES,
    )
    x = trial.normal(heads, batch, seq * d_head)
    result = trial.call(answer, split_heads(x, seq))
    trial.record("result for heads that were just split", result, MERGED_AXES)
    trial.gradients(result, x=x)


_MERGE = "x.transpose(1, 2).reshape(batch, seq, n_heads * d_head)"
_HEADS_POOLED = Wording(
    "heads_pooled",
    "You add or average the heads, so their results blur together again.",
    "Each head keeps features of its own in the result.",
)

EXERCISE = CodeExercise(
    reference=merge_heads,
    title="merge the heads",
    difficulty="Easy",
    minutes=5,
    criteria=(Criterion("shape", 0.5, _merge_shape), Criterion("values", 1.5, _merge_values)),
    local_names="batch n_heads seq d_head",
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
        Mistake.of(_HEADS_POOLED, {_MERGE: "x.mean(dim=1)"}),
        Mistake.of(_HEADS_POOLED, {_MERGE: "x.sum(dim=1)"}),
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
