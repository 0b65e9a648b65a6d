"""A feed-forward layer in which one projection gates another."""

import torch.nn.functional as F
from torch import Tensor, nn


class SwiGLU(nn.Module):
    """A feed-forward layer of d_ff gated units."""

    def __init__(self, d_model: int, d_ff: int) -> None:
        """Make three nn.Linear layers with no bias: gate, up and down."""
        super().__init__()
        self.gate = nn.Linear(d_model, d_ff, bias=False)
        self.up = nn.Linear(d_model, d_ff, bias=False)
        self.down = nn.Linear(d_ff, d_model, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        """x: (..., d_model). Returns the same shape."""
        hidden = F.silu(self.gate(x)) * self.up(x)  # (..., d_ff)
        return self.down(hidden)
