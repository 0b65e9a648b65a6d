"""Freezing a model and putting adapters into it."""

from typing import Any

import torch
from torch import nn

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib import add_lora


class _Wrapped(nn.Module):
    def __init__(self, base: nn.Module) -> None:
        super().__init__()
        self.base = base
        self.a = nn.Parameter(torch.zeros(1))


def _try(answer: Any, trial: Trial) -> tuple[nn.Module, dict[str, nn.Module]]:
    """The model afterwards, and the layer that stood at each path before."""
    blocks = [nn.ModuleDict({"up": nn.Linear(2, 2), "down": nn.Linear(2, 2)}) for _ in range(3)]
    model = nn.ModuleDict({"table": nn.Embedding(2, 2), "layers": nn.ModuleList(blocks)})
    model["head"] = nn.Linear(2, 2)
    first, second = trial.random.sample(range(3), 2)
    paths = [f"layers.{first}.up", f"layers.{second}.down", "head"]
    before = {path: model.get_submodule(path) for path in paths}
    trial.run(answer, model, list(paths), _Wrapped)
    return model, before


def _placed(answer: Any, trial: Trial) -> None:
    model, before = _try(answer, trial)
    found = {path: model.get_submodule(path) for path in before}
    wrapped = [path for path, layer in found.items() if isinstance(layer, _Wrapped)]
    trial.record("list of the wrapped paths", ", ".join(wrapped) or "empty")
    is_around = all(found[path].base is before[path] for path in wrapped)
    trial.same("A wrapper does not hold the layer that stood in its place.", is_around, True)
    count = sum(isinstance(module, _Wrapped) for module in model.modules())
    trial.record("number of wrappers in the model", count)


def _frozen(answer: Any, trial: Trial) -> None:
    model, _ = _try(answer, trial)
    names = [name for name, parameter in model.named_parameters() if parameter.requires_grad]
    new = sum(name.endswith(".a") for name in names)
    trial.record("number of the model's own tensors that still train", len(names) - new)
    trial.record("number of the wrappers' tensors that train", new)


_FREEZE = "model.requires_grad_(False)"
_PUT = "model.set_submodule(path, wrap(model.get_submodule(path)))"

EXERCISE = CodeExercise(
    reference=add_lora,
    title="freeze and adapt",
    difficulty="Easy",
    minutes=7,
    criteria=(Criterion("layers replaced", 1, _placed), Criterion("what trains", 1, _frozen)),
    may_change_inputs=True,
    local_names="path",
    mistakes=(
        Mistake(
            "not_put_back",
            "The model has none of your wrappers in it.",
            "`wrap` returns a new module. The layer's parent still holds the old one.",
            {_PUT: "wrap(model.get_submodule(path))"},
        ),
        Mistake(
            "dotted_attribute",
            "You set each whole dotted path as one attribute of the model.",
            "`setattr` does not follow dots, so the blocks still run their old layers.",
            {"model.set_submodule(path,": "setattr(model, path,"},
        ),
        Mistake(
            "nothing_frozen",
            "All the model's own parameters still train.",
            "`requires_grad` belongs to each parameter. `eval()` does not touch it, nor does "
            "setting an attribute of that name on a module.",
            {_FREEZE: "model.eval()"},
        ),
        Mistake(
            "only_targets_frozen",
            "You freeze only the layers that you wrap.",
            "The table and all the other layers would still train.",
            {_FREEZE: "[model.get_submodule(each).requires_grad_(False) for each in paths]"},
        ),
        Mistake(
            "adapters_frozen",
            "You freeze the adapters too, so nothing can train.",
            "Freezing reaches whatever is in the model at that moment.",
            {_FREEZE: "pass", _PUT: f"{_PUT}; {_FREEZE}"},
        ),
        Mistake(
            "frozen_each_time",
            "Only one of your adapters can train.",
            "Freezing inside the loop also freezes the adapters from its earlier rounds.",
            {_PUT: f"{_FREEZE}; {_PUT}"},
        ),
    ),
    hints=Hints(
        idea="There are two jobs, and their order matters. New parameters are born trainable.",
        formula="`module.requires_grad_(False)` freezes every parameter inside a module.",
        outline="Freeze the whole model. Then for each path: get the layer, wrap it, set it.",
    ),
    help={
        "How can I see what trains?": "Loop over `model.named_parameters()`, and print each name "
        "beside its parameter's `requires_grad`.",
    },
)
