"""Figures for lesson 06."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from course_lib import masks
from course_lib.dot_product import attention
from course_lib.experiments.blocks import influence
from course_lib.experiments.digits import START, Run, as_row
from course_lib.experiments.fitting import seeded
from course_lib.explorer import record_attention
from course_lib.plots.canvas import Picture, heatmap, panels
from course_lib.plots.encoder import loss_and_accuracy

CausalMask = Callable[[int], Tensor]


def causal_weights(causal_mask: CausalMask) -> Picture:
    with seeded():
        q, k, v = torch.randn(3, 5, 8)
    mask = causal_mask(5)
    figure, (left, middle, right) = panels(3, size=(9, 3.4))
    heatmap(left, attention(q, k, v)[1], title="weights with no mask", vmin=0, vmax=1)
    heatmap(middle, mask, title="mask (1 = may attend)", numbers="{:.0f}")
    heatmap(right, attention(q, k, v, mask)[1], title="weights under the mask", vmin=0, vmax=1)
    return Picture(
        figure,
        "The mask is a lower triangle. Under it the first query reads only itself, and the last "
        "has the weights that it had with no mask.",
    )


def joined_masks(decoder_mask: Callable[[Tensor, int], Tensor]) -> Picture:
    words, ids = ["start", "2", "5", "pad", "pad"], torch.tensor([[1, 2, 5, 0, 0]])
    grids = {
        "causal": masks.causal_mask(5),
        "padding, broadcast": masks.padding_mask(ids, 0)[0, 0].expand(5, 5),
        "joined": decoder_mask(ids, 0)[0, 0],
    }
    figure, axes = panels(3, size=(7.4, 2.8))
    for ax, (title, grid) in zip(axes, grids.items(), strict=True):
        heatmap(ax, grid, words, words, title=title, numbers="{:.0f}")
    return Picture(
        figure,
        "The causal triangle, two blocked columns of padding, and what both allow. No row of the "
        "joined mask is empty.",
    )


def gradient_map(decoder: Callable[..., nn.Module], causal_mask: CausalMask) -> Picture:
    with seeded():
        stack = decoder(3, 8, 2, 16).eval()
        x, memory = torch.randn(1, 6, 8), torch.randn(1, 4, 8)
    mask = causal_mask(6)
    maps = [
        ("no mask", "target", influence(lambda x: stack(x, memory), x)),
        ("causal mask", "target", influence(lambda x: stack(x, memory, mask), x)),
        ("causal mask", "memory", influence(lambda memory: stack(x, memory, mask), memory)),
    ]
    figure, axes = panels(3, size=(8, 3.1), width_ratios=(6, 6, 4))
    for ax, (title, wiggled, sizes) in zip(axes, maps, strict=True):
        labels = {"xlabel": f"position in the {wiggled}", "ylabel": "position in the output"}
        heatmap(ax, sizes, None, None, **labels, title=title, numbers="{:.2f}", vmin=0, vmax=1.5)
        ax.label_outer()
        for row, column in np.argwhere(sizes.numpy() == 0):
            ax.texts[row * sizes.shape[1] + column].set(text="0", weight="bold")
    return Picture(
        figure,
        "The size of each output's gradient with respect to each input, through three blocks. A "
        "bold 0 is exactly zero. The mask zeroes all that is above the diagonal, and every output "
        "still depends on all of the memory.",
    )


def sorting_training(masked: Run, unmasked: Run) -> Picture:
    return loss_and_accuracy(
        {"causal mask": masked, "no mask": unmasked},
        "Both training losses fall to nearly zero. Writing on its own, the masked decoder gets "
        "nearly every digit right, and the unmasked one gets most of them wrong.",
    )


def sorting_maps(masked: Run, unmasked: Run, digits: list[int]) -> Picture:
    row = as_row(digits)
    written = sorted(row[0].tolist())
    inputs = row, torch.tensor([[START, *written]])
    labels = ["start", *map(str, written)]
    figure, axes = panels(2, size=(7.6, 3.6))
    runs = {"causal mask": masked, "no mask": unmasked}
    for ax, (title, run) in zip(axes, runs.items(), strict=True):
        layers = record_attention(run.model, *inputs, only="self_attn")
        weights = torch.cat(list(layers.values())).mean(dim=(0, 1))
        image = heatmap(ax, weights, labels, labels, title=title, numbers=None, vmin=0, vmax=1)
    figure.colorbar(image, ax=axes, label="weight", shrink=0.8)
    return Picture(
        figure,
        "Self-attention as in training, averaged over heads and layers. The masked decoder reads "
        "its past. The unmasked one puts much of its weight just above the diagonal.",
    )
