"""Choosing the next token at random: reshape the distribution, cut its tail, then draw."""

import torch
from torch import Tensor


def temperature_softmax(logits: Tensor, temperature: float) -> Tensor:
    """The next token's probabilities at a temperature above zero.

    logits: (batch, vocab), where minus infinity forbids a token.
    Returns (batch, vocab).
    """
    return (logits / temperature).softmax(dim=-1)


def top_k(probs: Tensor, k: int) -> Tensor:
    """Keep each row's k likeliest tokens, or all if there are fewer.

    probs: (batch, vocab).
    Returns (batch, vocab): zero for the others, and rows that sum to one.
    """
    largest, tokens = probs.topk(min(k, probs.shape[-1]), dim=-1)
    kept = torch.zeros_like(probs).scatter(-1, tokens, largest)
    return kept / kept.sum(dim=-1, keepdim=True)


def top_p(probs: Tensor, p: float) -> Tensor:
    """Keep each row's fewest likeliest tokens that add up to p or more.

    probs: (batch, vocab).
    Returns (batch, vocab): zero for the others, and rows that sum to one.
    """
    ranked, tokens = probs.sort(dim=-1, descending=True)
    # What the likelier tokens already hold.
    mass_before = ranked.float().cumsum(dim=-1) - ranked
    nucleus = ranked * (mass_before < p)
    kept = torch.zeros_like(probs).scatter(-1, tokens, nucleus)
    return kept / kept.sum(dim=-1, keepdim=True)


def draw(probs: Tensor, uniform: Tensor) -> Tensor:
    """Each row's first token whose running total exceeds its number.

    probs: (batch, vocab), uniform: (batch,) in [0, 1).
    Returns (batch,) of ids.
    """
    # In 16 bits a total would not notice the rare tokens.
    totals = probs.float().cumsum(dim=-1)  # (batch, vocab)
    # Rounding can leave the last total just short of one, so the number
    # is scaled to match it.
    return (totals <= uniform.unsqueeze(-1) * totals[:, -1:]).sum(dim=-1)
