"""`clip_gradients`: clipping."""

import math
from typing import Any

import torch
from torch import nn

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake, OffLimits
from autograder.spec.faults import TrialFault
from autograder.spec.trial import Trial
from course_lib.training import clip_gradients


def _record_clipping(answer: Any, trial: Trial, share: float, unused: int = 0) -> None:
    """Clip to `share` of the norm that the gradients have."""
    rows, columns, width = trial.sizes(3)
    parameters = [
        nn.Parameter(trial.normal(*s).detach()) for s in ((rows, columns), (width,), (2,))
    ]
    gradients = [trial.normal(*p.shape, scale=3).detach() for p in parameters]
    max_norm = share * math.sqrt(sum(float(g.square().sum()) for g in gradients))
    weights = torch.cat([p.detach().flatten() for p in parameters])
    for parameter, gradient in zip(parameters, gradients, strict=True):
        parameter.grad = gradient if share else 0 * gradient
    given = [nn.Parameter(torch.ones(2)) for _ in range(unused)] + parameters
    norm = trial.call(answer, given, max_norm or 1.0)
    case = f"when max_norm is {share} times the norm" if share else "when all the gradients are 0"
    for i, parameter in enumerate(parameters):
        if parameter.grad is None:
            raise TrialFault("wrong_return", "Your function removed a gradient.")
        trial.record(f"gradient of parameter {i} ({case})", parameter.grad)
    trial.record(f"returned norm {case}", norm)
    after = torch.cat([p.detach().flatten() for p in parameters])
    trial.same(f"You change the weights themselves {case}.", weights, after)


def _large_gradients(answer: Any, trial: Trial) -> None:
    for share in (0.2, 0.9):
        _record_clipping(answer, trial, share)


def _small_gradients(answer: Any, trial: Trial) -> None:
    for share in (1.3, 0):
        _record_clipping(answer, trial, share)


_SHRINK = "gradient.mul_(max_norm / norm)"

EXERCISE = CodeExercise(
    reference=clip_gradients,
    title="clipping",
    difficulty="Medium",
    minutes=10,
    criteria=(
        Criterion("large gradients", 1, _large_gradients),
        Criterion("small gradients", 0.5, _small_gradients),
        Criterion(
            "no gradient", 0.5, lambda answer, trial: _record_clipping(answer, trial, 0.5, unused=1)
        ),
    ),
    off_limits=OffLimits(
        "the clipping functions of `torch.nn.utils`",
        code=(nn.utils.clip_grad_norm_, nn.utils.clip_grads_with_norm_, nn.utils.get_total_norm),
    ),
    local_names="gradients p squares gradient norm gradient",
    mistakes=(
        Mistake(
            "clips_each_tensor",
            "You clip each gradient by its own norm, which changes the direction of the step.",
            "One norm covers all the gradients, and one factor shrinks them all.",
            {_SHRINK: "gradient.mul_(min(1, max_norm / gradient.norm().item()))"},
        ),
        Mistake(
            "clips_each_value",
            "You clamp each number of the gradients, which changes the direction of the step.",
            "Multiply, so that the numbers keep their proportions.",
            {_SHRINK: "gradient.clamp_(-max_norm, max_norm)"},
        ),
        Mistake(
            "norms_added",
            "You add the tensors' norms.",
            "Lengths at right angles combine as in Pythagoras: add the squares.",
            {".square().sum() for": ".norm() for", ".sum().sqrt()": ".sum()"},
        ),
        Mistake(
            "norm_without_root",
            "Your norm is the sum of the squares.",
            "One step is left to turn that into a length.",
            {".sqrt()": ""},
        ),
        Mistake(
            "gradients_unchanged",
            "The gradients are the same after your function as before it.",
            "Assigning to a loop variable leaves the parameter's `.grad` as it was.",
            {_SHRINK: "gradient = gradient * (max_norm / norm)"},
        ),
        Mistake(
            "small_gradients_grown",
            "You scale small gradients up to `max_norm`.",
            "It is a ceiling. Below it, nothing changes.",
            {"norm > max_norm": "norm > 0"},
        ),
        Mistake(
            "returns_clipped_norm",
            "You return the norm from after the clipping.",
            "The norm from before is the one that shows how wild the batch was.",
            {"return norm": "return min(norm, max_norm)"},
        ),
    ),
    hints=Hints(
        idea="Treat all the gradients as one long vector. If it is too long, shorten it.",
        formula=r"$n = \sqrt{\sum g^2}$ over every number. If $n > c$, each $g$ becomes $g\,c/n$.",
        outline="Collect the gradients that exist. Add their sums of squares and take the root. "
        "If that is over the limit, scale each gradient in place. Return the root.",
    ),
    help={
        "I get an error about `NoneType`": "A parameter that the loss did not use has no gradient.",
        "I get an error about a Boolean value": "`if` cannot judge a whole tensor. Ask whether the "
        "gradient `is None`.",
        "My change does not stick": "Use `*=`, or assign to the parameter's `.grad`.",
    },
)
