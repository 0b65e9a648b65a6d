"""One step of AdamW."""

from typing import Any

import torch
from torch import Tensor

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake, OffLimits
from autograder.spec.trial import Trial
from course_lib import adamw_update


def _try(answer: Any, trial: Trial, gradient: Tensor, step: int, decay: float) -> None:
    weight, m, v = (trial.normal(*gradient.shape).detach() for _ in range(3))
    averages = (m, v * v + 0.1) if step > 1 else (torch.zeros_like(m), torch.zeros_like(v))
    given = tuple(average.clone() for average in averages)
    rate = trial.random.uniform(0.2, 0.4)
    betas = trial.random.uniform(0.6, 0.7), trial.random.uniform(0.85, 0.95)
    result = trial.call(answer, weight, gradient, given, step, rate, betas, decay)
    new_weight, new_averages = trial.unpack(result, "weight", "(m, v)")
    new_m, new_v = trial.unpack(new_averages, "m", "v")
    trial.record("new `m`", new_m)
    trial.record("new `v`", new_v)
    trial.record(f"change of the weight (with `step={step}`)", new_weight - weight)
    trial.changed_input |= not all(map(torch.equal, given, averages))


def _gradient(trial: Trial) -> Tensor:
    return trial.normal(*trial.sizes(2), scale=2).detach()


def _first(answer: Any, trial: Trial) -> None:
    _try(answer, trial, _gradient(trial), 1, 0.0)


def _later(answer: Any, trial: Trial) -> None:
    _try(answer, trial, _gradient(trial), trial.random.randint(3, 5), 0.0)


def _decay(answer: Any, trial: Trial) -> None:
    _try(answer, trial, _gradient(trial), 2, trial.random.uniform(0.3, 0.6))


def _tiny(answer: Any, trial: Trial) -> None:
    _try(answer, trial, torch.tensor([0, 1e-8, -1e-6]) * trial.random.uniform(1, 2), 1, 0.0)


_MEAN, _SQUARE = "m / (1 - beta1**step)", "v / (1 - beta2**step)"
_SHRUNK, _STEP = "weight * (1 - rate * decay)", "rate * mean / (size + 1e-8)"
_TABLE = "Look again at how far short of 1 the table's average falls at each step."

EXERCISE = CodeExercise(
    reference=adamw_update,
    title="AdamW",
    difficulty="Hard",
    minutes=15,
    criteria=(
        Criterion("first step", 1, _first),
        Criterion("later steps", 1, _later),
        Criterion("weight decay", 0.5, _decay),
        Criterion("tiny gradients", 0.5, _tiny),
    ),
    off_limits=OffLimits("`torch.optim`", ("fused_adamw",), (torch.optim.Adam, torch.optim.AdamW)),
    local_names="beta1 beta2 m v mean size shrunk",
    mistakes=(
        Mistake(
            "no_correction",
            "You use the averages as they are.",
            "They started at zero, so early on both are too small.",
            {_MEAN: "m", _SQUARE: "v"},
        ),
        Mistake(
            "square_not_corrected",
            "You correct `m`, but not `v`.",
            "It started at zero too, and has a beta of its own.",
            {_SQUARE: "v"},
        ),
        Mistake(
            "correction_ignores_step",
            "Your correction is right for the first step, and stays the same afterwards.",
            _TABLE,
            {_MEAN: "m / (1 - beta1)", _SQUARE: "v / (1 - beta2)"},
        ),
        Mistake(
            "steps_from_zero",
            "Your correction is one step ahead.",
            "`step` is already 1 on the first step.",
            {"beta1**step": "beta1 ** (step + 1)", "beta2**step": "beta2 ** (step + 1)"},
        ),
        Mistake(
            "shortfall_added",
            "You add the table's shortfall to the averages.",
            "That is right only for gradients of 1. If they were all 10, the average would fall "
            "ten times as far short. Multiply or divide instead.",
            {_MEAN: "m + beta1**step", _SQUARE: "v + beta2**step"},
        ),
        Mistake(
            "corrected_averages_returned",
            "You return the corrected averages.",
            "The next step would correct them again. Use the corrections, but do not keep them.",
            {"1e-8), (m, v)": "1e-8), (mean, size * size)"},
        ),
        Mistake(
            "shares_swapped",
            "Your averages take the share beta from the new gradient.",
            "Beta is the share that an average keeps of itself.",
            {
                "beta1 * m + (1 - beta1) *": "(1 - beta1) * m + beta1 *",
                "beta2 * v + (1 - beta2) *": "(1 - beta2) * v + beta2 *",
            },
        ),
        Mistake(
            "root_missing",
            "You divide by the average square itself.",
            "A gradient ten times as large should give the same step. Does yours?",
            {".sqrt()": ""},
        ),
        Mistake(
            "uphill",
            "You step along the gradient.",
            "The gradient points the way in which the loss rises.",
            {"shrunk - rate": "shrunk + rate"},
        ),
        Mistake(
            "no_decay",
            "You leave out the weight decay.",
            "The weight should also shrink a little, whatever its gradient.",
            {_SHRUNK: "weight"},
        ),
        Mistake(
            "decay_without_rate",
            "Your decay does not depend on the rate.",
            "When the schedule takes the rate to zero, the weights should stop changing.",
            {"rate * decay": "decay"},
        ),
        Mistake(
            "decay_not_a_share",
            "You take the same amount off every weight.",
            "Each should lose a share of itself, so that a negative weight moves toward zero too.",
            {_SHRUNK: "weight - rate * decay"},
        ),
        Mistake(
            "decay_in_the_gradient",
            "You add the decay to the gradient, which is plain Adam with an L2 penalty.",
            "It then gets divided by the gradient's size. AdamW keeps it out of the averages.",
            {
                "m, v = averages": "m, v = averages\n    gradient = gradient + decay * weight",
                _SHRUNK: "weight",
            },
        ),
        Mistake(
            "decay_after_the_step",
            "You shrink the weight after its step.",
            "The difference is small, but AdamW shrinks the old weight.",
            {f"shrunk - {_STEP}": f"(weight - {_STEP}) * (1 - rate * decay)"},
        ),
        Mistake(
            "no_epsilon",
            "A gradient of zero makes you divide zero by zero.",
            "Add `1e-8` to what you divide by.",
            {"(size + 1e-8)": "size"},
        ),
        Mistake(
            "epsilon_inside_the_root",
            "Your epsilon is inside the root.",
            "That is where a norm has it. Adam adds it afterwards.",
            {"(size + 1e-8)": "(size * size + 1e-8).sqrt()"},
        ),
    ),
    hints=Hints(
        idea="If every gradient were 1, a fair average would be 1. So divide each average by "
        "what it would be now if every gradient had been 1.",
        formula=r"That is $1 - \beta^{\,\text{step}}$, with each average's own $\beta$. The "
        r"step is $\text{rate} \cdot \hat m / (\sqrt{\hat v} + 10^{-8})$, where a hat means "
        "corrected.",
        outline="Update `m` and `v`. Make corrected copies. Shrink the old weight. Subtract the "
        "step. Return that, with the uncorrected `m` and `v` as a pair.",
    ),
    help={
        "How can I test it myself?": "With no decay, the first step moves every weight by exactly "
        "`rate`, against its gradient, however large or small that is.",
    },
)
