"""The reference layers again, in fewer and larger calls to torch.

A layer written out for reading makes a dozen calls where torch has one. On a single token each
call costs more than its arithmetic, and on a long input each is another pass over memory.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from course_lib.grouped_query import GroupedQueryAttention
from course_lib.multi_head import MultiHeadAttention, merge_heads, split_heads
from course_lib.normalization import LayerNorm
from course_lib.rms_norm import RMSNorm
from course_lib.rotary import rotate
from course_lib.rotary_embedding import RotaryEmbedding, Turned
from course_lib.speed.products import BandedLinear, gains_from_bands
from course_lib.tiled import tiled_attention

Forward = Callable[..., Tensor]

# For more than this, torch's fused attention repays the copying of a cache into its layout.
FEW_QUERIES = 32


@contextmanager
def fusing(model: nn.Module) -> Iterator[None]:
    """Inside, the model's reference layers compute the same more quickly. For inference only.

    Any other class runs as it was written, a subclass too. Every module is still called, so hooks
    and wrappers work.
    """
    embedding = getattr(model, "embedding", None)
    is_rotary = type(embedding) is RotaryEmbedding and embedding.rotate is rotate
    rotation = _Rotation(embedding) if is_rotary else None
    with ExitStack() as undo:
        for layer in model.modules():
            if "forward" not in vars(layer) and (forward := _fused_forward(layer, rotation)):
                vars(layer)["forward"] = forward
                undo.callback(vars(layer).pop, "forward")
        yield


class _Rotation:
    """Turned.forward, with a new token's rotation made into one matrix for all the layers."""

    def __init__(self, embedding: Any) -> None:
        self.embedding = embedding
        self.positions: Tensor | None = None

    def __call__(self, layer: Turned, x: Tensor) -> Tensor:
        projected, d_head = layer.linear(x), self.embedding.d_head
        rows, seq, width = projected.shape
        if seq > 1:
            return layer.turn(projected)
        if self.positions is not self.embedding.positions:
            self.positions = self.embedding.positions
            # A rotation is linear, so its matrix is what it makes of the axes.
            axes = torch.eye(d_head, dtype=projected.dtype, device=projected.device)
            turned = layer.turn(axes.view(1, 1, -1).expand(rows, 1, -1))
            self.matrices = turned.view(rows, d_head, d_head)
        return torch.bmm(projected.view(rows, -1, d_head), self.matrices).view(rows, 1, width)


def is_reference_attention(layer: Any) -> bool:
    """Whether the layer is attention with no code of a learner's in it."""
    kind = type(layer)
    return kind is MultiHeadAttention or (
        kind is GroupedQueryAttention and layer.attend is tiled_attention
    )


def _fused_forward(layer: Any, rotation: _Rotation | None) -> Forward | None:
    kind = type(layer)
    if is_reference_attention(layer):
        return partial(_attention, layer, getattr(layer, "n_kv_heads", layer.n_heads))
    if kind is Turned and rotation and layer.turn == rotation.embedding.turn:
        return partial(rotation, layer)
    # Pruning leaves a weight that is no parameter, and that a hook makes anew at each call.
    if kind is nn.Linear and isinstance(layer.weight, nn.Parameter):
        return BandedLinear(layer.weight, layer.bias) if gains_from_bands(layer.weight) else None
    if kind is nn.Dropout and not layer.training:
        return lambda x: x
    if kind is LayerNorm:
        return partial(_layer_norm, layer.weight, layer.bias, layer.eps)
    if kind is RMSNorm and layer.weight.dtype == torch.float32:
        root = math.sqrt(len(layer.weight))
        floor = layer.weight.new_full((), root * math.sqrt(layer.eps))
        return partial(_rms_norm, root * layer.weight, floor)
    return None


def _layer_norm(weight: Tensor, bias: Tensor, eps: float, x: Tensor) -> Tensor:
    return F.layer_norm(x.type_as(weight), weight.shape, weight, bias, eps)


def _rms_norm(gain: Tensor, floor: Tensor, x: Tensor) -> Tensor:
    """sqrt(mean square + eps) is hypot(length, sqrt(d_model * eps)) / sqrt(d_model).

    F.rms_norm would do, but on a CPU it is itself made of many calls.
    """
    length = torch.linalg.vector_norm(x, dim=-1, keepdim=True, dtype=gain.dtype)
    return (x / length.hypot_(floor)).mul_(gain)


def _attention(
    layer: Any, n_kv_heads: int, x: Tensor, memory: Tensor | None = None, mask: Tensor | None = None
) -> Tensor:
    source = x if memory is None else memory
    q = split_heads(layer.q_proj(x), layer.n_heads)
    k, v = layer.k_proj(source), layer.v_proj(source)
    if x.shape[1] <= FEW_QUERIES:
        heads = _attend_in_place(q, k, v, mask, n_kv_heads)
    else:
        # torch's kernel needs each token's features side by side, and a cache has them apart.
        k, v = split_heads(k.contiguous(), n_kv_heads), split_heads(v.contiguous(), n_kv_heads)
        heads = F.scaled_dot_product_attention(q, k, v, mask, enable_gqa=n_kv_heads < layer.n_heads)
    return layer.out_proj(merge_heads(heads))


def _attend_in_place(
    q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, n_kv_heads: int
) -> Tensor:
    """Attention that reads a cache where it lies. Returns q's shape.

    q: (rows, heads, queries, d_head), k and v: (rows, keys, width).
    A group's heads are taken for more queries of one head, so its keys are not repeated.
    """
    rows, n_heads, _, d_head = q.shape
    stacked = (rows * n_kv_heads, d_head, k.shape[1])
    queries = q.reshape(rows * n_kv_heads, -1, d_head)
    scores = torch.baddbmm(
        q.new_zeros(()), queries, k.mT.reshape(stacked), beta=0, alpha=d_head**-0.5
    )  # (rows * kv_heads, group * queries, keys)
    if mask is not None:
        scores.view(rows, n_heads, -1, k.shape[1]).masked_fill_(~mask, -math.inf)
    return torch.bmm(v.mT.reshape(stacked), scores.softmax(dim=-1).mT).mT.reshape(q.shape)
