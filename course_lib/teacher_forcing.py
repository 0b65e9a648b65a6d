"""Learning from pairs: the decoder reads the true past and is scored on the true next token."""

from collections.abc import Callable

import torch
from torch import Tensor, nn


def shift_right(target: Tensor, start_id: int) -> Tensor:
    """The start token, then the target without its last position.

    target: (batch, seq) of ids. Returns the same shape.
    """
    start = torch.full_like(target[:, :1], start_id)  # (batch, 1)
    return torch.cat([start, target[:, :-1]], dim=1)


def sequence_loss(logits: Tensor, target: Tensor, pad_id: int) -> Tensor:
    """Cross-entropy, averaged over the batch's tokens but not padding.

    logits: (batch, seq, vocab), target: (batch, seq) of ids.
    Returns a tensor with no axes.
    """
    # In 16 bits the sum over a long batch would overflow.
    logits = logits.to(torch.promote_types(logits.dtype, torch.float32))
    log_probs = logits.log_softmax(dim=-1)
    # The loss at each position: (batch, seq).
    losses = -log_probs.gather(-1, target.unsqueeze(-1)).squeeze(-1)
    is_real = target != pad_id
    return (losses * is_real).sum() / is_real.sum()


def train_step(
    model: nn.Module,
    optimizer: torch.optim.Optimizer,
    source: Tensor,
    target: Tensor,
    start_id: int,
    pad_id: int,
    loss_fn: Callable[[Tensor, Tensor, int], Tensor],
) -> float:
    """Update the model once, and return the loss from before the update.

    model(source, decoder_input) gives logits, and
    loss_fn(logits, target, pad_id) the loss.
    source: (batch, source) and target: (batch, target) of ids.
    Each target ends in its end token.
    """
    optimizer.zero_grad()
    logits = model(source, shift_right(target, start_id))
    loss = loss_fn(logits, target, pad_id)
    loss.backward()
    optimizer.step()
    return loss.item()
