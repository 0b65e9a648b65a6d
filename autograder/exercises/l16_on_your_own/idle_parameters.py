"""A test that every parameter gets a gradient."""

from typing import Any

import torch
from torch import nn

from autograder.exercises.l16_on_your_own.shared import Examination
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.faults import TrialFault
from autograder.spec.trial import Trial
from course_lib import idle_parameters
from course_lib.suspects import WEIGHTS_DETACHED, Fault, sublayer_with

_QUERIES, _KEYS = "layer.q_proj.weight", "layer.k_proj.weight"


def _try(exam: Examination, trial: Trial, words: str, model: nn.Module, *idle: str) -> None:
    result = exam.result_on(model)
    if not isinstance(result, list | tuple | set) or not all(isinstance(n, str) for n in result):
        raise TrialFault("wrong_return", "Your test should return a list of names.")
    for name in idle:
        trial.same(f"You miss `{name}`, in a model {words}.", name in result, True)
    is_all_idle = set(result) <= set(idle)
    trial.same(f"You name something that is not idle, in a model {words}.", is_all_idle, True)


def _cut_off(answer: Any, trial: Trial) -> None:
    exam = Examination(answer, trial)
    _try(exam, trial, "that is right", exam.model(sublayer_with()))
    keys_unused = exam.model(sublayer_with(Fault("layer.k_proj", "layer.q_proj")))
    _try(exam, trial, "that makes its keys with `q_proj`", keys_unused, _KEYS)


def _harder_cases(answer: Any, trial: Trial) -> None:
    exam = Examination(answer, trial)
    rounding = Fault("q @ k.transpose(2, 3)", "(q @ k.transpose(2, 3)).round()")
    rounded = exam.model(sublayer_with(rounding))
    _try(exam, trial, "that rounds its scores", rounded, _QUERIES, _KEYS)
    used = exam.model(sublayer_with(WEIGHTS_DETACHED))
    for parameter in used.parameters():
        parameter.grad = torch.ones_like(parameter)
    _try(exam, trial, "that comes with old gradients", used, _QUERIES, _KEYS)


_IS_IDLE = "parameter.grad is None or not parameter.grad.any()"

EXERCISE = CodeExercise(
    reference=idle_parameters,
    placement="cpu",
    title="find the parameters that never learn",
    difficulty="Medium",
    minutes=8,
    criteria=(Criterion("cut off", 1, _cut_off), Criterion("harder cases", 1, _harder_cases)),
    is_unaided=True,
    local_names="ids name parameter",
    mistakes=(
        Mistake(
            "zeros_missed",
            "You miss a parameter whose gradient is there, but all zeros.",
            "The slope of a step, such as `round`, is zero. Such a parameter never moves either.",
            {_IS_IDLE: "parameter.grad is None"},
        ),
        Mistake(
            "none_missed",
            "You miss a parameter that has no gradient at all.",
            "If the loss does not depend on it, its `.grad` stays `None`.",
            {"is None or": "is not None and"},
        ),
        Mistake(
            "any_zero_counts",
            "You name a parameter that does learn, in every model.",
            "A token table has zeros in the rows that a batch does not use. Idle means all zeros.",
            {"grad.any()": "grad.all()"},
        ),
        Mistake(
            "old_gradients_kept",
            "Gradients from before your test hide the idle parameters.",
            "`backward` adds to `.grad`. Clear them first.",
            {"model.zero_grad()": "pass"},
        ),
        Mistake(
            "finds_nothing",
            "You miss every idle parameter.",
            "`requires_grad` only says that a gradient is wanted. See whether one arrives.",
            {_IS_IDLE: "not parameter.requires_grad"},
        ),
    ),
    hints=Hints(
        idea="Do the first half of a training step, and look at what arrived.",
        formula="A parameter is idle if its `.grad` is `None`, or if every entry of it is zero.",
        outline="Clear the gradients. Take any loss on random ids, and go backward. Go through "
        "`named_parameters`, and keep the names of the idle ones.",
    ),
)
