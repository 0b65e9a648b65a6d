"""What a reader can change. Each control is a short list of values, all worked out beforehand."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from course_lib.live.shapes import XY, label, number


@dataclass(frozen=True)
class Control:
    kind: str
    title: str
    values: tuple[Any, ...]
    names: tuple[str, ...]
    start: int
    columns: int = 0  # where the values form a grid

    def __post_init__(self) -> None:
        if not self.values:
            raise ValueError(f"The control {self.title!r} has no values.")

    def index(self, value: Any) -> int:
        """Where a value or its name stands. Numbers and points go to the nearest."""
        if isinstance(value, str) and value in self.names:
            return self.names.index(value)
        if self.kind in ("slider", "drag") and not isinstance(value, str):
            gaps = np.abs(np.array(self.values) - value).reshape(len(self.values), -1)
            return self.values.index(value) if value in self.values else int(gaps.sum(1).argmin())
        if value not in self.values:
            raise ValueError(f"{value!r} is not among the values of {self.title!r}.")
        return self.values.index(value)


def slider(title: str, values: Iterable[Any], start: Any = None, style: str = "{:g}") -> Control:
    """One of some numbers, shown in the format `style`."""
    numbers = _listed(values)
    return _control("slider", title, numbers, [number(each, style) for each in numbers], start)


def choice(title: str, options: Iterable[Any] | Mapping[str, Any], start: Any = None) -> Control:
    """One of a few options. From a dictionary, the reader sees the keys and you get the values."""
    values = _listed(options.values() if isinstance(options, Mapping) else options)
    shown = options if isinstance(options, Mapping) else values
    return _control("choice", title, values, [label(each, 48) for each in shown], start)


def steps(title: str, stages: int | Iterable[Any], start: int = 0) -> Control:
    """Play, back and next. Given a count or the stages' names, it gives the index of a stage."""
    if isinstance(stages, int):
        names = [f"{i + 1} of {stages}" for i in range(stages)]
    else:
        names = [label(each, 32) for each in _listed(stages)]
    return _control("steps", title, range(len(names)), names, start % max(1, len(names)))


def drag(title: str, x: XY, y: XY, start: XY, points: int = 21) -> Control:
    """An (x, y) on a grid of `points` a side, dragged on the `plane` that names this control."""
    across, down = np.linspace(*x, points).round(9), np.linspace(*y, points).round(9)[::-1]
    grid = [(a, b) for b in down.tolist() for a in across.tolist()]
    names = [f"{number(a)}, {number(b)}" for a, b in grid]
    return _control("drag", title, grid, names, start, points)


def point(title: str, rows: int, columns: int = 0, start: Any = None) -> Control:
    """An index, or with `columns` a (row, column), pointed at on the marks that name it."""
    if not columns:
        return _control("point", title, range(rows), [str(i) for i in range(rows)], start)
    cells = [(i, j) for i in range(rows) for j in range(columns)]
    names = [f"row {i}, column {j}" for i, j in cells]
    return _control("point", title, cells, names, start, columns)


def click(title: str, names: Iterable[str], start: str | None = None) -> Control:
    """The index of a name, chosen by a click on the marks that name this control."""
    listed = list(names)
    return _control("click", title, range(len(listed)), listed, start)


def _listed(values: Any) -> list[Any]:
    return values.tolist() if hasattr(values, "tolist") else list(values)


def _control(
    kind: str, title: str, values: Iterable[Any], names: list[str], start: Any, columns: int = 0
) -> Control:
    control = Control(kind, title, tuple(values), tuple(names), 0, columns)
    first = 0 if start is None else control.index(start)
    return Control(kind, title, control.values, control.names, first, columns)
