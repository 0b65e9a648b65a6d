"""Using a model from outside, through nothing but the names that the exercises promise."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn


def attention_layers(model: nn.Module) -> dict[str, nn.Module]:
    """Every attention layer by its name in the model, whichever class it is of."""
    return {
        name: module
        for name, module in model.named_modules()
        if hasattr(module, "v_proj") and hasattr(module, "out_proj")
    }


def device_of(model: nn.Module) -> torch.device:
    """Where the model's weights are."""
    return next(model.parameters(), torch.empty(0)).device


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    """No dropout and no gradients inside. Afterwards each module is in the mode it was in."""
    modes = {module: module.training for module in model.modules()}
    model.eval()
    try:
        with torch.no_grad():
            yield
    finally:
        for module, was_training in modes.items():
            module.training = was_training
