"""Lesson 11's figures."""

from collections.abc import Callable, Mapping
from typing import Any

import torch
from matplotlib.patches import Circle, Rectangle
from torch import Tensor, nn

from course_lib.plots.canvas import (
    BLUE,
    COLOURS,
    GREY,
    ORANGE,
    Picture,
    arrow,
    box,
    heatmap,
    panels,
)


def two_blocks() -> Picture:
    """GPT-2's block above SmolLM2's."""
    rows = {
        "GPT-2": [
            "token +\nposition",
            "LayerNorm",
            "multi-head\nattention",
            "LayerNorm",
            "GELU feed-\nforward",
        ],
        "SmolLM2": [
            "token\nalone",
            "RMSNorm",
            "GQA, RoPE,\ntiles",
            "RMSNorm",
            "SwiGLU",
        ],
    }
    figure, (ax,) = panels(size=(7.5, 2.9))
    for y, colour, (name, labels) in zip((2, 0), (BLUE, ORANGE), rows.items(), strict=True):
        ax.text(-0.7, y + 0.7, name, fontweight="bold")
        for x, label in zip((0, 2.1, 4, 6.9, 8.8), labels, strict=True):
            box(ax, (x, y), label, colour, (1.55, 0.75))
        for start, end in [
            (0.78, 1.32),
            (2.88, 3.22),
            (4.78, 5.2),
            (5.5, 6.12),
            (7.68, 8.02),
            (9.58, 10),
            (10.3, 10.7),
        ]:
            arrow(ax, (start, y), (end, y))
        for start, plus in [(1.0, 5.35), (5.75, 10.15)]:
            ax.plot([start, start, plus], [y, y + 0.7, y + 0.7], color=GREY, lw=1.4)
            arrow(ax, (plus, y + 0.7), (plus, y + 0.15))
            box(ax, (plus, y), "+", GREY, (0.3, 0.3))
    ax.set(xlim=(-0.9, 10.8), ylim=(-0.5, 3))
    ax.axis("off")
    return Picture(
        figure,
        "Two Pre-LN blocks with the same wiring. SmolLM2 has RMSNorm for LayerNorm, grouped-query"
        " rotary attention for multi-head attention, and SwiGLU for the feed-forward layer.",
    )


@torch.no_grad()
def two_norms(layer_norm: nn.Module, rms_norm: nn.Module) -> Picture:
    """What each norm does to one token of six features, when it is scaled and when shifted."""
    x = torch.tensor([2.0, -1.0, 0.5, -2.5, 1.5, -0.5])
    versions = {"x": (x, "o-"), "3x": (3 * x, "x--"), "x + 3": (x + 3, "s:")}
    norms = {"input": nn.Identity(), "LayerNorm": layer_norm, "RMSNorm": rms_norm}
    figure, axes = panels(3, size=(9, 3))
    for ax, (title, norm) in zip(axes, norms.items(), strict=True):
        for label, (token, style) in versions.items():
            ax.plot(norm(token[None, None])[0, 0].tolist(), style, label=label, ms=8, mfc="none")
        ax.set(xlabel="feature", ylabel="value", title=title)
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right upper")
    return Picture(
        figure,
        "LayerNorm gives one output for x, 3x and x + 3. RMSNorm gives one output for x and 3x,"
        " and another for x + 3.",
    )


@torch.no_grad()
def gated_unit(swiglu: Callable[[int, int], nn.Module]) -> Picture:
    """One hidden unit of a ReLU layer beside one of SwiGLU, over two input features."""
    unit = swiglu(2, 1)
    for name, weight in {"gate": [[1, 0]], "up": [[0, 1]], "down": [[1], [0]]}.items():
        unit.get_parameter(f"{name}.weight").copy_(torch.tensor(weight))
    axis = torch.linspace(-3, 3, 61)
    x = torch.stack(torch.meshgrid(axis, axis, indexing="xy"), dim=-1)
    surfaces = {"ReLU(a + b)": x.sum(dim=-1).relu(), "SiLU(a) × b": unit(x)[..., 0]}
    figure, axes = panels(2, size=(7.2, 3.1))
    levels = torch.linspace(-9.5, 9.5, 20)  # zero lies inside a band, so that it is drawn white
    for ax, (title, surface) in zip(axes, surfaces.items(), strict=True):
        filled = ax.contourf(axis, axis, surface, levels=levels, cmap="RdBu_r")
        ax.set(xlabel="feature a", ylabel="feature b", title=title, aspect="equal")
    figure.colorbar(filled, ax=axes, label="the unit's output", ticks=[-8, -4, 0, 4, 8])
    return Picture(
        figure,
        "A ReLU unit is a ramp with straight contours. A gated unit is near zero where a is"
        " negative, and elsewhere follows b, in either sign, with curved contours.",
    )


