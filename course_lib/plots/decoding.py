"""Lesson 09's figures."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter
from torch import Tensor

from course_lib.causal_lm import CausalLM
from course_lib.experiments.decoding import Searched, Timing, Trade, next_logits, usual_length
from course_lib.experiments.speller import ALPHABET
from course_lib.plots.canvas import (
    BLUE,
    COLOURS,
    GREY,
    INK,
    ORANGE,
    SKY,
    Picture,
    arrow,
    box,
    heatmap,
    panels,
)

PALE = "#D9D9D9"


def _ranked_bars(ax: Axes, probs: Tensor, title: str, kept: Tensor | None = None) -> None:
    order = probs[0].argsort(descending=True, stable=True).tolist()
    colours = [BLUE if kept is None or kept[0, i] > 0 else PALE for i in order]
    ax.bar([ALPHABET[i] for i in order], probs[0, order].tolist(), color=colours)
    ax.set_title(title, fontsize=10)
    ax.tick_params(axis="x", labelsize=8, length=0)
    ax.margins(x=0.01)


def _bar_panels(
    columns: int, rows: int = 1, size: tuple[float, float] | None = None
) -> tuple[Figure, list[Axes]]:
    figure, axes = panels(columns, rows, size=size or (9, 0.8 + 1.9 * rows), sharey="row")
    figure.supxlabel("next letter, likeliest first (the full stop ends the word)", fontsize=10)
    figure.supylabel("probability", fontsize=10)
    return figure, axes


def next_letters(model: CausalLM, beginnings: Sequence[str]) -> Picture:
    """The model's distribution after each beginning."""
    figure, axes = _bar_panels(1, len(beginnings), (6.6, 0.5 + 1.2 * len(beginnings)))
    for ax, text in zip(axes, beginnings, strict=True):
        _ranked_bars(ax, next_logits(model, text).softmax(dim=-1), "")
        ax.text(0.5, 0.8, f"after “{text}”", ha="center", transform=ax.transAxes, parse_math=False)
        ax.tick_params(axis="x", labelsize=10)
        ax.set_ylim(0, 1)
    return Picture(figure, f"Bar charts of the next letter after {', '.join(beginnings)}.")


def ruler(probs: Mapping[str, float], uniform: float) -> Picture:
    """Probabilities laid end to end, and a random number that lands on one of them."""
    figure, (ax,) = panels(size=(7.5, 1.8))
    edges = np.cumsum([0, *probs.values()])
    for token, (left, right), colour in zip(probs, pairwise(edges), COLOURS, strict=False):
        ax.barh(0, right - left, left=left, height=1, color=colour + "55", edgecolor=INK)
        ax.text((left + right) / 2, -0.1, f"{token}\n{right - left:.2f}", ha="center", va="center")
    arrow(ax, (uniform, 1.05), (uniform, 0.5), INK)
    ax.text(uniform, 1.1, f"u = {uniform}", ha="center")
    ax.set(xlim=(0, 1), ylim=(-0.5, 1.5), xticks=edges, yticks=[], xlabel="running total")
    ax.spines["left"].set_visible(False)
    return Picture(figure, f"Probabilities end to end from 0 to 1, with an arrow at {uniform}.")


def temperatures(
    model: CausalLM, beginning: str, temperature_softmax: Callable[[Tensor, float], Tensor]
) -> Picture:
    """One distribution, cold, as it is, and hot."""
    figure, axes = _bar_panels(3)
    for ax, temperature in zip(axes, (0.4, 1.0, 2.5), strict=True):
        probs = temperature_softmax(next_logits(model, beginning), temperature)
        _ranked_bars(ax, probs, f"after “{beginning}”, T = {temperature}")
    return Picture(figure, "The same bars at three temperatures: peaked, as they were, and flat.")


def cuts(
    model: CausalLM,
    top_k: Callable[[Tensor, int], Tensor],
    top_p: Callable[[Tensor, float], Tensor],
) -> Picture:
    """What each cut keeps of a peaked distribution and of a flat one."""
    figure, axes = _bar_panels(2, 2)
    for text, row in (("q", axes[:2]), ("ba", axes[2:])):
        probs = next_logits(model, text).softmax(dim=-1)
        results = {"k = 5": top_k(probs, 5), "p = 0.85": top_p(probs, 0.85)}
        for ax, (name, kept) in zip(row, results.items(), strict=True):
            count, mass = int((kept > 0).sum()), float(probs[kept > 0].sum())
            _ranked_bars(
                ax, probs, f"after “{text}”, {name}: {count} kept, holding {mass:.0%}", kept
            )
            ax.axvline(count - 0.5, color=INK, linestyle=":")
    return Picture(figure, "Top-k always keeps five letters. Top-p keeps few or many, as needed.")


