"""Diagrams of the blocks and of the whole model."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from course_lib.plots.canvas import (
    BLUE,
    GREY,
    INK,
    KEY,
    ORANGE,
    QUERY,
    RED,
    SKY,
    VALUE,
    WEIGHT,
    Picture,
    arrow,
    box,
    panels,
)

_COLOURS = {"self_attn": WEIGHT, "cross_attn": WEIGHT, "ffn": SKY}  # as on the course's map
_ROLES = {"Q": QUERY, "K": KEY, "V": VALUE}
_STEP = 4.2  # the width of one residual step


def _sheet(width: float, height: float, scale: float) -> tuple[Figure, Axes]:
    figure, (ax,) = panels(size=(width * scale, height * scale))
    ax.set(xlim=(0, width), ylim=(0, height))
    ax.axis("off")
    return figure, ax


def _label(ax: Axes, x: float, y: float, text: str, colour: str = INK) -> None:
    ax.text(x, y, text, ha="center", va="center", color=colour, fontsize=9.5)


def _stream(ax: Axes, y: float, sublayers: list[str], norm_first: bool) -> None:
    """A block from left to right: the stream at height y, and each branch below it."""
    low, start = y - 1, 0.5
    _label(ax, 0.3, y, "$x$")
    for number, name in enumerate(sublayers, start=1):
        fork = 0.8 + _STEP * (number - 1)
        centre = fork + (2.55 if norm_first else 1.15)
        add = centre + 1.15
        arrow(ax, (start, y), (add - 0.2, y))
        first = fork + 0.3 if norm_first else centre - 0.85
        arrow(ax, (fork, y), (first, low), connectionstyle="angle,angleA=90,angleB=0")
        box(ax, (centre, low), f"{name},\ndropout", _COLOURS[name], (1.7, 0.85))
        arrow(ax, (centre + 0.85, low), (add, y - 0.2), connectionstyle="angle,angleA=0,angleB=90")
        box(ax, (add, y), "+", GREY, (0.4, 0.4))
        norm = (fork + 0.85, low) if norm_first else (add + 1.05, y)
        box(ax, norm, f"norm{number}", GREY, (1.1, 0.55))
        if norm_first:
            arrow(ax, (fork + 1.4, low), (centre - 0.85, low))
        else:
            arrow(ax, (add + 0.2, y), (add + 0.5, y))
        start = add + 0.2 if norm_first else add + 1.6
    arrow(ax, (start, y), (start + 0.5, y))


def encoder_block() -> Picture:
    figure, ax = _sheet(10.6, 4.4, 0.64)
    for y, norm_first in ((3.9, True), (1.6, False)):
        _stream(ax, y, ["self_attn", "ffn"], norm_first)
        _label(ax, 10, y - 0.6, "Pre-LN" if norm_first else "Post-LN")
    return Picture(
        figure,
        "An encoder block is two residual steps. Pre-LN (top) normalises on the way into each "
        "branch. Post-LN (bottom) normalises the stream after each add.",
    )


def decoder_block() -> Picture:
    figure, ax = _sheet(13.8, 3.1, 0.54)
    _stream(ax, 2.7, ["self_attn", "cross_attn", "ffn"], norm_first=True)
    for step, text in enumerate(["self_mask", "memory, memory_mask"]):
        _label(ax, 3.35 + _STEP * step, 0.35, text)
        arrow(ax, (3.35 + _STEP * step, 0.6), (3.35 + _STEP * step, 1.27))
    return Picture(
        figure,
        "A Pre-LN decoder block is three residual steps. The memory enters only at "
        "cross-attention, and passes through none of the block's norms.",
    )


def attention_sources() -> Picture:
    figure, ax = _sheet(12, 3.6, 0.58)
    uses = {
        "encoder self-attention": ("source",) * 3,
        "decoder self-attention": ("target",) * 3,
        "cross-attention": ("target", "memory", "memory"),
    }
    for column, (title, origins) in enumerate(uses.items()):
        centre = 2 + 4 * column
        _label(ax, centre, 3.3, title)
        places = {"memory": centre + 0.9, "target": centre - 0.9 * ("memory" in origins)}
        for origin in dict.fromkeys(origins):
            box(ax, (places.get(origin, centre), 0.55), origin, GREY, (1.5, 0.65))
        for shift, role, origin in zip((-1.2, 0, 1.2), "QKV", origins, strict=True):
            box(ax, (centre + shift, 2.4), f"${role}$", _ROLES[role], (0.8, 0.65))
            arrow(ax, (places.get(origin, centre), 0.88), (centre + shift, 2.07))
    return Picture(
        figure,
        "The three uses of attention. Self-attention takes queries, keys and values from one "
        "sequence. Cross-attention takes queries from the target, and the rest from the memory.",
    )


def next_token_rows(read: list[str], predicted: list[str], position: int) -> Picture:
    """What one position of a decoder may read, and the token that gives its answer away."""
    figure, ax = _sheet(2.2 + 1.4 * len(read), 3.1, 0.7)
    _label(ax, 0.9, 0.55, "reads")
    _label(ax, 0.9, 2.55, "predicts")
    goal = (2.7 + 1.4 * position, 2.2)
    for place, (given, wanted) in enumerate(zip(read, predicted, strict=True)):
        x = 2.7 + 1.4 * place
        box(ax, (x, 2.55), wanted, ORANGE if place == position else GREY, (1, 0.7))
        box(ax, (x, 0.55), given, BLUE if place <= position else GREY, (1, 0.7))
        if place <= position:
            arrow(ax, (x, 0.9), (goal[0] + 0.2 * (place - position), goal[1]), BLUE)
    arrow(ax, (goal[0] + 1.4, 0.9), (goal[0] + 0.25, goal[1]), RED, ls="--")
    _label(ax, goal[0] + 2.2, 1.55, "must be blocked", RED)
    return Picture(
        figure,
        "The lower row is the upper one moved right by a place. A position may read up to itself. "
        "The token just after it is the very answer that it has to predict.",
    )


def transformer() -> Picture:
    figure, ax = _sheet(13, 4.1, 0.68)
    parts = [
        [("source ids", GREY), ("source_\nembedding", SKY), ("encoder", WEIGHT)],
        [("target ids,\nshifted", GREY), ("target_\nembedding", SKY), ("decoder", WEIGHT)],
    ]
    parts[1] += [("output", RED), ("logits", GREY)]
    for y, row in zip((3.4, 1.3), parts, strict=True):
        for column, (name, colour) in enumerate(row):
            x = 1.2 + 2.6 * column
            box(ax, (x, y), name, colour, (2, 0.95))
            if column:
                arrow(ax, (x - 1.6, y), (x - 1, y))
    arrow(ax, (6.4, 2.92), (6.4, 1.78))
    _label(ax, 8.7, 2.35, "memory: (batch, source, d_model)")
    for x, shape in ((1.2, ""), (5.1, ", d_model"), (11.4, ", vocab")):
        _label(ax, x, 0.4, f"(batch, target{shape})", GREY)
    return Picture(
        figure,
        "Source ids are embedded and encoded into the memory. Target ids are embedded, decoded "
        "against that memory, and projected to one logit for each token of the vocabulary.",
    )
