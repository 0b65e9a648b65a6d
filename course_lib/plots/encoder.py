"""Figures for lesson 05."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from matplotlib.axes import Axes
from matplotlib.patches import Circle
from torch import Tensor, nn

from course_lib.experiments.blocks import stream_sizes
from course_lib.experiments.digits import Run, as_row
from course_lib.experiments.fitting import seeded
from course_lib.explorer import record_attention
from course_lib.multi_head import MultiHeadAttention
from course_lib.plots.canvas import BLUE, GREY, ORANGE, Picture, arrow, heatmap, panels
from course_lib.positions import sinusoidal_positions

Table = Callable[[int, int], Tensor]


def two_orders() -> Picture:
    words = ["dog", "bites", "man"]
    with seeded():
        layer, x = MultiHeadAttention(6, 2), 4 * torch.randn(1, 3, 6)
    figure, axes = panels(2, size=(8.2, 2.7))
    for ax, order in zip(axes, ([0, 1, 2], [2, 1, 0]), strict=True):
        sentence = [words[i] for i in order]
        labels = {"xlabel": "feature of the output", "ylabel": "token", "title": " ".join(sentence)}
        output = layer(x[:, order])[0]
        heatmap(
            ax, output, sentence, None, **labels, numbers="{:.2f}", cmap="RdBu_r", vmin=-3, vmax=3
        )
    return Picture(
        figure,
        "Self-attention's output for two orders of the same words. Each word has the same row of "
        "numbers in both.",
    )


def position_table(positions: Table) -> Picture:
    table = positions(64, 32)
    figure, (left, right) = panels(2, size=(7.8, 3.4))
    image = heatmap(
        left, table, xlabel="column", ylabel="position", numbers=None, cmap="RdBu_r", aspect="auto"
    )
    left.set_title("entries of the table")
    figure.colorbar(image, ticks=(-1, 0, 1))
    for column, style in ((2, ":"), (8, "--"), (14, "-")):
        right.plot(table[:, column].tolist(), ls=style, label=f"column {column}")
    right.set(xlabel="position", ylabel="entry")
    right.legend(frameon=False, ncols=3, loc="lower center", bbox_to_anchor=(0.45, 1), fontsize=9)
    return Picture(
        figure,
        "The table for 64 positions and 32 columns, and three of its columns. Columns on the left "
        "swing quickly. Those on the right have barely begun to move.",
    )


def position_products(positions: Table) -> Picture:
    table = positions(100, 64)
    products = table @ table.T
    figure, (left, right) = panels(2, size=(7.8, 3.2), width_ratios=(1, 1.15))
    image = heatmap(left, products, xlabel="position", ylabel="position", numbers=None)
    left.set_title("dot products of rows")
    figure.colorbar(image)
    for position, style in ((20, "-"), (60, "--")):
        right.plot(products[position].tolist(), ls=style, label=f"with position {position}")
    right.set(xlabel="position", ylabel="dot product")
    right.legend(frameon=False, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1), fontsize=9)
    return Picture(
        figure,
        "Dot products between the rows of a table 64 wide. They are constant along each diagonal, "
        "and highest on the main one. Two rows of the map are the same curve, shifted.",
    )


def _clock(ax: Axes, starts: Tensor, ends: Tensor, names: list[int], offset: int) -> None:
    ax.add_patch(Circle((0, 0), 1, fill=False, color=GREY, lw=0.6))
    for start, end, name in zip(starts, ends, names, strict=True):
        arrow(ax, tuple(start.tolist()), tuple(end.tolist()), GREY, shrinkA=4, shrinkB=4)
        for point, label in ((start, name), (end, name + offset)):
            x, y = (1.22 * point).tolist()
            ax.text(x, y, str(label), ha="center", va="center", fontsize=9)
    ax.plot(*starts.T.tolist(), "o", color=BLUE)
    ax.plot(*ends.T.tolist(), "s", color=ORANGE)
    ax.set(xlim=(-1.4, 1.4), ylim=(-1.4, 1.4), aspect="equal", xlabel="sine", ylabel="cosine")


def rotation(position_rotation: Table, offset: int = 2) -> Picture:
    names, matrix = [0, 9, 16], position_rotation(offset, 12).float()
    starts = sinusoidal_positions(17, 12)[names]
    figure, (left, *clocks) = panels(3, size=(9, 3.1))
    look: dict[str, Any] = {"numbers": None, "cmap": "RdBu_r", "vmin": -1, "vmax": 1}
    title = f"R for an offset of {offset}"
    image = heatmap(left, matrix, None, None, xlabel="column", ylabel="row", title=title, **look)
    figure.colorbar(image, shrink=0.8, ticks=(-1, 0, 1))
    for pair, ax in enumerate(clocks):
        columns = slice(2 * pair, 2 * pair + 2)
        _clock(ax, starts[:, columns], (starts @ matrix)[:, columns], names, offset)
        ax.set_title(f"pair {pair}")
    return Picture(
        figure,
        "The matrix has a 2 by 2 block for each pair. It turns positions 0, 9 and 16 (circles) to "
        f"those {offset} later (squares), all by one angle: a large one in pair 0, a small one in "
        "pair 1.",
    )


def padding_leak(padding_mask: Callable[[Tensor, int], Tensor]) -> Picture:
    words, ids = ["dog", "bites", "man", "pad", "pad"], torch.tensor([[1, 2, 3, 0, 0]])
    with seeded():
        layer, x = MultiHeadAttention(8, 1), 1.5 * torch.randn(4, 8)[ids]
    figure, axes = panels(2, size=(7.8, 3.4))
    for ax, mask in zip(axes, (None, padding_mask(ids, 0)), strict=True):
        weights = record_attention(layer, x, mask=mask)["attention"][0, 0]
        moved = (layer(x, mask=mask)[:, :3] - layer(x[:, :3])).abs().max()
        title = f"{'no mask' if mask is None else 'masked'}: outputs off by {moved:.2f}"
        heatmap(ax, weights, words, words, title=title, vmin=0, vmax=1)
    return Picture(
        figure,
        "Attention weights for three words and two pads. With no mask the pads take weight, and "
        "the words' outputs differ from those of the unpadded sentence. With it they do not.",
    )


def stream_growth(encoder: Callable[..., nn.Module]) -> Picture:
    figure, (ax,) = panels(size=(6.6, 3.1))
    for name, norm_first, style in (("Post-LN", False, "--"), ("Pre-LN", True, "-")):
        sizes, output = stream_sizes(encoder, norm_first)
        ax.plot(sizes, ls=style, label=f"{name} stream")
        if norm_first:
            ax.plot(len(sizes) - 1, output, "o", color=ORANGE, label="Pre-LN after final_norm")
            arrow(ax, (len(sizes) - 1, sizes[-1]), (len(sizes) - 1, output), shrinkB=5)
    ax.set(xlabel="blocks passed", ylabel="root mean square", ylim=(0, None))
    ax.legend(frameon=False)
    return Picture(
        figure,
        "In an untrained stack of 24 blocks, the Pre-LN stream grows with depth until the final "
        "norm brings it back to 1. The Post-LN stream stays at 1.",
    )


def loss_and_accuracy(runs: Mapping[str, Run], alt: str) -> Picture:
    """Each run's training loss, beside the share of new digits that it got right."""
    figure, (left, right) = panels(2, size=(7.4, 2.9), width_ratios=(1.6, 1))
    for (name, run), style in zip(runs.items(), ("-", "--"), strict=True):
        left.plot(run.losses, ls=style, lw=1.2, label=name)
        right.bar_label(right.bar(name, 100 * run.accuracy), fmt="%.0f%%")
    left.set(xlabel="step", ylabel="training loss")
    left.legend(frameon=False)
    right.set(ylabel="digits right on new rows (%)", ylim=(0, 110))
    return Picture(figure, alt)


def reversal_training(with_positions: Run, without: Run) -> Picture:
    return loss_and_accuracy(
        {"with positions": with_positions, "without": without},
        "With positions the loss falls to zero and every digit is right. Without them it stalls, "
        "and about a third are.",
    )


def reversal_maps(with_positions: Run, without: Run, digits: list[int]) -> Picture:
    figure, axes = panels(2, size=(7.8, 3.7))
    row, labels = as_row(digits), list(map(str, digits))
    runs = {"with positions": with_positions, "without": without}
    for ax, (title, run) in zip(axes, runs.items(), strict=True):
        (weights,) = record_attention(run.model, row).values()
        image = heatmap(
            ax, weights[0, 0], labels, labels, title=title, numbers=None, vmin=0, vmax=1
        )
    figure.colorbar(image, ax=axes, label="weight", shrink=0.8)
    return Picture(
        figure,
        "With positions, each query reads the key at the mirrored place, so the map is an "
        "anti-diagonal. Without them, every query reads all the keys about equally.",
    )
