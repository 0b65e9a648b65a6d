"""The outline of a Transformer, with some parts lit.

A part's name is its stack and its kind, as in "decoder.ffn" or "encoder.norm1". A sublayer's
residual step, which is its norm and its add, goes by the norm's name.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cache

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
    arrow,
    disc,
)
from course_lib.palette import GREY, KEY, OUTPUT, QUERY, SKY, VALUE, WEIGHT

WIDTH, ROW, STREAM = 640, 126, 92  # a stack's row, and how far down it the residual stream runs
SELF_ONLY, WITH_CROSS = ("self_attn", "ffn"), ("self_attn", "cross_attn", "ffn")
# Each kind's words and colour. Those of queries, keys and values are left to them.
LOOKS = {
    "tokens": ("tokens", GREY),
    "embedding": ("embedding", SKY),
    "self_attn": ("self-attention", WEIGHT),
    "cross_attn": ("cross-attention", WEIGHT),
    "ffn": ("feed-forward", SKY),
    "memory": ("memory", SKY),
    "logits": ("logits", OUTPUT),
    "choice": ("choice", OUTPUT),
    "loss": ("loss", OUTPUT),
}


@dataclass(frozen=True)
class Stack:
    name: str
    caption: str
    sublayers: tuple[str, ...]
    norm_first: bool = True
    shows_norms: bool = True

    def parts(self) -> list[str]:
        """The names of its parts, in the order of use."""
        inner = [name for n, kind in enumerate(self.sublayers, 1) for name in (kind, f"norm{n}")]
        return [f"{self.name}.{kind}" for kind in ("tokens", "embedding", *inner)]


@dataclass
class _Sheet:
    """An outline while it is drawn. A click on a part sets `control` to its index in `targets`."""

    lit: Collection[str]
    control: str
    targets: Mapping[str, int]
    shapes: list[Shape] = field(default_factory=list)

    def part(self, name: str, x: float, y: float, width: float) -> None:
        """A box with a small picture and its name, whose left edge has its middle at (x, y)."""
        kind, lit = name.rpartition(".")[2], name in self.lit
        words, colour = LOOKS[kind]
        self.frame(name, Box(x, y - 22, width, 44, colour, radius=8))
        self.shapes.append(Group(x + width / 2, y - 7, _icon(kind, 1 if lit else 0.45)))
        self.shapes.append(
            Text(x + width / 2, y + 13, words, INK, 10.5, opacity=1 if lit else FAINT, bold=lit)
        )

    def frame(self, name: str, box: Box) -> None:
        if name in self.lit:
            self.shapes.append(box._replace(fill=0.3, line=2.4))
        else:
            self.shapes += [
                box._replace(fill=0.07),
                box._replace(colour=INK, fill=0, line=1, opacity=0.3),
            ]
        if name in self.targets:
            self.shapes.append(Zone(*box[:4], self.control, first=self.targets[name]))

    def wire(self, *points: XY, dashed: bool = False) -> None:
        """A line that ends in an arrowhead."""
        shaft, head = arrow(points[-2], points[-1], INK, 0.6, 0.5)
        assert isinstance(shaft, Path)
        self.shapes += [Path((*points[:-2], *shaft.points), INK, 1.2, 0.5, 0, dashed), head]


def outline(
    stacks: tuple[Stack, ...],
    lit: Collection[str],
    control: str,
    targets: Mapping[str, int],
    writes: bool = True,
) -> Drawing:
    """One row a stack. If the model `writes`, its choice is led back to its tokens."""
    sheet = _Sheet(lit, control, targets)
    step = 324 / len(stacks[-1].sublayers) if len(stacks) == 1 else 113
    for row, stack in enumerate(stacks):
        y = row * ROW + STREAM
        end = _stack(sheet, stack, y, step)
        if stack is not stacks[-1]:
            sheet.wire((end, y), (end + 28, y))
            sheet.part("memory", end + 28, y, 60)
            cross, turn = 164 + step + _branch_left(step, stacks[-1].norm_first) + 40, y + 33
            sheet.wire((end + 58, y + 22), (end + 58, turn), (cross, turn), (cross, y + ROW - 63))
    sheet.wire((end, y), (524, y))
    sheet.part("logits", 524, y, 50)
    sheet.wire((574, y), (587, y))
    sheet.part("choice", 587, y, 52)
    if "loss" in targets:
        sheet.wire((549, y - 22), (549, y - 42))
        sheet.part("loss", 524, y - 64, 50)
    if writes:
        sheet.wire((613, y + 22), (613, y + 37), (26, y + 37), (26, y + 23), dashed=True)
    return Drawing(WIDTH, y + (40 if writes else 28), tuple(sheet.shapes))


def _stack(sheet: _Sheet, stack: Stack, y: float, step: float) -> float:
    """Draw a stack whose stream runs at height y, and return where the stream has got to."""
    width, lit = step * len(stack.sublayers) + 6, stack.name in sheet.lit
    sheet.part(f"{stack.name}.tokens", 1, y, 50)
    sheet.wire((51, y), (65, y))
    sheet.part(f"{stack.name}.embedding", 65, y, 72)
    block = Box(157, y - 84, width, 104, QUERY if lit else INK, 0.05, 2 if lit else 1, 12)
    sheet.shapes.append(block._replace(opacity=1 if lit else 0.3))
    sheet.shapes.append(Text(167, y - 73, stack.caption, INK, 10.5, "start", FAINT, lit))
    if stack.name in sheet.targets:
        sheet.shapes.append(Zone(*block[:4], sheet.control, first=sheet.targets[stack.name]))
    reached = 137.0
    for n, kind in enumerate(stack.sublayers):
        fork, high, residual = 164 + n * step, y - 41, f"{stack.name}.norm{n + 1}"
        left = fork + _branch_left(step, stack.norm_first)
        add, on = left + 40, residual in sheet.lit
        sheet.part(f"{stack.name}.{kind}", left, high, 80)
        norm, turn = Box(add + 15, y - 8, 34, 16, SKY, radius=5), 0
        if stack.norm_first and stack.shows_norms:
            norm, turn = Box(left - 23, high - 17, 16, 34, SKY, radius=5), -90
            sheet.wire((left - 15, y), (left - 15, high + 18))
            sheet.wire((left - 7, high), (left, high))
        else:
            sheet.wire((left - 11, y), (left - 11, high), (left, high))
        sheet.wire((add, high + 22), (add, y - 8))
        if stack.shows_norms:
            sheet.frame(residual, norm)
            middle = (norm.x + norm.width / 2, norm.y + norm.height / 2)
            sheet.shapes.append(
                Text(*middle, "norm", INK, 9.5, "middle", 1 if on else FAINT, on, turn)
            )
        sheet.frame(residual, disc((add, y), 8, SKY))
        runs = [(reached, add - 8)] + [(add + 8, norm.x)] * (not stack.norm_first)
        sheet.shapes += [
            Text(add, y, "+", size=13, bold=on),
            *(
                Path(((a, y), (b, y)), SKY if on else INK, 3 if on else 1.8, 1 if on else 0.5)
                for a, b in runs
            ),
        ]
        reached = add + 8 if stack.norm_first else norm.x + norm.width
    sheet.shapes.append(Path(((reached, y), (157 + width, y)), INK, 1.8, 0.5))
    return 157 + width


def _branch_left(step: float, norm_first: bool) -> float:
    return (step - 113) / 2 + (24 if norm_first else 14)


@cache
def _icon(kind: str, opacity: float) -> tuple[Shape, ...]:
    """A small picture about (0, 0)."""
    colour, three = LOOKS[kind][1], range(3)

    def tile(
        x: float, y: float, width: float, height: float, fill: float, hue: str = colour
    ) -> Box:
        return Box(x, y, width, height, hue, fill, 0, 1.5, opacity)

    if kind == "tokens":
        return tile(-17, -4, 9, 9, 0.9), tile(-6, -4, 14, 9, 0.9), tile(10, -4, 7, 9, 0.9)
    if kind in ("embedding", "memory"):
        shade = [0.3 + 0.7 * (n * 7 % 5) / 4 for n in range(18)]
        return tuple(
            tile(6 * j - 18, 6 * i - 8, 5, 5, shade[6 * i + j]) for i in three for j in range(6)
        )
    if kind.endswith("attn"):
        roles = [tile(7 * j - 22, -8, 5, 17, 1, hue) for j, hue in enumerate((QUERY, KEY, VALUE))]
        grid = [
            tile(6 * j + 5, 6 * i - 8, 5, 5, 1 if i == j else 0.45) for i in three for j in three
        ]
        return (*roles, *grid)
    if kind == "ffn":
        sides = [((x, -4), (x / 4, -9), (x / 4, 9), (x, 4)) for x in (-17, 17)]
        return (*(Path(side, colour, 0, opacity, 0.55) for side in sides), tile(-2.5, -9, 5, 18, 1))
    if kind == "logits":
        return tuple(tile(6 * j - 14, 9 - h, 4, h, 0.9) for j, h in enumerate((5, 9, 18, 4, 11)))
    if kind == "loss":
        return (Path(((-13, -8), (-9, 0), (-4, 4), (3, 6), (13, 7)), colour, 2, opacity),)
    return (tile(-10, -5, 20, 11, 1),)
