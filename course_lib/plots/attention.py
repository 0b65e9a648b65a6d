"""Figures for lesson 01."""

import math
from collections.abc import Callable
from typing import Any

import torch
from matplotlib.axes import Axes
from torch import Tensor

from course_lib import dot_product
from course_lib.experiments.attention import (
    EMBEDDINGS,
    SENTENCES,
    Attention,
    score_spread,
    seconds_by_length,
)
from course_lib.plots.canvas import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    OUTPUT,
    RED,
    WEIGHT,
    Picture,
    arrow,
    box,
    heatmap,
    panels,
)

Softmax = Callable[[Tensor], Tensor]


def _word_plane(ax: Axes) -> None:
    for word, (water, money, _) in EMBEDDINGS.items():
        ax.scatter(water, money, color=RED if word == "bank" else GREY, zorder=3)
        # These two are labelled clear of the arrows that end beside them.
        offset = {"lent": (-12, -15), "flooded": (-46, -6)}.get(word, (6, 5))
        ax.annotate(word, (water, money), xytext=offset, textcoords="offset points")
    ax.set(xlabel="about water", ylabel="about money", xlim=(-0.1, 1.25), ylim=(-0.1, 1.15))
    ax.set_aspect("equal")


def word_vectors() -> Picture:
    figure, (ax,) = panels(size=(4.4, 3.8))
    _word_plane(ax)
    return Picture(figure, "Six toy word vectors. Bank sits halfway between water and money.")


def data_flow() -> Picture:
    figure, (ax,) = panels(size=(6.8, 2.5))
    ax.set(xlim=(0, 11.4), ylim=(0.1, 4))
    ax.axis("off")
    box(ax, (0.8, 2), "tokens\n$x$", GREY, (1.3, 0.9))
    roles = [("queries", "Q", 3.3, BLUE), ("keys", "K", 2, ORANGE), ("values", "V", 0.7, GREEN)]
    for name, letter, height, colour in roles:
        box(ax, (3.1, height), f"{name}\n$xW_{letter}$", colour, (1.5, 0.9))
        arrow(ax, (1.45, 2), (2.35, height))
    box(ax, (5.6, 2.65), "scores\n$q \\cdot k / \\sqrt{d_k}$", GREY, (1.7, 1.0))
    box(ax, (7.9, 2.65), "weights\nsoftmax", WEIGHT, (1.6, 1.0))
    box(ax, (10.1, 1.5), "output\nweighted average", OUTPUT, (2.3, 1.0))
    arrow(ax, (3.85, 3.3), (4.75, 2.85))
    arrow(ax, (3.85, 2), (4.75, 2.45))
    arrow(ax, (6.45, 2.65), (7.1, 2.65))
    arrow(ax, (8.7, 2.65), (10.1, 2), connectionstyle="angle,angleA=0,angleB=90")
    arrow(ax, (3.85, 0.7), (10.1, 1), connectionstyle="angle,angleA=0,angleB=90")
    alt = (
        "Queries meet keys to give weights. Values skip that step, and are averaged by the weights."
    )
    return Picture(figure, alt)


def worked_row(scores: list[float], d_k: int) -> Picture:
    scaled = torch.tensor(scores) / math.sqrt(d_k)
    lines = {"scores": torch.tensor(scores), "scaled": scaled, "exponentials": scaled.exp()}
    lines["weights"] = dot_product.softmax(scaled)
    figure, axes = panels(4, size=(8.2, 2.4), sharey=True)
    for ax, (name, line) in zip(axes, lines.items(), strict=True):
        ax.bar_label(
            ax.bar([str(j) for j in range(len(scores))], line.tolist()), fmt="%.3f", size=8
        )
        ax.set(title=name, xlabel="key")
        ax.margins(y=0.15)
    axes[0].set_ylabel("entry in the table")
    return Picture(figure, "The row's four lines as bars. The order of the keys never changes.")


def softmax_sharpness(softmax: Softmax, scores: list[float]) -> Picture:
    figure, axes = panels(4, size=(8.2, 2.4), sharey=True)
    for ax, factor in zip(axes, (0.1, 1, 3, 10), strict=True):
        weights = softmax(torch.tensor(scores) * factor).tolist()
        ax.bar_label(ax.bar([str(j) for j in range(len(scores))], weights), fmt="%.2f", size=8)
        ax.set(title=f"scores × {factor}", xlabel="key", ylim=(0, 1.12))
    axes[0].set_ylabel("weight")
    return Picture(figure, "The same scores at four sizes: from nearly even weights to one winner.")


