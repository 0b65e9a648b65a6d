"""Boolean masks. True always means "may attend"."""

import torch
from torch import Tensor


def padding_mask(tokens: Tensor, pad_id: int) -> Tensor:
    """Allow every key that is not padding.

    tokens: (batch, seq) of ids. Returns a boolean (batch, 1, 1, seq).
    """
    return (tokens != pad_id)[:, None, None, :]


def causal_mask(
    length: int,
    device: torch.device | str | None = None,
) -> Tensor:
    """Allow each query its own position and the earlier ones.

    Returns a boolean (length, length) on device.
    Queries go down, and keys across.
    """
    everyone = torch.ones(length, length, dtype=torch.bool, device=device)
    return everyone.tril()


def decoder_mask(tokens: Tensor, pad_id: int) -> Tensor:
    """Allow the keys that are neither in the future nor padding.

    tokens: (batch, seq) of ids. Returns a boolean (batch, 1, seq, seq).
    """
    past = causal_mask(tokens.shape[1], tokens.device)  # (seq, seq)
    real = padding_mask(tokens, pad_id)  # (batch, 1, 1, seq)
    return past & real
