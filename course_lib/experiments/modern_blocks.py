"""Lesson 11's measurements. Each takes the learner's code, or a model built from it."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from course_lib.experiments.real_weights import passage_loss, print_wrapped
from course_lib.experiments.tensor_log import TensorLog
from course_lib.positions import sinusoidal_positions
from course_lib.pretrained.prompts import END_OF_TURN, reply_ids


def ask(model: Any, tokenizer: Tokenizer, question: str, max_new_tokens: int = 60) -> None:
    """Print SmolLM2's answer, and say so if it had not finished."""
    ids = reply_ids(model, tokenizer, question, max_new_tokens)
    print_wrapped(tokenizer.decode(ids))
    if ids[-1:] != [tokenizer.token_to_id(END_OF_TURN)]:
        print(f"[Cut off at {max_new_tokens} tokens. For more, raise max_new_tokens.]")


def print_template(text: str) -> None:
    """Print a chat with its own new lines marked, since a long turn is wrapped too."""
    print_wrapped(text.replace("\n", "↵\n").removesuffix("\n"))


def position_scores(rotate: Callable[..., Tensor], length: int = 24) -> dict[str, Tensor]:
    """The score of one query and one key at every pair of positions, under both schemes."""
    width = 16
    query, key = torch.randn(2, 1, width, generator=torch.Generator().manual_seed(1))
    table = sinusoidal_positions(length, width)
    positions = torch.arange(length)[None]
    q, k = (rotate(x.repeat(1, 1, length, 1), positions, 10000.0)[0, 0] for x in (query, key))
    return {"sinusoids added": (query + table) @ (key + table).T, "rotated": q @ k.T}


def largest_tensors(
    attention: Callable[..., Any], tiled_attention: Callable[..., Tensor], lengths: list[int]
) -> dict[str, list[float]]:
    """Megabytes in the largest tensor made by each kind of attention, for one head of 64."""
    ways = {
        "attention": attention,
        "tiled_attention, 128 keys a tile": lambda *qkv: tiled_attention(*qkv, None, 128),
    }
    sizes: dict[str, list[float]] = {label: [] for label in ways}
    for length in lengths:
        q, k, v = (torch.ones(length, 64) for _ in range(3))
        for label, attend in ways.items():
            with TensorLog() as log:
                attend(q, k, v)
            sizes[label].append(log.largest() * q.element_size() / 1e6)
    return sizes


@contextmanager
def _replaced(owner: Any, name: str, value: Any) -> Iterator[None]:
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


def _centre(norm: nn.Module, arguments: tuple[Tensor]) -> Tensor:
    return arguments[0] - arguments[0].mean(dim=-1, keepdim=True)


def ablations(model: Any, tokenizer: Tokenizer) -> dict[str, float]:
    """SmolLM2's loss on lesson 10's passage with one thing changed at a time, then restored."""
    rotate = model.embedding.rotate

    def neighbours(x: Tensor, positions: Tensor, base: float) -> Tensor:
        return rotate(torch.cat([x[..., 0::2], x[..., 1::2]], dim=-1), positions, base)

    losses = {"as published": passage_loss(model, tokenizer)}
    rotations = {
        "every position + 1000": lambda x, positions, base: rotate(x, positions + 1000, base),
        "no rotation": lambda x, positions, base: x,
        "neighbours paired": neighbours,
    }
    for label, rotation in rotations.items():
        with _replaced(model.embedding, "rotate", rotation):
            losses[label] = passage_loss(model, tokenizer)
    with ExitStack() as undo:
        for block in model.stack.layers:
            for norm in (block.norm1, block.norm2):
                undo.enter_context(norm.register_forward_pre_hook(_centre))
        losses["mean subtracted in the blocks' norms"] = passage_loss(model, tokenizer)
    with ExitStack() as undo:
        for block in model.stack.layers:
            gate, up = block.ffn.gate.weight, block.ffn.up.weight
            undo.enter_context(_replaced(block.ffn.gate, "weight", up))
            undo.enter_context(_replaced(block.ffn.up, "weight", gate))
        losses["gate and up swapped"] = passage_loss(model, tokenizer)
    return losses
