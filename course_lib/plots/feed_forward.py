"""Figures for lesson 04."""

from itertools import pairwise

import numpy as np
import torch
import torch.nn.functional as F
from matplotlib.axes import Axes
from torch import Tensor

from course_lib.experiments.feed_forward import (
    Activation,
    Layer,
    TimesTable,
    fit_curve,
    fit_signs,
    influence,
    signs_agree,
)
from course_lib.experiments.fitting import seeded
from course_lib.multi_head import MultiHeadAttention
from course_lib.plots.canvas import BLUE, GREEN, GREY, INK, ORANGE, RED, Picture, heatmap, panels


def widen_and_narrow() -> Picture:
    figure, (ax,) = panels(size=(7, 3.6))
    ax.set(xlim=(-0.4, 3.1), ylim=(-5.4, 5))
    ax.axis("off")
    narrow, wide = np.array([-0.6, 0.6]), np.arange(8) - 3.5
    columns = [(0, narrow), (1.1, wide), (1.6, wide), (2.7, narrow)]
    for (left, starts), (right, ends) in pairwise(columns):
        is_activation = starts is ends
        pairs = (
            zip(starts, ends, strict=True)
            if is_activation
            else ((a, b) for a in starts for b in ends)
        )
        for pair in pairs:
            ax.plot([left, right], pair, color=RED if is_activation else GREY, lw=0.8)
    for (place, heights), colour in zip(columns, (BLUE, ORANGE, ORANGE, GREEN), strict=True):
        ax.scatter([place] * len(heights), heights, s=170, color=colour, zorder=3)
    for place, name in ((0.5, "up"), (1.35, "activation"), (2.2, "down")):
        ax.text(place, 4.4, name, ha="center", color=INK, weight="bold")
    for place, name in (
        (0, "one token\nd_model"),
        (1.35, "hidden units\nd_ff"),
        (2.7, "its update\nd_model"),
    ):
        ax.text(place, -5.2, name, ha="center", color=INK)
    alt = "Two features widen to eight units, each is bent alone, and they narrow to two again."
    return Picture(figure, alt)


def activations(gelu: Activation) -> Picture:
    x = torch.linspace(-3.5, 2.5, 400, requires_grad=True)
    figure, (values, slopes) = panels(2, size=(8, 3))
    for name, function, look in (("ReLU", F.relu, "--"), ("GELU", gelu, "-")):
        y = function(x)
        values.plot(x.tolist(), y.tolist(), look, lw=2, label=name)
        slopes.plot(x.tolist(), torch.autograd.grad(y.sum(), x)[0].tolist(), look, lw=2)
    values.set(xlabel="input", ylabel="output")
    slopes.set(xlabel="input", ylabel="slope")
    values.legend()
    return Picture(figure, "GELU is a ReLU with a rounded corner. Its slope changes smoothly.")


def who_affects_whom(layer_class: Layer) -> Picture:
    with seeded(1):
        layers = {"attention": MultiHeadAttention(16, 2), "feed-forward": layer_class(16, 64)}
    figure, axes = panels(2, size=(7.6, 3.5))
    for ax, (name, layer) in zip(axes, layers.items(), strict=True):
        moves = influence(layer, 5, 16)
        heatmap(ax, moves, xlabel="token that was changed", ylabel="output", title=name, vmin=0)
    alt = "How far each output moves. Attention moves them all, and the feed-forward only one."
    return Picture(figure, alt)


def _draw_grid(ax: Axes, points: Tensor, title: str) -> None:
    grid = np.array(points.tolist())
    for lines, colour in ((grid[::8], BLUE), (grid.swapaxes(0, 1)[::8], ORANGE)):
        ax.plot(lines[..., 0].T, lines[..., 1].T, color=colour, lw=1.1)
    ax.set(title=title, xlabel="feature 0", ylabel="feature 1")


