"""Faster matrix products on an x86 CPU, from weights laid out in advance for oneDNN.

A decoding step multiplies a few rows by every weight in the model, so its speed is the speed of
reading them. PyTorch's usual product rearranges each matrix anew at every call.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn

Product = Callable[[Tensor], Tensor]

# Below this, calling oneDNN costs more than it saves.
MIN_WEIGHTS = 100_000
USUAL_ROWS = 16


@dataclass(frozen=True)
class _Packed:
    weight: Tensor
    bias: Tensor | None
    fingerprint: Tensor

    def __call__(self, x: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(x, self.weight, self.bias, "none", [], "")


_copies: WeakKeyDictionary[nn.Module, _Packed] = WeakKeyDictionary()


def packed(product: Product, owner: nn.Module) -> Product:
    """A faster stand-in for `product`, if that is the linear map of owner's weight and bias.

    The packed copy lives as long as owner does. Weights can change without notice (through .data,
    say), so each use first asks `product` about a fixed vector, and packs again on a new answer.
    """
    weight, bias = owner.get_parameter("weight"), getattr(owner, "bias", None)
    if not _can_pack(weight):
        return product
    probe = torch.arange(1, weight.shape[1] + 1).sin().to(weight).unsqueeze(0)
    answer = product(probe)
    copy = _copies.get(owner)
    if copy is None or not torch.equal(copy.fingerprint, answer):
        laid_out = torch.ops.mkldnn._reorder_linear_weight(weight.detach(), USUAL_ROWS)
        copy = _Packed(laid_out, None if bias is None else bias.detach().clone(), answer)
        ours = copy(probe)
        if ours.shape != answer.shape or not torch.allclose(ours, answer, atol=1e-4):
            return product
        _copies[owner] = copy
    return copy


@contextmanager
def packed_linears(model: nn.Module) -> Iterator[None]:
    """Inside, the model's large nn.Linear layers use packed weights. For inference only."""
    with ExitStack() as undo:
        for layer in model.modules():
            if type(layer) is nn.Linear and "forward" not in vars(layer):
                vars(layer)["forward"] = packed(layer.forward, layer)
                undo.callback(delattr, layer, "forward")
        yield


def _can_pack(weight: Tensor) -> bool:
    return bool(
        weight.numel() >= MIN_WEIGHTS
        and weight.is_cpu
        and weight.dtype == torch.float32
        and not torch.is_autocast_enabled("cpu")
        and torch.backends.mkldnn.enabled
        and torch.backends.cpu.get_cpu_capability().startswith("AVX")
        and hasattr(torch.ops.mkldnn, "_reorder_linear_weight")
    )
