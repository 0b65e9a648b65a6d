"""Running a program once, and keeping the value of each of its expressions."""

import ast
import inspect
import math
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from types import FrameType
from typing import Any

from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from autograder.checking.explaining.program import Program
from autograder.checking.explaining.trees import changed, expression, mapped, targets, variable
from autograder.checking.explaining.values import Pool, Value, value_of
from autograder.spec.faults import TrialFault

_RECORD = "__record__"
_UNWRAPPED = (ast.Constant, ast.Starred, ast.Slice, ast.Lambda, ast.GeneratorExp)
_UNENTERED = (ast.JoinedStr, ast.pattern, ast.Raise, ast.Assert, ast.Delete)
# A loop's first turns are enough to go by.
MAX_TURNS = 48


@dataclass(frozen=True)
class Event:
    """One value of one node. A statement's node has the values that it stored."""

    node: ast.AST
    value: Value
    call: int  # which of the trial's calls it was in


@dataclass(frozen=True)
class Stage:
    """One call of a submodule that has weights."""

    name: str
    inputs: dict[str, Value]
    output: Value
    call: int
    statement: ast.stmt | None


@dataclass
class Trace:
    """What a program did in one trial."""

    program: Program
    events: list[Event] = field(default_factory=list)
    stages: list[Stage] = field(default_factory=list)
    results: list[Value | None] = field(default_factory=list)  # None where the call raised
    constructions: set[int] = field(default_factory=set)
    members: dict[str, Value] = field(default_factory=dict)  # submodules and buffers, by name
    inner: list[Value] = field(default_factory=list)  # what torch computed, inside helpers too
    raised_at: ast.stmt | None = None
    error: Exception | None = None
    is_whole: bool = True  # no turn of a loop was left out

    @cached_property
    def pool(self) -> Pool:
        return Pool([*(event.value for event in self.events), *self.inner])

    @cached_property
    def by_node(self) -> dict[ast.AST, list[Event]]:
        found = defaultdict(list)
        for event in self.events:
            found[event.node].append(event)
        return dict(found)


