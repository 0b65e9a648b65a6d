"""One face for the models that can write: a CausalLM, Whisper and lesson 07's Transformer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from torch import Tensor

from course_lib.masks import padding_mask
from course_lib.speed.products import BandedProducts


@dataclass(frozen=True)
class Writer:
    """A model that has read its source, if it has one."""

    hidden: Callable[[Tensor, Tensor, Tensor | None], Tensor]  # of ids, positions and mask
    logits: Callable[[Tensor], Tensor]
    unseen_id: int | None = None  # a token that the model never attends to


def limits(model: Any) -> tuple[int, int | None]:
    """The size of the model's vocabulary, and the most tokens that it can read, if it says."""
    if hasattr(model, "target_embedding"):
        return len(model.target_embedding.tokens.weight), len(model.target_embedding.positions)
    if hasattr(model, "hidden"):
        table = getattr(model.embedding, "positions", None)
        rows = getattr(table, "num_embeddings", None)  # rotary positions have no table
        return len(model.embedding.tokens.weight), getattr(model, "max_length", rows)
    raise TypeError(
        f"A {type(model).__name__} cannot write. Use a Transformer, a CausalLM or Whisper."
    )


def as_writer(model: Any, source: Tensor | None, copies: int) -> Writer:
    """Encode the source, for rows in which each item appears `copies` times running."""
    memories = [] if source is None else [model.encode(source).repeat_interleave(copies, dim=0)]
    if source is not None and hasattr(model, "target_embedding"):
        return _transformer(model, memories[0], source.repeat_interleave(copies, dim=0))

    def logits(hidden: Tensor) -> Tensor:
        with BandedProducts():
            return model.logits(hidden)

    return Writer(
        lambda ids, positions, mask: model.hidden(ids, positions, mask, *memories), logits
    )


def _transformer(model: Any, memory: Tensor, source: Tensor) -> Writer:
    memory_mask = padding_mask(source, model.pad_id)
    table = model.target_embedding.positions

    def hidden(ids: Tensor, positions: Tensor, mask: Tensor | None) -> Tensor:
        # TokenEmbedding always counts from 0: embed each token alone, then move it to its place.
        at_zero = model.target_embedding(ids.reshape(-1, 1)).reshape(*ids.shape, -1)
        return model.decoder(at_zero + (table[positions] - table[0]), memory, mask, memory_mask)

    return Writer(hidden, model.output, model.pad_id)
