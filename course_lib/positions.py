"""Telling a model where each token stands."""

import torch
from torch import Tensor


def sinusoidal_positions(length: int, d_model: int) -> Tensor:
    """The position table of the 2017 paper.

    Sines are in the even columns, and cosines in the odd ones.
    d_model is even. Returns (length, d_model).
    """
    positions = torch.arange(length).unsqueeze(1)  # (length, 1)
    # One frequency for each pair of columns: (d_model / 2,).
    frequencies = 10000 ** (-torch.arange(0, d_model, 2) / d_model)
    angles = positions * frequencies  # (length, d_model / 2)
    return torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)
