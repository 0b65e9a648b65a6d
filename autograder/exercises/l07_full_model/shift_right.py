"""`shift_right`: shifting the target."""

from typing import Any

import torch

from autograder.exercises.l07_full_model.shared import NOT_SHIFTED, SHIFTED_TWICE
from autograder.exercises.shared.masks import padded
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib import shift_right


def _shift(answer: Any, trial: Trial) -> None:
    batch, seq = trial.sizes(2, low=3)
    target = 3 + torch.randperm(batch * seq, generator=trial.generator).view(batch, seq)
    trial.record("result", trial.call(answer, target, 1), "batch seq")


def _shift_anything(answer: Any, trial: Trial) -> None:
    batch, seq, start_id = trial.sizes(3, low=3)
    target = padded(trial, batch, seq, pad_id=0, vocab=50)
    trial.record(
        f"result for start_id={start_id}", trial.call(answer, target, start_id), "batch seq"
    )
    trial.record("result for one token", trial.call(answer, target[:1, :1], start_id), "batch seq")


_JOIN = "[start, target[:, :-1]]"

EXERCISE = CodeExercise(
    reference=shift_right,
    title="shifting the target",
    difficulty="Easy",
    minutes=5,
    criteria=(Criterion("values", 0.5, _shift), Criterion("any ids", 0.5, _shift_anything)),
    local_names="start",
    mistakes=(
        Mistake.of(NOT_SHIFTED, {_JOIN: "[target]"}),
        Mistake.of(SHIFTED_TWICE, {_JOIN: "[start, start, target[:, :-2]]"}),
        Mistake(
            "first_token_overwritten",
            "You put the start token in place of the first token, and the rest have not moved.",
            "It is the *last* token that has to go.",
            {":-1]": "1:]"},
        ),
        Mistake(
            "shifted_left",
            "You shift to the left, so each position reads a token from after its answer.",
            "The start token comes first.",
            {_JOIN: "[target[:, 1:], start]"},
        ),
        Mistake(
            "last_token_kept",
            "Your result is one longer than the target.",
            "Nothing is predicted after the last token, so the decoder need not read it.",
            {"target[:, :-1]": "target"},
        ),
        Mistake(
            "last_token_wraps_round",
            "The last token has come round to the front.",
            "`roll` does that. What should stand in the first column?",
            {_JOIN: "[target.roll(1, 1)]"},
        ),
        Mistake(
            "no_start_token",
            "Your result has no start token.",
            "The first position needs something to read.",
            {_JOIN: "[target[:, :-1]]"},
        ),
        Mistake(
            "start_id_ignored",
            "Your first column is always 1, whatever `start_id` is.",
            "Vocabularies number their special tokens differently.",
            {", start_id)": ", 1)"},
        ),
        Mistake(
            "ids_became_floats",
            "Your ids have become floats, which an embedding cannot look up.",
            "`torch.ones` and `torch.zeros` make floats unless you give them a `dtype`.",
            {_JOIN: "[start.float(), target[:, :-1]]"},
        ),
    ),
    hints=Hints(
        idea="Join two pieces side by side: a column of start tokens, and all but the last column "
        "of the target.",
        formula=r"$y'_0 = \text{start}$, and $y'_p = y_{p-1}$ for $p \ge 1$.",
        outline="Make a `(batch, 1)` tensor of `start_id`, with the target's dtype and device. "
        "Concatenate along the sequence axis.",
    ),
    help={
        "How do I match the target's dtype and device?": "`torch.full_like(x, value)` copies both "
        "from `x`, along with its shape. `x.new_full(shape, value)` takes another shape.",
    },
)