def clock_hands(rotate: Callable[..., Tensor]) -> Picture:
    """The three pairs of one head of width 6, at positions 0 to 5."""
    x = torch.tensor([1.0, 1, 1, 0, 0, 0]).repeat(1, 1, 6, 1)
    turned = rotate(x, torch.arange(6)[None], 8.0)[0, 0]
    figure, axes = panels(3, size=(8.5, 3.1))
    for pair, ax in enumerate(axes):
        ax.add_patch(Circle((0, 0), 1, fill=False, color=GREY, lw=0.6))
        for position, (a, b) in enumerate(turned[:, [pair, pair + 3]].tolist()):
            arrow(ax, (0, 0), (a, b), BLUE if position else ORANGE)
            ax.text(1.16 * a, 1.16 * b, str(position), ha="center", va="center")
        ax.set(xlim=(-1.35, 1.35), ylim=(-1.35, 1.35), aspect="equal")
        ax.set(xlabel=f"feature {pair}", ylabel=f"feature {pair + 3}", title=f"pair {pair}")
    return Picture(
        figure, "Three dials with a hand for each position, each half as fast as the last."
    )


def position_scores(tables: Mapping[str, Tensor]) -> Picture:
    """Scores of one query and one key by their positions."""
    figure, axes = panels(len(tables), size=(7.4, 3.1), sharey=True)
    key, query = "position of the key", "position of the query"
    limit = max(float(scores.abs().max()) for scores in tables.values())
    for ax, (title, scores) in zip(axes, tables.items(), strict=True):
        signed: dict[str, Any] = {"cmap": "RdBu_r", "vmin": -limit, "vmax": limit}
        image = heatmap(ax, scores, xlabel=key, ylabel=query, title=title, numbers=None, **signed)
        ax.label_outer()
    figure.colorbar(image, ax=axes, label="dot product")
    return Picture(
        figure,
        "With added sinusoids the scores vary along each diagonal. With rotation every diagonal"
        " has one value.",
    )


def head_groups() -> Picture:
    """Six query heads reading six, two and one heads of keys and values."""
    figure, axes = panels(3, size=(7.6, 1.9))
    kinds = {"multi-head": 6, "grouped-query": 2, "multi-query": 1}
    for ax, (title, n_kv_heads) in zip(axes, kinds.items(), strict=True):
        group = 6 // n_kv_heads
        for shared in range(n_kv_heads):
            centre = shared * group + (group - 1) / 2
            box(ax, (centre, 0), f"kv{shared}", COLOURS[shared], (0.94, 0.5))
            for head in range(shared * group, (shared + 1) * group):
                box(ax, (head, 1.5), f"q{head}", COLOURS[shared], (0.8, 0.5))
                arrow(ax, (centre, 0.25), (head, 1.25))
        ax.set(xlim=(-0.55, 5.55), ylim=(-0.4, 1.9), title=title)
        ax.axis("off")
    return Picture(
        figure,
        "Six query heads have six heads of keys and values, or share two in adjacent groups of"
        " three, or all share one.",
    )


def tiles() -> Picture:
    """Three moments of a walk along the keys."""
    figure, axes = panels(3, size=(7.5, 2.3), sharey=True)
    for step, ax in enumerate(axes):
        for tile in range(3):
            done, now = tile < step, tile == step
            colour = ORANGE + "90" if now else BLUE + "30" if done else "white"
            ax.add_patch(Rectangle((4 * tile, 0), 4, 8, fc=colour, ec=GREY))
            words = "in\nmemory" if now else "used,\nthen\ndropped" if done else "not yet\nscored"
            ax.text(4 * tile + 2, 4, words, ha="center", va="center", fontsize=9)
        ax.set(xlim=(0, 12), ylim=(8, 0), xticks=[0, 4, 8, 12], xlabel="key", title=f"step {step}")
    axes[0].set_ylabel("query")
    return Picture(figure, "A table of scores in three tiles of four keys. One exists at a time.")


def memory_by_length(lengths: list[int], megabytes: Mapping[str, list[float]]) -> Picture:
    """The largest tensor against the length of the sequence."""
    figure, (ax,) = panels(size=(7, 3.3))
    for (label, sizes), style in zip(megabytes.items(), ("o-", "s--"), strict=True):
        ax.loglog(lengths, sizes, style, label=label)
        ax.annotate(f"  {sizes[-1]:.0f} MB", (lengths[-1], sizes[-1]), va="center")
    ax.minorticks_off()
    ax.yaxis.set_major_formatter("{x:g}")
    ax.set_xticks(lengths, [str(length) for length in lengths])
    ax.set(xlabel="tokens", ylabel="largest tensor (MB)", xmargin=0.15)
    ax.legend(frameon=False)
    return Picture(
        figure,
        "Doubling the length quadruples the largest tensor of plain attention, and only doubles"
        " that of tiled attention.",
    )
