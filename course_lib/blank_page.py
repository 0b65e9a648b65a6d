"""A whole GPT in one class, on nothing but torch's plain layers."""

import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class BlankPageGPT(nn.Module):
    """The GPT of the specification. Add any helpers that you like."""

    def __init__(
        self,
        vocab: int,
        context: int,
        d_model: int,
        n_heads: int,
        n_layers: int,
    ) -> None:
        super().__init__()
        self.n_heads = n_heads
        self.tokens = nn.Embedding(vocab, d_model)
        self.positions = nn.Embedding(context, d_model)
        for table in (self.tokens, self.positions):
            nn.init.normal_(table.weight, std=0.02)
        self.blocks: Any = nn.ModuleList()
        for _ in range(n_layers):
            block = nn.ModuleDict()
            for name in ("norm1", "norm2"):
                block[name] = nn.RMSNorm(d_model)
            for name in ("query", "key", "value", "out"):
                block[name] = nn.Linear(d_model, d_model, bias=False)
            block["up"] = nn.Linear(d_model, 4 * d_model, bias=False)
            block["down"] = nn.Linear(4 * d_model, d_model, bias=False)
            self.blocks.append(block)
        self.norm = nn.RMSNorm(d_model)

    def forward(self, ids: Tensor) -> Tensor:
        """ids: (batch, seq). Returns logits, (batch, seq, vocab)."""
        places = torch.arange(ids.shape[1], device=ids.device)
        is_later = places > places.unsqueeze(1)  # (query, key)
        x = self.tokens(ids) + self.positions(places)
        heads = (*ids.shape, self.n_heads, -1)
        for block in self.blocks:
            normed = block.norm1(x)
            q, k, v = (
                layer(normed).view(heads).transpose(1, 2)
                for layer in (block.query, block.key, block.value)
            )  # each (batch, heads, seq, d_head)
            scores = q @ k.mT / math.sqrt(q.shape[-1])
            scores = scores.masked_fill(is_later, -math.inf)
            mixed = scores.softmax(dim=-1) @ v
            x = x + block.out(mixed.transpose(1, 2).flatten(2))
            x = x + block.down(F.gelu(block.up(block.norm2(x))))
        return self.norm(x) @ self.tokens.weight.T

    def load(self, weights: dict[str, Tensor]) -> None:
        """Copy these tensors into the model's own parameters."""
        own = {f"{name}.weight": weights[name] for name in weights}
        self.load_state_dict(own)
