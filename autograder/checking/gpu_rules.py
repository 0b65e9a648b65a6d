"""Torch's rules for tensors on a GPU, by the name of the function that is called."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, Literal

import torch
from torch import Tensor

Rule = Literal["mixed", "numpy", "generator", "float64", "integers", "named"]


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These give no tensor and take any.
PLACELESS = _names(
    "size dim __len__ numel item tolist is_floating_point untyped_storage device backward "
    "result_type is_same_size _set_grad_enabled _parse_to _has_compatible_shallow_copy_type"
)
# A tensor among their arguments is read as a plain number.
_FACTORIES = _names(
    "arange empty eye full linspace logspace ones rand randint randn randperm zeros"
)
_FOLLOW_FIRST = _names(
    "__getitem__ __setitem__ __set__ copy_ fill_ expand_as view_as reshape_as tensor_split "
    "view reshape expand repeat narrow topk tril triu roll"
)
# A CPU tensor with no axes mixes with any other, except in these.
_TAKE_NO_SCALAR = _names(
    "cat concat concatenate stack hstack vstack equal allclose clamp clamp_ clip clip_ clamp_min "
    "clamp_max index_select gather embedding"
)
_IN_PLACE = _names("__iadd__ __isub__ __imul__ __idiv__ __ipow__ __iand__ __ior__ __ixor__")
_SEQUENCES = (list, tuple)
_PRODUCTS = _names("matmul __matmul__ __rmatmul__ mm bmm mv dot")


class WouldFail(RuntimeError):
    """What a real GPU would refuse. `tensor` is the one on the CPU that is to blame, if any is."""

    def __init__(self, rule: Rule, message: str, tensor: Tensor | None = None) -> None:
        super().__init__(f"This would fail on a GPU: {message}.")
        self.rule, self.tensor = rule, tensor


def tensors_in(values: Iterable[Any]) -> list[Tensor]:
    """The tensors among the values, and in any lists and tuples among them."""
    found = []
    for value in values:
        if isinstance(value, Tensor):
            found.append(value)
        elif isinstance(value, _SEQUENCES):
            found += tensors_in(value)
    return found


def makes_anew(name: str, args: Any) -> bool:
    """Whether the result goes to the default device, wherever the arguments are."""
    is_conversion = name in ("tensor", "as_tensor", "asarray")
    return name in _FACTORIES or (is_conversion and bool(args) and not isinstance(args[0], Tensor))


@cache
def follows_first(name: str) -> bool:
    """Whether the result goes where the first tensor is, wherever the others are."""
    return name in _FOLLOW_FIRST or name.startswith("new") or name.endswith("_like")


def cannot_mix(
    name: str, func: Callable[..., Any], args: Any, tensors: list[Tensor], on_cpu: list[Tensor]
) -> bool:
    """Whether a call is refused when these of its tensors are on the CPU and the rest are not."""

    def is_on_cpu(tensor: Tensor) -> bool:
        return any(tensor is each for each in on_cpu)

    if name in ("__getitem__", "__setitem__", "index_put_", "index_put"):
        indices = [each for each in tensors_in(args[1:2]) if each.ndim]
        if is_on_cpu(args[0]) and not all(map(is_on_cpu, indices)):
            return True
        # Through slices a value is copied, from anywhere. Through lists of indices it is not.
        values = [each for each in tensors_in(args[2:3]) if indices or isinstance(args[1], list)]
        if is_on_cpu(args[0]):
            return not all(map(is_on_cpu, values))
        return any(is_on_cpu(each) and each.numel() > 1 for each in values)
    if name == "__set__":
        return bool(func == Tensor.grad.__set__)  # type: ignore[union-attr]
    if follows_first(name) or makes_anew(name, args):
        return False
    is_in_place = name in _IN_PLACE or (name.endswith("_") and not name.endswith("__"))
    if name in _TAKE_NO_SCALAR or (is_in_place and is_on_cpu(tensors[0])):
        return True
    return any(each.ndim for each in on_cpu)


def unsupported(name: str, tensors: list[Tensor], kwargs: dict[str, Any]) -> WouldFail | None:
    """Why a call fails even with all its tensors on the GPU, or None."""
    if name in ("numpy", "__array__") and not kwargs.get("force"):
        return WouldFail("numpy", "NumPy cannot read a tensor that is on a GPU")
    if name in _PRODUCTS and not torch.is_floating_point(tensors[0]):
        return WouldFail("integers", "NVIDIA's GPUs do not multiply matrices of integers")
    return None
