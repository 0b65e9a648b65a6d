"""What several of this lesson's exercises share."""

import math

import numpy as np
import torch
from torch import Tensor

from autograder.spec.paper import Slip


def full_width_slip(d_model: int) -> Slip:
    return Slip(
        "head_has_full_width",
        "You gave each head the whole model width.",
        "The heads share one token's features between them.",
        lambda _: d_model,
    )


SPLIT_AXES, MERGED_AXES = "batch heads seq d_head", "batch seq d_model"
EXACT = 1e-6


def numbered(*shape: int) -> Tensor:
    """Each entry is its own place in reading order, so a result shows where it came from."""
    return torch.arange(math.prod(shape), dtype=torch.float32).reshape(shape)


def origins_of(entries: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, ...] | None:
    """The indices that these entries had in a numbered tensor, if they are entries of it."""
    if not np.isin(entries, np.arange(math.prod(shape))).all():
        return None
    return np.unravel_index(entries.astype(int), shape)


def listed(noun: str, indices: np.ndarray) -> str:
    """`token 1`, `features 4-7` or `features 0, 2, 4`."""
    distinct = list(dict.fromkeys(indices.tolist()))
    if len(distinct) == 1:
        return f"{noun} {distinct[0]}"
    if distinct == list(range(distinct[0], distinct[-1] + 1)):
        return f"{noun}s {distinct[0]}-{distinct[-1]}"
    return f"{noun}s {', '.join(map(str, distinct))}"
