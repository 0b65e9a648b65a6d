"""Activation patching."""

from collections.abc import Callable
from typing import Any

import torch

from autograder.exercises.l15_looking_inside.shared import (
    HOOK_LEFT,
    HOOK_LEFT_BY_ERROR,
    ToyModel,
    record_tidiness,
    toy_model,
)
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib import patched_logits


def _experiment(
    answer: Any, trial: Trial, rows: int | None
) -> tuple[ToyModel, torch.Tensor, Callable[[], Any]]:
    """A model, its ids, and a function that calls the answer on them."""
    model, ids = toy_model(trial)
    ids = ids[:rows]
    donor = trial.normal(1, ids.shape[1], model.table.embedding_dim).detach()
    where = trial.mask(*ids.shape)
    where[:, :2] = torch.tensor([False, True])
    where[1:2] = ~where[:1]
    run = torch.no_grad()(lambda: trial.call(answer, model, ids, model.second, donor, where))
    return model, ids, run


def _one_row(answer: Any, trial: Trial) -> None:
    trial.record("logits", _experiment(answer, trial, 1)[2](), "batch vocab")


def _batch(answer: Any, trial: Trial) -> None:
    trial.record("logits of a batch", _experiment(answer, trial, None)[2](), "batch vocab")


def _tidy(answer: Any, trial: Trial) -> None:
    model, ids, run = _experiment(answer, trial, 1)
    trial.record("logits", run(), "batch vocab")
    record_tidiness(trial, model, ids, run)


_SWAP = "torch.where(where[..., None], donor, output)"
_WITH, _RUN = "with module.register_forward_hook(swap):", "return model(ids)[:, -1]"
_KEEP_HANDLE = "if handle := module.register_forward_hook(swap):"

EXERCISE = CodeExercise(
    reference=patched_logits,
    title="activation patching",
    difficulty="Medium",
    minutes=10,
    criteria=(
        Criterion("one row", 1, _one_row),
        Criterion("a batch", 0.5, _batch),
        Criterion("hook removed", 0.5, _tidy),
    ),
    local_names="swap part inputs output",
    mistakes=(
        Mistake(
            "nothing_patched",
            "Your logits are those of the unpatched model.",
            "The hook has to return the new output, and be in place during the pass.",
            {_SWAP: "None"},
        ),
        Mistake(
            "everything_patched",
            "You replace the output at every position.",
            "Where `where` is False, the module's own output stays.",
            {_SWAP: "donor.expand_as(output)"},
        ),
        Mistake(
            "where_inverted",
            "You patch the positions at which `where` is False.",
            "True means that the donor's vector goes in.",
            {"donor, output)": "output, donor)"},
        ),
        Mistake(
            "donor_added",
            "You add the donor's vector to the output.",
            "It should take the place of what was there.",
            {_SWAP: "output + where[..., None] * donor"},
        ),
        Mistake(
            "input_patched",
            "You patch what goes into the module.",
            "The donor is a recording of what came out of it.",
            {_SWAP: "part.forward(torch.where(where[..., None], donor, inputs[0]))"},
        ),
        Mistake(
            "first_row_everywhere",
            "You patch every row at the first row's positions.",
            "Each row of `where` is its own experiment.",
            {"where[..., None]": "where[:1, :, None]"},
        ),
        Mistake(
            "all_positions_returned",
            "You return the logits of every position.",
            "Only the last one predicts what follows the whole text.",
            {"model(ids)[:, -1]": "model(ids)"},
        ),
        Mistake.of(HOOK_LEFT, {_WITH: _KEEP_HANDLE}),
        Mistake.of(
            HOOK_LEFT_BY_ERROR,
            {_WITH: _KEEP_HANDLE, _RUN: "return (model(ids)[:, -1], handle.remove())[0]"},
        ),
    ),
    hints=Hints(
        idea="What a forward hook returns takes the place of the module's output. Build that "
        "from two tensors, choosing between them at each position.",
        formula="`torch.where(condition, a, b)` broadcasts all three. `where` lacks the last axis.",
        outline="Define the hook. Register it, run the model, and remove it whatever happens. "
        "Return the last position's logits.",
    ),
    help={
        "The shapes do not broadcast": "Shapes line up from the right. (batch, seq) needs one "
        "more axis to go with (batch, seq, d_model).",
    },
)
