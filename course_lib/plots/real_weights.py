"""Lesson 10's figures."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from matplotlib.axes import Axes
from torch import Tensor

from course_lib.plots.canvas import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    Picture,
    arrow,
    box,
    heatmap,
    panels,
)


def three_models() -> Picture:
    """Which of the course's stacks each published model is."""
    columns = [
        (0.0, "DistilBERT", "The [MASK] landed", "6 × EncoderBlock\nPost-LN, sees all", "plane"),
        (2.5, "DistilGPT2", "a cup of", "6 × EncoderBlock\nPre-LN, causal", "tea"),
        (5.0, "", "sound", "4 × EncoderBlock\nPre-LN, sees all", ""),
        (7.5, "", "This is a", "4 × DecoderBlock\nPre-LN, causal", "test"),
    ]
    figure, (ax,) = panels(size=(7.4, 3.6))
    for x, title, given, stack, result in columns:
        ax.text(x, 4.3, title, ha="center", fontweight="bold")
        ax.text(x, -0.15, given, ha="center", style="italic")
        box(
            ax,
            (x, 0.75),
            "convolutions" if given == "sound" else "token + position",
            GREEN,
            (1.9, 0.5),
        )
        box(ax, (x, 1.8), stack, ORANGE if "Decoder" in stack else BLUE, (1.9, 0.9))
        steps = [(0.15, 0.5), (1.0, 1.35)]
        if result:
            box(ax, (x, 2.85), "token table again", GREEN, (1.9, 0.5))
            ax.text(x, 3.6, result, ha="center", style="italic")
            steps += [(2.25, 2.6), (3.1, 3.45)]
        for low, high in steps:
            arrow(ax, (x, low), (x, high))
    ax.text(6.25, 4.3, "Whisper-tiny", ha="center", fontweight="bold")
    arrow(ax, (5.95, 1.8), (6.55, 1.8))
    ax.text(6.25, 2.35, "memory", ha="center", fontsize=9)
    ax.set(xlim=(-1.1, 8.6), ylim=(-0.3, 4.6))
    ax.axis("off")
    return Picture(
        figure,
        "DistilBERT and DistilGPT2 are each a stack of six encoder blocks, the second under a"
        " causal mask. Whisper is four encoder blocks whose memory feeds four decoder blocks.",
    )


def learned_positions(table: Tensor) -> Picture:
    """How alike the rows of a learned position table are, and its most varied columns."""
    figure, (left, right) = panels(2, size=(7.5, 3.2), width_ratios=[1, 1.1])
    rows = F.normalize(table.detach().cpu(), dim=-1)
    image = left.imshow((rows @ rows.T).numpy(), cmap="RdBu_r", vmin=-1, vmax=1)
    left.set(xlabel="position", ylabel="position", title="cosine of two rows")
    figure.colorbar(image, ax=left, ticks=[-1, 0, 1])
    for column, dashes in zip(
        table[1:].std(dim=0).topk(3).indices.tolist(), ("-", "--", ":"), strict=True
    ):
        right.plot(range(1, len(table)), table[1:, column].tolist(), dashes, label=f"{column}")
    right.set(xlabel="position", ylabel="value", title="the most varied features")
    right.margins(y=0.25)
    right.legend(loc="lower center", ncols=3, frameon=False, columnspacing=1, borderpad=0)
    return Picture(
        figure,
        "Nearby positions have similar learned vectors, and single features rise and fall"
        " in smooth waves along the 1,024 positions.",
    )


def fused_matrix(split_qkv: Callable[[Tensor], Sequence[Tensor]]) -> Picture:
    """A numbered fused matrix, and where each entry goes."""
    fused = torch.arange(12.0).reshape(2, 6)
    figure, axes = panels(4, size=(7.4, 1.8), width_ratios=[3, 1, 1, 1])
    look: dict[str, Any] = {"numbers": "{:.0f}", "vmin": 0, "vmax": 11}
    heatmap(axes[0], fused, xlabel="output", ylabel="input", title="c_attn", **look)
    for edge in (1.5, 3.5):
        axes[0].axvline(edge, color=ORANGE, lw=3)
    for ax, role, weight in zip(axes[1:], "qkv", split_qkv(fused), strict=True):
        heatmap(ax, weight, xlabel="input", ylabel="output", title=f"{role}_proj", **look)
    return Picture(figure, "A 2 by 6 matrix is cut into three 2 by 2 blocks, each then transposed.")


def _bars(ax: Axes, values: Mapping[str, float], digits: int, colours: Sequence[str]) -> None:
    bars = ax.barh(range(len(values)), list(values.values()), color=colours)
    ax.bar_label(bars, fmt=f"%.{digits}f", padding=3)
    ax.set_yticks(range(len(values)), list(values), parse_math=False)
    ax.invert_yaxis()
    ax.margins(x=0.14)


