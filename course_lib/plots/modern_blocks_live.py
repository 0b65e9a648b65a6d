"""Lesson 11's live figures."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from course_lib import live
from course_lib.dot_product import attention
from course_lib.live.figure import LiveFigure, Scene
from course_lib.palette import BLUE, GREY, KEY, OUTPUT, QUERY, VALUE


def two_norms(layer_norm: nn.Module, rms_norm: nn.Module) -> LiveFigure:
    """What each norm does to one token of six features, as it is scaled and shifted."""
    x = torch.tensor([[[2.0, -1.0, 0.5, -2.5, 1.5, -0.5]]])
    layers = {"input": nn.Identity(), "LayerNorm": layer_norm, "RMSNorm": rms_norm}

    def draw(scale: float, shift: float) -> Scene:
        moved = scale * x + shift
        charts = [
            live.bars(
                layer(moved)[0, 0],
                range(6),
                name,
                GREY if name == "input" else BLUE,
                span=(-11, 11) if name == "input" else (-2, 2),
                behind=layer(x)[0, 0],
                width=96,
            )
            for name, layer in layers.items()
        ]
        gaps = [float((norm(moved) - norm(x)).abs().max()) for norm in (layer_norm, rms_norm)]
        says = f"The largest change is {gaps[0]:.2f} after LayerNorm, {gaps[1]:.2f} after RMSNorm."
        return live.scene(live.row(*charts, gap=10), says=says)

    return live.live(
        draw,
        "Both norms undo a scale, and only LayerNorm undoes a shift. Outlines: as it was.",
        scale=live.slider("multiply by", [0.25, 0.5, 1, 2, 3], start=2),
        shift=live.slider("then add", range(-3, 4), start=2),
    )


def rotary_dials(rotate: Callable[..., Tensor]) -> LiveFigure:
    """A query and a key of width 8, as four dials, anywhere in a text and any distance apart."""
    pairs, base = 4, 81.0
    both = torch.tensor([1.0] * pairs + [0.0] * pairs).repeat(1, 1, 2, 1)

    def draw(position: int, distance: int) -> Scene:
        q, k = rotate(both, torch.tensor([[position + distance, position]]), base)[0, 0]
        dials = [
            live.dial(
                [math.atan2(x[i + pairs], x[i]) for x in (q, k)],
                f"pair {i} adds {live.number(float(q[i::pairs] @ k[i::pairs]))}",
                [QUERY, KEY],
                radius=56,
            )
            for i in range(pairs)
        ]
        return live.scene(
            live.row(
                live.note(f"query at {position + distance}", QUERY, bold=True),
                live.note(f"key at {position}", KEY, bold=True),
            ),
            live.row(*dials, gap=16),
            says=f"At a distance of {distance}, the dot product is {live.number(float(q @ k))}.",
        )

    return live.live(
        draw,
        "Moving both tokens turns every hand. The angles between hands follow the distance alone.",
        position=live.slider("move both", range(21), start=2),
        distance=live.slider("distance", range(13), start=2),
    )


def online_softmax(tiled_attention: Callable[..., Tensor]) -> LiveFigure:
    """One query's walk along nine keys, three at a time."""
    tile = 3
    scores = torch.tensor([1.0, 0.0, -1.0, 0.5, 3.0, 1.0, 2.0, 0.0, 2.5])
    values = torch.tensor([2.0, 4.0, 1.0, 3.0, 8.0, 5.0, 1.0, 6.0, 2.0])
    q, k, v = torch.ones(1, 1), scores[:, None], values[:, None]  # so each key is its own score
    exact = float(attention(q, k, v)[0])

    def draw(step: int) -> Scene:
        start, stop = step * tile, (step + 1) * tile
        largest = scores[:stop].max()
        terms, unread = (scores - largest).exp(), torch.arange(len(scores))[None] >= stop
        output = float(tiled_attention(q, k[:stop], v[:stop], None, tile))
        look: dict[str, Any] = {"blank": unread, "lit_cells": [(0, range(start, stop))]}
        look |= {"cell": (52, 26)}
        shrink = math.exp(scores[:start].max() - largest) if step else None
        return live.scene(
            live.matrix(scores, "scores s", KEY, signed=True, limit=3, style="{:g}", **look),
            live.matrix(values, "values v", VALUE, limit=8, style="{:g}", **look),
            live.matrix(terms, "the terms of t: exp(s − m)", limit=1, **look),
            live.note(
                f"m = {largest:g}, t = {terms[:stop].sum():.2f}, "
                f"w = {terms[:stop] @ values[:stop]:.2f}, and your output so far is {output:.2f}",
                OUTPUT,
                bold=True,
            ),
            says=("" if shrink is None else f"The old sums were multiplied by c = {shrink:.2f}. ")
            + f"Attention over all nine keys gives {exact:.2f}.",
        )

    alt = "Only the outlined tile is in memory. When it raises m, all the earlier terms shrink."
    return live.live(draw, alt, step=live.steps("tile", len(scores) // tile, start=1))
