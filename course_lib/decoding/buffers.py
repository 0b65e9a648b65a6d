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

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from course_lib.decoding.cache import caching
from course_lib.inference import attention_layers, evaluating
from course_lib.masks import causal_mask
from course_lib.speed.fused import is_reference_attention

PIECE_QUERIES = 64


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
    layers: dict[str, Any] = attention_layers(model)
    with ExitStack() as stack:
        stack.enter_context(caching(model, ProjectedOnce, only="cross_attn"))
        buffers = stack.enter_context(caching(model, partial(BufferedProjection, room=room)))
        for name, layer in layers.items():
            if is_reference_attention(layer):
                continue
            if isinstance(layer.k_proj, BufferedProjection):
                layer.k_proj.skips_seen = layer.v_proj.skips_seen = True
                stack.enter_context(layer.register_forward_pre_hook(_lengthen, with_kwargs=True))
            elif name.startswith("encoder.") and "forward" not in vars(layer):
                vars(layer)["forward"] = partial(_attend_in_pieces, layer)
                stack.callback(delattr, layer, "forward")
        yield buffers


def can_buffer(layer: nn.Module, d_model: int) -> bool:
    """Whether an attention layer gives the same with these caches, as tried on three tokens.

    A right one may not: it could read its projections' weights, or project one row at a time.
    """
    weight = next(layer.parameters())
    x = torch.arange(6 * d_model, device=weight.device).sin().view(2, 3, d_model).type_as(weight)
    with evaluating(layer):
        mask = causal_mask(3, x.device)[None, None]
        expected = layer(x, mask=mask)[:, 2:]
        try:
            with buffering(nn.ModuleDict({"self_attn": layer}), room=3):
                layer(x[:, :2].contiguous(), mask=mask[..., :2, :2])
                error = layer(x[:, 2:].contiguous()) - expected
        except Exception:  # the learner's code, which can fail in any way
            return False
    return bool(error.norm() <= 0.02 * expected.norm())  # loose enough for 16 bits


def _attend_in_pieces(
    layer: nn.Module, x: Tensor, memory: Tensor | None = None, mask: Tensor | None = None
) -> Tensor:
    """An encoder's attention, a few queries at a time. Whisper's whole table of scores is 54 MB."""
    forward = partial(type(layer).forward, layer)
    if memory is not None or mask is not None:
        return forward(x, memory, mask)
    with caching(nn.ModuleDict({"self_attn": layer}), ProjectedOnce):
        pieces = [forward(piece.contiguous(), x, None) for piece in x.split(PIECE_QUERIES, dim=1)]
    return torch.cat(pieces, dim=1)


def _lengthen(layer: Any, args: Any, kwargs: Any) -> tuple[Any, Any]:
    """A layer may count its keys before projecting them, so give it a memory that long."""
    given = dict(zip(("x", "memory", "mask"), args, strict=False)) | kwargs
    x, seen = given["x"], layer.k_proj.store.seen
    memory = x.expand(-1, seen + 1, -1) if x.shape[1] == 1 else F.pad(x, (0, 0, seen, 0))
    return (x, memory, given.get("mask")), {}
