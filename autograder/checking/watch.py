"""Watching an answer run, for what is off limits and for what would break on a GPU."""

import sys
from collections.abc import Callable
from functools import cache
from types import FrameType
from typing import Any, NoReturn

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from autograder.checking.learner_code import LearnerCode, functions_of, quote_line
from autograder.spec.exercise import CodeExercise
from autograder.spec.faults import TrialFault

_FACTORIES = frozenset(
    {"arange", "empty", "eye", "full", "linspace", "logspace", "ones", "rand", "randint"}
    | {"randn", "randperm", "tensor", "zeros"}
)
_MOVES = frozenset({"to", "type_as", "cuda"})
# These accept a CPU tensor beside a GPU one.
_INDEXING = frozenset({"getitem", "setitem", "copy"})
# These take their device from the first tensor alone.
_FOLLOW_FIRST = frozenset({"expand_as", "view_as", "reshape_as"})


@cache
def _forbidden_code(exercise: CodeExercise) -> dict[int, str]:
    """By identity, since code objects compare equal if a learner types the very same lines."""
    names = {thing: f"`{thing.__name__}`" for thing in exercise.off_limits.code}
    names[exercise.reference] = f"the reference, `{exercise.package}.{exercise.id}`"
    return {id(f.__code__): name for thing, name in names.items() for f in functions_of(thing)}


class Watch(TorchFunctionMode):
    """Sees each torch call that an answer makes, and keeps all of them on the CPU."""

    def __init__(self, exercise: CodeExercise, code: LearnerCode) -> None:
        super().__init__()
        self.advice: list[str] = []
        self._operations = exercise.off_limits.operations
        self._forbidden = _forbidden_code(exercise)
        self._barred: TrialFault | None = None
        self._has_device = False
        self._code = code
        # Tensors that would sit on the CPU whatever the inputs' device, and where each was made.
        self._strays: dict[int, tuple[Tensor, str]] = {}

    def call(self, answer: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        self._strays.clear()
        # Without an input that has a device, the CPU is as good a place as any.
        given = [*args, *kwargs.values()]
        self._has_device = any(isinstance(value, Tensor | torch.device) for value in given)
        previous = sys.gettrace()
        try:
            with self:
                sys.settrace(self._on_python_call)
                result = answer(*args, **kwargs)
        finally:
            sys.settrace(previous)
        if self._barred:  # the answer caught it with a bare `except`
            raise self._barred
        self._advise_on(self._strays.get(id(result), (None, ""))[1])
        return result

    def _bar(self, what: str) -> NoReturn:
        self._barred = TrialFault("off_limits", f"Your answer hands the job to {what}.")
        raise self._barred

    def _on_python_call(self, frame: FrameType, _event: str, _argument: Any) -> None:
        if id(frame.f_code) in self._forbidden:
            self._bar(self._forbidden[id(frame.f_code)])

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        name = getattr(func, "__name__", "").partition(".")[0].strip("_").removeprefix("special_")
        if name in self._operations:
            self._bar(f"torch's `{name}`")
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
