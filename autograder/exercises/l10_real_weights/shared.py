"""What several of this lesson's exercises share."""

import torch
from torch import Tensor

from autograder.spec.trial import Trial


def padded_rows(trial: Trial) -> Tensor:
    """Rows with no padding, and with padding on the left, on the right and on both sides."""
    seq = trial.random.randint(7, 9)
    left, right = trial.random.randint(2, 3), trial.random.randint(1, 2)
    spans = [(left, seq), (0, seq), (0, seq - right - 1), (1, seq - right)]
    spans += spans[: trial.random.randint(0, 1)]
    return torch.tensor([[start <= at < end for at in range(seq)] for start, end in spans])