def reachable_outputs(attention_loops: Callable[..., Tensor]) -> Picture:
    values = torch.tensor([[1.0, 2.0], [0.0, 1.0], [3.0, 0.0]])
    keys = torch.tensor([[1.0, 0.0], [-0.5, 0.9], [-0.5, -0.9]])
    queries = torch.randn(200, 2, generator=torch.Generator().manual_seed(0))
    figure, axes = panels(2, size=(8.2, 3.1), sharey=True)
    for ax, size in zip(axes, (1, 8), strict=True):
        ax.fill(*values.T.tolist(), color=GREEN, alpha=0.12)
        across, up = attention_loops(queries * size, keys, values).T.tolist()
        ax.scatter(across, up, s=9, color=BLUE, label="outputs", zorder=3)
        ax.scatter(values[:, 0], values[:, 1], s=110, color=GREEN, marker="s", label="values")
        ax.set(title=f"queries of typical size {size}", xlabel="first coordinate")
    axes[0].set_ylabel("second coordinate")
    axes[0].legend()
    return Picture(
        figure, "The outputs of 200 queries all lie in the triangle of the three values."
    )


def why_scale(softmax: Softmax) -> Picture:
    widths = [4, 16, 64, 256, 1024]
    figure, axes = panels(3, size=(7.6, 2.8))
    for scaled, label, look in ((False, "unscaled", "s--"), (True, "scaled", "o-")):
        spread = score_spread(softmax, widths, scaled)
        for ax, line in zip(
            axes, (spread.variance, spread.top_weight, spread.gradient), strict=True
        ):
            ax.plot(widths, line, look, color=BLUE if scaled else RED, label=label)
    names = ("variance of the scores", "largest weight (median)", "its gradient (median)")
    for ax, name, scale in zip(axes, names, ("log", "linear", "log"), strict=True):
        ax.set(xscale="log", yscale=scale, xlabel="key width", ylabel=name)
        ax.set_xticks(widths, [str(width) for width in widths])
        ax.minorticks_off()
    axes[0].legend()
    alt = "Unscaled, the variance grows with width and the gradient dies. Scaled, both stay level."
    return Picture(figure, alt)


def loops_against_matrices(attention_loops: Callable[..., Tensor], attention: Attention) -> Picture:
    lengths = [4, 8, 16, 32, 64]
    figure, (ax,) = panels(size=(5.5, 3.2))
    for label, function, look in (("loops", attention_loops, "s--"), ("matrices", attention, "o-")):
        times = [1000 * seconds for seconds in seconds_by_length(function, lengths)]
        ax.loglog(lengths, times, look, label=label)
    ax.set_xticks(lengths, [str(length) for length in lengths])
    ax.minorticks_off()
    ax.set(xlabel="sequence length", ylabel="milliseconds a call")
    ax.legend()
    return Picture(figure, "Time against sequence length for both versions, on logarithmic axes.")


def side_by_side(matrices: dict[str, Tensor], alt: str, words: list[str] | None = None) -> Picture:
    """Matrices of scores or weights, queries down and keys across."""
    figure, axes = panels(len(matrices), size=(3.7 * len(matrices), 3.3))
    for ax, (title, matrix) in zip(axes, matrices.items(), strict=True):
        reach = matrix.nan_to_num().abs().max().item() if matrix.is_floating_point() else 1
        look: dict[str, Any] = {"numbers": "{:.2f}" if matrix.is_floating_point() else "{:.0f}"}
        if (matrix < 0).any():
            look |= {"cmap": "RdBu_r", "vmin": -reach, "vmax": reach}
        heatmap(ax, matrix, words, words, title=title, **look)
    return Picture(figure, alt)


def bank_in_context(read: Callable[[list[str]], tuple[Tensor, Tensor]]) -> Picture:
    figure, (*maps, plane) = panels(3, size=(10, 3.4))
    _word_plane(plane)
    for ax, words, colour in zip(maps, SENTENCES, (BLUE, ORANGE), strict=True):
        output, weights = read(words)
        heatmap(ax, weights, words, words, title=" ".join(words), vmin=0, vmax=1)
        water, money = output[words.index("bank")].tolist()
        arrow(plane, EMBEDDINGS["bank"][:2], (water, money), colour, lw=2)
    plane.set_title("where bank moves")
    return Picture(
        figure, "Bank reads river and flooded in one sentence, lent and cash in the other."
    )
