"""Figures for lesson 03."""

import math

import numpy as np
import torch
from matplotlib.axes import Axes

from course_lib.experiments.depth import (
    SYMBOLS,
    NormClass,
    Wiring,
    among_other_tokens,
    sizes_by_depth,
    train_shifter,
)
from course_lib.experiments.fitting import seeded
from course_lib.plots.canvas import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    Picture,
    arrow,
    box,
    heatmap,
    panels,
)


def through_depth(wirings: dict[str, Wiring], weight_scale: float, alt: str) -> Picture:
    figure, axes = panels(2, size=(8.4, 3.1))
    for index, (name, wiring) in enumerate(wirings.items()):
        for ax, sizes in zip(axes, sizes_by_depth(wiring, weight_scale), strict=True):
            ax.semilogy(sizes, ("--", "-", ":")[index % 3], lw=2, label=name)
    titles = ("forward, left to right", "backward, right to left")
    for ax, title, what in zip(axes, titles, ("tokens", "gradient"), strict=True):
        ax.set(title=title, xlabel="depth, from input to output", ylabel=f"size of the {what}")
    axes[0].legend()
    return Picture(figure, alt)


def before_and_after(norm_class: NormClass) -> Picture:
    with seeded():
        x = torch.randn(4, 16) * torch.tensor([[1], [0.2], [6], [2]])
    x = x + torch.tensor([[0], [8], [0], [-10]])
    figure, axes = panels(2, size=(8, 2.9))
    for ax, title, tokens in zip(
        axes, ("before", "after"), (x, norm_class(16)(x[None])[0]), strict=True
    ):
        ax.axvline(0, color=GREY, lw=0.8)
        for row, features in enumerate(tokens.tolist()):
            ax.scatter(features, [row] * len(features), s=22, alpha=0.8)
        ax.set(title=title, xlabel="value of a feature", ylabel="token", yticks=range(4))
    alt = "Four tokens with different centres and spreads. Afterwards all have mean 0 and spread 1."
    return Picture(figure, alt)


def layer_against_batch(norm_class: NormClass) -> Picture:
    figure, (layer, batch, measured) = panels(3, size=(7.6, 2.8), width_ratios=(1, 1, 1.7))
    for ax, title, pooled in ((layer, "LayerNorm", np.s_[0]), (batch, "BatchNorm", np.s_[:, 0])):
        grid = np.zeros((6, 5))
        grid[pooled] = 0.5
        grid[0, 0] = 1
        heatmap(ax, grid, xlabel="feature", ylabel="token of the batch", title=title, numbers=None)
    shifts = np.linspace(-4, 4, 17).tolist()
    outputs = among_other_tokens(norm_class, shifts)
    for (name, line), look in zip(outputs.items(), ("-", "--"), strict=True):
        measured.plot(shifts, line, look, lw=2, label=name)
    measured.set(xlabel="number added to the other tokens", ylabel="output for the dark entry")
    measured.legend()
    alt = (
        "The dark entry is measured against its row by LayerNorm and its column by BatchNorm. "
        "Only BatchNorm's output moves when the other tokens change."
    )
    return Picture(figure, alt)


def _placement(ax: Axes, title: str, stages: list[str]) -> None:
    """A column of stages from the bottom up, with the skip path running beside it to the add."""
    colours = {"LayerNorm": ORANGE, "sublayer": BLUE, "add": GREEN}
    ax.set(xlim=(-2.3, 3.3), ylim=(-0.4, 5.6))
    ax.set_title(title, x=2.3 / 5.6)  # above the boxes
    ax.axis("off")
    for level, stage in enumerate(["input", *stages, "output"]):
        height = 1.3 * level
        box(ax, (0, height), stage, colours.get(stage, GREY))
        if level:
            arrow(ax, (0, height - 1), (0, height - 0.3))
            ax.text(0.2, height - 0.65, "(batch, seq, d_model)", va="center", size=8.5, color=GREY)
    joins = 1.3 * (1 + stages.index("add"))
    ax.plot([0, -1.5, -1.5], [0.55, 0.55, joins], color=GREEN, lw=2.4)
    arrow(ax, (-1.5, joins), (-0.8, joins), GREEN, lw=2.4)
    ax.text(-1.8, (0.55 + joins) / 2, "skip path", rotation=90, ha="center", va="center", color=INK)


def placements() -> Picture:
    figure, (post, pre) = panels(2, size=(6.8, 3.8))
    _placement(post, "Post-LN", ["sublayer", "add", "LayerNorm"])
    _placement(pre, "Pre-LN", ["LayerNorm", "sublayer", "add"])
    alt = "In Post-LN the skip path joins before the norm. In Pre-LN it goes round the norm."
    return Picture(figure, alt)


def warm_up_race(wirings: dict[str, Wiring], rates: list[float], seed: int = 0) -> Picture:
    figure, axes = panels(len(rates), size=(3.8 * len(rates), 3.5))
    for ax, rate in zip(axes, rates, strict=True):
        for index, (name, wiring) in enumerate(wirings.items()):
            for warm_up, look in ((False, "-"), (True, ":")):
                _, losses = train_shifter(wiring, rate, warm_up, seed)
                label = f"{name}, with warm-up" if warm_up else name
                ax.plot(losses, look, color=(BLUE, ORANGE, GREEN)[index % 3], lw=1.8, label=label)
        ax.axhline(math.log(SYMBOLS), color=GREY, lw=0.8, zorder=0)
        ax.set(title=f"learning rate {rate:g}", xlabel="training step", ylabel="loss")
        ax.set_ylim(-0.05, 3.6)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    alt = "Training loss of both placements, with and without warm-up. The grey line is guessing."
    return Picture(figure, alt)
