"""A matrix as a labelled block of shaded cells."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from course_lib.live.layout import titled
from course_lib.live.shapes import (
    FAINT,
    INK,
    Box,
    Cells,
    Drawing,
    Group,
    Shape,
    Text,
    Zone,
    array,
    chosen,
    label,
    number,
    text_width,
)
from course_lib.palette import NEGATIVE, POSITIVE, WEIGHT

PALEST, DEEPEST = 7, 72  # in hundredths; any deeper, and the page's text would not read on it


def matrix(
    values: Any,
    title: str = "",
    colour: str = WEIGHT,
    *,
    rows: Sequence[object] | None = None,
    columns: Sequence[object] | None = None,
    signed: bool = False,
    limit: float | None = None,
    style: str = "{:.2f}",
    texts: Sequence[Sequence[object]] | None = None,
    blank: Any = None,
    lit_rows: int | Iterable[int] | None = None,
    lit_columns: int | Iterable[int] | None = None,
    lit_cells: Iterable[tuple[int | range, int | range]] = (),
    cell: float | tuple[float, float] = (38, 26),
    point: str = "",
    point_from: int = 0,
    footer: str = "",
) -> Drawing:
    """A matrix, or a vector as one row, with deeper shades for values nearer to ±`limit`.

    A signed scale has a colour for each sign. Cells that are True in `blank` are left empty.
    `texts` replace the numbers, which in cells too small for them show under the pointer.
    The top row stands for row `point_from` of the control that `point` names.
    """
    grid = np.atleast_2d(array(values))
    if grid.ndim != 2 or not grid.size:
        raise ValueError(f"A matrix needs two axes and some values, not the shape {grid.shape}.")
    for names, count in zip((rows, columns), grid.shape, strict=True):
        if names is not None and len(names) != count:
            raise ValueError(f"There are {len(names)} labels for a side of {count} cells.")
    dx, dy = cell if isinstance(cell, tuple) else (cell, cell)
    height, width = grid.shape[0] * dy, grid.shape[1] * dx
    empty = np.zeros(grid.shape, bool) | (False if blank is None else array(blank) != 0)
    shaded = np.isfinite(grid) & ~empty
    if not (limit and limit > 0):
        limit = float(np.abs(grid[shaded]).max(initial=0)) or 1
    if signed:  # the sign of a number that shows as zero is only noise
        shaded &= np.abs(grid) >= limit / 100
    depth = PALEST + (DEEPEST - PALEST) * np.clip(np.abs(np.where(shaded, grid, 0)) / limit, 0, 1)
    shades = (depth * shaded * np.where(signed & (grid < 0), -1, 1)).astype(int)
    if texts is None:
        words = [number(value, style) for value in grid.ravel().tolist()]
    else:
        words = [str(text) for line in texts for text in line]
    words = ["" if gone else word for word, gone in zip(words, empty.flat, strict=True)]
    size = min(12, dy - 4, round(12 * (dx - 4) / (text_width(max(words, key=len)) or 1)))
    colours = (POSITIVE, NEGATIVE) if signed else (colour, colour)
    flat = tuple(shades.ravel().tolist())
    shapes: list[Shape] = [
        Cells(dx, dy, grid.shape[1], flat, colours, tuple(words), size if size >= 9 else 0)
    ]

    down, across = chosen(lit_rows), chosen(lit_columns)
    shapes += [Box(-1, i * dy - 1, width + 2, dy + 2, colour, 0, 2.5, 4) for i in down]
    shapes += [Box(j * dx - 1, -1, dx + 2, height + 2, colour, 0, 2.5, 4) for j in across]
    for block in lit_cells:
        i, j = (each if isinstance(each, range) else range(each, each + 1) for each in block)
        shapes.append(Box(j.start * dx, i.start * dy, len(j) * dx, len(i) * dy, INK, 0, 2.2, 4))
        down, across = [*down, *i], [*across, *j]
    beside = _row_labels(_words(rows), dy, tuple(down))
    above = _column_labels(_words(columns), dx, tuple(across))
    left, top = beside.width, above.height
    shapes += [beside.at(0, 0), above.at(0, 0)]
    if point:
        shapes.append(Zone(0, 0, width, height, point, len(grid), grid.shape[1], point_from))
    if footer:
        shapes.append(Text(width / 2, height + 13, footer, size=11, opacity=FAINT))
    below = 22 if footer else 2
    body = [Group(left, top, tuple(shapes))]
    return titled(title, colour, left + width + 2, top + height + below, body, left)


def signed_key() -> Drawing:
    """What the two colours of a signed scale mean."""
    shapes: list[Shape] = []
    for x, colour, word in ((0, NEGATIVE, "negative"), (76, POSITIVE, "positive")):
        shapes.append(Box(x, 2, 12, 12, colour, DEEPEST / 100))
        shapes.append(Text(x + 17, 8, word, size=11, anchor="start", opacity=FAINT))
    return Drawing(140, 16, tuple(shapes))


def _words(names: Sequence[object] | None) -> tuple[str, ...]:
    return () if names is None else tuple(map(str, names))


@lru_cache(maxsize=256)
def _row_labels(names: tuple[str, ...], dy: float, lit: tuple[int, ...]) -> Drawing:
    """Labels that end just left of (0, 0)."""
    words, size = [name and label(name, 12) for name in names], min(12, max(9, dy - 1))
    texts = tuple(
        Text(-7, (i + 0.5) * dy, word, INK, size, "end", 1 if i in lit else FAINT, i in lit)
        for i, word in enumerate(words)
    )
    return Drawing(max((10 + text_width(word, size) for word in words), default=2), 0, texts)


@lru_cache(maxsize=256)
def _column_labels(names: tuple[str, ...], dx: float, lit: tuple[int, ...]) -> Drawing:
    """Labels that stand just above (0, 0), turned if they are too long."""
    words, size = [name and label(name, 12) for name in names], min(11, max(9, dx - 1))
    longest = max((text_width(word, size) for word in words), default=0)
    anchor, turn, y = ("middle", 0, -10) if longest <= dx + 2 else ("start", -90, -5)
    texts = tuple(
        Text((j + 0.5) * dx, y, word, INK, size, anchor, 1 if j in lit else FAINT, j in lit, turn)
        for j, word in enumerate(words)
    )
    return Drawing(0, 8 + longest if turn else 19 if names else 2, texts)
