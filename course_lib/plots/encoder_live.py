"""Live figures for lesson 05."""

from collections.abc import Callable
from itertools import permutations

import torch
from torch import Tensor

from course_lib import live
from course_lib.experiments.fitting import seeded
from course_lib.live import LiveFigure, Scene
from course_lib.multi_head import MultiHeadAttention
from course_lib.palette import BLUE, GREY, ORANGE
from course_lib.positions import sinusoidal_positions

Table = Callable[[int, int], Tensor]


def shuffle_the_words(positions: Table | None = None) -> LiveFigure:
    """One attention layer's output for each order of three words, with positions added or not."""
    words = ["dog", "bites", "man"]
    with seeded():
        layer, vectors = MultiHeadAttention(6, 2), torch.randn(3, 6)
    # Each word mostly reads itself, so that the words' outputs differ plainly.
    layer.q_proj.weight.data = layer.k_proj.weight.data = 1.2 * torch.eye(6)
    layer.v_proj.weight.data *= 3
    table = positions(3, 6).float() if positions else torch.zeros(3, 6)
    orders = {" ".join(words[i] for i in each): each for each in permutations(range(3))}

    def draw(order: tuple[int, ...]) -> Scene:
        x = vectors[list(order)] + table
        output, first = layer(torch.stack([x, vectors + table]))
        dog, names = order.index(0), [words[i] for i in order]
        moved = (output[dog] - first[0]).norm()
        blocks = [
            live.matrix(values, title, live.INK, rows=names, signed=True, limit=2, lit_rows=dog,
                        style="{:.1f}")
            for title, values in (("input", x), ("output", output))
        ]  # fmt: skip
        return live.scene(
            live.row(*blocks),
            live.signed_key(),
            says=f"The output for “dog” is {moved:.2f} away from its output in “dog bites man”.",
        )

    return live.live(
        draw,
        "With positions added, a word's output depends on the order."
        if positions
        else "In every order, each word gets the same row of numbers.",
        order=live.choice("order", orders, start="man bites dog"),
    )


def _angles(row: Tensor) -> Tensor:
    return torch.atan2(row[0::2], row[1::2])


def clock_hands(positions: Table) -> LiveFigure:
    """Each pair of columns as a hand. It prints no entry, since an exercise asks for some."""
    table = positions(61, 12).float()

    def draw(position: int) -> Scene:
        hands = [
            live.column(
                live.dial(angle, f"hand {i}", BLUE, radius=38, clock=True),
                live.matrix(table[position, 2 * i : 2 * i + 2], signed=True, limit=1,
                            texts=[["sin", "cos"]]),
                gap=4, align="middle",
            )
            for i, angle in enumerate(_angles(table[position]))
        ]  # fmt: skip
        return live.scene(
            live.row(*hands, gap=14),
            live.signed_key(),
            says=f"The twelve cells are the vector for position {position}.",
        )

    return live.live(
        draw,
        "Six hands, from fast to slow. A hand's sine is how far right its tip is, and its cosine "
        "is how far up.",
        position=live.steps("position", range(len(table)), start=11),
    )


def turn_the_hands(position_rotation: Table) -> LiveFigure:
    """One matrix for each offset, and what it does to the hands from any start."""
    table, offsets = sinusoidal_positions(40, 6), range(11)
    matrices = [position_rotation(offset, 6).float() for offset in offsets]

    def draw(start: int, offset: int) -> Scene:
        matrix = matrices[offset]
        turned = table[start] @ matrix
        angles = torch.stack([_angles(table[start]), _angles(turned)], dim=1)
        dials = [
            live.dial(pair, f"hand {i}", (GREY, ORANGE), radius=42, clock=True)
            for i, pair in enumerate(angles)
        ]
        nearest = (table - turned).norm(dim=-1).argmin()
        return live.scene(
            live.row(
                live.matrix(matrix, "R", GREY, signed=True, limit=1, blank=matrix == 0),
                live.column(
                    live.row(*dials),
                    live.row(live.note("before", GREY), live.note("after", ORANGE, bold=True)),
                    align="middle",
                ),
            ),
            says=f"Row {start} of the table times R is row {nearest}.",
        )

    return live.live(
        draw,
        "R depends only on the offset. Change the start, and each pair of hands keeps the angle "
        "between them.",
        start=live.slider("start", range(21), start=5),
        offset=live.slider("offset", offsets, start=8),
    )
