"""LoRA layers that live beside a model, and are put into it only while they are in use.

So one model serves any number of adapters, and is itself always the model as published.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from course_lib.errors import InputError
from course_lib.lora import merge_lora
from course_lib.tuning.chat_model import Chat, ChatModel

# The layers that can be adapted, by their published names: where each is in a block of ours.
TARGETS = {
    "q_proj": "self_attn.q_proj.linear",
    "k_proj": "self_attn.k_proj.linear",
    "v_proj": "self_attn.v_proj",
    "o_proj": "self_attn.out_proj",
    "gate_proj": "ffn.gate",
    "up_proj": "ffn.up",
    "down_proj": "ffn.down",
}


def layer_path(block: int, target: str) -> str:
    """The dotted name in our model of one block's layer."""
    return f"stack.layers.{block}.{TARGETS[target]}"


@contextmanager
def _swapped(model: nn.Module, layers: Mapping[str, nn.Module]) -> Iterator[None]:
    with ExitStack() as undo:
        for path, layer in layers.items():
            undo.callback(model.set_submodule, path, model.get_submodule(path))
            model.set_submodule(path, layer)
        yield


@dataclass(frozen=True, eq=False, repr=False)
class Adapter:
    """`layers` has a LoRALinear for each adapted path of the base model."""

    base: ChatModel
    rank: int
    alpha: float
    targets: tuple[str, ...]
    layers: Mapping[str, Any]

    def __repr__(self) -> str:
        size = sum(map(torch.numel, self.parameters()))
        return f"Adapter of rank {self.rank} on {', '.join(self.targets)}: {size:,} parameters"

    def parameters(self) -> list[nn.Parameter]:
        """Every a and b."""
        return [each for layer in self.layers.values() for each in (layer.a, layer.b)]

    def copy(self) -> "Adapter":
        """Another adapter on the same model, with the same values."""
        twin = new_adapter(self.base, self.rank, self.alpha, self.targets)
        for new, old in zip(twin.parameters(), self.parameters(), strict=True):
            new.data.copy_(old.data)
        return twin

    def applied(self) -> AbstractContextManager[None]:
        """Inside, the base model has the LoRA layers in it."""
        for layer in self.layers.values():
            layer.to(self.base.device)  # the model may have been moved without them
        return _swapped(self.base.model, self.layers)

    def merged(
        self, merge: Callable[[Any], nn.Module] = merge_lora
    ) -> AbstractContextManager[None]:
        """Inside, the base model has plain linear layers that compute the same."""
        with self.applied():
            merged = {path: merge(each).to(self.base.device) for path, each in self.layers.items()}
        return _swapped(self.base.model, merged)

    def logits(self, ids: Tensor) -> Tensor:
        """ids: (batch, seq). Returns the tuned model's logits, (batch, seq, vocab)."""
        with self.applied():
            return self.base.model(ids.to(self.base.device))

    def reply(self, prompt: str | Chat, max_new_tokens: int = 60) -> str:
        """The tuned model's greedy reply."""
        with self.applied():
            return self.base.reply(prompt, max_new_tokens)


def new_adapter(
    base: ChatModel,
    rank: int = 8,
    alpha: float = 16,
    targets: Sequence[str] = ("q_proj", "v_proj"),
    seed: int = 0,
) -> Adapter:
    """An adapter that changes nothing yet. The base model is frozen."""
    model, parts = base.model, base.parts
    names = tuple(dict.fromkeys([targets] if isinstance(targets, str) else targets))
    width = model.embedding.tokens.embedding_dim
    if not isinstance(rank, int) or not 1 <= rank <= width:
        raise InputError(f"rank must be a whole number from 1 to {width}, not {rank!r}.")
    if not isinstance(alpha, int | float) or not 0 < alpha < math.inf:
        raise InputError(f"alpha must be a number above 0, not {alpha!r}.")
    if not names or not set(names) <= set(TARGETS):
        raise InputError(f"targets must be some of {', '.join(TARGETS)}, not {targets!r}.")
    paths = [layer_path(i, name) for i in range(len(model.stack.layers)) for name in names]
    originals = {path: model.get_submodule(path) for path in paths}
    if not all(isinstance(layer, nn.Linear) for layer in originals.values()):
        raise InputError("This model has LoRA layers in it already. Load it again.")
    with _swapped(model, originals), torch.random.fork_rng():
        torch.manual_seed(seed)
        parts.add_lora(model, paths, lambda layer: parts.LoRALinear(layer, rank, alpha))
        layers = {path: model.get_submodule(path) for path in paths}
    return Adapter(base, rank, alpha, names, layers)
