"""Hooks that record."""

from typing import Any

import torch
from torch import Tensor, nn

from autograder.exercises.l15_looking_inside.shared import (
    HOOK_LEFT,
    HOOK_LEFT_BY_ERROR,
    record_tidiness,
    toy_model,
)
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib import record_outputs


def _values(answer: Any, trial: Trial) -> None:
    model, ids = toy_model(trial)
    outputs = trial.call(answer, model, ids, [model.first, model.third])
    trial.record("outputs", torch.stack(list(outputs)), "module batch seq d_model")
    trial.record("number of passes through the model", model.passes)


def _any_order(answer: Any, trial: Trial) -> None:
    model, ids = toy_model(trial)
    outputs = trial.call(answer, model, ids, [model.third, model.table, model.second])
    trial.record("outputs in another order", torch.stack(list(outputs)), "module batch seq d_model")
    has_graph = any(output.requires_grad for output in outputs)
    trial.same("Your recorded tensors still need gradients.", has_graph, False)


def _tidy(answer: Any, trial: Trial) -> None:
    model, ids = toy_model(trial)
    modules = [model.first, model.second]
    trial.record("number of outputs", len(trial.call(answer, model, ids, modules)))
    record_tidiness(trial, model, ids, lambda: trial.run(answer, model, ids, modules))


def _without_finally(model: nn.Module, ids: Tensor, modules: list[nn.Module]) -> list[Tensor]:
    outputs = {}
    handles = [
        each.register_forward_hook(lambda module, _, out: outputs.update({module: out.detach()}))
        for each in modules
    ]
    model(ids)
    for handle in handles:
        handle.remove()
    return [outputs[each] for each in modules]


EXERCISE = CodeExercise(
    reference=record_outputs,
    title="a hook that records",
    difficulty="Medium",
    minutes=10,
    criteria=(
        Criterion("outputs", 1, _values),
        Criterion("any order, no gradients", 0.5, _any_order),
        Criterion("hooks removed", 0.5, _tidy),
    ),
    local_names="outputs keep module inputs output handles each handle each",
    mistakes=(
        Mistake(
            "inputs_recorded",
            "You record what goes into each module.",
            "A hook gets the module, its inputs and its output, in that order.",
            {"output.detach()": "inputs[0].detach()"},
        ),
        Mistake(
            "last_output_everywhere",
            "You return the same output for every module.",
            "A function made in a loop sees the loop variable's last value. The hook is told "
            "which module it is on: use that.",
            {"[outputs[each] for each in modules]": "[[*outputs.values()][-1]] * len(modules)"},
        ),
        Mistake(
            "order_of_running",
            "Your outputs are in the order in which the modules ran.",
            "They should follow the list that you were given. Keep each under its module.",
            {"[outputs[each] for each in modules]": "list(outputs.values())"},
        ),
        Mistake(
            "graph_kept",
            "Your recorded tensors still need gradients.",
            "Each keeps the whole graph behind it alive. Detach them, or use `torch.no_grad()`.",
            {"output.detach()": "output"},
        ),
        Mistake(
            "one_pass_each",
            "You run the model once for each module.",
            "Attach all the hooks first. One pass then fires them all.",
            {"model(ids)": "[model(ids) for _ in modules]"},
        ),
        Mistake.of(HOOK_LEFT, {"handle.remove()": "pass"}),
        Mistake.of(HOOK_LEFT_BY_ERROR, code=_without_finally),
    ),
    hints=Hints(
        idea="Hooks fire in the order in which the modules run. A module can be a dictionary's "
        "key, so one hook can serve them all.",
        formula="`try: ... finally: ...` runs its second part whether or not the first raised.",
        outline="Define a hook that stores the detached output under its module. Register it on "
        "each, keeping the handles. Run the model, remove the hooks, and read out in order.",
    ),
    help={
        "The model's result changes": "A hook that returns something replaces the output. A "
        "`lambda` returns whatever its expression gives.",
    },
)
