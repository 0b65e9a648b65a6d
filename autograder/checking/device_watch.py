"""Watching an answer run, also for what would break on a GPU."""

import re
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from types import FrameType
from typing import Any

import torch
from torch import Tensor

from autograder.checking.learner_code import LearnerCode, quote_line
from autograder.checking.watch import Watch
from autograder.spec.exercise import CodeExercise

_ANOTHER_DEVICE = re.compile(r"cuda|\b(mps|xpu|meta|accelerator)\b|device\s*[=(]\s*\d", re.I)
_FACTORIES = frozenset(
    {"arange", "empty", "eye", "full", "linspace", "logspace", "ones", "rand", "randint"}
    | {"randn", "randperm", "tensor", "zeros"}
)
_MOVES = frozenset({"to", "type_as", "cuda"})
# These accept a CPU tensor beside a GPU one.
_INDEXING = frozenset({"getitem", "setitem", "copy"})
# These take their device from the first tensor alone.
_FOLLOW_FIRST = frozenset({"expand_as", "view_as", "reshape_as"})


def names_a_device(source: str) -> bool:
    """Whether code may ask for a device that only this watch turns into the CPU."""
    return bool(_ANOTHER_DEVICE.search(source))


class DeviceWatch(Watch):
    """Also sees each torch call that an answer makes, and keeps all of them on the CPU."""

    def __init__(self, exercise: CodeExercise, code: LearnerCode) -> None:
        super().__init__(exercise, code)
        self._has_device = False
        # Tensors that would sit on the CPU whatever the inputs' device, and where each was made.
        self._strays: dict[int, tuple[Tensor, str]] = {}

    def call(self, answer: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        self._strays.clear()
        # Without an input that has a device, the CPU is as good a place as any.
        given = [*args, *kwargs.values()]
        self._has_device = any(isinstance(value, Tensor | torch.device) for value in given)
        result = super().call(answer, *args, **kwargs)
        self._advise_on(self._strays.get(id(result), (None, ""))[1])
        return result

    def _torch_mode(self) -> AbstractContextManager[Any]:
        return self

    def _run_operation(self, name: str, func: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        is_placed = kwargs.get("device") is not None
        if is_placed:
            kwargs = {**kwargs, "device": "cpu"}
        if name in _MOVES:
            return self._move(name, func, args, kwargs)
        result = func(*args, **kwargs)
        if self._has_device and not is_placed and isinstance(result, Tensor) and result.ndim:
            if name in _FACTORIES:
                self._strays[id(result)] = (result, self._current_line())
            elif self._strays:
                self._follow(name, [*args, *kwargs.values()], result)
        return result

    def _move(self, name: str, func: Callable[..., Any], args: Any, kwargs: Any) -> Tensor:
        tensor, *targets = args
        if name == "cuda":
            self._advise(f"`.cuda()` fails on a machine with no GPU ({self._current_line()}).")
            moved: Tensor = tensor
        else:
            on_cpu = ["cpu" if isinstance(t, str | torch.device) else t for t in targets]
            moved = func(tensor, *on_cpu, **kwargs)
        stray = self._strays.pop(id(tensor), None)
        only_casts = all(isinstance(t, torch.dtype) for t in [*targets, *kwargs.values()])
        if stray and name == "to" and only_casts:
            self._strays[id(moved)] = (moved, stray[1])
        return moved

    def _follow(self, name: str, arguments: list[Any], result: Tensor) -> None:
        arguments = arguments[:1] if name in _FOLLOW_FIRST else arguments
        flat = [x for a in arguments for x in (a if isinstance(a, list | tuple) else [a])]
        tensors = [x for x in flat if isinstance(x, Tensor) and x.ndim]
        origins = [self._strays[id(x)][1] for x in tensors if id(x) in self._strays]
        if origins and len(origins) == len(tensors):
            self._strays[id(result)] = (result, origins[0])
        elif origins and name not in _INDEXING:
            self._advise_on(origins[0])

    def _advise_on(self, origin: str) -> None:
        if origin:
            self._advise(
                f"This would fail on a GPU, because it makes a tensor on the CPU ({origin}). "
                "Pass `device=`, with the device of an input."
            )

    def _advise(self, advice: str) -> None:
        if advice not in self.advice and len(self.advice) < 2:
            self.advice.append(advice)

    def _current_line(self) -> str:
        frame: FrameType | None = sys._getframe()
        while frame and not self._code.owns(frame):
            frame = frame.f_back
        return quote_line(frame, frame.f_lineno) if frame else ""
