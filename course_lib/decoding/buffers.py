"""The caches that generate uses: CachedProjection's behaviour, without its copying.

Both store (rows, width, tokens) and hand out the transposed view. Split into heads, that view is
one evenly spaced stack of matrices, which matmul reads where it lies. The usual layout is not,
so matmul would copy the whole cache at every step.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch.nn.functional as F
from torch import Tensor, nn

from course_lib.decoding.cache import caching
from course_lib.speed.fused import is_reference_attention


class _Wrapper(nn.Module):
    def __init__(self, projection: nn.Module) -> None:
        super().__init__()
        self.projection = projection

    @property
    def weight(self) -> Tensor:
        raise TypeError(
            "The cache needs attention layers that call k_proj and v_proj, and this one reads "
            "their weights itself. Pass cache=False."
        )


@dataclass
class _Store:
    """Kept apart from its module, whose attributes are slow to set."""

    columns: Tensor  # (rows, width, room)
    seen: int = 0


class BufferedProjection(_Wrapper):
    """Writes each new token's keys or values into room that was set aside for them."""

    def __init__(self, projection: nn.Module, room: int) -> None:
        """room is the number of tokens to expect. More can come, at the price of a copy."""
        super().__init__(projection)
        self.room = room
        self.store = _Store(Tensor())
        self.skips_seen = False

    def forward(self, x: Tensor) -> Tensor:
        """x: (rows, new, d_model), after `seen` fillers if skips_seen. Returns seen + new."""
        store = self.store
        new = self.projection(x[:, store.seen :].contiguous() if self.skips_seen else x)
        rows, count, width = new.shape
        total = store.seen + count
        if total > store.columns.shape[-1]:
            larger = new.new_empty(rows, width, self.room if total <= self.room else 2 * total)
            if store.seen:
                larger[..., : store.seen] = store.columns[..., : store.seen]
            store.columns = larger
        store.columns.narrow(2, store.seen, count).copy_(new.mT)
        store.seen = total
        return store.columns.narrow(2, 0, total).mT

    def reorder(self, rows: Tensor) -> None:
        """From now on, row i continues what was row rows[i]."""
        self.store.columns = self.store.columns.index_select(0, rows)


class ProjectedOnce(_Wrapper):
    """For cross-attention: the memory never changes, and an item's beams all share it."""

    def __init__(self, projection: nn.Module) -> None:
        super().__init__(projection)
        self.projected: Tensor | None = None

    def forward(self, memory: Tensor) -> Tensor:
        """memory: (rows, source, d_model). Returns (rows, source, width)."""
        if self.projected is None:
            self.projected = self.projection(memory).mT.contiguous().mT
        return self.projected


@contextmanager
def buffering(model: nn.Module, room: int) -> Iterator[list[BufferedProjection]]:
    """Inside, the model's attention layers use these caches. Yields those that follow the beams."""
    with ExitStack() as stack:
        stack.enter_context(caching(model, ProjectedOnce, only="cross_attn"))
        buffers = stack.enter_context(caching(model, partial(BufferedProjection, room=room)))
        for layer in model.modules():
            is_buffered = isinstance(getattr(layer, "k_proj", None), BufferedProjection)
            if is_buffered and not is_reference_attention(layer):
                layer.k_proj.skips_seen = layer.v_proj.skips_seen = True
                stack.enter_context(layer.register_forward_pre_hook(_lengthen, with_kwargs=True))
        yield buffers


def _lengthen(layer: Any, args: Any, kwargs: Any) -> tuple[Any, Any]:
    """A layer may count its keys before projecting them, so give it a memory that long."""
    given = dict(zip(("x", "memory", "mask"), args, strict=False)) | kwargs
    x, seen = given["x"], layer.k_proj.store.seen
    memory = x.expand(-1, seen + 1, -1) if x.shape[1] == 1 else F.pad(x, (0, 0, seen, 0))
    return (x, memory, given.get("mask")), {}
