"""A conversation as one row of tokens, of which only the assistant's are graded."""

from collections.abc import Callable

import torch.nn.functional as F
from torch import Tensor


def chat_tokens(
    turns: list[tuple[str, str]],
    encode: Callable[[str], list[int]],
    start_id: int,
    end_id: int,
) -> tuple[list[int], list[bool]]:
    """Return a conversation's ids, and whether each is graded.

    turns has (role, text) pairs. A role is "system", "user" or
    "assistant". encode(text) gives the ids of plain text, and never
    start_id or end_id.
    """
    ids: list[int] = []
    graded: list[bool] = []
    for role, text in turns:
        opening = [start_id, *encode(role + "\n")]
        said = [*encode(text), end_id]
        gap = encode("\n")
        ids += opening + said + gap
        graded += [False] * len(opening)
        graded += [role == "assistant"] * len(said)
        graded += [False] * len(gap)
    return ids, graded


def answer_loss(
    hidden: Tensor,
    ids: Tensor,
    graded: Tensor,
    to_logits: Callable[[Tensor], Tensor],
) -> Tensor:
    """The mean cross-entropy over all the batch's graded tokens.

    hidden: (batch, seq, d_model), the stack's output for ids.
    ids and graded: (batch, seq). No row's first token is graded.
    to_logits takes (..., d_model) to (..., vocab). Give it only
    the vectors that the loss needs.
    """
    wanted = graded[:, 1:]
    before = hidden[:, :-1][wanted]  # (graded tokens, d_model)
    return F.cross_entropy(to_logits(before).float(), ids[:, 1:][wanted])
