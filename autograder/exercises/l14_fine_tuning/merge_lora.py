"""Folding an adapter into one linear layer."""

from typing import Any

import torch
from torch import nn

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.faults import TrialFault
from autograder.spec.trial import Trial
from course_lib import LoRALinear, merge_lora


def _try(answer: Any, trial: Trial, bias: bool) -> bool:
    """Record the merged layer's numbers, and say whether the given layer kept its own."""
    rank, d_in, d_out = trial.sizes(3)
    layer = trial.fill(LoRALinear(nn.Linear(d_in, d_out, bias), rank, 2.5 * rank))
    layer.base.requires_grad_(bias)
    before = [parameter.detach().clone() for parameter in layer.parameters()]
    merged = trial.call(answer, layer)
    if type(merged) is not nn.Linear:
        raise TrialFault("wrong_return", "Your code should return an `nn.Linear`.")
    trial.record("merged weight", merged.weight, "d_out d_in")
    if bias:
        kept = merged.bias is not None and torch.equal(merged.bias, layer.base.bias)
        trial.same("The merged layer does not have the base's bias.", kept, True)
    else:
        added = merged.bias is not None and bool(merged.bias.any())
        trial.same("The merged layer has a bias that the base did not.", added, False)
    return all(map(torch.equal, before, layer.parameters()))


def _no_bias(answer: Any, trial: Trial) -> None:
    _try(answer, trial, bias=False)


def _bias(answer: Any, trial: Trial) -> None:
    _try(answer, trial, bias=True)


def _untouched(answer: Any, trial: Trial) -> None:
    trial.same("You change the layer that you were given.", _try(answer, trial, False), True)


_COPY = "copy.deepcopy(layer.base)"
_ADD = "merged.weight += layer.scale * layer.b @ layer.a"
_SET = "merged.weight.copy_(layer.base.weight + layer.scale * layer.b @ layer.a)"
_NEW = "nn.Linear(layer.base.in_features, layer.base.out_features{})"

EXERCISE = CodeExercise(
    reference=merge_lora,
    title="merge it",
    difficulty="Medium",
    minutes=8,
    criteria=(
        Criterion("without a bias", 1, _no_bias),
        Criterion("with a bias", 0.5, _bias),
        Criterion("layer left alone", 0.5, _untouched),
    ),
    local_names="merged",
    mistakes=(
        Mistake(
            "nothing_merged",
            "Your new layer has the base's weight alone.",
            "What the adapter learned is lost. Which one matrix does the narrow path amount to?",
            {_ADD: "pass"},
        ),
        Mistake(
            "change_alone",
            "Your new layer has the adapter's change alone.",
            "The LoRA layer adds two outputs, so the merged one needs both matrices.",
            {_ADD: "merged.weight.copy_(layer.scale * layer.b @ layer.a)"},
        ),
        Mistake(
            "not_scaled",
            "You leave the scale out.",
            "`forward` multiplies the narrow path by `layer.scale`.",
            {"layer.scale *": ""},
        ),
        Mistake(
            "base_changed",
            "You add the change to the base layer's own weight.",
            "The LoRA layer then applies it twice, and the published model is gone. Use a copy.",
            {_COPY: "layer.base"},
        ),
        Mistake(
            "bias_dropped",
            "Your new layer never has a bias.",
            "If the base has one, the merged layer needs the same.",
            {_COPY: _NEW.format(", bias=False"), _ADD: _SET},
        ),
        Mistake(
            "random_bias",
            "Your new layer has a bias of its own.",
            "`nn.Linear` makes a random one unless told not to. It must match the base's.",
            {_COPY: _NEW.format(""), _ADD: _SET},
        ),
    ),
    hints=Hints(
        idea="Two linear maps in a row are one linear map, and so is the sum of two.",
        formula=r"$x A^\top B^\top = x\,(BA)^\top$",
        outline="Copy the base layer with `copy.deepcopy`. Under `torch.no_grad()`, add the "
        "scaled product of the two matrices to the copy's weight.",
    ),
    help={
        "I get an error about a leaf variable": "Change a parameter in place only under "
        "`with torch.no_grad():`.",
        "The two matrices will not multiply": "The product must have the shape of `base.weight`.",
    },
)
