"""The part of a block that transforms each token alone."""

import math
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def gelu(x: Tensor) -> Tensor:
    """The exact GELU of every element of x."""
    return x * 0.5 * (1 + torch.erf(x / math.sqrt(2)))


class FeedForward(nn.Module):
    """Widen each token, apply a non-linearity, and narrow it again."""

    def __init__(
        self,
        d_model: int,
        d_ff: int,
        activation: Callable[[Tensor], Tensor] = F.relu,
    ) -> None:
        """Make two nn.Linears, up and down, and keep the activation."""
        super().__init__()
        self.up = nn.Linear(d_model, d_ff)
        self.down = nn.Linear(d_ff, d_model)
        self.activation = activation

    def forward(self, x: Tensor) -> Tensor:
        """x: (..., d_model). Returns the same shape."""
        hidden = self.activation(self.up(x))  # (..., d_ff)
        return self.down(hidden)
