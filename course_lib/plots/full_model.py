"""Figures for lesson 07."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from matplotlib.ticker import PercentFormatter
from torch import Tensor, nn

from course_lib.experiments.fitting import seeded
from course_lib.experiments.pronouncing import Reading, base_model_shares, pass_times
from course_lib.experiments.scale import sized
from course_lib.plots.canvas import GREY, Picture, heatmap, panels
from course_lib.positions import sinusoidal_positions
from course_lib.training import Evaluation
from course_lib.training.evaluation import Decode


def embedded_word(token_embedding: Callable[..., Any], word: str = "banana") -> Picture:
    letters, d_model = sorted(set(word)), 16
    with seeded():
        embedding = token_embedding(len(letters), d_model)
        nn.init.normal_(embedding.tokens.weight, std=d_model**-0.5)
    whole = embedding(torch.tensor([[letters.index(letter) for letter in word]]))[0]
    table = sinusoidal_positions(len(word), d_model)
    grids = {"scaled tokens": whole - table, "positions": table, "their sum": whole}
    figure, axes = panels(3, size=(7.2, 2.4))
    look: dict[str, Any] = {
        "numbers": None,
        "cmap": "RdBu_r",
        "vmin": -3,
        "vmax": 3,
        "aspect": "auto",
    }
    for ax, (title, grid) in zip(axes, grids.items(), strict=True):
        image = heatmap(ax, grid, [*word], None, xlabel="feature", ylabel="", title=title, **look)
    axes[0].set_ylabel("token")
    figure.colorbar(image, ax=axes, label="entry")
    return Picture(
        figure,
        "Equal letters have equal token vectors. Once the positions, which are of like size, have "
        "been added, their rows are alike but no longer equal.",
    )


def parameter_shares(transformer: Callable[..., nn.Module]) -> Picture:
    shares = base_model_shares(transformer)
    figure, (ax,) = panels(size=(6.6, 2.4))
    kinds = sorted(shares, key=shares.__getitem__)
    ax.bar_label(ax.barh(kinds, [shares[kind] for kind in kinds]), fmt="{:.2%}", padding=3)
    ax.set(xlabel="share of the base model's parameters", xlim=(0, 0.47))
    ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return Picture(
        figure,
        "Feed-forward layers hold two fifths of the parameters. The token table holds three "
        "tenths, and so do all the attention layers together. Norms hold almost none.",
    )


def surprise(sequence_loss: Callable[[Tensor, Tensor, int], Tensor], vocab: int) -> Picture:
    def loss(chance: float) -> float:
        chances = torch.full((1, 1, vocab), (1 - chance) / (vocab - 1))
        chances[..., 1] = chance
        return float(sequence_loss(chances.log(), torch.tensor([[1]]), 0))

    chances = np.geomspace(0.003, 0.999, 80).tolist()
    figure, (ax,) = panels(size=(6, 3))
    ax.plot(chances, list(map(loss, chances)))
    for chance, name in ((1 / vocab, f"a blind guess among {vocab}"), (0.5, "an even chance")):
        point = chance, loss(chance)
        ax.plot(*point, "o", color=GREY)
        ax.annotate(f"{name}: {point[1]:.2f}", point, xytext=(8, 5), textcoords="offset points")
    ax.set(xlabel="probability given to the right token", ylabel="loss", ylim=(0, None))
    return Picture(
        figure, "The loss is zero at a probability of one, and rises without limit towards zero."
    )


def one_pass_or_many(transformer: Callable[..., Any], decode: Decode) -> Picture:
    lengths: tuple[int, ...] = sized((1, 2, 4, 8, 16, 32, 64), (1, 2, 4))
    figure, (ax,) = panels(size=(6.4, 3.2))
    times = pass_times(transformer, decode, lengths)
    for (name, seconds), style in zip(times.items(), ("o-", "s--"), strict=True):
        ax.loglog(lengths, [1000 * each for each in seconds], style, label=name)
    ax.set_xticks(lengths, list(map(str, lengths)))
    ax.set_xticks([], minor=True)
    ax.yaxis.set_major_formatter("{x:g}")
    ax.yaxis.set_minor_formatter("")
    ax.set(xlabel="tokens in the target", ylabel="milliseconds")
    ax.legend(frameon=False)
    return Picture(
        figure,
        "Time against length, on logarithmic axes. Scoring a known target in one pass costs "
        "little more as it gets longer. Writing it a token at a time costs a pass for each token.",
    )


def errors_by_length(result: Evaluation) -> Picture:
    wrong = defaultdict(list)
    for example, output in zip(result.examples, result.outputs, strict=True):
        wrong[min(max(len(example.source), 4), 12)].append(output not in example.targets)
    lengths = sorted(wrong)
    names = [{4: "up to 4", 12: "12 or more"}.get(length, str(length)) for length in lengths]
    figure, (ax,) = panels(size=(7.5, 2.9))
    ax.bar_label(ax.bar(names, [np.mean(wrong[length]) for length in lengths]), fmt="{:.0%}")
    ax.set(xlabel="letters in the word", ylabel="word error rate", ymargin=0.1)
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return Picture(figure, "The share of unseen words with a mistake, by the length of the word.")


def alignment(*readings: Reading) -> Picture:
    """The last decoder layer's cross-attention for each word."""
    widths = [len(reading.letters) + 2 for reading in readings]
    size = (min(9, 1.5 + 0.32 * sum(widths)), 3.8)
    figure, axes = panels(len(readings), size=size, width_ratios=widths)
    for ax, reading in zip(axes, readings, strict=True):
        weights, written = reading.cross_attention()[-1], [*reading.sounds, "end"]
        labels = {"xlabel": "letter read", "ylabel": "sound being written"}
        image = heatmap(
            ax, weights, written, reading.letters, **labels, numbers=None, vmin=0, vmax=1
        )
    figure.colorbar(image, ax=axes, label="weight", shrink=0.8)
    said = "; ".join(map(repr, readings))
    return Picture(figure, f"Cross-attention in the last layer, averaged over its heads. {said}.")
