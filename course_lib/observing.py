"""Reading what a model computes on the way to its answer, without changing it."""

from typing import Any

import torch
from torch import Tensor, nn


def record_outputs(
    model: nn.Module,
    ids: Tensor,
    modules: list[nn.Module],
) -> list[Tensor]:
    """Run model(ids) once, and return what each module put out.

    Each module is a part of the model that runs once. The results
    follow the order of modules, and need no gradient. Leave none
    of your hooks behind, even if the model raises an error.
    """
    outputs = {}

    def keep(module: nn.Module, inputs: Any, output: Tensor) -> None:
        outputs[module] = output.detach()

    handles = [each.register_forward_hook(keep) for each in modules]
    try:
        model(ids)
    finally:
        for handle in handles:
            handle.remove()
    return [outputs[each] for each in modules]


def logit_lens(model: Any, streams: list[Tensor]) -> Tensor:
    """What a CausalLM would predict if it stopped at each depth.

    streams has the residual stream at some depths, each
    (batch, seq, d_model). Returns the next token's probabilities,
    (depths, batch, seq, vocab).
    """
    normed = [model.stack.final_norm(stream) for stream in streams]
    return model.logits(torch.stack(normed)).softmax(dim=-1)


def induction_scores(weights: Tensor, period: int) -> Tensor:
    """Each head's mean weight on the key that induction would read.

    weights: (batch, heads, seq, seq), on rows of `period` different
    tokens followed by the same again, so seq is 2 * period.
    Average over the batch, and over every query whose own token has
    occurred before. Returns (heads,).
    """
    queries = torch.arange(period, 2 * period, device=weights.device)
    on_target = weights[:, :, queries, queries - period + 1]
    return on_target.mean(dim=(0, 2))
