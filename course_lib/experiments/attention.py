"""Measurements for lesson 01."""

import math
import re
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from course_lib.errors import InputError

Attention = Callable[..., tuple[Tensor, Tensor]]

SENTENCES = (["the", "river", "bank", "flooded"], ["the", "bank", "lent", "cash"])
# Each word's features: how much it is about water, about money, and how vague it is.
EMBEDDINGS = {
    "the": (0.0, 0.0, 0.0),
    "bank": (0.5, 0.5, 1.0),
    "river": (1.0, 0.0, 0.0),
    "flooded": (0.8, 0.1, 0.0),
    "lent": (0.1, 0.8, 0.0),
    "cash": (0.0, 1.0, 0.0),
}
# The query, key and value matrices that the lesson sets by hand.
PROJECTIONS = (
    torch.tensor([[3.0, 0.0], [0.0, 3.0], [2.5, 2.5]]),
    torch.tensor([[1.0, 0.0], [0.0, 1.0], [-0.5, -0.5]]),
    torch.tensor([[1.0, 0.0], [0.0, 1.0], [0.0, 0.0]]),
)
MAX_WORDS = 12


def toy_words(sentence: str | list[str]) -> list[str]:
    """The words of a typed sentence, in lower case and without punctuation."""
    text = " ".join(map(str, sentence)) if isinstance(sentence, list | tuple) else str(sentence)
    words = re.findall(r"[^\s.,;:!?]+", text.lower())
    if unknown := [word for word in words if word not in EMBEDDINGS]:
        raise InputError(
            f"{unknown[0][:30]!r} is not one of the toy words: {', '.join(EMBEDDINGS)}."
        )
    if not 0 < len(words) <= MAX_WORDS:
        raise InputError(f"A sentence needs from 1 to {MAX_WORDS} words, not {len(words)}.")
    return words


def embed(words: list[str]) -> Tensor:
    """The toy vectors of these words, (len(words), 3)."""
    return torch.tensor([EMBEDDINGS[word] for word in toy_words(words)])


@dataclass(frozen=True)
class Spread:
    """What random scores do to a softmax, at each key width."""

    variance: list[float]
    top_weight: list[float]
    gradient: list[float]


def score_spread(
    softmax: Callable[[Tensor], Tensor], widths: list[int], scaled: bool, seed: int = 0
) -> Spread:
    """Over 1,000 random queries against 16 random keys."""
    generator = torch.Generator().manual_seed(seed)
    spread = Spread([], [], [])
    for width in widths:
        q, k = (torch.randn(count, width, generator=generator) for count in (1000, 16))
        scores = q @ k.T / (math.sqrt(width) if scaled else 1)
        weights = softmax(scores)
        top = weights.amax(dim=-1)
        spread.variance.append(scores.var().item())
        spread.top_weight.append(top.median().item())
        # The slope of the top weight with respect to its own score.
        spread.gradient.append((top * (1 - top)).median().item())
    return spread


def seconds_by_length(function: Callable[..., object], lengths: list[int]) -> list[float]:
    """The best of three calls on q, k and v of each length, 16 wide."""
    inputs = (torch.ones(3, length, 16) for length in lengths)
    return [min(timeit.repeat(partial(function, *qkv), number=1, repeat=3)) for qkv in inputs]
