"""Tokens as chips: in a line, linked to another line, or in a tree."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from course_lib.live.layout import PAGE_WIDTH, titled
from course_lib.live.shapes import (
    FAINT,
    INK,
    Box,
    Drawing,
    Path,
    Shape,
    Text,
    Zone,
    array,
    chosen,
    curve,
    each_of,
    label,
    text_width,
)
from course_lib.palette import BLUE, KEY, QUERY, WEIGHT

HEIGHT, GAP = 26, 4


def chips(
    tokens: Sequence[object],
    title: str = "",
    colour: str | Sequence[str] = BLUE,
    *,
    shades: Any = 0.15,
    lit: int | Iterable[int] | None = None,
    under: Sequence[object] | None = None,
    width: float = PAGE_WIDTH,
    point: str = "",
) -> Drawing:
    """Tokens in a line that wraps at `width`, shaded from 0 to 1, with small notes `under` them."""
    count, bold = len(tokens), chosen(lit)
    notes = [""] * count if under is None else [str(each) for each in under]
    depths = np.broadcast_to(np.nan_to_num(array(shades)).clip(0, 1), count).tolist()
    colours, pitch = each_of(colour, count), HEIGHT + (GAP if under is None else 20)
    drawn: list[Shape] = []
    x = y = widest = 1.0
    for i, (token, note) in enumerate(zip(tokens, notes, strict=True)):
        wide = max(_width(token), text_width(note, 10))
        if x > 1 and x + wide > width:
            x, y = 1, y + pitch
        drawn += _chip(x, y, wide, token, colours[i], depths[i], i in bold)
        if note:
            drawn.append(Text(x + wide / 2, y + HEIGHT + 9, note, size=10, opacity=FAINT))
        if point:
            drawn.append(Zone(x, y, wide, HEIGHT, point, first=i))
        x += wide + GAP
        widest = max(widest, x)
    return titled(title, colour if isinstance(colour, str) else INK, widest, y + pitch, drawn)


def links(
    weights: Any,
    upper: Sequence[object],
    lower: Sequence[object],
    title: str = "",
    *,
    lit: int | None = None,
    colours: tuple[str, str, str] = (QUERY, WEIGHT, KEY),
    point: str = "",
) -> Drawing:
    """Two lines of tokens joined by weights (upper, lower) from 0 to 1: all, or the `lit` row's."""
    grid, drop = np.nan_to_num(array(weights)).clip(0, 1), 70
    if grid.shape != (len(upper), len(lower)):
        raise ValueError(f"Weights {grid.shape} cannot join {len(upper)} tokens to {len(lower)}.")
    top = chips(upper, "", colours[0], lit=lit, width=np.inf, point=point)
    shades = 0.15 if lit is None else grid[lit]
    bottom = chips(lower, "", colours[2], shades=shades, width=np.inf)
    starts, ends = _centres(upper), _centres(lower)
    drawn: list[Shape] = [top.at(0, 0), bottom.at(0, HEIGHT + drop)]
    for (i, j), weight in np.ndenumerate(grid):
        if i == lit or (lit is None and weight >= 0.02):
            bend = curve((starts[i], HEIGHT + 2), (ends[j], HEIGHT + drop))
            drawn.append(Path(bend, colours[1], 1 + 6 * weight, 0.9 * weight**0.5))
    return titled(title, INK, max(top.width, bottom.width), HEIGHT + drop + bottom.height, drawn)


def tree(
    tokens: Sequence[object],
    parents: Sequence[int | None],
    title: str = "",
    colour: str | Sequence[str] = BLUE,
    *,
    notes: Sequence[object] | None = None,
    lit: int | Iterable[int] | None = None,
    faded: int | Iterable[int] | None = None,
    hidden: int | Iterable[int] | None = None,
) -> Drawing:
    """A tree that grows to the right. Each token comes after its parent, and a root's is None.

    `hidden` nodes keep their room, so that nothing jumps while a tree is revealed.
    """
    count, bold, dim, unseen = len(tokens), chosen(lit), chosen(faded), chosen(hidden)
    words = [""] * count if notes is None else [str(each) for each in notes]
    colours = each_of(colour, count)
    children = [[i for i in range(count) if parents[i] == node] for node in range(count)]
    extra = [text_width(word, 10) + 6 * bool(word) for word in words]
    pitch = max((_width(t) + more for t, more in zip(tokens, extra, strict=True)), default=0) + 26
    places: dict[int, tuple[float, float]] = {}

    def place(node: int, x: float, y: float) -> float:
        """Lay a subtree out from y down, and return where it ends."""
        for child in children[node]:
            y = place(child, x + pitch, y)
        ys = [places[child][1] for child in children[node]]
        places[node] = (x, (ys[0] + ys[-1]) / 2 if ys else y)
        return y if ys else y + HEIGHT + GAP

    height = 1.0
    for root in (i for i in range(count) if parents[i] is None):
        height = place(root, 1, height)
    drawn: list[Shape] = []
    for i in (i for i in range(count) if i not in unseen):
        (x, y), wide, parent = places[i], _width(tokens[i]), parents[i]
        parts: list[Any] = _chip(x, y, wide, tokens[i], colours[i], 0.15, i in bold)
        parts.append(Text(x + wide + 4, y + HEIGHT / 2, words[i], INK, 10, "start", FAINT))
        if parent is not None:
            left, top = places[parent]
            start = (left + _width(tokens[parent]) + extra[parent], top + HEIGHT / 2)
            bend = curve(start, (x, y + HEIGHT / 2), upright=False)
            parts.append(Path(bend, colours[i], 2.5 if i in bold else 1.2, 0.8))
        drawn += [p._replace(opacity=0.4 * p.opacity) for p in parts] if i in dim else parts
    width = max((x for x, _ in places.values()), default=0) + pitch - 24
    return titled(title, INK, width, height, drawn)


def _width(token: object) -> float:
    return max(HEIGHT, round(text_width(label(token), 13)) + 14)


def _centres(tokens: Sequence[object]) -> list[float]:
    widths = np.array([_width(token) for token in tokens])
    return (1 + (widths + GAP).cumsum() - GAP - widths / 2).tolist()


def _chip(
    x: float, y: float, width: float, token: object, colour: str, depth: float, lit: bool
) -> list[Shape]:
    fill = 0.05 + 0.65 * depth
    return [
        Box(x, y, width, HEIGHT, colour, max(fill, 0.3) if lit else fill, 2.2 * lit, 6),
        Text(x + width / 2, y + HEIGHT / 2, label(token), size=13, bold=lit),
    ]
