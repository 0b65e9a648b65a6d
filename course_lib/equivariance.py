"""Finding out whether a layer can tell the order of its tokens."""

from collections.abc import Callable

import torch
from torch import Tensor


def is_equivariant(
    layer: Callable[[Tensor], Tensor],
    x: Tensor,
    order: Tensor,
) -> bool:
    """Whether reordering x reorders the layer's output in the same way.

    x: (batch, seq, d_model).
    order: (seq,), the old position of each token in its new place.
    Differences of up to 1e-4 count as rounding.
    """
    reordered_first = layer(x[:, order])
    reordered_last = layer(x)[:, order]
    return torch.allclose(reordered_first, reordered_last, atol=1e-4)
