"""Changing one thing inside a running model, to see what depends on it."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle


def knock_out(
    layer: Any,
    heads: list[int],
    d_head: int,
) -> RemovableHandle:
    """Make these heads of an attention layer put out zeros.

    layer has q_proj, k_proj, v_proj and out_proj. Use one hook, and
    change no weight. Returns the handle that removes the hook.
    """

    def silence(module: nn.Module, inputs: tuple[Tensor]) -> Tensor:
        merged = inputs[0].clone()  # (batch, seq, heads * d_head)
        for head in heads:
            merged[..., head * d_head : (head + 1) * d_head] = 0
        return merged

    return layer.out_proj.register_forward_pre_hook(silence)


def patched_logits(
    model: nn.Module,
    ids: Tensor,
    module: nn.Module,
    donor: Tensor,
    where: Tensor,
) -> Tensor:
    """Run model(ids) with some of one module's output replaced.

    donor: (1, seq, d_model), that module's output on another text.
    ids and where: (batch, seq). True means "use the donor's vector".
    Returns the logits at the last position, (batch, vocab), and
    leaves the model as it was, even if it raises an error.
    """

    def swap(part: nn.Module, inputs: Any, output: Tensor) -> Tensor:
        return torch.where(where[..., None], donor, output)

    with module.register_forward_hook(swap):
        return model(ids)[:, -1]
