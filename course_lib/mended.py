"""A Pre-LN attention sublayer in one function. `suspects.py` puts faults into its text."""

import math
from typing import Any

import torch
from torch import Tensor


def mended_sublayer(layer: Any, x: Tensor) -> Tensor:
    """x, plus causal multi-head attention on the layer norm of x.

    x: (batch, seq, width). The norm has no gain and no bias. layer
    has n_heads, q_proj, k_proj, v_proj and out_proj.
    """
    batch, seq, width = x.shape
    d_head = width // layer.n_heads
    centred = x - x.mean(dim=-1, keepdim=True)
    variance = centred.square().mean(dim=-1, keepdim=True)
    normed = centred / (variance + 1e-5).sqrt()
    shape = (batch, seq, layer.n_heads, d_head)
    q = layer.q_proj(normed).view(shape).transpose(1, 2)
    k = layer.k_proj(normed).view(shape).transpose(1, 2)
    v = layer.v_proj(normed).view(shape).transpose(1, 2)
    scores = q @ k.transpose(2, 3) / math.sqrt(d_head)
    allowed = torch.ones(seq, seq, device=x.device).tril()
    scores = scores.masked_fill(allowed == 0, -math.inf)
    weights = scores.softmax(dim=-1)
    mixed = (weights @ v).transpose(1, 2).reshape(batch, seq, width)
    return x + layer.out_proj(mixed)
