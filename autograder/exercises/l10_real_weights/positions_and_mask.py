"""Positions and a mask for a padded batch."""

from typing import Any

import torch

from autograder.exercises.l10_real_weights.shared import padded_rows
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib.causal_lm import positions_and_mask


def _numbered(answer: Any, trial: Trial) -> None:
    positions, _ = trial.unpack(trial.call(answer, padded_rows(trial)), "positions", "mask")
    trial.record("positions", positions, "batch seq")
    usable = positions.dtype in (torch.int32, torch.int64)
    trial.same("Your positions are not integers, so no table can look them up.", usable, True)


def _masked(answer: Any, trial: Trial) -> None:
    _, mask = trial.unpack(trial.call(answer, padded_rows(trial)), "positions", "mask")
    trial.record("mask", mask, "batch heads queries keys", draw=True)
    trial.same("Your mask is not boolean.", mask.dtype == torch.bool, True)


_COUNT = "(real.cumsum(dim=1) - 1) * real"

EXERCISE = CodeExercise(
    reference=positions_and_mask,
    title="make padding invisible",
    difficulty="Medium",
    minutes=12,
    criteria=(Criterion("positions", 1, _numbered), Criterion("mask", 1, _masked)),
    local_names="seq positions real_past itself",
    mistakes=(
        Mistake(
            "padding_is_counted",
            "Your positions count the padding too.",
            "The first real token is at position 0, whichever column it stands in.",
            {_COUNT: "(torch.ones_like(real).cumsum(1) - 1) * real"},
        ),
        Mistake(
            "positions_are_columns",
            "Your positions are just the column numbers.",
            "Count only the real tokens, in each row separately.",
            {_COUNT: "torch.ones_like(real).cumsum(1) - 1"},
        ),
        Mistake(
            "positions_from_one",
            "Your positions start at 1.",
            "A running count includes the token itself.",
            {" - 1)": ")"},
        ),
        Mistake(
            "negative_positions",
            "Padding on the left gets position −1 from you.",
            "The table has no such row. Padding gets position 0.",
            {_COUNT: "real.cumsum(dim=1) - 1"},
        ),
        Mistake(
            "right_padding_numbered",
            "Padding on the right keeps the last real token's position.",
            "Clamping mends only the left. All padding gets position 0.",
            {_COUNT: "(real.cumsum(dim=1) - 1).clamp(min=0)"},
        ),
        Mistake(
            "empty_rows",
            "Your mask does not let padding see itself.",
            "On the left that leaves a row with no key, and its softmax is NaN.",
            {"real_past | itself": "real_past"},
        ),
        Mistake(
            "padding_along_queries",
            "You block padding queries, not padding keys.",
            "It is reading from padding that does harm. Which axis holds the keys?",
            {"real[:, None, None, :]": "real[:, None, :, None]"},
        ),
        Mistake(
            "padding_queries_blocked",
            "You block padding as a query as well as a key.",
            "Block it only as a key. Padding on the right may see the real tokens before it.",
            {"real[:, None, None, :]": "real[:, None, None, :] & real[:, None, :, None]"},
        ),
        Mistake(
            "future_visible",
            "Your mask lets tokens see the future.",
            "A key must be real and also not later than the query.",
            {"causal_mask(seq, real.device) & ": ""},
        ),
        Mistake(
            "masks_joined_with_or",
            "You allow a key that is in the past or real.",
            "It has to be both.",
            {") & real": ") | real"},
        ),
        Mistake(
            "no_head_axis",
            "Your mask has no axis for the heads.",
            "Broadcasting would line its batch axis up with the heads. Give it an axis of size 1.",
            {"real[:, None, None, :]": "real[:, None, :]"},
        ),
    ),
    hints=Hints(
        "A real token's position is the number of real tokens before it. The mask is lesson 6's,"
        " with the diagonal switched back on.",
        r"$\text{mask}_{ij} = (j \le i \text{ and real}_j) \text{ or } i = j$",
        "Take a running sum along each row, step back by one, and zero the padding. Join a causal"
        " mask with `real` laid along the keys, then join an identity matrix to that.",
    ),
    help={
        "How do I count without a loop?": "`cumsum` gives running totals, and counts True as 1.",
        "I get an error about `&` or `|`": "They need booleans. `torch.eye` makes floats unless"
        " you give it a `dtype`.",
    },
)