class Tracer(TorchFunctionMode):
    """Makes a copy of the program that reports to it, and is the caller for that copy's trial."""

    def __init__(self, program: Program, keeps_all: bool = False, calls: float = math.inf) -> None:
        super().__init__()
        self.trace = Trace(program)
        self._keeps_all, self._calls = keeps_all, calls
        self._nodes: list[ast.AST] = []
        self._turns: dict[int, int] = defaultdict(int)
        self._is_busy = True
        self.answer = program.build(self._reporting, **{_RECORD: self._record})

    def call(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        trace = self.trace
        if len(trace.results) >= self._calls:
            raise TrialFault("stopped", "The calls that follow are of no interest.")
        trace.results.append(None)
        self._turns.clear()
        self._is_busy = False
        try:
            with trace.program.meter, self:
                result = function(*args, **kwargs)
        except Exception as error:
            trace.error = error
            trace.raised_at = self._raising_statement(error)
            raise
        finally:
            self._is_busy = True
        trace.results[-1] = value_of(result)
        if function is self.answer and isinstance(result, nn.Module) and "_modules" in vars(result):
            trace.constructions.add(self._call)
            members = [*result.named_children(), *result.named_buffers(recurse=False)]
            trace.members |= {name: value_of(member) for name, member in members}
            for name, part in _parts(result):
                part.forward = self._staged(name, part.forward)
        return result

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        is_new = isinstance(result, Tensor) and not (args and result is args[0])
        if is_new and not self._is_busy and self._keeps_all:
            self.trace.inner.append(self._value(result))
        return result

    @property
    def _call(self) -> int:
        return len(self.trace.results) - 1

    def _value(self, thing: Any) -> Value:
        self._is_busy = True  # the torch calls that copy it are not the program's
        value = value_of(thing)
        self._is_busy = False
        return value

    def _record(self, index: int, thing: Any) -> Any:
        if not self._is_busy:
            self._turns[index] += 1
            if self._turns[index] <= MAX_TURNS * (20 if self._keeps_all else 1):
                event = Event(self._nodes[index], self._value(thing), self._call)
                self.trace.events.append(event)
            else:
                self.trace.is_whole = False
        return thing

    def _staged(self, name: str, forward: Callable[..., Any]) -> Callable[..., Any]:
        def staged(*args: Any, **kwargs: Any) -> Any:
            output = forward(*args, **kwargs)
            if not self._is_busy:
                inputs = {k: self._value(v) for k, v in _bound(forward, args, kwargs).items()}
                statement = self._statement_at(_outwards(sys._getframe()), answer_only=True)
                stage = Stage(name, inputs, self._value(output), self._call, statement)
                self.trace.stages.append(stage)
            return output

        return staged

    def _raising_statement(self, error: Exception) -> ast.stmt | None:
        places, step = [], error.__traceback__
        while step:
            places.append((step.tb_frame, step.tb_lineno))
            step = step.tb_next
        return self._statement_at(reversed(places))

    def _statement_at(self, places: Any, answer_only: bool = False) -> ast.stmt | None:
        """The program's statement at the innermost of these frames and lines."""
        program = self.trace.program
        for frame, line in places:
            for definition, filename in program.files.items():
                if frame.f_code.co_filename == filename and _RECORD in frame.f_globals:
                    nodes = [] if answer_only and definition is not program.answer else [definition]
                    inside = [n for d in nodes for n in ast.walk(d) if _spans(n, line)]
                    if inside:
                        return inside[-1]  # type: ignore[return-value]
        return None

    def _reporting(self, node: Any) -> Any:
        if isinstance(node, _UNENTERED) or not node._fields:
            return node
        copy = mapped(node, self._reporting)
        if isinstance(node, ast.FunctionDef):
            entered = [self._report(arg, ast.Name(arg.arg, ast.Load())) for arg in node.args.args]
            return changed(node, body=[*entered, *copy.body])
        if isinstance(node, ast.stmt):
            stores = [self._report(n, changed(n, ctx=ast.Load())) for n in _set_by(node)]
            if isinstance(node, ast.For):
                return changed(copy, body=[*stores, *copy.body])
            return [copy, *stores] if stores else copy
        is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        if isinstance(node, ast.expr) and is_read and not isinstance(node, _UNWRAPPED):
            return self._report(node, copy).value
        return copy

    def _report(self, node: Any, computed: ast.expr) -> ast.Expr:
        self._nodes.append(node)
        place = {"lineno": node.lineno}
        index = ast.Constant(len(self._nodes) - 1)
        return ast.Expr(
            changed(expression(f"{_RECORD}(i, x)", i=index, x=computed), **place), **place
        )


def _set_by(statement: ast.stmt) -> list[ast.expr]:
    return [node for node in targets(statement) if variable(node) != "self"]


def _spans(node: ast.AST, line: int) -> bool:
    return isinstance(node, ast.stmt) and node.lineno <= line <= (node.end_lineno or 0)


def _outwards(frame: FrameType | None) -> Iterator[tuple[FrameType, int]]:
    while frame:
        yield frame, frame.f_lineno
        frame = frame.f_back


def _bound(function: Any, args: Any, kwargs: Any) -> dict[str, Any]:
    bound = inspect.signature(function).bind(*args, **kwargs)
    bound.apply_defaults()
    return bound.arguments


def _parts(module: nn.Module) -> Iterator[tuple[str, Any]]:
    """The submodules that have weights, under each of their names, and the items of a list."""
    named = dict(module.named_modules(remove_duplicate=False))
    for name, child in named.items():
        owner = name.rpartition(".")[0]
        is_outermost = not owner or ("." not in owner and isinstance(named[owner], nn.ModuleList))
        has_weights = any(True for _ in child.parameters())
        if name and is_outermost and has_weights and not isinstance(child, nn.ModuleList):
            yield name, child
