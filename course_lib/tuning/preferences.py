"""Tuning on preferences, by DPO."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from course_lib.dpo import dpo_loss
from course_lib.tuning.adapter import Adapter
from course_lib.tuning.chat_model import Chat
from course_lib.tuning.run import MAX_NORM

Preference = tuple[Chat, Chat]  # with the chosen answer, and with the rejected one


def paired_log_probs(adapter: Adapter, pairs: Sequence[Preference]) -> tuple[Tensor, Tensor]:
    """The answers' log-probabilities, padded with 0, and which are real. Both (pairs, 2, seq)."""
    with adapter.applied():
        found = adapter.base.log_probs([chat for pair in pairs for chat in pair])
    real = [torch.ones_like(each, dtype=torch.bool) for each in found]
    log_probs, graded = (pad_sequence(each, batch_first=True) for each in (found, real))
    return log_probs.unflatten(0, (-1, 2)), graded.unflatten(0, (-1, 2))


def dpo_step(
    adapter: Adapter,
    reference: Adapter,
    optimizer: torch.optim.Optimizer,
    pairs: Sequence[Preference],
    beta: float,
    loss_of: Callable[..., Tensor] = dpo_loss,
) -> float:
    """Update the adapter once, and return the loss from before the update."""
    with torch.no_grad():
        fixed, graded = paired_log_probs(reference, pairs)
    loss = loss_of(paired_log_probs(adapter, pairs)[0], fixed, graded, beta)
    optimizer.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(adapter.parameters(), MAX_NORM)
    optimizer.step()
    return loss.item()
