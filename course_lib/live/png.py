"""A drawing as a picture, for places where scripts do not run."""

import io
import math
from functools import cache
from itertools import pairwise

import numpy as np
from matplotlib.font_manager import FontProperties, findfont
from PIL import Image, ImageColor, ImageDraw, ImageFont

from course_lib import palette
from course_lib.live.shapes import INK, XY, Box, Cells, Drawing, Path, Text, flattened

MARGIN = 8
SHARPNESS = 1.5  # the picture's pixels to one of the page's
ZOOM = 2 * SHARPNESS  # drawn large and then halved, which smooths the edges
NARROWING = 0.9  # DejaVu Sans runs wider than a browser's font


def png(drawing: Drawing) -> bytes:
    """The drawing on a white card, SHARPNESS times as large."""
    size = [math.ceil((side + 2 * MARGIN) * ZOOM) for side in (drawing.width, drawing.height)]
    image = Image.new("RGB", (size[0], size[1]), "white")
    pen = ImageDraw.Draw(image, "RGBA")
    for shape, at in flattened(drawing.shapes, MARGIN, MARGIN):
        for part in _cells(shape) if isinstance(shape, Cells) else [shape]:
            if isinstance(part, Box):
                _box(pen, part, at)
            elif isinstance(part, Path) and len(part.points) > 1:
                _path(pen, part, at)
            elif isinstance(part, Text) and part.text:
                _text(image, part, at)
    buffer = io.BytesIO()
    _few_colours(image.reduce(2)).save(buffer, "png")
    return buffer.getvalue()


def _few_colours(image: Image.Image) -> Image.Image:
    """A third of the bytes. The pale end is stretched first, or tints would merge with white."""
    stretched = image.point(lambda level: round(255 - (255 * (255 - level)) ** 0.5))
    few = stretched.quantize(200, Image.Quantize.FASTOCTREE)
    few.putpalette([round(255 - (255 - level) ** 2 / 255) for level in few.getpalette() or []])
    return few


def _rgba(colour: str, opacity: float) -> tuple[int, ...]:
    return (*ImageColor.getrgb(palette.INK if colour == INK else colour), round(255 * opacity))


def _cells(cells: Cells) -> list[Box | Text]:
    dx, dy, parts = cells.cell_width, cells.cell_height, list[Box | Text]()
    gap = float(min(dx, dy) >= 10)
    for i, shade in enumerate(cells.shades):
        x, y = i % cells.columns * dx, i // cells.columns * dy
        colour, fill = (cells.colours[shade < 0], abs(shade) / 100) if shade else (INK, 0.03)
        parts.append(Box(x + gap, y + gap, dx - 2 * gap, dy - 2 * gap, colour, fill, 0, 3 * gap))
        if cells.size:
            parts.append(Text(x + dx / 2, y + dy / 2, cells.texts[i], size=cells.size))
    return parts


def _box(pen: ImageDraw.ImageDraw, box: Box, at: XY) -> None:
    x, y = (at[0] + box.x - box.line / 2) * ZOOM, (at[1] + box.y - box.line / 2) * ZOOM
    width, height = (box.width + box.line) * ZOOM - 1, (box.height + box.line) * ZOOM - 1
    if min(width, height) > 0:
        corners = (round(x), round(y), round(x + width), round(y + height))
        radius = int(min((box.radius + box.line / 2) * ZOOM, width / 2, height / 2))
        pen.rounded_rectangle(corners, radius, _rgba(box.colour, box.fill * box.opacity))
        if box.line:
            edge = _rgba(box.colour, box.opacity)
            pen.rounded_rectangle(corners, radius, None, edge, round(box.line * ZOOM))


def _path(pen: ImageDraw.ImageDraw, path: Path, at: XY) -> None:
    points = [((at[0] + x) * ZOOM, (at[1] + y) * ZOOM) for x, y in path.points]
    if path.fill:
        pen.polygon(points, _rgba(path.colour, path.fill * path.opacity))
    for run in (_dashes(points) if path.dashed else [points]) if path.line else []:
        pen.line(run, _rgba(path.colour, path.opacity), round(path.line * ZOOM))


def _dashes(points: list[XY]) -> list[list[XY]]:
    along = np.cumsum([0, *(math.dist(a, b) for a, b in pairwise(points))])
    stops = np.arange(0, along[-1], 4.5 * ZOOM)
    xs, ys = (np.interp(stops, along, side).tolist() for side in zip(*points, strict=True))
    return [[(xs[i], ys[i]), (xs[i + 1], ys[i + 1])] for i in range(0, len(stops) - 1, 2)]


@cache
def _font(size: float, bold: bool) -> ImageFont.FreeTypeFont:
    face = FontProperties(family=["DejaVu Sans"], weight="bold" if bold else "normal")
    return ImageFont.truetype(str(findfont(face)), size * ZOOM * NARROWING * (0.94 if bold else 1))


def _text(image: Image.Image, text: Text, at: XY) -> None:
    font, words = _font(text.size, text.bold), text.text.replace("\n", " ")
    length = font.getlength(words)
    stencil = Image.new("L", (int(length) + 2, int(2 * text.size * ZOOM)))
    middle = (stencil.width / 2, stencil.height / 2)
    ImageDraw.Draw(stencil).text(middle, words, round(255 * text.opacity), font, "mm")
    stencil = stencil.rotate(-text.turn, Image.Resampling.BICUBIC, expand=True)
    shift = length * {"start": 0.5, "middle": 0, "end": -0.5}[text.anchor]
    angle = math.radians(text.turn)
    x = (at[0] + text.x) * ZOOM + shift * math.cos(angle) - stencil.width / 2
    y = (at[1] + text.y) * ZOOM + shift * math.sin(angle) - stencil.height / 2
    # As on the page, coloured words lean towards the ink, so that pale ones can be read.
    blend = zip(_rgba(text.colour, 1)[:3], _rgba(INK, 1), strict=False)
    image.paste(tuple(round(0.72 * a + 0.28 * b) for a, b in blend), (round(x), round(y)), stencil)
