"""Figures for lesson 02."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from torch import Tensor

from course_lib.experiments.heads import Layer, Reader, encode, seconds_by_part
from course_lib.experiments.scale import sized
from course_lib.explorer import record_attention
from course_lib.plots.canvas import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    PURPLE,
    RED,
    Picture,
    arrow,
    box,
    heatmap,
    panels,
)

TOKENS, FEATURES, HEADS = "abcd", 6, 2
_TOKEN_COLOURS = ListedColormap([colour + "70" for colour in (BLUE, ORANGE, GREEN, PURPLE)])


def blur() -> Picture:
    dog, man = np.eye(2)
    roles = {"dog bites man": (dog, man), "man bites dog": (man, dog)}
    figure, (one, two) = panels(2, size=(7.4, 2.7), width_ratios=(1, 2))
    blends = [(subject + target) / 2 for subject, target in roles.values()]
    pairs = [np.concatenate(pair) for pair in roles.values()]
    columns = [f"head {head}\n{word}" for head in range(2) for word in ("dog", "man")]
    heatmap(one, blends, [*roles], ["dog", "man"], title="one head", vmin=0, vmax=1)
    heatmap(two, pairs, [*roles], columns, title="two heads", vmin=0, vmax=1)
    one.set(xlabel="feature of the output", ylabel="sentence")
    two.set(xlabel="feature of the output", ylabel="")
    alt = (
        "What bites reads, if it can find its subject and its object. One head gives both "
        "sentences the same vector. Two heads do not."
    )
    return Picture(figure, alt)


def layer_diagram() -> Picture:
    figure, (ax,) = panels(size=(7.2, 3))
    ax.set(xlim=(0, 13.3), ylim=(-0.1, 4.7))
    ax.axis("off")
    box(ax, (0.75, 3.8), "x", GREY, (1.4, 0.7))
    box(ax, (0.75, 1.8), "memory,\nor x", GREY, (1.4, 0.9))
    head_heights = (3.7, 2.5, 1.3)
    for name, height, colour in (("q", 3.8, BLUE), ("k", 2.5, ORANGE), ("v", 1.2, GREEN)):
        box(ax, (2.9, height), f"{name}_proj", colour, (1.3, 0.7))
        arrow(ax, (1.45, 3.8 if name == "q" else 1.8), (2.25, height))
        arrow(ax, (3.55, height), (4.1, height), colour)
        box(ax, (4.6, height), "split", colour, (1.0, 0.7))
        for target in head_heights:
            arrow(ax, (5.1, height), (6.5, target + (height - 2.5) / 5), colour, lw=1)
    for head, height in enumerate(head_heights):
        box(ax, (7.4, height), f"head {head}\nattention", PURPLE, (1.8, 0.95))
        arrow(ax, (8.3, height), (9.3, 2.5 + (height - 2.5) / 5))
    box(ax, (9.9, 2.5), "merge", GREY, (1.2, 0.8))
    box(ax, (11.8, 2.5), "out_proj", RED, (1.5, 0.8))
    arrow(ax, (10.5, 2.5), (11.05, 2.5))
    arrow(ax, (12.55, 2.5), (13.2, 2.5))
    for centre, width in (
        (2, "d_model wide"),
        (6.8, "d_head wide, in each head"),
        (11.3, "d_model wide"),
    ):
        ax.text(centre, 0.2, width, ha="center", color=INK, style="italic")
    alt = "A layer with three heads. Each gets its own slice of the queries, keys and values."
    return Picture(figure, alt)


def _numbered() -> Tensor:
    return torch.arange(len(TOKENS) * FEATURES).float().reshape(1, len(TOKENS), FEATURES)


def _coloured(ax: Axes, numbers: Tensor, title: str) -> None:
    """Entries of the numbered sequence, coloured and named by where they started."""
    grid = np.array(numbers.tolist()).astype(int)
    options: dict[str, Any] = {"cmap": _TOKEN_COLOURS, "vmin": 0, "vmax": len(TOKENS) - 1}
    heatmap(
        ax,
        grid // FEATURES,
        xlabel="feature",
        ylabel="position",
        title=title,
        numbers=None,
        **options,
    )
    for (row, column), number in np.ndenumerate(grid):
        name = f"{TOKENS[number // FEATURES]}{number % FEATURES}"
        ax.text(column, row, name, ha="center", va="center", color=INK)


def _as_heads(heads: Tensor, how: str, alt: str) -> Picture:
    figure, (whole, *parts) = panels(3, size=(7.2, 2.7), width_ratios=(2, 1, 1))
    _coloured(whole, _numbered()[0], "four tokens, a to d")
    for head, ax in enumerate(parts):
        _coloured(ax, heads[0, head], f"{how}: head {head}")
        ax.set_xlabel("place in the head")
    return Picture(figure, alt)


def reshaped_only() -> Picture:
    heads = _numbered().reshape(1, HEADS, len(TOKENS), -1)
    return _as_heads(heads, "reshape", "After a reshape alone, head 0 holds tokens a and b only.")


def split_colours(split_heads: Callable[[Tensor, int], Tensor]) -> Picture:
    alt = "After a true split, each head holds three features of every token, in order."
    return _as_heads(split_heads(_numbered(), HEADS), "split", alt)


def neighbour_losses(readers: dict[str, Reader]) -> Picture:
    figure, (ax,) = panels(size=(5.8, 3.2))
    for index, (name, reader) in enumerate(readers.items()):
        ax.plot(reader.losses, ("--", "-", ":")[index % 3], label=name)
    ax.set(xlabel="training step", ylabel="mean squared error", ylim=(0, None))
    ax.legend()
    return Picture(figure, "One head stops at an error of a half. Two heads reach zero.")


def neighbour_maps(readers: dict[str, Reader], words: list[str]) -> Picture:
    maps = {
        f"{name}: head {head}": weights
        for name, reader in readers.items()
        for head, weights in enumerate(
            record_attention(reader.layer, encode(words))["attention"][0]
        )
    }
    figure, axes = panels(len(maps), size=(3.1 * len(maps), 3.3))
    for ax, (title, weights) in zip(axes, maps.items(), strict=True):
        image = heatmap(ax, weights, words, words, title=title, numbers=None, vmin=0, vmax=1)
        ax.tick_params(axis="x", rotation=90)
    figure.colorbar(image, ax=axes, label="weight", shrink=0.7)
    alt = "The single head has one blend of the neighbours. Two heads favour one each."
    return Picture(figure, alt)


def cost_by_length(layer_class: Layer) -> Picture:
    lengths = [2**power for power in range(5, sized(11, 9))]
    figure, (ax,) = panels(size=(6.4, 3.6))
    timings = seconds_by_part(layer_class, lengths)
    for (name, seconds), look in zip(timings.items(), ("s--", "o-"), strict=True):
        slope = np.polyfit(np.log(lengths[-4:]), np.log(seconds[-4:]), 1)[0]
        ax.loglog(lengths, 1000 * np.array(seconds), look, label=f"{name}: slope {slope:.1f}")
    ax.set_xticks(lengths, [str(length) for length in lengths])
    ax.minorticks_off()
    ax.set(xlabel="sequence length", ylabel="milliseconds")
    ax.legend()
    alt = "Time against length, on logarithmic axes. Slopes are fitted to the last four points."
    return Picture(figure, alt)
