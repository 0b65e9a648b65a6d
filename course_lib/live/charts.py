"""Bars, and the plane on which lines, arrows, dots and dials are drawn."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from course_lib.live import shapes
from course_lib.live.layout import titled
from course_lib.live.shapes import (
    FAINT,
    INK,
    XY,
    Box,
    Drawing,
    Group,
    Path,
    Shape,
    Text,
    Zone,
    array,
    chosen,
    disc,
    each_of,
    label,
    number,
    text_width,
)
from course_lib.palette import BLUE, WEIGHT


def bars(
    values: Any,
    labels: Sequence[object],
    title: str = "",
    colour: str | Sequence[str] = WEIGHT,
    *,
    span: XY = (0, 1),
    style: str = "{:.2f}",
    lit: int | Iterable[int] | None = None,
    behind: Any = None,
    width: float = 150,
    label_width: float | None = None,
    point: str = "",
) -> Drawing:
    """Horizontal bars on a scale that covers `span`. `behind` gives outlines to compare with."""
    numbers, words, pitch = array(values).tolist(), [label(each) for each in labels], 22
    left = 8 + (label_width or max(map(text_width, words), default=0))
    colours, bold = each_of(colour, len(numbers)), chosen(lit)

    def bar(value: float, y: float, colour: str, fill: float, line: float) -> Box:
        ends = np.interp([0, 0 if math.isnan(value) else value], span, (left, left + width))
        return Box(float(ends.min()), y - 8, float(np.ptp(ends)), 16, colour, fill, line)

    drawn: list[Shape] = []
    for i, (value, word) in enumerate(zip(numbers, words, strict=True)):
        y, is_lit = (i + 0.5) * pitch, i in bold
        drawn += [
            Text(left - 8, y, word, anchor="end", bold=is_lit),
            Box(left, y - 8, width, 16, INK, 0.06),
            bar(value, y, colours[i], 0.9 if is_lit or lit is None else 0.4, 0),
            Text(left + width + 7, y, number(value, style), anchor="start", bold=is_lit),
        ]
    if behind is not None:
        for i, value in enumerate(array(behind).tolist()):
            drawn.append(bar(value, (i + 0.5) * pitch, INK, 0, 1)._replace(opacity=0.5))
    height, right = pitch * len(numbers), 12 + max(text_width(number(end, style)) for end in span)
    if point:
        drawn.append(Zone(0, 0, left + width, height, point, len(numbers)))
    heading = colour if isinstance(colour, str) else INK
    return titled(title, heading, left + width + right, height, drawn, left)


@dataclass(frozen=True)
class Axes:
    """Turns a plane's own units into pixels. Points outside are held at the edge."""

    x: XY
    y: XY
    size: XY
    log: str

    def __call__(self, point: Any) -> XY:
        x, y = point.tolist() if hasattr(point, "tolist") else point
        across, up = self._share(float(x), self.x, "x"), self._share(float(y), self.y, "y")
        return across * self.size[0], (1 - up) * self.size[1]

    def _share(self, value: float, span: XY, axis: str) -> float:
        low, high = span
        if axis in self.log:
            value, low, high = (math.log(max(each, 1e-300)) for each in (value, low, high))
        return 0 if math.isnan(value) else min(1, max(0, (value - low) / (high - low or 1)))


Item = Callable[[Axes], list[Shape]]


def plane(
    *items: Item,
    x: XY,
    y: XY,
    title: str = "",
    colour: str = INK,
    xlabel: str = "",
    ylabel: str = "",
    size: XY = (220, 220),
    log: str = "",
    ticks: bool = True,
    drag: str = "",
) -> Drawing:
    """Items on axes that cover `x` and `y`. `log` names the logarithmic axes: "x", "y" or "xy"."""
    axes, (width, height) = Axes(tuple(x), tuple(y), tuple(size), log), size  # type: ignore[arg-type]
    left, below = 4 + 32 * ticks + 18 * bool(ylabel), 4 + 16 * ticks + 18 * bool(xlabel)
    drawn: list[Shape] = [Group(0, 0, _paper(axes))] if ticks else []
    if xlabel:
        drawn.append(Text(width / 2, height + below - 9, xlabel, opacity=FAINT))
    if ylabel:
        drawn.append(Text(8 - left, height / 2, ylabel, opacity=FAINT, turn=-90))
    drawn += [Group(0, 0, tuple(item(axes))) for item in items]
    if drag:
        drawn.append(Zone(0, 0, width, height, drag))
    body = [Group(left, 6, tuple(drawn))]
    return titled(title, colour, left + width + 10, height + below + 6, body, left)


def line(
    xs: Any, ys: Any, name: str = "", colour: str = BLUE, *, dashed: bool = False, width: float = 2
) -> Item:
    """A curve, named at its end. Points that are not finite are left out."""

    def draw(axes: Axes) -> list[Shape]:
        pairs = np.stack([array(xs), array(ys)], axis=1)
        points = tuple(map(axes, pairs[np.isfinite(pairs).all(axis=1)].tolist()))
        named = _name(axes, points[-1], name, colour) if points else []
        return [Path(points, colour, _thickness(width), dashed=dashed), *named]

    return draw


