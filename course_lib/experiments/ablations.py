"""Short training runs that differ in one thing, to see what that thing is for."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from course_lib import MultiHeadAttention, TokenEmbedding, sequence_loss, shift_right
from course_lib.data import PAD_ID, START_ID, Corpus
from course_lib.errors import Stopped
from course_lib.training import Evaluation, History, Parts, Recipe, Run, Size, evaluate, new_model
from course_lib.training.loop import trim


@dataclass(frozen=True)
class TrainedRun:
    model: nn.Module
    history: History
    evaluation: Evaluation


def remove_positions(model: nn.Module) -> None:
    """Add zeros to the tokens, where the position table was."""
    for module in model.modules():
        if isinstance(module, TokenEmbedding):
            module.positions.zero_()


def remove_scaling(model: nn.Module) -> None:
    """Multiply every query by sqrt(d_head), which cancels attention's division by it."""
    for module in model.modules():
        if isinstance(module, MultiHeadAttention):
            factor = math.sqrt(module.q_proj.out_features / module.n_heads)
            module.q_proj.register_forward_hook(lambda _, __, q, factor=factor: q * factor)


def without_decay(step: int, total_steps: int, warmup_steps: int, peak: float) -> float:
    """A schedule that warms up and then stays at its peak."""
    return peak * min(1, (step + 1) / warmup_steps)


@dataclass(frozen=True)
class Study:
    """A control run, and runs with the same seed, batches and steps that each change one thing."""

    corpus: Corpus
    size: Size
    recipe: Recipe
    parts: Parts
    words: int  # how many validation words score a run

    def run(self, change: Callable[[nn.Module], None] | None = None) -> TrainedRun:
        """Train and score a new model, after `change` has altered it."""
        model = new_model(self.corpus, self.size, seed=self.recipe.seed)
        if change:
            change(model)
        reached = [0]
        try:
            history = Run(model, self.corpus, self.recipe, self.parts).train(reached.append, False)
            examples = self.corpus.validation[: self.words]
            return TrainedRun(model, history, evaluate(model, self.corpus, examples))
        except KeyboardInterrupt:
            raise Stopped(
                f"Stopped after step {reached[-1]} of a short run. Run the cell to repeat it."
            ) from None

    @cached_property
    def control(self) -> TrainedRun:
        return self.run()

    @cached_property
    def plain(self) -> TrainedRun:
        """A run with AdamW alone, at a rate that never falls."""
        return self.with_adamw(decay=False)

    def with_size(self, **changes: Any) -> TrainedRun:
        """A run with these fields of the Size changed."""
        return replace(self, size=replace(self.size, **changes)).run()

    def with_recipe(self, **changes: Any) -> TrainedRun:
        """A run with these fields of the Recipe changed."""
        return replace(self, recipe=replace(self.recipe, **changes)).run()

    def with_adamw(self, decay: bool) -> TrainedRun:
        """A run without Muon, at a higher rate for AdamW, which now moves the matrices too."""
        parts = self.parts if decay else replace(self.parts, learning_rate=without_decay)
        return replace(self, parts=parts).with_recipe(muon_rate=None, adam_rate=0.01)

    def with_parts(self, **changes: Callable[..., Any]) -> TrainedRun:
        """A run with these Parts replaced."""
        return replace(self, parts=replace(self.parts, **changes)).run()


def first_gradient(corpus: Corpus, size: Size, seed: int = 0) -> Tensor:
    """The gradient of the first block's output projection, in an untrained model."""
    model = new_model(corpus, size, seed=seed)
    source, target = (trim(ids[:128]) for ids in corpus.training_ids)
    loss = sequence_loss(model(source, shift_right(target, START_ID)), target, PAD_ID)
    weight = model.get_parameter("encoder.layers.0.self_attn.out_proj.weight")
    return torch.autograd.grad(loss, weight)[0]
