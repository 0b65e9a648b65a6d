"""From a seal to an exercise that is checked like any other. A stub stands for its reference."""

import linecache
import pkgutil
import re
import sys
from collections.abc import Callable, Mapping
from functools import cache, lru_cache, partial, wraps
from types import ModuleType
from typing import Any

import torch
from torch import nn

from autograder.spec.draws import RepeatDraws
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake, OffLimits
from autograder.spec.seal import Seal, Shapes, from_text
from autograder.spec.trial import Trial
from autograder.storage import digest


def run_as_module(source: str, file: str) -> ModuleType:
    """A module whose source `inspect` can find, with no file read and no bytecode written."""
    module = ModuleType(f"own_{digest(source, file)}")
    module.__file__ = file
    sys.modules[module.__name__] = module
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    exec(compile(source, file, "exec", dont_inherit=True), vars(module))
    return module


def arguments_key(args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> str:
    """Text for a constructor's arguments that is the same in every process."""

    def text(value: Any) -> str:
        if isinstance(value, torch.Tensor):
            return str(tuple(value.shape))
        if callable(value):
            return str(getattr(value, "__name__", type(value).__name__))
        return re.sub(r"own_\w+\.| at 0x\w+", "", repr(value))

    return ", ".join([*map(text, args), *(f"{k}={text(v)}" for k, v in kwargs.items())])


@cache
def _container(members: tuple[str, ...]) -> type[nn.Module]:
    """Parts with the same members share a class, as they would in the reference."""
    return nn.ModuleList if all(map(str.isdigit, members)) else type("Part", (nn.Module,), {})


def _add_parameters(module: nn.Module, shapes: Shapes) -> None:
    inside: dict[str, Shapes] = {}
    for path, shape in shapes.items():
        name, dot, rest = path.partition(".")
        if dot:
            inside.setdefault(name, {})[rest] = shape
        else:
            module.register_parameter(name, nn.Parameter(torch.zeros(shape)))
    for name, members in inside.items():
        part = _container(tuple(dict.fromkeys(path.partition(".")[0] for path in members)))()
        _add_parameters(part, members)
        module.add_module(name, part)


def _give_parameters(stub: type[nn.Module], seal: Seal) -> None:
    """Have the stub build the reference's parameters, by which a trial injects its weights."""

    @wraps(stub.__init__)
    def build(self: nn.Module, *args: Any, **kwargs: Any) -> None:
        nn.Module.__init__(self)
        key = arguments_key(args, kwargs)
        shapes = (each.shapes[key] for each in seal.inputs.values() if key in each.shapes)
        _add_parameters(self, next(shapes, {}))

    stub.__init__ = build  # type: ignore[method-assign]


def _on_kept_inputs(
    run: Callable[[Any, Trial], None], seal: Seal, answer: Any, trial: Trial
) -> None:
    key = trial.generator.initial_seed()
    draws = next((each.draws[key] for each in seal.inputs.values() if key in each.draws), None)
    if draws:
        with RepeatDraws(trial, draws):
            run(answer, trial)
    else:
        run(answer, trial)


def unseal(seal: Seal) -> CodeExercise:
    """Runs the seal's code, so it must be the instructor's."""
    names = vars(run_as_module(seal.code, f"check of {seal.id} {digest(seal.code)[:8]}.py"))
    stub = names[seal.id]
    if isinstance(stub, type) and issubclass(stub, nn.Module):
        _give_parameters(stub, seal)
    barred = tuple(map(pkgutil.resolve_name, seal.barred_code))
    return CodeExercise(
        reference=stub,
        title=seal.title,
        criteria=tuple(
            Criterion(name, points, partial(_on_kept_inputs, names[trial], seal))
            for name, points, trial in seal.criteria
        ),
        mistakes=tuple(Mistake(m.id, m.headline, m.nudge, code=stub) for m in seal.mistakes),
        hints=Hints(*seal.hints) if seal.hints else None,
        off_limits=OffLimits("", seal.barred_operations, barred),
        may_change_inputs=seal.may_change_inputs,
        seal=seal,
    )


@lru_cache(maxsize=256)
def unseal_text(text: str) -> CodeExercise:
    return unseal(from_text(text))
