"""How well a GPT predicts a text."""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from course_lib.gpt.model import GPT
from course_lib.gpt.parts import REFERENCE_PARTS, Parts
from course_lib.inference import evaluating

TOKENS_AT_ONCE, MOST_TOKENS = 2048, 200_000


@dataclass(frozen=True, repr=False)
class Score:
    perplexity: float
    bits_per_byte: float

    def __repr__(self) -> str:
        return (
            f"loss {self.loss:.2f}, perplexity {self.perplexity:.1f}, "
            f"{self.bits_per_byte:.2f} bits per byte"
        )

    @property
    def loss(self) -> float:
        """In nats per token."""
        return math.log(self.perplexity)

    @property
    def nats_per_byte(self) -> float:
        return self.bits_per_byte * math.log(2)


def score(
    gpt: GPT,
    ids: Tensor,
    parts: Parts = REFERENCE_PARTS,
    *,
    most_tokens: int = MOST_TOKENS,
    length: int | None = None,
) -> Score:
    """Over windows laid end to end, or evenly spaced ones if there are over `most_tokens`."""
    length = min(length or gpt.size.context, len(ids) - 1)
    inputs, targets = parts.text_windows(ids.to(gpt.device), length, 0)
    every = math.ceil(inputs.numel() / most_tokens)
    inputs, targets = inputs[::every].contiguous(), targets[::every].contiguous()
    rows = max(1, TOKENS_AT_ONCE // length)
    with evaluating(gpt.model):
        losses = [
            F.cross_entropy(gpt.model(some).flatten(0, 1), wanted.flatten(), reduction="none")
            for some, wanted in zip(inputs.split(rows), targets.split(rows), strict=True)
        ]
    token_bytes = torch.tensor([len(piece) for piece in gpt.tokenizer.pieces], device=gpt.device)
    # A perplexity overflows beyond this, and only a run that has blown up gets there.
    capped = torch.cat(losses).view(targets.shape).clamp(max=700)
    return Score(*map(float, parts.perplexity_and_bits(capped, targets, token_bytes)))
