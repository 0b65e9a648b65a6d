"""Putting marks beside and below one another."""

from collections.abc import Sequence

from course_lib.live.shapes import INK, Drawing, Mark, Shape, Text, text_width

PAGE_WIDTH = 520  # what a window 1024 wide shows without shrinking it
TITLE_HEIGHT = 24


def row(*marks: Mark | str, gap: float = 18, align: str = "middle") -> Drawing:
    """Marks side by side, aligned at the top, middle or bottom. A string is a sign such as ×."""
    parts = [_drawn(mark) for mark in marks]
    height = max((part.height for part in parts), default=0)
    share, x, placed = {"top": 0, "middle": 0.5, "bottom": 1}[align], 0.0, []
    for mark, part in zip(marks, parts, strict=True):
        placed.append(
            part.at(x, (0.5 if isinstance(mark, str) else share) * (height - part.height))
        )
        x += part.width + gap
    return Drawing(max(0, x - gap), height, tuple(placed))


def column(*marks: Mark | str, gap: float = 14, align: str = "left") -> Drawing:
    """Marks one below another, aligned at the left, middle or right."""
    parts = [_drawn(mark) for mark in marks]
    width = max((part.width for part in parts), default=0)
    share, y, placed = {"left": 0, "middle": 0.5, "right": 1}[align], 0.0, []
    for part in parts:
        placed.append(part.at(share * (width - part.width), y))
        y += part.height + gap
    return Drawing(width, max(0, y - gap), tuple(placed))


def note(text: str, colour: str = INK, size: float = 13, bold: bool = False) -> Drawing:
    """A few words on one line."""
    words = Text(0, 0.7 * size, text, colour, size, "start", bold=bold)
    return Drawing(text_width(text, size) * (1.07 if bold else 1), 1.4 * size, (words,))


def titled(
    title: str, colour: str, width: float, height: float, shapes: Sequence[Shape], indent: float = 0
) -> Drawing:
    """Shapes under a heading, if there is one."""
    body = Drawing(width, height, tuple(shapes))
    if not title:
        return body
    heading = note(title, colour, bold=True)
    indent = max(0, min(indent, width - heading.width))
    parts = (heading.at(indent, 0), body.at(0, TITLE_HEIGHT))
    return Drawing(max(width, heading.width), height + TITLE_HEIGHT, parts)


def _drawn(mark: Mark | str) -> Drawing:
    return note(mark, size=18 if len(mark) < 3 else 13) if isinstance(mark, str) else mark.draw()
