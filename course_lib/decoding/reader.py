"""What a decoding loop sees of a model, and the loop that writes one sequence a row."""

from collections.abc import Callable, Sequence
from typing import Protocol

import torch
from torch import Tensor

# (ids so far, how many of their columns are in the cache) -> the next token's logits
NextLogits = Callable[[Tensor, int], Tensor]


class Cache(Protocol):
    """Anything that remembers something about each row."""

    def reorder(self, rows: Tensor) -> None: ...


class Reader:
    """Scores the next token of rows that grow, and keeps count of what the caches hold."""

    def __init__(self, step: NextLogits, caches: Sequence[Cache] = ()) -> None:
        self.step = step
        self.caches = caches
        self.seen = 0

    def __call__(self, ids: Tensor) -> Tensor:
        """ids: (rows, seq), everything so far. Returns the next token's logits, (rows, vocab)."""
        logits = self.step(ids, self.seen)
        if self.caches:
            self.seen = ids.shape[1]
        return logits

    def reorder(self, rows: Tensor) -> None:
        """From now on, row i continues what was row rows[i]."""
        for cache in self.caches:
            cache.reorder(rows)


def likeliest(logits: Tensor) -> Tensor:
    """The greedy choice. logits: (batch, vocab). Returns (batch,) of ids."""
    return logits.argmax(dim=-1)


def extend(
    reader: Reader,
    prompt: Tensor,
    steps: int,
    end_id: int,
    choose: Callable[[Tensor], Tensor] = likeliest,
) -> Tensor:
    """Add the token that choose(logits) picks, until every row has ended or steps are used up.

    prompt: (batch, seq). Returns the new ids only. After its end token a row repeats it.
    """
    ids = prompt
    ended = torch.zeros_like(prompt[:, 0], dtype=torch.bool)
    for _ in range(steps):
        tokens = choose(reader(ids)).masked_fill(ended, end_id)
        ids = torch.cat([ids, tokens.unsqueeze(1)], dim=1)
        ended = tokens == end_id
        if ended.all():
            break
    return ids[:, prompt.shape[1] :]
