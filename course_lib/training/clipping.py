"""Keeping one odd batch from undoing the others."""

import torch
from torch import Tensor


def clip_gradients(parameters: list[Tensor], max_norm: float) -> float:
    """Scale all gradients alike, to a joint norm of at most max_norm.

    Changes each parameter's .grad, and skips those whose .grad is None.
    At least one has a gradient.
    Returns the joint norm from before the clipping.
    """
    gradients = [p.grad for p in parameters if p.grad is not None]
    squares = [gradient.float().square().sum() for gradient in gradients]
    norm = torch.stack(squares).sum().sqrt().item()
    if norm > max_norm:
        for gradient in gradients:
            gradient.mul_(max_norm / norm)
    return norm
