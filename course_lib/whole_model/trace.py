"""One real forward pass, recorded through the names that the exercises promise."""

from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from course_lib.explorer.recording import layer_weights
from course_lib.inference import device_of
from course_lib.multi_head import split_heads
from course_lib.whole_model.inputs import CannotShow, Reading, Rows
from course_lib.whole_model.outline import SELF_ONLY, WITH_CROSS, Stack


@dataclass(frozen=True)
class Heads:
    """One attention layer, at the rows shown. Heads come first in every tensor."""

    q: Tensor
    k: Tensor
    v: Tensor
    scores: Tensor  # scaled, before any mask
    weights: Tensor
    output: Tensor
    kv_heads: int


@dataclass(frozen=True)
class Sublayer:
    """One residual step, at the rows shown. Each tensor is (rows, features)."""

    before: Tensor
    reads: Tensor
    adds: Tensor
    total: Tensor
    norm_in: Tensor
    norm_out: Tensor
    after: Tensor
    inner: Heads | Tensor  # a feed-forward layer's is its wide layer


@dataclass(frozen=True)
class StackTrace:
    stack: Stack
    rows: Rows
    looked_up: Tensor | None  # None where the input is sound
    blocks: tuple[dict[str, Sublayer], ...]
    output: Tensor

    @property
    def embedded(self) -> Tensor:
        return self.blocks[0]["self_attn"].before


@dataclass(frozen=True)
class Trace:
    reading: Reading
    stacks: tuple[StackTrace, ...]
    logits: Tensor  # (rows, vocab)


class _Recording(dict[nn.Module, Tensor]):
    def __missing__(self, module: nn.Module) -> Tensor:
        raise CannotShow(
            f"This model never calls one of its {type(module).__name__} layers as layer(x), "
            "so its numbers cannot be recorded."
        )


def stacks_of(model: Any) -> dict[str, Any]:
    """The model's stacks of blocks, by their name in the outline."""
    if hasattr(model, "encoder") and hasattr(model, "decoder"):
        return {"encoder": model.encoder, "decoder": model.decoder}
    if hasattr(model, "stack"):
        return {"stack": model.stack}
    raise CannotShow("This view opens a Transformer, a CausalLM or a published model.")


def trace(model: Any, reading: Reading) -> Trace:
    """Run the model once, and keep what went into and came out of each of its parts."""
    stacks, into, out_of, weights = stacks_of(model), _Recording(), _Recording(), _Recording()

    def keep(store: _Recording, module: nn.Module, *values: Any) -> None:
        # The first call is the real one. It is copied, since a learner may add in place.
        floats = [each for each in values if isinstance(each, Tensor) and each.is_floating_point()]
        if floats and module not in store:
            store[module] = floats[0][0].detach().to("cpu", torch.float32, copy=True)

    def weigh(keys: Rows, layer: nn.Module, args: Any, kwargs: Any, _: object) -> None:
        keep(weights, layer, layer_weights(layer, args, kwargs, keys.groups))

    with ExitStack() as hooks:
        for module in model.modules():
            before = module.register_forward_pre_hook(
                lambda m, args, kwargs: keep(into, m, *args, *kwargs.values()), with_kwargs=True
            )
            hooks.enter_context(before)
            hooks.enter_context(module.register_forward_hook(lambda m, _, y: keep(out_of, m, y)))
        for stack, rows in zip(stacks.values(), reading.rows, strict=True):
            for block in stack.layers:
                for kind in _sublayers(block)[:-1]:
                    hook = partial(weigh, rows if kind == "self_attn" else reading.rows[0])
                    layer = getattr(block, kind)
                    hooks.enter_context(layer.register_forward_hook(hook, with_kwargs=True))
        device = device_of(model)
        logits = model(*(argument.to(device) for argument in reading.arguments))

    def heads(layer: Any, rows: Rows, keys: Rows) -> Heads:
        mixed = weights[layer][:, rows.positions]
        q, output = (
            split_heads(each[None, rows.positions], len(mixed))[0]
            for each in (out_of[layer.q_proj], into[layer.out_proj])
        )
        kv_heads = out_of[layer.k_proj].shape[-1] // q.shape[-1]
        k, v = (
            split_heads(out_of[projection][None, keys.positions], kv_heads)[0].repeat_interleave(
                len(q) // kv_heads, dim=0
            )
            for projection in (layer.k_proj, layer.v_proj)
        )
        return Heads(q, k, v, q @ k.mT / q.shape[-1] ** 0.5, mixed, output, kv_heads)

    def block_trace(block: Any, rows: Rows, norm_first: bool) -> dict[str, Sublayer]:
        kinds, at, steps = _sublayers(block), list(rows.positions), {}
        norms = [getattr(block, f"norm{n + 1}") for n in range(len(kinds))]
        between = [into[n] for n in norms[1:]] if norm_first else [out_of[n] for n in norms[:-1]]
        stream = [into[block], *between, out_of[block]]
        for n, (kind, norm) in enumerate(zip(kinds, norms, strict=True)):
            layer, keys = getattr(block, kind), rows if kind == "self_attn" else reading.rows[0]
            total = stream[n + 1] if norm_first else into[norm]
            seen = (
                stream[n],
                into[layer],
                out_of[layer],
                total,
                into[norm],
                out_of[norm],
                stream[n + 1],
            )
            inner = into[layer.down][at] if kind == "ffn" else heads(layer, rows, keys)
            steps[kind] = Sublayer(*(each[at] for each in seen), inner)  # type: ignore[call-arg]
        return steps

    traces = []
    for (name, stack), rows in zip(stacks.items(), reading.rows, strict=True):
        first, at = stack.layers[0], list(rows.positions)
        norm_first = torch.allclose(into[first.self_attn], out_of[first.norm1], equal_nan=True)
        blocks = tuple(block_trace(block, rows, norm_first) for block in stack.layers)
        caption = f"{name} block × {len(blocks)}".removeprefix("stack ")
        side = "source_embedding" if name == "encoder" else "target_embedding"
        table = getattr(model, side if hasattr(model, side) else "embedding").tokens.weight
        looked_up = table[[rows.ids[i] for i in at]].float().cpu() if rows.ids else None
        outlined = Stack(name, caption, _sublayers(first), norm_first)
        traces.append(StackTrace(outlined, rows, looked_up, blocks, out_of[stack][at]))
    return Trace(reading, tuple(traces), logits[0, reading.rows[-1].positions].float().cpu())


def _sublayers(block: nn.Module) -> tuple[str, ...]:
    return WITH_CROSS if hasattr(block, "cross_attn") else SELF_ONLY
