"""The ways to choose tokens, other than greedily."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real

import torch
from torch import Tensor

from course_lib.decoding import sampling
from course_lib.errors import InputError


@dataclass(frozen=True)
class Sampling:
    """Draw each token, after temperature, then top-k, then top-p. A seed repeats the draws."""

    temperature: float = 1.0
    top_k: int | None = None
    top_p: float | None = None
    seed: int | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.temperature, Real) or not 0 < self.temperature < math.inf:
            raise InputError(
                f"temperature must be above 0, not {self.temperature!r}. "
                "For greedy decoding, set top_k to 1 or give no strategy."
            )
        if self.top_k is not None and not (isinstance(self.top_k, Integral) and self.top_k >= 1):
            raise InputError(f"top_k must be 1 or more and whole, or None, not {self.top_k!r}.")
        if self.top_p is not None and not (isinstance(self.top_p, Real) and 0 < self.top_p <= 1):
            raise InputError(f"top_p must be above 0 and at most 1, not {self.top_p!r}.")
        if self.seed is not None and not (isinstance(self.seed, int) and abs(self.seed) < 2**63):
            raise InputError(f"seed must be a whole number such as 7, or None, not {self.seed!r}.")

    def probabilities(self, logits: Tensor) -> Tensor:
        """logits: (batch, vocab). Returns the distribution that the next token is drawn from."""
        probs = sampling.temperature_softmax(logits.float(), self.temperature)
        if self.top_k is not None:
            probs = sampling.top_k(probs, self.top_k)
        if self.top_p is None:
            return probs
        # Sorting a vocabulary is slow. Tokens below this hold less than 1 - p between them, so
        # top-p would drop them all.
        least = (1 - self.top_p) / (2 * probs.shape[-1])
        likely = (~(probs < least)).any(dim=0).nonzero().squeeze(1)
        kept = sampling.top_p(probs.index_select(1, likely), self.top_p)
        return torch.zeros_like(probs).index_copy_(1, likely, kept)

    def chooser(self) -> Callable[[Tensor], Tensor]:
        """A function from logits to ids. Its random numbers are the same on every device."""
        generator = None if self.seed is None else torch.Generator().manual_seed(self.seed)

        def choose(logits: Tensor) -> Tensor:
            uniform = torch.rand(len(logits), generator=generator, device="cpu")
            return sampling.draw(self.probabilities(logits), uniform.to(logits.device))

        return choose


@dataclass(frozen=True)
class Beams:
    """Beam search. The winner has the highest log-probability / length ** alpha."""

    width: int = 4
    alpha: float = 0.6

    def __post_init__(self) -> None:
        if self.width < 1:
            raise InputError(f"width must be 1 or more, not {self.width}.")
        if not math.isfinite(self.alpha):
            raise InputError(f"alpha must be a number, usually from 0 to 1, not {self.alpha}.")
