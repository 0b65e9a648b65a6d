"""Which classes a model is built from, and building its stacks out of them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch.nn.functional as F
from torch import Tensor, nn

from course_lib import decoder, encoder, fused_qkv, rotary, tiled
from course_lib.causal_lm import CausalLM
from course_lib.errors import InputError
from course_lib.grouped_query import GroupedQueryAttention
from course_lib.learned_positions import LearnedEmbedding
from course_lib.pretrained.files import UnsupportedModel
from course_lib.rms_norm import RMSNorm
from course_lib.swiglu import SwiGLU

# A learner's class promises an exercise's interface, not a base class.
Maker = Callable[..., Any]

_TANH_GELU = partial(F.gelu, approximate="tanh")
_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "gelu": F.gelu,
    "gelu_new": _TANH_GELU,
    "gelu_pytorch_tanh": _TANH_GELU,
    "relu": F.relu,
}


@dataclass(frozen=True)
class Parts:
    """The code to build from, by exercise id. None keeps what the enclosing part made itself."""

    Encoder: Maker = encoder.Encoder
    Decoder: Maker = decoder.Decoder
    EncoderBlock: Maker | None = None
    DecoderBlock: Maker | None = None
    MultiHeadAttention: Maker | None = None
    FeedForward: Maker | None = None
    LayerNorm: Maker | None = None
    LearnedEmbedding: Maker = LearnedEmbedding
    CausalLM: Maker = CausalLM
    split_qkv: Maker = fused_qkv.split_qkv
    RMSNorm: Maker = RMSNorm
    SwiGLU: Maker = SwiGLU
    GroupedQueryAttention: Maker = GroupedQueryAttention
    rotate: Maker = rotary.rotate
    tiled_attention: Maker = tiled.tiled_attention


@dataclass(frozen=True)
class Shape:
    """The sizes and options of one stack."""

    n_layers: int
    d_model: int
    n_heads: int
    d_ff: int
    activation: str = "gelu"
    eps: float = 1e-5
    norm_first: bool = True


def activation_named(name: str) -> Callable[[Tensor], Tensor]:
    """The function behind a config's name for it."""
    if name not in _ACTIVATIONS:
        raise UnsupportedModel(f"The activation {name!r} is not one of {', '.join(_ACTIVATIONS)}.")
    return _ACTIVATIONS[name]


def build_stack(parts: Parts, shape: Shape, *, cross: bool = False) -> Any:
    """An Encoder, or with `cross` a Decoder, with the published activation and epsilon.

    A block's constructor takes neither, so its feed-forward layer and norms are made again.
    """
    sizes = (shape.d_model, shape.n_heads, shape.d_ff, 0.0, shape.norm_first)
    stack = (parts.Decoder if cross else parts.Encoder)(shape.n_layers, *sizes)
    if block_class := parts.DecoderBlock if cross else parts.EncoderBlock:
        for block in list(stack.layers):
            replace_part(stack, block, block_class(*sizes))
    activation = activation_named(shape.activation)
    for block in stack.layers:
        for name in ("self_attn", "cross_attn")[: 1 + cross]:
            _remake(block, name, parts.MultiHeadAttention, shape.d_model, shape.n_heads)
        for name in ("norm1", "norm2", "norm3")[: 2 + cross]:
            _remake(block, name, parts.LayerNorm, shape.d_model, shape.eps)
        _remake(block, "ffn", parts.FeedForward, shape.d_model, shape.d_ff, activation)
    if shape.norm_first:
        _remake(stack, "final_norm", type(stack.layers[0].norm1), shape.d_model, shape.eps)
    else:
        stack.final_norm = nn.Identity()  # a learner's stack may make a norm and leave it unused
    return stack


def replace_part(owner: nn.Module, old: nn.Module, new: nn.Module) -> None:
    """Put `new` wherever `owner` holds `old`, under whatever names."""
    for path, module in list(owner.named_modules(remove_duplicate=False)):
        if module is old:
            owner.set_submodule(path, new)
    # A learner may also keep the part in a plain list or a closure, where torch cannot see it.
    # Calls from there are passed on, and the old weights go, so that nothing can use them unseen.
    old.forward = new.__call__
    for name, _ in [*old.named_children(), *old.named_parameters(recurse=False)]:
        delattr(old, name)


def _remake(owner: nn.Module, name: str, maker: Maker | None, *arguments: object) -> None:
    part = getattr(owner, name)
    replace_part(owner, part, (maker or type(part))(*arguments))


def build_embedding(parts: Parts, vocab_size: int, d_model: int, max_length: int) -> nn.Module:
    """A LearnedEmbedding that explains itself when a text outruns its table of positions."""
    embedding = parts.LearnedEmbedding(vocab_size, d_model, max_length)
    embedding.positions.register_forward_pre_hook(_refuse_unknown_positions)
    return embedding


def _refuse_unknown_positions(table: nn.Embedding, arguments: tuple[Tensor]) -> None:
    (positions,) = arguments
    if (positions >= table.num_embeddings).any():
        raise InputError(
            f"This model reads at most {table.num_embeddings} tokens, "
            f"and the text has {int(positions.max()) + 1}."
        )
