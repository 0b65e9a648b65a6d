"""Several chats in one row, with no padding and with their common opening read once.

The positions and the mask keep the chats apart, so each token gets the vector that it would get
in a row of its own.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, NamedTuple

import torch
from torch import Tensor

from course_lib.masks import causal_mask

# Tokens in a row after the opening. More would waste time on scores that the mask then blocks.
ROW_TOKENS = 224
_SHARED = -1


class Tokens(NamedTuple):
    """One chat, up to its last graded token."""

    ids: list[int]
    graded: list[bool]


@dataclass(frozen=True)
class Row:
    """A batch of one. `counts` has the number of graded tokens in each of its chats."""

    ids: Tensor  # (1, seq)
    graded: Tensor  # (1, seq)
    positions: Tensor  # (1, seq)
    mask: Tensor  # (1, 1, seq, seq)
    counts: list[int]

    def hidden(self, model: Any) -> Tensor:
        """The stack's output, (1, seq, d_model)."""
        return model.hidden(self.ids, self.positions, self.mask)


def pack(chats: Sequence[Tokens], device: torch.device) -> Iterator[Row]:
    """Rows that hold the chats in order."""
    # Each chat keeps the token before its first graded one. So, as in an ordinary row, every
    # graded token is predicted from the place just to its left.
    openings = [chat.ids[: chat.graded.index(True) - 1] for chat in chats]
    columns = map(set, zip(*openings, strict=False))
    shared = len(list(takewhile(lambda ids: len(ids) == 1, columns)))
    group: list[Tokens] = []
    for chat in chats:
        if group and sum(len(each.ids) - shared for each in [*group, chat]) > ROW_TOKENS:
            yield _row(group, shared, device)
            group = []
        group.append(chat)
    yield _row(group, shared, device)


def _row(chats: list[Tokens], shared: int, device: torch.device) -> Row:
    places = [(chats[0].ids[i], False, i, _SHARED) for i in range(shared)]
    for number, chat in enumerate(chats):
        places += [(chat.ids[i], chat.graded[i], i, number) for i in range(shared, len(chat.ids))]
    ids, graded, positions, owners = torch.tensor(places, device=device).T.contiguous()
    mask = causal_mask(len(places), device) & ((owners[:, None] == owners) | (owners == _SHARED))
    counts = [sum(chat.graded) for chat in chats]
    return Row(ids[None], graded[None].bool(), positions[None], mask[None, None], counts)
