"""Writing an output one token at a time, always taking the likeliest."""

import torch
from torch import Tensor

from course_lib.model import Transformer


def greedy_decode(
    model: Transformer,
    source: Tensor,
    start_id: int,
    end_id: int,
    pad_id: int,
    max_length: int,
) -> Tensor:
    """Decode a whole batch, with model.encode and model.decode.

    source: (batch, source) of ids.
    Returns (batch, steps) of ids, without the start token.
    A row keeps its end token and is padding after it.
    Stop once every row has ended, or after max_length steps.
    """
    memory = model.encode(source)
    written = torch.full_like(source[:, :1], start_id)  # (batch, 1)
    ended = torch.zeros_like(source[:, 0], dtype=torch.bool)  # (batch,)
    for _ in range(max_length):
        # Only the last position says what comes next: (batch, vocab).
        logits = model.decode(written, memory, source)[:, -1]
        token = logits.argmax(dim=-1).masked_fill(ended, pad_id)
        written = torch.cat([written, token.unsqueeze(1)], dim=1)
        ended = ended | (token == end_id)
        if ended.all():
            break
    return written[:, 1:]
