"""Stopping edited code that runs too long or grows too large. It counts, so it needs no signals."""

import ast
import math
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from torch import Tensor
from torch.overrides import TorchFunctionMode

from autograder.checking.explaining.trees import changed, expression, mapped

METER = "__meter__"
MAX_SIZE = 2_000_000  # numbers in a tensor, items in a list, or bits in an integer over 1000
# Work is counted in turns of a Python loop, which take about a microsecond.
TORCH_CALL = 10
# What they make is as large as the product of their integer arguments.
_MAKERS = frozenset(
    {"empty", "eye", "full", "identity", "linspace", "logspace", "ones", "rand", "randn", "zeros"}
    | {"arange", "randperm", "repeat", "repeat_interleave", "tile", "expand", "broadcast_to"}
    | {"new_empty", "new_full", "new_ones", "new_zeros", "one_hot", "tri"}
)
_REPEATERS = frozenset({"repeat", "repeat_interleave", "tile", "one_hot"})
_GROWING = {ast.Pow: "pow", ast.Mult: "mul", ast.LShift: "lshift", ast.Add: "add"}
_REPEATING = (ast.While, ast.For, ast.FunctionDef)


class Exceeded(BaseException):
    """Not an Exception, so that neither a trial nor the learner's code takes it for a result."""


class Meter(TorchFunctionMode):
    """Counts the work that code does. Torch calls count while it is entered."""

    def __init__(self) -> None:
        super().__init__()
        self.work = 0
        self.limit = 0

    def allow(self, work: int) -> None:
        self.limit = self.work + work

    def tick(self, work: int = 1) -> bool:
        self.work += work
        if self.work > self.limit:
            raise Exceeded
        return True

    def refuse_over(self, size: float) -> None:
        if size > MAX_SIZE:
            self.limit = -1  # so that a bare `except` gains nothing
            raise Exceeded

    def operate(self, name: str, left: Any, right: Any) -> Any:
        """An operator that can make a huge integer or list at one stroke."""
        if isinstance(left, int) and isinstance(right, int):
            if name.endswith(("pow", "lshift")):
                self.refuse_over(1000 * right * (left.bit_length() if "pow" in name else 1))
            else:
                self.refuse_over(1000 * (left.bit_length() + right.bit_length()))
        elif isinstance(left, list | tuple | str) or isinstance(right, list | tuple | str):
            sizes = [len(x) if isinstance(x, list | tuple | str) else x for x in (left, right)]
            if all(isinstance(size, int) for size in sizes):
                size = math.prod(sizes) if name.endswith("mul") else sum(sizes)
                self.refuse_over(size)
                self.tick(max(size, 0) // 10)
        return getattr(operator, name)(left, right)

    def range(self, *arguments: int) -> range:
        numbers = range(*arguments)
        self.refuse_over(100 * len(numbers[:MAX_SIZE]))
        self.tick(len(numbers) // 10)
        return numbers

    def sized(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """For NumPy's makers, which torch does not see."""

        def call(*args: Any, **kwargs: Any) -> Any:
            self.refuse_over(_size_made(getattr(function, "__name__", ""), args, kwargs))
            return function(*args, **kwargs)

        return call

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        name = getattr(func, "__name__", "")
        if name in _MAKERS:
            self.refuse_over(_size_made(name, args, kwargs or {}))
        elif len(args) > 1 and isinstance(args[0], Tensor) and isinstance(args[1], Tensor):
            self.refuse_over(_size_broadcast(args[0], args[1]))
        result = func(*args, **(kwargs or {}))
        size = result.numel() if isinstance(result, Tensor) else 0
        self.refuse_over(size)
        self.tick(TORCH_CALL + size // 500)
        return result


def _size_made(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> float:
    given = [*args[: 1 if name.endswith("full") else None], *kwargs.values()]
    numbers = [abs(number) for number in _numbers(given) if number]
    if name in ("arange", "linspace", "logspace"):
        return max(numbers, default=0) / min([1, *numbers])
    size = math.prod(numbers) ** (2 if name in ("eye", "identity") and len(numbers) == 1 else 1)
    if name in _REPEATERS and args and isinstance(args[0], Tensor | np.ndarray):
        size *= math.prod(args[0].shape)
    return float(min(size, 2 * MAX_SIZE))


def _numbers(values: Any) -> Iterator[float]:
    for value in values:
        if isinstance(value, tuple | list):
            yield from _numbers(value[:8])
        elif isinstance(value, int | float):
            yield value


def _size_broadcast(left: Tensor, right: Tensor) -> int:
    if left.numel() * right.numel() <= MAX_SIZE:
        return 0
    ndim = max(left.ndim, right.ndim)
    shapes = [(1,) * (ndim - each.ndim) + tuple(each.shape) for each in (left, right)]
    return math.prod(map(max, *shapes))


class Metering:
    """Rewrites definitions to report to the meter. A part that edits share is rewritten once."""

    def __init__(self) -> None:
        self._done: dict[ast.AST, Any] = {}

    def __call__(self, node: Any) -> Any:
        if not node._fields and not isinstance(node, ast.stmt):
            return node
        if node not in self._done:
            self._done[node] = _placed(_metered(mapped(node, self)), node)
        return self._done[node]


def _metered(node: Any) -> Any:
    if isinstance(node, _REPEATING):
        return changed(node, body=[ast.Expr(expression(f"{METER}.tick()")), *node.body])
    match node:
        case ast.comprehension():
            return changed(node, ifs=[expression(f"{METER}.tick()"), *node.ifs])
        case ast.Lambda():
            return changed(node, body=expression(f"{METER}.tick() and body", body=node.body))
        case ast.BinOp() if type(node.op) in _GROWING:
            call = f"{METER}.operate({_GROWING[type(node.op)]!r}, a, b)"
            return expression(call, a=node.left, b=node.right)
        case ast.AugAssign() if type(node.op) in _GROWING:
            call = f"{METER}.operate('i{_GROWING[type(node.op)]}', a, b)"
            current = changed(node.target, ctx=ast.Load())
            return ast.Assign([node.target], expression(call, a=current, b=node.value))
        case ast.Call(func=ast.Attribute(value=ast.Name(id="np" | "numpy"), attr=name)):
            if name in _MAKERS:
                return changed(node, func=expression(f"{METER}.sized(f)", f=node.func))
    return node


def _placed(node: Any, original: ast.AST) -> Any:
    """Give the new nodes the original's line. Python asks for one on each, and for no more."""
    place = {"lineno": getattr(original, "lineno", 1), "col_offset": 0}
    pending = [node]
    while pending:
        each = pending.pop()
        if vars(each).get("end_lineno", 0) is not None and (each._fields or each._attributes):
            vars(each).update(place, end_lineno=None, end_col_offset=None)
            pending += ast.iter_child_nodes(each)
    return node
