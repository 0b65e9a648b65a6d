"""Exact attention that never holds the whole table of scores."""

import math

import torch
from torch import Tensor


def tiled_attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    mask: Tensor | None = None,
    tile: int = 128,
) -> Tensor:
    """Attention's output, from scoring at most `tile` keys at a time.

    q: (..., queries, d_k), k: (..., keys, d_k), v: (..., keys, d_v).
    Returns (..., queries, d_v).
    mask: boolean, (..., queries or 1, keys).
    It may block a whole tile, but never a whole row.
    """
    # One for each query: (..., queries, 1). It starts finite, since with
    # minus infinity a blocked first tile would give inf - inf.
    largest = torch.full_like(q[..., :1], torch.finfo(q.dtype).min)
    total = torch.zeros_like(largest).float()  # 16-bit sums would drift
    weighted = torch.zeros_like(total)  # grows to (..., queries, d_v)
    for start in range(0, k.shape[-2], tile):
        keys = slice(start, start + tile)
        products = q @ k[..., keys, :].transpose(-2, -1)
        scores = products / math.sqrt(q.shape[-1])  # (..., queries, tile)
        if mask is not None:
            scores = scores.masked_fill(~mask[..., keys], -math.inf)
        tile_largest = scores.amax(dim=-1, keepdim=True)
        new_largest = torch.maximum(largest, tile_largest)
        shrink = (largest - new_largest).exp()  # (..., queries, 1)
        exponentials = (scores - new_largest).exp()
        total = total * shrink + exponentials.sum(dim=-1, keepdim=True)
        weighted = weighted * shrink + exponentials @ v[..., keys, :]
        largest = new_largest
    return (weighted / total).type_as(v)
