"""Figures about training."""

from collections.abc import Callable, Mapping, Sequence
from itertools import cycle
from textwrap import fill

import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter
from torch import Tensor

from course_lib.errors import InputError
from course_lib.experiments.ablations import TrainedRun
from course_lib.palette import COLOURS
from course_lib.plots.canvas import BLUE, GREY, INK, ORANGE, RED, SKY, Picture, heatmap, panels
from course_lib.training import History, edit_distance

LINE_STYLES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))


def loss_curve(history: History) -> Picture:
    """The loss of every step, and its running mean."""
    if not history:
        raise InputError("There are no steps to show yet: run the cell that trains the model.")
    figure, (ax,) = panels()
    ax.plot(history.losses, color=SKY, lw=0.6, label="each batch")
    ax.plot(_running_mean(history.losses), color=BLUE, lw=2, label="mean of the last 25")
    ax.set(xlabel="step", ylabel="training loss", ylim=(0, None))
    ax.legend(frameon=False)
    return Picture(
        figure, "The training loss against the step, batch by batch and as a running mean."
    )


def smoothing_curves(
    loss: Callable[[Tensor, Tensor, int, float], Tensor], vocab: int = 42
) -> Picture:
    """The loss as the right token's logit pulls ahead of all the others."""
    figure, (ax,) = panels()
    leads = np.linspace(2, 14, 61)
    target = torch.tensor([[1]])
    is_target = torch.arange(vocab).view(1, 1, -1) == 1
    for smoothing, style in zip((0.0, 0.05, 0.2), LINE_STYLES, strict=False):
        losses = [float(loss(is_target * float(lead), target, 0, smoothing)) for lead in leads]
        (line,) = ax.plot(leads, losses, ls=style, label=f"smoothing {smoothing:g}")
        if smoothing:
            ax.plot(leads[np.argmin(losses)], min(losses), "o", color=line.get_color())
    ax.set(xlabel=f"lead of the right logit over the other {vocab - 1}", ylabel="loss")
    ax.legend(frameon=False)
    return Picture(
        figure,
        "Loss against the right logit's lead. Without smoothing it falls for ever. With smoothing "
        "it has a lowest point, marked with a dot, and rises after it.",
    )


def schedules(learning_rate: Callable[[int, int, int, float], float]) -> Picture:
    """The course's schedule beside that of the 2017 paper."""
    figure, (ax,) = panels()
    total, warmup, peak = 1000, 100, 0.003
    counted = np.arange(1, total + 1)
    paper = peak * np.minimum(counted / warmup, np.sqrt(warmup / counted))
    ax.plot(
        [learning_rate(step, total, warmup, peak) for step in range(total)], label="linear decay"
    )
    ax.plot(paper, ls="--", label="2017: inverse square root")
    ax.axvspan(0, warmup, color=GREY, alpha=0.12, lw=0, label="warm-up")
    ax.set(xlabel="step", ylabel="learning rate", ylim=(0, None))
    ax.legend(frameon=False)
    return Picture(
        figure,
        "Two schedules rise together for 100 steps. One then falls in a straight line to zero; "
        "the other curves down and is still at a third of its peak at step 1000.",
    )


def batch_padding(
    lengths: list[int],
    batches_by_length: Callable[[list[int], int], list[list[int]]],
    max_tokens: int,
) -> Picture:
    """The same words batched as they come, and batched by length."""
    by_length = batches_by_length(list(lengths), max_tokens)
    as_they_come = [a.tolist() for a in np.array_split(np.arange(len(lengths)), len(by_length))]
    figure, axes = panels(2, size=(7.5, 4.2), sharey=True)
    for ax, batches, title in zip(
        axes, (as_they_come, by_length), ("as they come", "by length"), strict=True
    ):
        rows = [lengths[i] for batch in batches for i in batch]
        widths = [max(lengths[i] for i in batch) for batch in batches for _ in batch]
        places = np.arange(max(lengths))
        grid = np.add(places < np.c_[rows], places < np.c_[widths], dtype=int)
        ax.imshow(grid, cmap=ListedColormap(["white", ORANGE, BLUE]), vmin=0, vmax=2, aspect="auto")
        for edge in np.cumsum([len(batch) for batch in batches])[:-1]:
            ax.axhline(edge - 0.5, color=INK, lw=1)
        ax.set(xlabel="position", title=f"{title}: {1 - sum(rows) / sum(widths):.0%} padding")
        ax.locator_params(integer=True)
    axes[0].set_ylabel("word (lines divide the batches)")
    key = [Patch(color=BLUE, label="letter"), Patch(color=ORANGE, label="padding")]
    axes[1].legend(handles=key, loc="upper right")
    return Picture(
        figure,
        "Words as bars of letters, with the padding of their batch. Batches of words as they come "
        "hold much padding; batches sorted by length hold little.",
    )