def trade_off(sweeps: Mapping[str, Sequence[Trade]]) -> Picture:
    """Real words against different words, a line for each method."""
    figure, (ax,) = panels(size=(7, 4))
    for (name, trades), marker, colour in zip(sweeps.items(), "os^", COLOURS, strict=False):
        points = [(trade.different, trade.real) for trade in trades]
        settings = ", ".join(f"{t.setting:g}" for t in sorted(trades, key=lambda t: t.different))
        ax.plot(*zip(*points, strict=True), marker=marker, color=colour, label=f"{name} {settings}")
    ax.set(xlabel="different words, as a share of those sampled", ylabel="words in the dictionary")
    ax.margins(0.1)
    ax.set(xlim=(None, 1.03), ylim=(0, None))
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.legend(frameon=False, title="settings, from left to right", loc="lower left")
    return Picture(figure, "For each method, the share of real words falls as variety rises.")


def search_tree() -> Picture:
    """Two steps in which the greedy choice loses."""
    figure, (ax,) = panels(size=(7.5, 3.3))
    box(ax, (0, 1.5), "start", GREY, (0.8, 0.55))
    tree = [("a", 0.6, 2.5, (0.55, 0.45)), ("b", 0.4, 0.5, (0.9, 0.1))]
    notes = {"aa": ("greedy", ORANGE), "ba": ("likeliest", BLUE)}
    for first, chance, y, seconds in tree:
        box(ax, (2, y), f"{first}: {chance}", notes[first + "a"][1], (1, 0.55))
        arrow(ax, (0.4, 1.5), (1.5, y))
        ax.text(0.9, 1.5 + 0.75 * (y - 1.5), str(chance), ha="center", va="center")
        for second, then, shift in zip("ab", seconds, (0.5, -0.5), strict=True):
            note, colour = notes.get(first + second, ("", GREY))
            box(ax, (4.3, y + shift), f"{first} {second}: {chance * then:.2f}", colour, (1.2, 0.55))
            arrow(ax, (2.5, y), (3.7, y + shift))
            ax.text(3.05, y + 0.9 * shift, str(then), ha="center", va="center")
            ax.text(5, y + shift, note, va="center")
    ax.set(xlim=(-0.5, 5.8), ylim=(-0.4, 3.4))
    ax.axis("off")
    return Picture(figure, "A tree: a (0.6) leads to 0.33 at best, but b (0.4) leads to 0.36.")


def beam_effects(by_width: Sequence[Searched], by_alpha: Sequence[Searched]) -> Picture:
    """What a wider beam finds, and what length normalisation does about it."""
    figure, (score, length, normalised) = panels(3, size=(7.5, 2.9))
    widths = [str(each.width) for each in by_width]
    score.plot(widths, [each.log_probability for each in by_width], "o-")
    score.set(xlabel="beam width (α = 0)", ylabel="mean log-probability")
    length.plot(widths, [each.length for each in by_width], "o-")
    length.set(xlabel="beam width (α = 0)", ylabel="mean letters in a word")
    normalised.plot([each.alpha for each in by_alpha], [each.length for each in by_alpha], "o-")
    normalised.set(xlabel=f"α (beam width {by_alpha[0].width})", ylabel="mean letters in a word")
    normalised.sharey(length)
    for ax in (length, normalised):
        ax.axhline(usual_length(), color=GREY, linestyle="--")
    length.annotate("the dictionary", (0, usual_length()), (0, -13), textcoords="offset points")
    return Picture(figure, "Wider beams find likelier, shorter words. Alpha restores the length.")


def repeated_work(steps: int = 6) -> Picture:
    """Which positions run through the model at each step, without a cache and with one."""
    figure, axes = panels(2, size=(7.5, 3.6))
    earlier, newest = np.tri(steps, k=-1), np.eye(steps)
    colours = ListedColormap(["white", BLUE, ORANGE, SKY + "44"])
    for ax, title, code in zip(axes, ("without a cache", "with a cache"), (2, 3), strict=True):
        look: dict[str, Any] = {"numbers": None, "cmap": colours, "vmin": 0, "vmax": 3}
        grid = newest + code * earlier
        heatmap(ax, grid, xlabel="position", ylabel="step", title=title, **look)
        ax.hlines(np.arange(steps) + 0.5, -0.5, steps - 0.5, color="white")
        ax.vlines(np.arange(steps) + 0.5, -0.5, steps - 0.5, color="white")
    names = ("computed", "computed again", "looked up")
    keys = [Patch(color=colours(code), label=name) for code, name in enumerate(names, start=1)]
    figure.legend(handles=keys, loc="outside lower center", ncols=3, frameon=False)
    return Picture(figure, "Without a cache a whole triangle is computed; with one, its diagonal.")


def cache_timing(timing: Timing) -> Picture:
    """The time of each step against the number of tokens before it."""
    figure, (ax,) = panels()
    for name, seconds, marker in (("no cache", timing.plain, "x"), ("cache", timing.cached, ".")):
        label = f"{name}: {sum(seconds):.2f} s in all"
        ax.plot(1000 * np.array(seconds), marker, markersize=4, label=label)
    # One interruption by another program should not flatten the whole plot.
    top = 1200 * np.percentile(timing.plain + timing.cached, 99)
    ax.set(xlabel="tokens written so far", ylabel="milliseconds for one step", ylim=(0, top))
    ax.legend(frameon=False, loc="upper left")
    return Picture(figure, "Step time grows steadily without a cache, and hardly at all with one.")
