"""The course's own layers inside an answer, made and run in fewer steps.

They are not what is being checked, but they would take most of the time of a block's trials.
Unlike those of `course_lib.speed`, these give gradients, and leave every misuse to the layer as it
is written, so that it has the same effect as in the learner's notebook.
"""

import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from typing import Any, TypeVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from course_lib import FeedForward, LayerNorm, MultiHeadAttention

Module = TypeVar("Module", bound=nn.Module)


def _is_usual(x: Any) -> bool:
    return type(x) is Tensor and x.dtype == torch.float32 and x.ndim == 3


def _normalise(norm: LayerNorm, *args: Any, **kwargs: Any) -> Tensor:
    if len(args) == 1 and not kwargs and _is_usual(x := args[0]):
        # torch's keeps its input for the gradients, and an answer may go on to add to that.
        x = x.clone() if torch.is_grad_enabled() else x
        with suppress(RuntimeError):
            return F.layer_norm(x, x.shape[-1:], norm.weight, norm.bias, norm.eps)
    return LayerNorm.forward(norm, *args, **kwargs)


def _fused(layer: MultiHeadAttention, x: Any, memory: Any = None, mask: Any = None) -> Any:
    """None where torch's attention is another: it adds a mask of floats, and hides an empty row."""
    source = x if memory is None else memory
    is_sound = mask is None or (mask.dtype == torch.bool and mask.any(-1).all())
    if not (is_sound and _is_usual(x) and _is_usual(source)):
        return None
    q, k, v = (
        torch.unflatten(each, 2, (layer.n_heads, -1)).transpose(1, 2)
        for each in (layer.q_proj(x), layer.k_proj(source), layer.v_proj(source))
    )
    return F.scaled_dot_product_attention(q, k, v, mask).transpose(1, 2).flatten(2)


def _attend(layer: MultiHeadAttention, *args: Any, **kwargs: Any) -> Any:
    with suppress(Exception):
        if (heads := _fused(layer, *args, **kwargs)) is not None:
            return layer.out_proj(heads)
    return MultiHeadAttention.forward(layer, *args, **kwargs)


_FORWARDS: dict[type, Any] = {LayerNorm: _normalise, MultiHeadAttention: _attend}


def _maker(part: Any) -> Callable[[], Any]:
    """Makes a part of a layer anew. A parameter shares its numbers, which are about to go."""
    if type(part) is nn.Parameter:
        return partial(nn.Parameter, part.data)
    if isinstance(part, nn.Module):
        set_up = _setting_up_like(part)
        return lambda: set_up(object.__new__(type(part)))
    if not part:
        return type(part)
    makers = {name: _maker(each) for name, each in part.items()}
    return lambda: type(part)({name: make() for name, make in makers.items()})


def _setting_up_like(pattern: nn.Module) -> Callable[[nn.Module], nn.Module]:
    members = vars(pattern)
    makers = {name: _maker(each) for name, each in members.items() if isinstance(each, dict | set)}

    def set_up(layer: nn.Module) -> nn.Module:
        vars(layer).update(members, **{name: make() for name, make in makers.items()})
        return layer

    return set_up


def _copying_init(kind: type[nn.Module]) -> Callable[..., None]:
    """An `__init__` that runs once for each size, and afterwards copies what it made."""
    init = kind.__init__

    @lru_cache(maxsize=64)
    def setting_up(*sizes: int) -> Callable[[nn.Module], nn.Module]:
        with torch.random.fork_rng(devices=[]):  # so that the first time is like any other
            init(layer := object.__new__(kind), *sizes)
        return _setting_up_like(layer)

    def copying(layer: nn.Module, *args: Any, **kwargs: Any) -> None:
        if type(layer) is kind and not kwargs and all(type(each) is int for each in args):
            setting_up(*args)(layer)
        else:
            init(layer, *args, **kwargs)

    return copying


_INITS = {
    kind: (kind.__init__, _copying_init(kind))
    for kind in (FeedForward, LayerNorm, MultiHeadAttention)
}
_ANY_TENSOR = (torch.empty(0),)


def _is_watched() -> bool:
    """Whether a torch mode is on, such as a pretend GPU. It must see the layers as they are."""
    return bool(torch.overrides.has_torch_function(_ANY_TENSOR))


@contextmanager
def _copying_layers() -> Iterator[None]:
    """Inside, the course's layers are made quickly. Their weights must then be filled in."""
    try:
        for kind, (init, copying) in _INITS.items():
            kind.__init__ = init if _is_watched() else copying  # type: ignore[method-assign]
        yield
    finally:
        for kind, (init, _) in _INITS.items():
            kind.__init__ = init  # type: ignore[method-assign]


def quickly(make: Callable[..., Module], *args: Any) -> Module:
    """The module that `make(*args)` returns. That must fill in its weights, as `build` does."""
    with _copying_layers():
        module = make(*args)
    for layer in () if _is_watched() else module.modules():
        if forward := _FORWARDS.get(type(layer)):
            # Weakly, or only the collector could free it.
            vars(layer).setdefault("forward", partial(forward, weakref.proxy(layer)))
    return module
