"""Direct preference optimisation: learning from which of two answers was better."""

import torch.nn.functional as F
from torch import Tensor


def dpo_loss(
    tuned: Tensor,
    reference: Tensor,
    graded: Tensor,
    beta: float,
) -> Tensor:
    """The mean loss over some pairs of answers, with no axes.

    tuned and reference: (pairs, 2, seq), the log-probability that
    each model gave to each token. The chosen answer is first.
    graded: the same shape, True at the answers' own tokens.
    """
    gains = ((tuned - reference) * graded).sum(dim=-1)  # (pairs, 2)
    rewards = beta * gains
    return -F.logsigmoid(rewards[:, 0] - rewards[:, 1]).mean()
