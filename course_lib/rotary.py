"""Rotary positions: turn queries and keys, so that scores depend on distance alone."""

import torch
from torch import Tensor


def rotate(x: Tensor, positions: Tensor, base: float = 10000.0) -> Tensor:
    """Turn each pair anticlockwise, by its frequency times the position.

    x: (batch, heads, seq, d_head), positions: (batch, seq) of integers.
    Pair i is features i and i + d_head / 2, and its frequency is
    base ** (-2i / d_head). Returns x's shape.
    """
    d_head = x.shape[-1]
    evens = torch.arange(0, d_head, 2, device=x.device)  # (d_head / 2,)
    frequencies = 1 / base ** (evens / d_head)
    # An angle for each token and pair: (batch, 1, seq, d_head / 2).
    angles = positions[:, None, :, None] * frequencies
    # Angles stay in float32: 16 bits cannot tell 2,049 from 2,048.
    cos, sin = angles.cos().type_as(x), angles.sin().type_as(x)
    first, second = x.chunk(2, dim=-1)  # the two halves of each head
    turned = [first * cos - second * sin, first * sin + second * cos]
    return torch.cat(turned, dim=-1)
