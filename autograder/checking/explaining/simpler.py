"""Smaller and rounder versions of a case, which keep to the rules that its inputs kept to."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from autograder.checking.explaining.cases import Case

_SMALL = (1, 2, 3, 4, 6, 8)


@dataclass(frozen=True)
class Formula:
    """A function simple enough to work by hand, in the place of a layer."""

    text: str
    function: Callable[[Tensor], Tensor]

    def __call__(self, h: Tensor) -> Tensor:
        return self.function(h)

    def __repr__(self) -> str:
        return f"lambda h: {self.text}"


_FORMULAS = (Formula("h * h", torch.square), Formula("2 * h + 1", lambda h: 2 * h + 1))
# For each size in the trial's own case: the size that it has now, and the first index kept.
Windows = dict[int, tuple[int, int]]


def whole(case: Case) -> Windows:
    """Equal sizes are taken to be one size, since a trial makes unrelated sizes differ."""
    sizes = {n for (_, name), value in case.values() for n in _sizes(name, value)}
    return {size: (size, 0) for size in sorted(sizes, reverse=True) if size > 1}


def narrower(case: Case, windows: Windows, size: int) -> Iterator[Windows]:
    """The ways to cut one size down, smallest first."""
    now, start = windows[size]
    if (ratio := _ratio(case)) and size in ratio:
        rows, columns = ratio
        options = (n for n in _SMALL if n < now and size == rows)
        yield from ({**windows, rows: (n, 0), columns: (n * columns // rows, 0)} for n in options)
        return
    for new in sorted({n for n in (*_SMALL, (now + 1) // 2) if n < now}):
        is_axis = any(
            size in getattr(v, "shape", ()) or isinstance(v, list) for _, v in case.values()
        )
        for offset in (0, now - new) if is_axis else (0,):
            if _keeps_rules(case, option := {**windows, size: (new, start + offset)}):
                yield option


def all_narrowed(case: Case, windows: Windows, least: int) -> Windows:
    """Every size cut at once, as far as the rules allow but not below `least`."""
    for size in [*reversed(windows), *windows]:
        options = (each for each in narrower(case, windows, size) if each[size][0] >= least)
        windows = next(options, windows)
    return windows


def _ratio(case: Case) -> tuple[int, int] | None:
    """Two sizes that must shrink together.

    They are the shape of a lone matrix that may be several square ones side by side, or a
    number and the side of square matrices that are twice as long.
    """
    match [value for _, value in case.values()]:
        case [Tensor(shape=(rows, columns))] if 1 < rows < columns and columns % rows == 0:
            return rows, columns
        case [Tensor(shape=(*_, rows, columns)), int(half)] if rows == columns == 2 * half > 2:
            return half, columns
    return None


def cut(case: Case, windows: Windows) -> Case:
    limits = sorted(n for (_, name), v in case.values() for n in _counts(name, v))
    return case.with_values({key: _cut(key[1], v, windows, limits) for key, v in case.values()})


def _sizes(name: str, value: Any) -> tuple[int, ...]:
    if isinstance(value, Tensor):
        return tuple(value.shape)
    if _is_group(value):
        return tuple(size for each in value for size in _sizes(name, each))
    if isinstance(value, list | tuple | dict) and not _is_pair(value):
        return (len(value),)
    # An id says which tokens are special, so the tensors were made to suit it.
    return (value,) if type(value) is int and not name.endswith("_id") else ()


def _counts(name: str, value: Any) -> tuple[int, ...]:
    """The sizes that a tensor of ids may count up to."""
    if isinstance(value, Tensor):
        return tuple(value.shape[-1:]) if value.is_floating_point() else ()
    return _sizes(name, value) if type(value) is int else ()


def _keeps_rules(case: Case, windows: Windows) -> bool:
    """An integer argument stays even, stays a factor of a width, and stays below a width."""

    def now(size: int) -> int:
        return windows.get(size, (size,))[0]

    values = list(case.values())
    widths = {v.shape[-1] for _, v in values if isinstance(v, Tensor) and v.ndim}
    integers = {key: value for key, value in values if type(value) is int}
    for (index, name), number in integers.items():
        new = number if name.endswith("_id") else now(number)
        is_option = name.endswith("_id") or case.calls[index].method != "__init__"
        for other in widths | {v for (_, n), v in integers.items() if not n.endswith("_id")}:
            is_factor = number > 1 and other % number == 0 and not name.endswith("_id")
            if is_factor and now(other) % new:
                return False
            if is_option and number < other and new >= now(other):
                return False
    free = (widths | set(integers.values())) - set(_ratio(case) or ())
    return all(now(size) % 2 == 0 for size in free if size % 2 == 0 and size > 2)


def _cut(name: str, value: Any, windows: Windows, limits: list[int]) -> Any:
    if _is_group(value):
        return tuple(_cut(name, each, windows, limits) for each in value)
    if isinstance(value, dict):  # its later entries may build on the earlier
        return dict(list(value.items())[: windows.get(len(value), (len(value),))[0]])
    if isinstance(value, list | tuple) and not _is_pair(value):
        new, start = windows.get(len(value), (len(value), 0))
        return value[start : start + new]
    if not isinstance(value, Tensor):
        return windows.get(value, (value,))[0] if _sizes(name, value) else value
    kept = value.detach()
    for axis, size in enumerate(value.shape):
        new, start = windows.get(size, (size, 0))
        kept = kept.narrow(axis, start, new)
    if value.dtype == torch.bool:
        kept = kept.clone()
        if value.ndim and value.any(-1).all():
            kept[..., 0] |= ~kept.any(-1)
    elif _is_order(value):
        kept = kept.argsort().argsort()
    elif not value.is_floating_point():
        above = [n for n in limits if n > value.max() and n in windows]
        if above:  # any size just above the ids may be their vocabulary's
            count = min(windows[n][0] for n in above if n <= 1.25 * above[0])
            # 0 is often padding, so no other id becomes 0.
            kept = torch.where(kept > 0, (kept - 1) % max(count - 1, 1) + (count > 1), kept)
    elif _is_distribution(value) and kept.shape[-1] != value.shape[-1]:
        kept = kept / kept.sum(-1, keepdim=True)
    return kept.contiguous().clone().requires_grad_(value.requires_grad)


def rounder(value: Any, place: int) -> Iterator[Any]:
    """Simpler values to put in one argument's place, simplest first."""
    if isinstance(value, float):
        yield from (r for n in (0, 1, 2) if (r := round(value, n)) and (r < 1) == (value < 1))
    elif isinstance(value, Tensor) and value.is_floating_point():
        for numbers in _rounder_numbers(value.detach(), place):
            yield (numbers + 0.0).to(value.dtype).requires_grad_(value.requires_grad)
    elif isinstance(value, list) and value and isinstance(value[0], torch.nn.Parameter):
        rounded = [torch.nn.Parameter(each.detach().round() + 0.0) for each in value]
        for new, old in zip(rounded, value, strict=True):
            new.grad = None if old.grad is None else old.grad.round() + 0.0
        yield rounded
    elif _is_group(value):
        yield from zip(*(rounder(each, place + i) for i, each in enumerate(value)), strict=False)
    elif callable(value):
        yield _FORMULAS[place % len(_FORMULAS)]


