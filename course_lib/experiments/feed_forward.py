"""Measurements for lesson 04."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from course_lib.errors import InputError
from course_lib.experiments.fitting import fit, seeded
from course_lib.experiments.scale import sized

Activation = Callable[[Tensor], Tensor]
Layer = Callable[..., nn.Module]


def influence(layer: Callable[[Tensor], Tensor], seq: int, d_model: int) -> Tensor:
    """Entry (i, j) is how far output i moves when token j is replaced by another."""
    with seeded(), torch.no_grad():
        x = torch.randn(1, seq, d_model)
        moves = []
        for token in range(seq):
            changed = x.clone()
            changed[0, token] = torch.randn(d_model)
            moves.append((layer(changed) - layer(x))[0].norm(dim=-1))
    return torch.stack(moves, dim=1)


def _trained(
    build: Callable[[], nn.Module],
    x: Tensor,
    y: Tensor,
    loss: Callable[[Tensor, Tensor], Tensor],
    seed: int,
) -> nn.Module:
    steps = sized(600, 60)
    with seeded(seed):
        layer = build()

    def batch_loss(device: torch.device) -> Tensor:
        return loss(layer(x.to(device)), y.to(device))

    fit(layer, batch_loss, steps, lambda step: 0.03 * min(1, 2 * (1 - step / steps)))
    return layer


def fit_curve(layer_class: Layer, d_ff: int, x: Tensor, y: Tensor, seed: int = 0) -> nn.Module:
    """A ReLU layer of model width 1, trained to turn x into y."""

    def build() -> nn.Module:
        # Corners that start at random bunch up, and more units then fit no better.
        layer: Any = layer_class(1, d_ff)
        corners = torch.linspace(x.min().item(), x.max().item(), d_ff + 2)[1:-1]
        layer.up.weight.data = 2 * torch.where(corners < 0, -1.0, 1.0)[:, None]
        layer.up.weight.data[1::2] *= -1
        layer.up.bias.data = -corners * layer.up.weight.data[:, 0]
        return layer

    return _trained(build, x, y, F.mse_loss, seed)


def signs_agree(points: Tensor) -> Tensor:
    return (points.prod(dim=-1) > 0).long()


def fit_signs(
    layer_class: Layer, activation: Activation, points: Tensor, seed: int = 0
) -> nn.Module:
    """A layer whose two outputs are scores for "the signs differ" and "the signs agree"."""
    answers = signs_agree(points)
    return _trained(lambda: layer_class(2, 8, activation), points, answers, F.cross_entropy, seed)


def _two_digits(pairs: Tensor) -> Tensor:
    """(..., 2) digits as (..., 20) features: ten for the first digit and ten for the second."""
    return F.one_hot(pairs, 10).flatten(-2).float()


@dataclass(frozen=True)
class TimesTable:
    """A layer that reads two digits and writes the two digits of their product."""

    layer: nn.Module

    def __call__(self, first: int, second: int) -> int:
        if first not in range(10) or second not in range(10):
            raise InputError("The layer knows only the digits 0 to 9.")
        scores = self.layer(_two_digits(torch.tensor([first, second]).long()))
        tens, units = scores.view(2, 10).argmax(dim=-1).tolist()
        return 10 * tens + units


def learn_times_table(
    layer_class: Layer,
    d_ff: int,
    activation: Activation,
    leave_out: tuple[int, int] | None = None,
    seed: int = 0,
) -> TimesTable:
    """Train on all hundred products, or on all but one."""
    pairs = torch.tensor([(a, b) for a in range(10) for b in range(10) if (a, b) != leave_out])
    products = pairs.prod(dim=-1)
    digits = torch.stack([products // 10, products % 10], dim=-1).flatten()
    layer = _trained(
        lambda: layer_class(20, d_ff, activation),
        _two_digits(pairs),
        digits,
        lambda scores, right: F.cross_entropy(scores.reshape(-1, 10), right),
        seed,
    )
    return TimesTable(layer)