def compared(values: Mapping[str, float], measure: str, alt: str, digits: int = 2) -> Picture:
    """One bar for each way of running a model. Blue ones equal the first, the right way."""
    figure, (ax,) = panels(size=(7.5, 0.9 + 0.4 * len(values)))
    shown = [round(value, digits) for value in values.values()]
    _bars(ax, values, digits, [BLUE if value == shown[0] else ORANGE for value in shown])
    ax.set(xlabel=measure, ylabel="how it was run")
    return Picture(figure, f"{alt} A bar is blue if it equals the first.")


def next_tokens(probabilities: Mapping[str, float], text: str) -> Picture:
    """A model's likeliest continuations."""
    figure, (ax,) = panels(size=(7.5, 2.8))
    _bars(ax, {repr(token): value for token, value in probabilities.items()}, 2, [BLUE])
    ax.set(xlabel="probability", ylabel="next token")
    ax.set_title(f"{text} …", parse_math=False)
    listed = ", ".join(map(str.strip, probabilities))
    return Picture(figure, f"The likeliest tokens after '{text}': {listed}.")


def padded_masks(positions_and_mask: Callable[[Tensor], tuple[Tensor, Tensor]]) -> Picture:
    """Positions and mask for a full prompt and for one that is padded on the left."""
    prompts = [["She", "had", "a", "cup", "of"], ["pad", "pad", "A", "cup", "of"]]
    positions, mask = positions_and_mask(torch.tensor([[w != "pad" for w in p] for p in prompts]))
    figure, axes = panels(2, size=(7.5, 3.4))
    for row, (ax, words) in enumerate(zip(axes, prompts, strict=True)):
        title = f"positions {positions[row].tolist()}"
        heatmap(ax, mask[row, 0], words, words, title=title, numbers="{:.0f}", vmin=0, vmax=1.3)
    return Picture(
        figure,
        "Two masks. The full prompt has a plain triangle. In the padded one the triangle starts at"
        " the first real token, and each padding row allows only itself.",
    )


def pronoun_heads(swing: Tensor) -> Picture:
    """How strongly every head's attention follows the meaning of "it"."""
    figure, (ax,) = panels(size=(7.5, 3.6))
    limit = float(swing.abs().max())
    title = "Swing towards the right noun"
    look: dict[str, Any] = {"cmap": "RdBu_r", "vmin": -limit, "vmax": limit}
    heatmap(ax, swing.round(decimals=2) + 0.0, xlabel="head", ylabel="layer", title=title, **look)
    layer, head = divmod(int(swing.argmax()), swing.shape[1])
    return Picture(
        figure, f"Most heads barely swing. The largest swing is in layer {layer}, head {head}."
    )


def pronoun_looks(looks: Sequence[tuple[list[str], Tensor]], layer: int, head: int) -> Picture:
    """One head's weights from "it", in two sentences that differ in one word."""
    figure, axes = panels(rows=2, size=(8.5, 4), sharey=True)
    for ax, (tokens, weights), colour in zip(axes, looks, (BLUE, ORANGE), strict=True):
        heights = weights[layer, head].tolist()
        bars = ax.bar(range(len(tokens)), heights, color=colour)
        ax.bar_label(bars, [f"{v:.2f}" if v > 0.015 else "" for v in heights], fontsize=8)
        ax.set_xticks(range(len(tokens)), tokens, parse_math=False, fontsize=9)
        ax.set(ylabel='weight from "it"', ymargin=0.15)
    axes[0].set_title(f"Layer {layer}, head {head}")
    axes[1].set_xlabel("key")
    return Picture(figure, "Where 'it' looks in each sentence: the last word moves the weights.")


def sound(samples: Tensor, features: Tensor, rate: int, hop: int) -> Picture:
    """A clip as air pressure, and as the features that Whisper reads."""
    figure, (top, bottom) = panels(rows=2, size=(7.5, 4), sharex=True, height_ratios=[1, 2])
    top.plot((torch.arange(len(samples)) / rate).numpy(), samples.numpy(), lw=0.4, color=GREY)
    top.set(ylabel="pressure")
    extent = (0, len(samples) / rate, 0, len(features))
    heard = features[:, : len(samples) // hop].numpy()
    image = bottom.imshow(heard, origin="lower", aspect="auto", extent=extent, cmap="magma")
    bottom.set(xlabel="seconds", ylabel="mel band (low to high pitch)")
    figure.colorbar(image, ax=bottom, label="log loudness")
    return Picture(figure, "A waveform above its log-mel features, where speech shows as stripes.")


def listening(tokens: list[str], weights: Tensor) -> Picture:
    """Cross-attention from each token of a transcript to the sound."""
    figure, (ax,) = panels(size=(7.5, 3.6))
    seconds = weights.shape[1] * 0.02
    look: dict[str, Any] = {
        "aspect": "auto",
        "extent": (0, seconds, len(tokens) - 0.5, -0.5),
        "numbers": None,
    }
    image = heatmap(ax, weights, tokens, xlabel="seconds", ylabel="token being chosen", **look)
    figure.colorbar(image, ax=ax, label="weight")
    return Picture(figure, "The weights run down a diagonal: later words read later sound.")