def area(points: Any, colour: str = BLUE, fill: float = 0.12) -> Item:
    """A shaded polygon."""
    return lambda axes: [Path(tuple(map(axes, array(points).tolist())), colour, 0, fill=fill)]


def dot(
    at: Any,
    name: str = "",
    colour: str = BLUE,
    *,
    radius: float = 4.5,
    handle: bool = False,
    below: bool = False,
    left: bool = False,
) -> Item:
    """A point. A `handle` has a ring that invites dragging. `below` and `left` move the name."""

    def draw(axes: Axes) -> list[Shape]:
        ring = [disc(axes(at), 12, colour, 0.18, 1.2)] if handle else []
        gap = 13 if handle else radius + 3
        return [
            *ring,
            disc(axes(at), radius, colour),
            *_name(axes, axes(at), name, colour, gap, below, left),
        ]

    return draw


def arrow(
    to: Any,
    name: str = "",
    colour: str = BLUE,
    *,
    start: Any = (0, 0),
    width: float = 2.2,
    dashed: bool = False,
) -> Item:
    """A vector, named at its tip."""

    def draw(axes: Axes) -> list[Shape]:
        tail, tip = axes(start), axes(to)
        named = _name(axes, tip, name, colour, below=tip[1] > tail[1] + 1)
        return [*shapes.arrow(tail, tip, colour, _thickness(width), dashed=dashed), *named]

    return draw


def dial(
    hands: Any,
    name: str = "",
    colour: str | Sequence[str] = BLUE,
    *,
    radius: float = 34,
    clock: bool = False,
) -> Drawing:
    """Hands at angles in radians: anticlockwise from the right, or on a `clock` from the top."""
    angles, centre = np.atleast_1d(array(hands)).tolist(), (radius + 2, radius + 2)

    def rim(angle: float, share: float) -> XY:
        angle = math.pi / 2 - angle if clock else angle
        reach = share * radius
        return centre[0] + reach * math.cos(angle), centre[1] - reach * math.sin(angle)

    drawn: list[Shape] = [disc(centre, radius, INK, 0.15, 1.2)._replace(opacity=0.3)]
    drawn += [Path((rim(a, 0.88), rim(a, 1)), opacity=0.35) for a in np.arange(12) * math.pi / 6]
    for angle, each in zip(angles, each_of(colour, len(angles)), strict=True):
        drawn += shapes.arrow(centre, rim(angle, 0.92) if math.isfinite(angle) else centre, each)
    drawn += [disc(centre, 2.5, INK), Text(centre[0], 2 * radius + 16, name, size=11)]
    return Drawing(2 * radius + 4, 2 * radius + (24 if name else 4), tuple(drawn))


def _thickness(width: float) -> float:
    """A width that can be drawn, even if it came from a NaN."""
    return min(40, max(0, float(width)))


def _name(
    axes: Axes,
    at: XY,
    name: str,
    colour: str,
    gap: float = 7,
    below: bool = False,
    left: bool = False,
) -> list[Shape]:
    """A label beside a point, on whichever side has room."""
    if not name:
        return []
    fits = at[0] + gap + text_width(name) < axes.size[0] + 6
    y = at[1] + (9 if (below and at[1] < axes.size[1] - 14) or at[1] < 14 else -9)
    x, anchor = (at[0] + gap, "start") if fits and not left else (at[0] - gap, "end")
    return [Text(x, y, name, colour, anchor=anchor, bold=True)]


@lru_cache(maxsize=64)
def _paper(axes: Axes) -> tuple[Shape, ...]:
    """The grid and its numbers."""
    width, height = axes.size
    drawn: list[Shape] = [Box(0, 0, width, height, INK, 0.03)]
    for value in _ticks(axes.x, "x" in axes.log, width / 45):
        x, _ = axes((value, axes.y[0]))
        drawn.append(Path(((x, 0), (x, height)), opacity=0.1 if value else 0.35))
        drawn.append(Text(x, height + 11, number(value, "{:g}"), size=10, opacity=FAINT))
    for value in _ticks(axes.y, "y" in axes.log, height / 40):
        _, y = axes((axes.x[0], value))
        drawn.append(Path(((0, y), (width, y)), opacity=0.1 if value else 0.35))
        drawn.append(Text(-5, y, number(value, "{:g}"), INK, 10, "end", FAINT))
    return tuple(drawn)


def _ticks(span: XY, log: bool, most: float) -> list[float]:
    low, high = sorted(np.log10(span) if log else span)
    found = MaxNLocator(max(2, round(most)), steps=[1, 2, 5, 10], integer=log).tick_values(
        low, high
    )
    inside = [round(each, 12) for each in map(float, found) if low - 1e-9 <= each <= high + 1e-9]
    return [float(f"{10**each:.2g}") for each in inside] if log else inside