def gradient_norms(history: History, max_norm: float) -> Picture:
    """The joint norm at each step, and the steps at which it was clipped."""
    figure, (ax,) = panels()
    norms = np.array(history.gradient_norms)
    (clipped,) = np.nonzero(norms > max_norm)
    ax.plot(norms, lw=0.8, label="before clipping")
    ax.plot(clipped, norms[clipped], "x", color=RED, ms=4, label=f"clipped: {len(clipped)} steps")
    ax.axhline(max_norm, color=GREY, ls="--", label="max_norm")
    ax.set(xlabel="step", ylabel="joint norm of the gradients", ylim=(0, None))
    ax.legend(frameon=False)
    return Picture(
        figure, "The gradient's norm at each step, with crosses where it passes the limit."
    )


def singular_values(gradient: Tensor, orthogonalize: Callable[[Tensor, int], Tensor]) -> Picture:
    """A gradient's strength in each direction, after more and more Newton-Schulz steps."""
    figure, (ax,) = panels()
    for steps, style in zip((0, 1, 3, 5), LINE_STYLES, strict=False):
        values = torch.linalg.svdvals(orthogonalize(gradient.clone(), steps)).tolist()
        ax.semilogy(values, ls=style, label=f"steps = {steps}")
    ax.set(xlabel="direction, strongest first", ylabel="singular value", ylim=(1e-4, 2))
    figure.legend(frameon=False, loc="outside right center")
    return Picture(
        figure,
        "Singular values of a gradient on a logarithmic scale. At first a few are far above the "
        "rest. Each step lifts the small ones, and after five many are near one.",
    )


def edit_table(
    written: Sequence[str],
    right: Sequence[str],
    distance: Callable[[Sequence[str], Sequence[str]], int] = edit_distance,
) -> Picture:
    """The distance between every beginning of one sequence and every beginning of the other."""
    rows, columns = range(len(written) + 1), range(len(right) + 1)
    table = [[distance(written[:i], right[:j]) for j in columns] for i in rows]
    figure, (ax,) = panels(size=(4.8, 3.4))
    labels = ["nothing", *written], ["nothing", *right]
    heatmap(
        ax,
        table,
        *labels,
        xlabel="right, up to here",
        ylabel="written, up to here",
        numbers="{:.0f}",
    )
    return Picture(figure, f"A table of edit distances, with {table[-1][-1]} in its last corner.")


def comparison(outcomes: Mapping[str, TrainedRun]) -> Picture:
    """Each run's training loss, and its error rates on the validation words."""
    figure, (left, right) = panels(2, size=(7.4, 3.5), width_ratios=[1.1, 1])
    # The control looks the same in every figure, wherever it is listed.
    others = cycle(zip(COLOURS[1:], LINE_STYLES[1:], strict=False))
    for name, outcome in outcomes.items():
        colour, style = (BLUE, "-") if "control" in name else next(others)
        left.plot(_running_mean(outcome.history.losses), color=colour, ls=style, label=name)
    left.set(xlabel="step", ylabel="training loss (mean of 25 steps)", yscale="log")
    left.yaxis.set_major_formatter("{x:g}")
    left.yaxis.set_minor_formatter(
        lambda loss, _: f"{loss:g}" if round(loss, 1) in (0.6, 0.8, 1.5, 2, 3) else ""
    )
    left.legend(frameon=False)
    _error_bars(right, outcomes)
    return Picture(
        figure,
        f"The training losses and error rates of {len(outcomes)} runs. Lower is better in both.",
    )


def _error_bars(ax: Axes, outcomes: Mapping[str, TrainedRun]) -> None:
    places = np.arange(len(outcomes))
    scores = [outcome.evaluation for outcome in outcomes.values()]
    words = [score.word_error_rate for score in scores]
    phonemes = [score.phoneme_error_rate for score in scores]
    for offset, rates, name, colour in (
        (-0.2, words, "word", GREY),
        (0.2, phonemes, "phoneme", SKY),
    ):
        bars = ax.barh(places + offset, rates, 0.38, color=colour, label=name)
        ax.bar_label(bars, fmt="{:.0%}", padding=2, fontsize=9)
    ax.set_yticks(places, [fill(name, 12) for name in outcomes])
    ax.invert_yaxis()
    ax.set(xlabel="error rate on validation words", xlim=(0, 1.15 * max(1, *phonemes)))
    ax.locator_params(axis="x", nbins=3)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(frameon=False, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))


def _running_mean(values: Sequence[float], window: int = 25) -> list[float]:
    return [float(np.mean(values[max(0, i - window) : i])) for i in range(1, len(values) + 1)]
