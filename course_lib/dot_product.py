"""Scaled dot-product attention, from one row of scores up."""

import math

import torch
from torch import Tensor


def softmax(scores: Tensor) -> Tensor:
    """Turn scores into positive weights that sum to 1 on the last axis.

    scores: (..., n), of any size. Returns (..., n).
    """
    # Shifting a row changes no weight, and keeps exp() from overflowing.
    largest = scores.detach().amax(dim=-1, keepdim=True)  # (..., 1)
    exponentials = (scores - largest).exp()  # (..., n)
    return exponentials / exponentials.sum(dim=-1, keepdim=True)


def attention_loops(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    """Attention for one sequence, a query at a time.

    q: (queries, d_k), k: (keys, d_k), v: (keys, d_v).
    Returns (queries, d_v).
    """
    rows = []
    for query in q:
        scores = torch.stack([query @ key for key in k])  # (keys,)
        weights = softmax(scores / math.sqrt(len(query)))  # (keys,)
        pairs = zip(weights, v, strict=True)
        shares = [weight * value for weight, value in pairs]
        rows.append(torch.stack(shares).sum(dim=0))  # (d_v,)
    return torch.stack(rows)


def attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    mask: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """Let every query read a weighted average of the values.

    q: (..., queries, d_k), k: (..., keys, d_k), v: (..., keys, d_v).
    mask: boolean, broadcasts to (..., queries, keys).
    True means "may attend".
    Returns output (..., queries, d_v) and weights (..., queries, keys).
    """
    # A score for every query and key: (..., queries, keys).
    scores = q @ k.transpose(-2, -1) / math.sqrt(q.shape[-1])
    if mask is not None:
        scores = scores.masked_fill(~mask, -math.inf)
    weights = softmax(scores)
    return weights @ v, weights


def masked_softmax(scores: Tensor, mask: Tensor) -> Tensor:
    """Softmax over the allowed keys. A row with none gets all zeros.

    scores: (..., keys).
    mask: boolean, broadcasts to scores. True means "may attend".
    Returns (..., keys), with no NaN in the weights or in their gradients.
    """
    has_key = mask.any(dim=-1, keepdim=True)  # (..., 1)
    # An empty row is left unblocked here, so that softmax never meets
    # a row of minus infinity.
    weights = softmax(scores.masked_fill(~mask & has_key, -math.inf))
    return weights * has_key
