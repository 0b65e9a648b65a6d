"""Training the reference Transformer on a batch's real tokens, with no work on padding.

All but attention treats each token alone, so the blocks can be given one long list of tokens.
Attention gathers them into rows of several sequences each, because a processor multiplies a few
matrices of 32 rows much faster than many of 8.
"""

import copy
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from course_lib.decoder import Decoder, DecoderBlock
from course_lib.encoder import Encoder, EncoderBlock
from course_lib.feed_forward import FeedForward
from course_lib.inference import device_of, evaluating
from course_lib.masks import causal_mask
from course_lib.model import TokenEmbedding, Transformer
from course_lib.multi_head import MultiHeadAttention
from course_lib.neighbours import NeighbourEmbedding
from course_lib.normalization import LayerNorm
from course_lib.speed.token_layout import Layout, lay_out

_KNOWN_CLASSES = {
    *(
        Transformer,
        TokenEmbedding,
        NeighbourEmbedding,
        Encoder,
        EncoderBlock,
        Decoder,
        DecoderBlock,
    ),
    *(MultiHeadAttention, FeedForward, LayerNorm),
    *(nn.Embedding, nn.EmbeddingBag, nn.Linear, nn.Dropout, nn.Identity, nn.ModuleList),
}

# What the blocks pass to attention as its mask: the queries, the keys, and a term for each score.
Pairing = tuple[Layout, Layout, Tensor]


def without_padding(model: Any, end_id: int, dtype: torch.dtype) -> nn.Module:
    """A faster module with the model's own weights, or the model if any part is not the course's.

    It takes a source and a shifted target. Its logits are the model's wherever the target is
    neither padding nor the end token, and the loss must ignore the others.
    """
    parts = list(model.modules())
    heads = {part.n_heads for part in parts if isinstance(part, MultiHeadAttention)}
    is_own = any(type(part) not in _KNOWN_CLASSES or "forward" in vars(part) for part in parts)
    if is_own or len(heads) != 1:
        return model
    (n_heads,) = heads
    is_same = _agree(model, _Unpadded(model, end_id, n_heads, torch.float32), end_id)
    return _Unpadded(model, end_id, n_heads, dtype) if is_same else model


def _agree(model: nn.Module, fast: nn.Module, end_id: int) -> bool:
    """A hook can change what a part computes without changing its class."""
    ids = torch.full((2, 3), end_id + 1, device=device_of(model))
    with evaluating(model), evaluating(fast), torch.autocast(ids.device.type, enabled=False):
        return torch.allclose(model(ids, ids), fast(ids, ids), atol=1e-3)


class _Unpadded(nn.Module):
    def __init__(self, model: Transformer, end_id: int, n_heads: int, dtype: torch.dtype) -> None:
        super().__init__()
        self.end_id, self.n_heads, self.dtype = end_id, n_heads, dtype
        shared = {id(tensor): tensor for tensor in (*model.parameters(), *model.buffers())}
        self.twin = copy.deepcopy(model, shared)
        for name, part in list(self.twin.named_modules(remove_duplicate=False)):
            if isinstance(part, MultiHeadAttention):
                self.twin.set_submodule(name, _RowAttention(part))
            elif isinstance(part, LayerNorm):
                fused = nn.LayerNorm(len(part.weight), part.eps)
                fused.weight, fused.bias = part.weight, part.bias
                self.twin.set_submodule(name, fused)

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        twin = self.twin
        is_read = (target != twin.pad_id) & (target != self.end_id)
        sources, targets = lay_out(source != twin.pad_id, is_read, self.n_heads)
        x = self._embed(twin.source_embedding, source, sources)
        memory = twin.encoder(x, self._pair(sources, sources))
        x = self._embed(twin.target_embedding, target, targets)
        own_past = self._pair(targets, targets, is_causal=True)
        logits = twin.output(twin.decoder(x, memory, own_past, self._pair(targets, sources)))
        return logits.float().index_select(0, targets.in_list).unflatten(0, target.shape)

    def _embed(self, embedding: TokenEmbedding, ids: Tensor, layout: Layout) -> Tensor:
        positions = embedding.positions.index_select(0, layout.in_batch % ids.shape[1])
        x = embedding.tokens(ids.flatten()[layout.in_batch]) * embedding.scale + positions
        if isinstance(embedding, NeighbourEmbedding):
            x = x + embedding.added(embedding.rows_for(ids).flatten(0, 1)[layout.in_batch])
        return x.to(self.dtype)  # (tokens, d_model)

    def _pair(self, queries: Layout, keys: Layout, is_causal: bool = False) -> Pairing:
        allowed = queries.owners[:, :, None] == keys.owners[:, None, :]  # (rows, width, width)
        if is_causal:
            allowed &= causal_mask(allowed.shape[1], allowed.device)
        # Finite, since an empty place in a row may be allowed no key at all.
        term = (~allowed).to(self.dtype) * (torch.finfo(self.dtype).min / 2)
        return queries, keys, term.repeat_interleave(self.n_heads, dim=0)


class _RowAttention(nn.Module):
    """MultiHeadAttention from a list of tokens, (tokens, d_model), to another."""

    def __init__(self, layer: MultiHeadAttention) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, x: Tensor, memory: Tensor | None = None, mask: Any = None) -> Tensor:
        layer, (queries, keys, term) = self.layer, mask
        read = x if memory is None else memory
        q = queries.as_rows(layer.q_proj(x))  # (rows * heads, width, d_head)
        k = keys.as_rows(F.linear(read, layer.k_proj.weight))  # softmax would cancel the bias
        v = keys.as_rows(layer.v_proj(read))
        scores = torch.baddbmm(term, q, k.mT, alpha=q.shape[-1] ** -0.5)
        return layer.out_proj(queries.as_list(scores.softmax(dim=-1) @ v))
