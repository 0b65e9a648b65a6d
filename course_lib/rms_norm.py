"""Normalising by size alone."""

import torch
from torch import Tensor, nn


class RMSNorm(nn.Module):
    """Divide each token by its root mean square, then apply a gain."""

    def __init__(self, d_model: int, eps: float = 1e-5) -> None:
        """Make one parameter, weight: all ones, of shape (d_model,)."""
        super().__init__()
        self.eps = eps
        self.weight = nn.Parameter(torch.ones(d_model))

    def forward(self, x: Tensor) -> Tensor:
        """x: (..., d_model). Returns the same shape."""
        # Squares overflow in float16, so work in float32 at least.
        x = x.to(torch.promote_types(x.dtype, torch.float32))
        mean_square = (x * x).mean(dim=-1, keepdim=True)  # (..., 1)
        y = x * torch.rsqrt(mean_square + self.eps) * self.weight
        return y.type_as(self.weight)