def _rounder_numbers(numbers: Tensor, place: int) -> Iterator[Tensor]:
    if _is_distribution(numbers):
        for parts in (8, 10, 16, 20, 100):
            totals = (numbers.cumsum(-1) * parts).round()
            yield totals.diff(prepend=torch.zeros_like(totals[..., :1])) / parts
    elif ((numbers >= 0) & (numbers < 1)).all():
        yield from ((numbers * parts).floor() / parts for parts in (10, 100))
    else:
        if numbers.min() < 0 < numbers.max() or numbers.numel() == 1:
            generator = torch.Generator().manual_seed(place)
            yield torch.randint(-2, 4, numbers.shape, generator=generator).float()
        yield from (numbers.round(decimals=n) for n in (0, 1, 2, 4))


def _is_group(value: Any) -> bool:
    """Several arguments in one, such as a pair of tensors. Its length is no size."""
    return isinstance(value, tuple) and any(isinstance(each, Tensor | float) for each in value)


def _is_pair(value: Any) -> bool:
    """Half of a pair may be no valid argument."""
    return isinstance(value, tuple) and len(value) == 2


def _is_distribution(value: Tensor) -> bool:
    is_rows = value.ndim > 0 and bool((value >= 0).all())
    return is_rows and bool(((value.sum(-1) - 1).abs() < 1e-4).all())


def _is_order(value: Tensor) -> bool:
    return value.ndim == 1 and value.sort().values.tolist() == list(range(len(value)))
