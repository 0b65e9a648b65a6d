"""One input to an exercise, apart from the trial that made it, and what an answer gives for it."""

import inspect
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor, nn

from autograder.checking.causes import in_plain_words
from autograder.checking.explaining.values import copied
from autograder.spec.arrays import pack
from autograder.spec.evidence import Array
from autograder.spec.faults import TrialFault


@dataclass(frozen=True)
class Call:
    """`method` is "" for the function itself, and otherwise a method of the module."""

    method: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Case:
    """A function's call; or a module's `__init__`, and then calls of it. The last one is judged."""

    calls: tuple[Call, ...]
    training: bool = False
    varied: tuple[str, ...] = ()  # the members whose weights are not the plainest possible

    @property
    def is_module(self) -> bool:
        return self.calls[0].method == "__init__"

    def values(self) -> Iterator[tuple[tuple[int, str], Any]]:
        for index, call in enumerate(self.calls):
            yield from (((index, name), value) for name, value in call.arguments.items())

    def with_values(self, values: dict[tuple[int, str], Any]) -> "Case":
        calls = (
            Call(call.method, {n: values.get((i, n), v) for n, v in call.arguments.items()})
            for i, call in enumerate(self.calls)
        )
        return replace(self, calls=tuple(calls))


# What came of a case, by the words for each part. An exception is its message, under RAISES.
Outcome = dict[str, Array]
RAISES = "raises"


def round_weights(module: nn.Module, varied: tuple[str, ...]) -> dict[str, Tensor]:
    """Identity matrices, gains of one and no biases; in the varied members, small integers."""
    found = {}
    for place, (name, parameter) in enumerate(sorted(module.named_parameters())):
        shape = parameter.shape
        if name.partition(".")[0] in varied:
            values = torch.randint(-1, 3, shape, generator=torch.Generator().manual_seed(place))
        elif len(shape) == 2:
            values = torch.eye(*shape)
        else:
            values = torch.full(shape, name.endswith("weight"))
        found[name] = values.float()
    return found


def prepared(answer: Any, case: Case, filling: dict[str, Tensor] | None) -> tuple[Any, list[Any]]:
    """What to call last, or its module, and fresh copies of the arguments for that call."""
    *earlier, last = (list(each.values()) for each in copied([c.arguments for c in case.calls]))
    if not case.is_module:
        return answer, last
    module = answer(*earlier[0])
    for name, values in (filling or round_weights(module, case.varied)).items():
        module.get_parameter(name).data = values.clone()
    module.train(case.training)
    for call, arguments in zip(case.calls[1:], earlier[1:], strict=False):
        _method(module, call)(*arguments)
    return module, last


def _method(module: Any, call: Call) -> Any:
    return module if call.method in ("", "forward") else getattr(module, call.method)


def outcome(
    answer: Any, case: Case, gradients: bool, filling: dict[str, Tensor] | None = None
) -> tuple[Outcome, Any]:
    """With it comes the module, if there is one."""
    subject, last = None, case.calls[-1]
    try:
        subject, arguments = prepared(answer, case, filling)
        result = _method(subject, last)(*arguments)
        named = dict(zip(last.arguments, arguments, strict=True))
        parts = dict(_results(result)) | dict(_afterwards(named))
        if gradients and isinstance(first := next(iter(parts.values())), Tensor):
            named |= dict(subject.named_parameters()) if case.is_module else {}
            parts |= dict(_gradients(first, named))
        return {name: pack(_recordable(part)) for name, part in parts.items()}, subject
    except (Exception, TrialFault) as error:
        message, _ = in_plain_words(f"{type(error).__name__}: {error}".splitlines()[0])
        return {RAISES: pack(message[:160])}, subject


def _results(result: Any, name: str = "result") -> Iterator[tuple[str, Any]]:
    """The parts to compare one by one. A sequence of ids is one part."""
    apart = Tensor | tuple | float if isinstance(result, tuple) else Tensor
    if isinstance(result, list | tuple) and any(isinstance(x, apart) for x in result):
        for index, part in enumerate(result):
            yield from _results(part, f"{name}[{index}]")
    elif isinstance(result, nn.Module):
        yield from ((f"{name}.{path}", weight) for path, weight in result.named_parameters())
    else:
        yield name, result


def _afterwards(arguments: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """All that a call can have changed in what it was given."""
    for name, value in arguments.items():
        if isinstance(value, Tensor):
            yield f"`{name}` after the call", value
        elif isinstance(value, nn.Module):
            yield from ((f"`{name}.{n}` after the call", p) for n, p in value.named_parameters())
        elif isinstance(value, list) and value and isinstance(value[0], Tensor):
            yield from ((f"`{name}[{i}].grad` after the call", p.grad) for i, p in enumerate(value))


def _gradients(result: Tensor, inputs: dict[str, Any]) -> Iterator[tuple[str, Tensor]]:
    wanted = {n: x for n, x in inputs.items() if isinstance(x, Tensor) and x.requires_grad}
    found: Any = [None] * len(wanted)
    if wanted and result.requires_grad:
        found = torch.autograd.grad(result.flatten()[0], list(wanted.values()), allow_unused=True)
    for (name, tensor), gradient in zip(wanted.items(), found, strict=True):
        words = f"gradient of the result's first number with respect to `{name}`"
        yield words, torch.zeros_like(tensor) if gradient is None else gradient


def _recordable(value: Any) -> Any:
    with suppress(TypeError, ValueError):
        if not isinstance(value, list | tuple) and pack(value):
            return value
    if isinstance(value, tuple):
        return repr(tuple(_in_python(value)))
    if isinstance(value, list | dict | bytes | None):
        return repr(_in_python(value))
    return f"<a {type(value).__name__}>"


def _in_python(value: Any) -> Any:
    """Ragged data is compared as text, which must not show its inner types or its order."""
    if isinstance(value, list | tuple):
        return [_in_python(item) for item in value]
    if isinstance(value, dict):
        return {key: _in_python(value[key]) for key in sorted(value, key=repr)}
    return value.tolist() if hasattr(value, "tolist") else value


class Collector:
    """A trial's caller that keeps a case for each call of the reference."""

    def __init__(self, reference: Any) -> None:
        self.cases: list[list[Case]] = []  # for each call: alone, and after the calls before it
        self._reference = reference
        self._histories: dict[nn.Module, list[Call]] = {}

    def call(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        owner = getattr(function, "__self__", function)
        is_built = isinstance(owner, nn.Module) and owner in self._histories
        if not is_built and function is not self._reference:
            return function(*args, **kwargs)
        method = owner.forward if is_built and owner is function else function
        name = method.__name__ if is_built else "__init__" * isinstance(function, type)
        call = Call(name, copied(_bound(method, args, kwargs)))
        result = function(*args, **kwargs)
        if name == "__init__":
            self._histories[result] = [call]
        elif not is_built:
            self.cases.append([Case((call,))])
        elif name in vars(self._reference):
            history = self._histories[owner]
            history.append(call)
            members = tuple(dict.fromkeys(n.partition(".")[0] for n, _ in owner.named_parameters()))
            ways = [(history[0], call), tuple(history)][: len(history) - 1]
            self.cases.append([Case(calls, owner.training, members) for calls in ways])
        return result


def _bound(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    """Every argument up to the last that was given, so that all can be passed by position."""
    bound = inspect.signature(function).bind(*args, **kwargs)
    last = list(bound.arguments)[-1:]
    bound.apply_defaults()
    names = list(bound.arguments)
    return {name: bound.arguments[name] for name in names[: sum(names.index(n) + 1 for n in last)]}
