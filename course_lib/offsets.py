"""Moving along the sinusoidal table is a rotation, wherever the move starts."""

import math

import torch
from torch import Tensor


def position_rotation(offset: int, d_model: int) -> Tensor:
    """The matrix R with table[p] @ R == table[p + offset] for every p.

    offset is zero or more, and d_model is even.
    Returns (d_model, d_model).
    """
    blocks = []
    for column in range(0, d_model, 2):
        angle = offset * 10000 ** (-column / d_model)
        cos, sin = math.cos(angle), math.sin(angle)
        blocks.append(torch.tensor([[cos, -sin], [sin, cos]]))
    return torch.block_diag(*blocks)
