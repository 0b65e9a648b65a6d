"""Layer normalisation, and the two places where a residual block can put it."""

from collections.abc import Callable

import torch
from torch import Tensor, nn


class LayerNorm(nn.Module):
    """Standardise each token, then apply a learned gain and bias."""

    def __init__(self, d_model: int, eps: float = 1e-5) -> None:
        """Make two parameters of shape (d_model,).

        weight starts as all ones, and bias as all zeros.
        """
        super().__init__()
        self.eps = eps
        self.weight = nn.Parameter(torch.ones(d_model))
        self.bias = nn.Parameter(torch.zeros(d_model))

    def forward(self, x: Tensor) -> Tensor:
        """x: (..., d_model). Returns the same shape."""
        # Squares overflow in float16, so work in float32 at least.
        x = x.to(torch.promote_types(x.dtype, torch.float32))
        centred = x - x.mean(dim=-1, keepdim=True)
        variance = (centred * centred).mean(dim=-1, keepdim=True)
        normalised = centred * torch.rsqrt(variance + self.eps)
        y = normalised * self.weight + self.bias
        return y.type_as(self.weight)


def pre_ln(
    x: Tensor,
    sublayer: Callable[[Tensor], Tensor],
    norm: Callable[[Tensor], Tensor],
) -> Tensor:
    """One residual step in the Pre-LN placement.

    x: (batch, seq, d_model). Returns the same shape.
    """
    return x + sublayer(norm(x))


def post_ln(
    x: Tensor,
    sublayer: Callable[[Tensor], Tensor],
    norm: Callable[[Tensor], Tensor],
) -> Tensor:
    """One residual step in the Post-LN placement.

    x: (batch, seq, d_model). Returns the same shape.
    """
    return norm(x + sublayer(x))
