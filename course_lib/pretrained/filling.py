"""Putting published tensors into a module, without first filling it with random ones."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from course_lib.pretrained.files import UnsupportedModel, Weights


class NoRandomStart(TorchFunctionMode):
    """Skips the random initialisation of layers made under it.

    The meta device would too, but would also empty any constant tensor that a learner's class
    makes in __init__.
    """

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if getattr(func, "__name__", "").endswith(("uniform_", "normal_")):
            return args[0] if args else kwargs["tensor"]
        return func(*args, **(kwargs or {}))


def renamed(weights: Weights, rules: Mapping[str, str]) -> Weights:
    """The same tensors, with each rule's regular expression replaced in their names, in order."""
    for pattern, replacement in rules.items():
        weights = {re.sub(pattern, replacement, name): tensor for name, tensor in weights.items()}
    return weights


def fill(model: nn.Module, weights: Weights) -> None:
    """Give every parameter its tensor, in float32. One left out would hold arbitrary memory."""
    filled = set()
    for name, parameter in model.named_parameters(remove_duplicate=False):
        if name not in weights:
            continue
        if weights[name].shape != parameter.shape:
            raise UnsupportedModel(
                f"{name} has shape {tuple(parameter.shape)} in the model "
                f"and {tuple(weights[name].shape)} in the file."
            )
        parameter.data = _laid_out(weights[name].float())
        filled.add(id(parameter))
    empty = [name for name, parameter in model.named_parameters() if id(parameter) not in filled]
    if empty:
        raise UnsupportedModel(f"The file has no weights for {_some(empty)}.")
    places = dict(model.named_parameters(remove_duplicate=False))
    if homeless := [name for name in weights if name not in places]:
        raise UnsupportedModel(f"The model has no place for the file's {_some(homeless)}.")


def _laid_out(weight: Tensor) -> Tensor:
    """The weight contiguous and aligned in memory, copied only if it is not so already.

    A file is read where it lies. In GPT-2's the numbers start at an odd byte, which halves the
    speed of a product.
    """
    if weight.data_ptr() % weight.element_size():
        return weight.clone(memory_format=torch.contiguous_format)
    return weight.contiguous()


def without(weights: Weights, pattern: str) -> Weights:
    """Drop tensors that some files carry and no model needs: stored masks, copies of tied ones."""
    return {name: tensor for name, tensor in weights.items() if not re.search(pattern, name)}


def _some(names: list[str]) -> str:
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
