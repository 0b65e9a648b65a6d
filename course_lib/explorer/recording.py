"""Read the attention weights out of a model whose layers never return them.

A head's output is its weights times its values. So if the values are swapped for one-hot vectors,
what reaches out_proj is the weights themselves. That asks nothing of a layer but its v_proj and
out_proj, and it stays true under any mask, scaling, rotary positions or grouping of keys.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from course_lib.explorer.maps import labelled
from course_lib.explorer.view import Explorer
from course_lib.inference import attention_layers, device_of, evaluating
from course_lib.multi_head import split_heads


def record_attention(
    model: nn.Module, *inputs: Any, only: str = "", **options: Any
) -> dict[str, Tensor]:
    """Run model(*inputs, **options) in eval mode, and return each attention layer's weights.

    Each is (batch, heads, queries, keys), under the layer's name in the model, in order of use.
    `only` keeps the layers that have it in their name, such as "cross_attn" or "layers.0.".
    """
    recorded: dict[str, Tensor] = {}

    def record(name: str, layer: nn.Module, args: Any, kwargs: Any, _: object) -> None:
        recorded[name] = layer_weights(layer, args, kwargs)

    with evaluating(model), ExitStack() as hooks:
        for name, layer in attention_layers(model).items():
            if only in name:
                hook = partial(record, name or "attention")
                hooks.enter_context(layer.register_forward_hook(hook, with_kwargs=True))
        device = device_of(model)
        model(*(x.to(device) if isinstance(x, Tensor) else x for x in inputs), **options)
    if not recorded:
        named = f" with {only!r} in its name" if only else ""
        raise ValueError(f"The model ran no attention layer{named}.")
    return recorded


def explore_model(
    model: nn.Module,
    *inputs: Any,
    tokens: Sequence[object],
    source_tokens: Sequence[object] | None = None,
    only: str = "",
    layer: int | str = 0,
    head: int | None = 0,
    query: int | None = None,
    **options: Any,
) -> Explorer:
    """Record a model on a batch of one sequence, and explore all its layers.

    In an encoder-decoder, tokens is what the decoder reads and source_tokens what the encoder does.
    """
    source = tokens if source_tokens is None else source_tokens
    maps = []
    for name, weights in record_attention(model, *inputs, only=only, **options).items():
        queries = source if "encoder" in name else tokens
        keys = queries if "self_attn" in name else source
        maps.append(labelled(name, weights, queries, keys))
    return Explorer(tuple(maps), layer, head, query)


def layer_weights(layer: nn.Module, args: Any, kwargs: Any, groups: Tensor | None = None) -> Tensor:
    """The weights that a layer uses on these arguments: (batch, heads, queries, keys).

    `groups` numbers each key's column, from 0. Keys with the same number have their weights added.
    """
    mix = partial(_mix, layer, lambda: layer.forward(*args, **kwargs))
    key_counts: list[int] = []

    def one_number_a_key(values: Tensor) -> Tensor:
        key_counts.append(values.shape[1])
        numbers = torch.arange(1, values.shape[1] + 1).sin().to(values)
        return torch.ones_like(values) * numbers[:, None]

    mixed = mix(one_number_a_key)
    n_heads = getattr(layer, "n_heads", None) or _count_heads(mixed)
    groups = torch.arange(key_counts[0]) if groups is None else groups
    d_head, columns = mixed.shape[-1] // n_heads, int(groups.max()) + 1
    # A head is d_head wide, so one pass reveals the weights of d_head columns.
    passes = [mix(partial(_one_hot, groups - first, d_head)) for first in range(0, columns, d_head)]
    return torch.cat([split_heads(each, n_heads) for each in passes], dim=-1)[..., :columns]


def _mix(layer: Any, rerun: Callable[[], object], stand_in: Callable[[Tensor], Tensor]) -> Tensor:
    """The heads' merged output, when `stand_in` makes other values from the real ones."""
    seen: list[Tensor] = []

    def swap(_layer: nn.Module, _args: object, values: Tensor) -> Tensor:
        seen.append(values)
        return stand_in(values)

    with (
        layer.v_proj.register_forward_hook(swap),
        layer.out_proj.register_forward_pre_hook(lambda _, args: seen.append(args[0])),
    ):
        rerun()
    if len(seen) < 2:
        raise TypeError(
            f"To record its weights, {type(layer).__name__} has to call v_proj and out_proj, "
            "not read their weights itself."
        )
    return seen[-1]  # (batch, queries, d_model)


def _one_hot(places: Tensor, d_head: int, values: Tensor) -> Tensor:
    is_hot = places[:, None] == torch.arange(values.shape[-1]) % d_head
    return torch.ones_like(values) * is_hot.to(values)


def _count_heads(mixed: Tensor) -> int:
    """When all of a key's features are equal, so are all of a head's: count the runs."""
    width = mixed.shape[-1]
    for n_heads in (n for n in range(1, width) if width % n == 0):
        heads = split_heads(mixed, n_heads)
        if torch.allclose(heads, heads[..., :1], atol=1e-6, equal_nan=True):
            return n_heads
    return width