def _square(reach: float, count: int) -> Tensor:
    """(count, count, 2) points that cover a square."""
    side = torch.linspace(-reach, reach, count)
    return torch.stack(torch.meshgrid(side, side, indexing="xy"), dim=-1)


def bent_grid(layer_class: Layer, choices: dict[str, Activation]) -> Picture:
    points = _square(2, 81)
    figure, (before, *axes) = panels(1 + len(choices), size=(9, 3))
    _draw_grid(before, points, "inputs")
    for ax, (name, activation) in zip(axes, choices.items(), strict=True):
        with seeded(12):  # weights that do not flatten the grid
            _draw_grid(ax, layer_class(2, 8, activation)(points), name)
    alt = (
        "The same parameters twice. With no activation the grid stays straight. With one it bends."
    )
    return Picture(figure, alt)


def same_sign(layer_class: Layer, choices: dict[str, Activation]) -> Picture:
    with seeded():
        training, unseen = torch.rand(2, 400, 2) * 2 - 1
    plane, answers = _square(1, 150), signs_agree(unseen)
    figure, axes = panels(len(choices), size=(3.9 * len(choices), 4))
    for ax, (name, activation) in zip(axes, choices.items(), strict=True):
        layer = fit_signs(layer_class, activation, training)
        verdicts = layer(plane).argmax(dim=-1)
        ax.contourf(
            *plane.movedim(-1, 0).tolist(),
            verdicts.tolist(),
            [-1, 0.5, 2],
            colors=[ORANGE, BLUE],
            alpha=0.2,
        )
        for answer, (label, colour, marker) in enumerate(
            (("signs differ", ORANGE, "x"), ("signs agree", BLUE, "o"))
        ):
            across, up = unseen[answers == answer].T.tolist()
            ax.scatter(across, up, s=12, c=colour, marker=marker, label=label)
        accuracy = (layer(unseen).argmax(dim=-1) == answers).float().mean().item()
        ax.set(title=f"{name}: {accuracy:.0%} right", xlabel="feature 0", ylabel="feature 1")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    alt = "Shading is the layer's answer. No straight line can separate the two kinds of point."
    return Picture(figure, alt)


def bends(layer_class: Layer, widths: list[int]) -> Picture:
    x = torch.linspace(-2, 2, 200)[:, None]
    y = torch.sin(3 * x)
    figure, axes = panels(len(widths), size=(2.9 * len(widths), 2.7), sharey=True)
    for ax, d_ff in zip(axes, widths, strict=True):
        ax.plot(x.tolist(), y.tolist(), ":", color=GREY, label="target")
        ax.plot(x.tolist(), fit_curve(layer_class, d_ff, x, y)(x).tolist(), lw=2, label="layer")
        ax.set(title=f"d_ff = {d_ff}", xlabel="input")
    axes[0].set_ylabel("output")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center")
    return Picture(figure, "A wave fitted with straight pieces. More units give more corners.")


def times_tables(tables: dict[str, TimesTable]) -> Picture:
    truth = np.outer(range(10), range(10))
    rows = (len(tables) + 1) // 2  # three abreast are too small to read in a narrow window
    figure, axes = panels(2, rows, size=(7.4, 3.7 * rows))
    for spare in axes[len(tables) :]:
        spare.remove()
    for ax, (name, table) in zip(axes, tables.items(), strict=False):
        answers = np.array([[table(a, b) for b in range(10)] for a in range(10)])
        is_wrong = answers != truth
        title = f"{name}: {(~is_wrong).sum()} right"
        labels = {"xlabel": "second digit", "ylabel": "first digit", "title": title}
        ax.imshow(is_wrong, cmap="Oranges", vmin=0, vmax=2)
        ax.set(**labels, xticks=range(10), yticks=range(10))
        for (a, b), answer in np.ndenumerate(answers):
            ax.text(b, a, str(answer), ha="center", va="center", size=9, color=INK)
    return Picture(figure, "Each layer's answers to the hundred products. Wrong ones are shaded.")
