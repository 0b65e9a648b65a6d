"""Low-rank adaptation: a small trained change beside a large frozen matrix."""

import copy
import math
from collections.abc import Callable

import torch
from torch import Tensor, nn


class LoRALinear(nn.Module):
    """A linear layer, and a narrow path beside it."""

    def __init__(self, base: nn.Linear, rank: int, alpha: float) -> None:
        """Keep base and the number scale. Make parameters a and b.

        Each is stored as (outputs, inputs), like base.weight.
        """
        super().__init__()
        d_out, d_in = base.weight.shape
        self.base = base
        self.scale = alpha / rank
        # `to` takes the device and the dtype of the tensor it is given.
        noise = torch.randn(rank, d_in).to(base.weight)
        self.a = nn.Parameter(noise / math.sqrt(d_in))
        self.b = nn.Parameter(base.weight.new_zeros(d_out, rank))

    def forward(self, x: Tensor) -> Tensor:
        """x: (..., d_in). Returns (..., d_out)."""
        narrow = x @ self.a.T  # (..., rank)
        return self.base(x) + (self.scale * narrow) @ self.b.T


def add_lora(
    model: nn.Module,
    paths: list[str],
    wrap: Callable[[nn.Module], nn.Module],
) -> None:
    """Change the model, so that only what wrap adds will train.

    paths are dotted names, such as "stack.layers.0.ffn.up". Put
    wrap(layer) in the place of the layer at each.
    """
    model.requires_grad_(False)
    for path in paths:
        model.set_submodule(path, wrap(model.get_submodule(path)))


def merge_lora(layer: LoRALinear) -> nn.Linear:
    """A new nn.Linear that computes what the layer does.

    layer has base, a, b and scale, and must be left as it was.
    Its base may or may not have a bias.
    """
    merged = copy.deepcopy(layer.base)
    with torch.no_grad():
        merged.weight += layer.scale * layer.b @ layer.a
    return merged
