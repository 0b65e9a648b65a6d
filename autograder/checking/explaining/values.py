"""The values that code computes, in a form that can be kept and compared."""

import copy
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from types import ModuleType
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor

Kind = Literal["tensor", "number", "flag", "sequence", "callable", "none", "library", "other"]
# Tighter than a check's margin: a value within it was computed in the same way.
_ROUNDING = 2e-4
_MAX_ITEMS = 400


@dataclass(frozen=True, eq=False)
class Value:
    """`arrays` holds its numbers: one array, or one for each part of a tuple of tensors."""

    kind: Kind
    arrays: tuple[np.ndarray, ...] = ()
    has_gradient: bool = False
    type_name: str = ""

    @cached_property
    def is_telling(self) -> bool:
        """Whether it could hardly agree with another value by chance, as zeros or a size could."""
        if self.kind == "sequence" and not any(
            a.dtype.kind == "f" or a.size > 4 for a in self.arrays
        ):
            return False
        return any(map(_is_varied, self.arrays))

    @property
    def shapes(self) -> tuple[tuple[int, ...], ...]:
        return tuple(array.shape for array in self.arrays)

    @property
    def types(self) -> tuple[str, ...]:
        return (self.kind, *(array.dtype.kind for array in self.arrays))

    def equals(self, other: "Value") -> bool:
        if not self.arrays:
            return self.kind == other.kind and not other.arrays
        return self.shapes == other.shapes and all(map(_agree, self.arrays, other.arrays))


def value_of(thing: Any) -> Value:
    value = _value_of(thing)
    return value if value.kind == "tensor" else replace(value, type_name=type(thing).__name__)


def _value_of(thing: Any) -> Value:
    if isinstance(thing, Tensor):
        return Value("tensor", _arrays(thing), thing.requires_grad)
    if isinstance(thing, np.ndarray) and thing.dtype.kind in "bif":
        return Value("tensor", (thing.copy(),))
    if isinstance(thing, bool):
        return Value("flag", (np.asarray(thing),))
    if isinstance(thing, float | np.number) or (isinstance(thing, int) and abs(thing) < 2**62):
        return Value("number", (np.asarray(thing),))
    if isinstance(thing, list | tuple):
        return _sequence(thing[:_MAX_ITEMS])
    if isinstance(thing, ModuleType):
        return Value("library")
    return Value("none" if thing is None else "callable" if callable(thing) else "other")


def _sequence(items: Any) -> Value:
    if all(isinstance(item, float) or (type(item) is int and abs(item) < 2**62) for item in items):
        return Value("sequence", (np.asarray(items),) if items else ())
    parts = [value_of(item) for item in items[:20] if item is not items]
    arrays = tuple(array for part in parts for array in part.arrays)
    return Value("sequence", arrays, any(part.has_gradient for part in parts))


def _arrays(tensor: Tensor) -> tuple[np.ndarray, ...]:
    try:
        plain = tensor.detach()
        return ((plain.float() if plain.dtype == torch.bfloat16 else plain).numpy().copy(),)
    except (TypeError, RuntimeError):  # it is on another device, or not dense
        return ()


def _is_varied(array: np.ndarray) -> bool:
    if array.size == 1:
        return array.dtype.kind == "f" and abs((array.item() * 4 + 0.5) % 1 - 0.5) > 1e-3
    return array.size > 1 and bool((array != array.flat[0]).any())


def _agree(left: np.ndarray, right: np.ndarray) -> bool:
    if left.dtype.kind != "f" and right.dtype.kind != "f":
        return bool((left == right).all())
    if left.size and abs(left.item(0) - right.item(0)) > 0.01 * (1 + abs(right.item(0))):
        return False  # most pairs part at once
    margin = _ROUNDING * (np.abs(right) * np.isfinite(right) + 0.02)
    return bool(((np.abs(left * 1.0 - right) <= margin) | (left == right)).all())


class Pool:
    """All the values that one run computed."""

    def __init__(self, values: Iterable[Value]) -> None:
        self._by_shape: dict[tuple[int, ...], list[np.ndarray]] = defaultdict(list)
        for array in {id(a): a for value in values for a in value.arrays}.values():
            self._by_shape[array.shape].append(array)
        self._known: dict[Value, bool] = {}

    @cached_property
    def _numbers(self) -> np.ndarray:
        flat = [a.ravel().astype(float) for arrays in self._by_shape.values() for a in arrays]
        return np.unique(np.concatenate([*flat, [0.0, -np.inf]]))

    def has(self, value: Value) -> bool:
        if value not in self._known:
            self._known[value] = bool(value.arrays) and all(map(self._has_array, value.arrays))
        return self._known[value]

    def _has_array(self, array: np.ndarray) -> bool:
        if array.ndim == 0:
            return self._has_numbers(array)
        return any(_agree(array, other) for other in self._by_shape.get(array.shape, ()))

    def has_numbers(self, value: Value) -> bool:
        """Whether each of its numbers is somewhere in the pool, in whatever arrangement."""
        # What has cancelled to rounding noise is near any zero, and that is no match.
        is_noise = all(0 < np.abs(array * 1.0).max(initial=0) < 1e-6 for array in value.arrays)
        return not is_noise and all(map(self._has_numbers, value.arrays))

    def _has_numbers(self, array: np.ndarray) -> bool:
        wanted = array.ravel()[:_MAX_ITEMS].astype(float)
        margin = np.where(np.isfinite(wanted), 1e-5 * np.abs(wanted) + 2e-6, 0)
        below = np.searchsorted(self._numbers, wanted - margin)
        return bool((np.searchsorted(self._numbers, wanted + margin, "right") > below).all())


def copied(thing: Any) -> Any:
    """A deep copy. Its tensors keep their `.grad`, and are cut off from what computed them."""
    with _CopyingTensors():
        duplicate = copy.deepcopy(thing)
    pending = [(thing, duplicate)]
    for old, new in pending:  # a parameter's own copy leaves its gradient behind
        if isinstance(old, torch.nn.Parameter) and old.grad is not None:
            new.grad = old.grad.clone()
        elif isinstance(old, dict):
            pending += zip(old.values(), new.values(), strict=True)
        elif isinstance(old, list):
            pending += zip(old, new, strict=True)
    return duplicate


class _CopyingTensors(torch.overrides.TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is Tensor.__deepcopy__ and not args[0].is_leaf:
            return args[0].detach().clone().requires_grad_()
        return func(*args, **(kwargs or {}))
