"""The few shapes that the page and the picture can draw. Every mark comes down to these.

Lengths are pixels, with y running down. A colour is "#rrggbb", or INK for the page's text colour.
"""

import math
import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

import numpy as np

INK = "ink"
FAINT = 0.68  # the opacity of labels that should recede

XY = tuple[float, float]


class Box(NamedTuple):
    """A rectangle. `fill` is the opacity of its inside, and `line` the width of its edge."""

    x: float
    y: float
    width: float
    height: float
    colour: str = INK
    fill: float = 0
    line: float = 0
    radius: float = 3
    opacity: float = 1


class Path(NamedTuple):
    """A line through points, which with a `fill` is a polygon."""

    points: tuple[XY, ...]
    colour: str = INK
    line: float = 1
    opacity: float = 1
    fill: float = 0
    dashed: bool = False


class Text(NamedTuple):
    """One line, centred on y. `anchor` is start, middle or end, and `turn` is in degrees."""

    x: float
    y: float
    text: str
    colour: str = INK
    size: float = 12
    anchor: str = "middle"
    opacity: float = 1
    bold: bool = False
    turn: float = 0


class Cells(NamedTuple):
    """A matrix, row by row. Texts of `size` 0 appear only under the pointer."""

    cell_width: float
    cell_height: float
    columns: int
    shades: tuple[int, ...]  # opacity in hundredths; below zero it is of the second colour
    colours: tuple[str, str]
    texts: tuple[str, ...]
    size: float


class Zone(NamedTuple):
    """Where the pointer sets a control: a grid of its values, counted from `first`."""

    x: float
    y: float
    width: float
    height: float
    control: str
    rows: int = 1
    columns: int = 1
    first: int = 0


class Group(NamedTuple):
    """Shapes, moved by (x, y)."""

    x: float
    y: float
    shapes: tuple[Any, ...]


Shape = Box | Path | Text | Cells | Zone | Group


class Drawing(NamedTuple):
    """Shapes, and the room that they take from (0, 0). It is also the plainest kind of mark."""

    width: float
    height: float
    shapes: tuple[Shape, ...]

    def draw(self) -> "Drawing":
        return self

    def at(self, x: float, y: float) -> Group:
        return Group(x, y, self.shapes)


class Mark(Protocol):
    def draw(self) -> Drawing: ...


def flattened(shapes: Iterable[Shape], x: float = 0, y: float = 0) -> Iterator[tuple[Shape, XY]]:
    """Every shape that is not a group, with how far it is moved."""
    for shape in shapes:
        if isinstance(shape, Group):
            yield from flattened(shape.shapes, x + shape.x, y + shape.y)
        else:
            yield shape, (x, y)


def disc(centre: XY, radius: float, colour: str, fill: float = 1, line: float = 0) -> Box:
    x, y = centre
    return Box(x - radius, y - radius, 2 * radius, 2 * radius, colour, fill, line, radius)


def arrow(
    start: XY, end: XY, colour: str = INK, line: float = 2, opacity: float = 1, dashed: bool = False
) -> list[Shape]:
    """A shaft and a head."""
    tail, tip = complex(*start), complex(*end)
    length = abs(tip - tail)
    head = (tip - tail) / (length or 1) * min(length, 4.5 + 2 * line)
    points = [tail, tip - head, tip, tip - head * (1 + 0.42j), tip - head * (1 - 0.42j)]
    xys = tuple((point.real, point.imag) for point in points)
    return [Path(xys[:2], colour, line, opacity, 0, dashed), Path(xys[2:], colour, 0, opacity, 1)]


def curve(start: XY, end: XY, upright: bool = True) -> tuple[XY, ...]:
    """The points of an S-bend that leaves and arrives vertically, or else horizontally."""
    (x, y), dx, dy = start, end[0] - start[0], end[1] - start[1]
    steps = [(t, t * t * (3 - 2 * t)) for t in (i / 12 for i in range(13))]
    return tuple(
        (x + dx * s, y + dy * t) if upright else (x + dx * t, y + dy * s) for t, s in steps
    )


@lru_cache(maxsize=4096)
def text_width(text: str, size: float = 12) -> float:
    """About how wide a text is, in any of the usual sans-serif fonts."""

    def ems(letter: str) -> float:
        if letter in " iljtf.,:;'|!()[]r":
            return 0.34
        if unicodedata.east_asian_width(letter) in "WF":
            return 1.2
        return 0.9 if letter in "mwMW%@…→" else 0.7 if letter.isupper() else 0.58

    return size * sum(map(ems, text))


def label(token: object, longest: int = 16) -> str:
    """A token as one short, visible line."""
    text = str(token).replace("\n", "\\n").replace("\t", "\\t").strip() or "␣"
    text = "".join(c if c.isprintable() or c == "\u200d" else "�" for c in text)
    return text if len(text) <= longest else text[: longest - 1] + "…"


def number(value: float, style: str = "{:.2f}") -> str:
    """A number in a format, with a true minus sign and no negative zero."""
    if not math.isfinite(value):
        return "NaN" if math.isnan(value) else "∞" if value > 0 else "−∞"
    text = style.format(value)
    return (text if text.strip("-0.%") else text.lstrip("-")).replace("-", "−")


def array(values: Any) -> np.ndarray:
    """Floats from a tensor on any device, an array, or lists of any of these."""
    if isinstance(values, np.ndarray):
        return values.astype(float)
    if isinstance(values, list | tuple):
        return np.array(
            [each.tolist() if hasattr(each, "tolist") else each for each in values], float
        )
    return np.array(values.tolist() if hasattr(values, "tolist") else values, dtype=float)


def each_of(value: Any, count: int) -> list[Any]:
    """One colour or number for all, or one each, as a list of `count`."""
    values = [value] * count if isinstance(value, str | int | float) else list(value)
    if len(values) != count:
        raise ValueError(f"Expected one value or {count}, but got {len(values)}.")
    return values


def chosen(indices: int | Iterable[int] | None) -> list[int]:
    """None, an index or several, as a list."""
    if indices is None:
        return []
    return [int(index) for index in np.atleast_1d(array(indices))]
