"""Watching an answer run, for what is off limits."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache, lru_cache
from types import CodeType, FrameType, FunctionType
from typing import Any, NoReturn

from torch.nn import Module
from torch.overrides import TorchFunctionMode

from autograder.checking.learner_code import LearnerCode, functions_of
from autograder.spec.exercise import CodeExercise
from autograder.spec.faults import TrialFault

# The code that an off-limits function has during a call. It must close over as many variables.
_TRAP = """
def enclosing({variables}):
    def trap(*args, **kwargs):
        from {module} import spring
        return spring({key}, args, kwargs)
        [{variables}]
    return trap
"""
_originals: dict[int, FunctionType] = {}  # a working copy of each trapped function, by its id
_calling: "Watch | None" = None
_other_mode: TorchFunctionMode | None = None  # sees new threads when no watch is calling
_this_thread = threading.local()  # `is_watched`: it calls answers, or an answer started it


@cache
def _trap(function: FunctionType) -> CodeType:
    code, names = function.__code__, dict[str, Any]()
    copy = FunctionType(
        code, function.__globals__, None, function.__defaults__, function.__closure__
    )
    copy.__kwdefaults__ = function.__kwdefaults__
    _originals[id(function)] = copy
    variables = [f"v{number}" for number in range(len(code.co_freevars))]
    exec(_TRAP.format(variables=", ".join(variables), module=__name__, key=id(function)), names)
    trap: CodeType = names["enclosing"](*variables).__code__
    return trap


def spring(key: int, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """What a trap calls. A thread that has nothing to do with the answer is let through."""
    if (watch := _calling) and getattr(_this_thread, "is_watched", False) and key in watch.trapped:
        watch.bar(watch.trapped[key])
    return _originals[key](*args, **kwargs)


@cache
def _forbidden(exercise: CodeExercise) -> dict[FunctionType, str]:
    names = {thing: f"`{thing.__name__}`" for thing in exercise.off_limits.code}
    names[exercise.reference] = f"the reference, `{exercise.package}.{exercise.id}`"
    return {function: name for thing, name in names.items() for function in functions_of(thing)}


@lru_cache(maxsize=1024)
def _operation_name(dunder_name: str) -> str:
    """`softmax`, for `softmax_`, `special_softmax` and `softmax.int` alike."""
    return dunder_name.partition(".")[0].strip("_").removeprefix("special_")


class Watch(TorchFunctionMode):
    """Calls an answer, and stops it if it hands the job to what is off limits.

    Python functions are given other code for the length of the call, which unlike tracing costs
    nothing while the answer runs. Torch's operations are looked at only if some are off limits.
    """

    def __init__(self, exercise: CodeExercise, code: LearnerCode) -> None:
        super().__init__()
        self.trapped = {id(function): name for function, name in _forbidden(exercise).items()}
        self._swaps = [(each, each.__code__, _trap(each)) for each in _forbidden(exercise)]
        self._operations = exercise.off_limits.operations
        self._barred: TrialFault | None = None
        self._code = code
        # A module has no input while it is being built, so it cannot hand the job over then.
        self._class = Module if isinstance(exercise.reference, type) else ()
        self._is_building = False

    def call(self, answer: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        global _calling
        outer, _this_thread.is_watched = _calling, True
        try:
            _calling = self
            for function, _, trap in self._swaps:
                function.__code__ = trap
            self._is_building = isinstance(answer, type) and issubclass(answer, self._class)
            with watching_new_threads(), self._torch_mode():
                result = answer(*args, **kwargs)
        finally:
            for function, code, _ in self._swaps:
                function.__code__ = code
            _calling = outer
        if self._barred:  # the answer caught it with a bare `except`
            raise self._barred
        return result

    def _torch_mode(self) -> AbstractContextManager[Any]:
        return self if self._operations and not self._is_building else nullcontext()

    def bar(self, what: str) -> NoReturn:
        self._barred = TrialFault("off_limits", f"Your answer hands the job to {what}.")
        raise self._barred

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        name = _operation_name(getattr(func, "__name__", ""))
        if name in self._operations:
            self.bar(f"torch's `{name}`")
        return self._run_operation(name, func, args, kwargs or {})

    def _run_operation(self, name: str, func: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        return func(*args, **kwargs)


class _Relay(TorchFunctionMode):
    """A mode belongs to one thread. This shows another's operations to the current watch."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if watch := _calling or _other_mode:
            return watch.__torch_function__(func, types, args, kwargs)
        return func(*args, **(kwargs or {}))


def _on_thread_start(frame: FrameType, _event: str, _argument: Any) -> Any:
    """A trace function for a thread's first frame: the relay is on until that frame returns."""
    _this_thread.is_watched, frame.f_trace_lines = True, False
    sys.settrace(lambda *_: None)
    relay = _Relay()
    relay.__enter__()

    def on_event(_frame: FrameType, event: str, _argument: Any) -> Any:
        if event == "return":
            relay.__exit__(None, None, None)
        return on_event

    return on_event


@contextmanager
def watching_new_threads(mode: TorchFunctionMode | None = None) -> Iterator[None]:
    """Threads that start in this block are watched whenever an answer is being called.

    With `mode`, they are under that for the length of the block.
    """
    global _other_mode
    previous, _other_mode = threading.gettrace(), mode
    threading.settrace(_on_thread_start)
    try:
        yield
    finally:
        threading.settrace(previous)
        _other_mode = None
