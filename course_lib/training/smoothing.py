"""A loss that does not ask for certainty."""

import torch
from torch import Tensor


def label_smoothed_loss(
    logits: Tensor,
    target: Tensor,
    pad_id: int,
    smoothing: float,
) -> Tensor:
    """Cross-entropy with `smoothing` spread evenly over the vocabulary.

    logits: (batch, seq, vocab), target: (batch, seq) of ids. Returns a
    tensor with no axes: the mean over all the tokens of the batch that
    are not padding.
    """
    # In 16 bits the sum over a long batch would overflow.
    logits = logits.to(torch.promote_types(logits.dtype, torch.float32))
    log_probs = logits.log_softmax(dim=-1)
    on_target = -log_probs.gather(-1, target.unsqueeze(-1)).squeeze(-1)
    on_average = -log_probs.mean(dim=-1)  # (batch, seq)
    losses = (1 - smoothing) * on_target + smoothing * on_average
    is_real = target != pad_id
    return (losses * is_real).sum() / is_real.sum()
