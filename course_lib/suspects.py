"""Small language models that run and are wrong.

A fault is a change to the text of `mended_sublayer`, so the draft that a learner reads is the very
code that the suspects run.
"""

import inspect
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from course_lib import mended

Sublayer = Callable[[Any, Tensor], Tensor]


class Fault(NamedTuple):
    right: str
    wrong: str


MASK_OFF_BY_ONE = Fault("tril()", "tril(1)")
VARIANCE_OVER_THE_BATCH = Fault("square().mean(dim=-1,", "square().mean(dim=0,")
WEIGHTS_DETACHED = Fault("scores.softmax(dim=-1)", "scores.softmax(dim=-1).detach()")
SCALED_BY_THE_WIDTH = Fault("sqrt(d_head)", "sqrt(width)")
IN_THE_DRAFT = (MASK_OFF_BY_ONE, VARIANCE_OVER_THE_BATCH, WEIGHTS_DETACHED, SCALED_BY_THE_WIDTH)

_SOURCE = inspect.getsource(mended.mended_sublayer)


def source_with(*faults: Fault) -> str:
    """The sublayer's text, with these faults in it."""
    source = _SOURCE
    for right, wrong in faults:
        if source.count(right) != 1:
            raise ValueError(f"`{right}` must stand in exactly one place in mended_sublayer.")
        source = source.replace(right, wrong)
    return source


@cache
def sublayer_with(*faults: Fault) -> Sublayer:
    """The sublayer as a function, with these faults in it."""
    names = dict(vars(mended))
    exec(source_with(*faults), names)
    return names["mended_sublayer"]


class Projections(nn.Module):
    """The parameters of an attention sublayer."""

    def __init__(self, width: int, n_heads: int) -> None:
        super().__init__()
        self.n_heads = n_heads
        self.q_proj = nn.Linear(width, width, bias=False)
        self.k_proj = nn.Linear(width, width, bias=False)
        self.v_proj = nn.Linear(width, width, bias=False)
        self.out_proj = nn.Linear(width, width, bias=False)


class Suspect(nn.Module):
    """Tokens and positions, one attention sublayer, and logits."""

    def __init__(
        self, sublayer: Sublayer, vocab: int, length: int, width: int, dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.sublayer = sublayer
        self.tokens = nn.Embedding(vocab, width)
        self.positions = nn.Embedding(length, width)
        self.dropout = nn.Dropout(dropout)
        self.layer = Projections(width, n_heads=2)
        self.output = nn.Linear(width, vocab)

    def forward(self, ids: Tensor) -> Tensor:
        """ids: (batch, seq). Returns logits, (batch, seq, vocab)."""
        places = torch.arange(ids.shape[1], device=ids.device)
        x = self.dropout(self.tokens(ids) + self.positions(places))
        return self.output(self.sublayer(self.layer, x))
