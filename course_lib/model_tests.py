"""Tests that any language model should pass, whatever is inside it."""

import torch
import torch.nn.functional as F
from torch import nn


def sees_the_future(model: nn.Module, vocab: int, length: int) -> bool:
    """Whether any position's logits depend on a later token.

    model takes (batch, seq) ids on the CPU, with seq <= length and
    each id below vocab. It returns logits, (batch, seq, vocab).
    """
    model.eval()
    ids = torch.randint(vocab, (2, length), device="cpu")
    whole = model(ids)
    for cut in range(1, length):
        gap = model(ids[:, :cut]) - whole[:, :cut]
        if gap.abs().max() > 1e-4:
            return True
    return False


def mixes_the_batch(model: nn.Module, vocab: int, length: int) -> bool:
    """Whether a row can get other logits in a batch than by itself.

    The arguments are those of sees_the_future.
    """
    model.eval()
    ids = torch.randint(vocab, (3, length), device="cpu")
    together = model(ids)
    alone = torch.cat([model(row) for row in ids.split(1)])
    return bool((together - alone).abs().max() > 1e-4)


def idle_parameters(
    model: nn.Module,
    vocab: int,
    length: int,
) -> list[str]:
    """The names of the parameters that training would never move.

    The arguments are those of sees_the_future. A parameter that
    gets a gradient in even one of its entries is not idle.
    """
    ids = torch.randint(vocab, (3, length), device="cpu")
    model.zero_grad()
    F.cross_entropy(model(ids).flatten(0, 1), ids.flatten()).backward()
    return [
        name
        for name, parameter in model.named_parameters()
        if parameter.grad is None or not parameter.grad.any()
    ]
