"""Three arrangements of a batch's tokens: padded, as one list, and in rows of several sequences."""

from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

ROW_WIDTH = 32
# oneDNN compiles a kernel for each new shape, so spare tokens round the list's length up.
LIST_MULTIPLE = 32


@dataclass(frozen=True)
class Layout:
    """Where the tokens of one side stand. Padding and a row's empty places read a spare token."""

    in_batch: Tensor  # (tokens,): each listed token's place in the flattened batch
    in_list: Tensor  # (batch * seq,): the other way
    to_rows: Tensor  # (rows * heads * width,): which of the list's heads goes to each place
    to_list: Tensor  # (tokens * heads,): the other way
    owners: Tensor  # (rows, width): the sequence in each place, or -1

    def as_rows(self, x: Tensor) -> Tensor:
        """x: (tokens, d_model). Returns (rows * heads, width, d_head)."""
        heads = _Reorder.apply(x.reshape(len(self.to_list), -1), self.to_rows, self.to_list)
        return heads.unflatten(0, (-1, self.owners.shape[1]))

    def as_list(self, x: Tensor) -> Tensor:
        """Undo as_rows."""
        heads = _Reorder.apply(x.flatten(0, 1), self.to_list, self.to_rows)
        return heads.view(len(self.in_batch), -1)


class _Reorder(torch.autograd.Function):
    """index_select, whose gradient needs no sums: only spare tokens repeat, and theirs is zero."""

    @staticmethod
    def forward(context: Any, x: Tensor, there: Tensor, back: Tensor) -> Tensor:
        context.back = back
        return x.index_select(0, there)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return gradients[0].index_select(0, context.back), None, None


def lay_out(is_source: Tensor, is_target: Tensor, n_heads: int) -> tuple[Layout, Layout]:
    """The layouts of the sources and the targets. A pair stands in the same row of both.

    is_source: (batch, source) and is_target: (batch, target) are True for the real tokens, which
    come first in each sequence.
    """
    source_width, target_width = (max(ROW_WIDTH, real.shape[1]) for real in (is_source, is_target))
    source_starts, target_starts = [], []
    row = source_used = target_used = 0
    lengths = is_source.sum(dim=1).tolist(), is_target.sum(dim=1).tolist()
    for source, target in zip(*lengths, strict=True):
        if source_used + source > source_width or target_used + target > target_width:
            row, source_used, target_used = row + 1, 0, 0
        source_starts.append(row * source_width + source_used)
        target_starts.append(row * target_width + target_used)
        source_used, target_used = source_used + source, target_used + target
    rows = row + 2  # the last is left empty, for the spare tokens
    return (
        _layout(is_source, source_starts, (rows, n_heads, source_width)),
        _layout(is_target, target_starts, (rows, n_heads, target_width)),
    )


def _layout(is_real: Tensor, starts: list[int], shape: tuple[int, int, int]) -> Layout:
    (rows, n_heads, width), device = shape, is_real.device
    owner, position = is_real.nonzero(as_tuple=True)
    spare = LIST_MULTIPLE - len(owner) % LIST_MULTIPLE
    in_batch = owner * is_real.shape[1] + position
    in_rows = torch.tensor(starts, device=device)[owner] + position
    places = torch.arange(rows * n_heads * width, device=device).view(shape).mT.flatten(0, 1)
    to_list = places[in_rows].flatten()
    owners = torch.full((rows * width,), -1, device=device).index_put_((in_rows,), owner)
    return Layout(
        in_batch=F.pad(in_batch, (0, spare)),
        in_list=_inverse(in_batch, is_real.numel()),
        to_rows=_inverse(to_list, places.numel()),
        to_list=F.pad(to_list, (0, spare * n_heads), value=places.numel() - 1),
        owners=owners.view(rows, width),
    )


def _inverse(places: Tensor, size: int) -> Tensor:
    """For each of `size` places, its index in `places`, or else len(places)."""
    indices = torch.arange(len(places), device=places.device)
    return torch.full((size,), len(places), device=places.device).index_put_((places,), indices)
