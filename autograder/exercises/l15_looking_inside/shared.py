"""A tiny model that can tell whether a hook was left on it."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils.hooks import RemovableHandle

from autograder.spec.trial import Trial
from autograder.spec.wording import Wording

HOOK_LEFT = Wording(
    "hook_left",
    "A hook of yours is still on the model afterwards.",
    "It would run in every later pass. Keep its handle, and call `remove()`.",
)
HOOK_LEFT_BY_ERROR = Wording(
    "hook_left_by_error",
    "A hook of yours stays on the model if the pass raises an error.",
    "Pressing stop does that too. Remove it in a `finally`, or use the handle in a `with`.",
)


class ModelFailed(Exception):
    """What a broken toy model raises."""


class Mixer(nn.Module):
    """A layer in which each position reads the earlier ones. It counts the calls of its hooks."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.linear = nn.Linear(width, width)
        self.hook_calls = 0

    def forward(self, x: Tensor) -> Tensor:
        return x + self.linear(x).tanh().cumsum(dim=1) / 2

    def register_forward_hook(self, hook: Callable[..., Any], **options: Any) -> RemovableHandle:
        def counted(*arguments: Any) -> Any:
            self.hook_calls += 1
            return hook(*arguments)

        return super().register_forward_hook(counted, **options)


class ToyModel(nn.Module):
    def __init__(self, vocab: int, width: int) -> None:
        super().__init__()
        self.table = nn.Embedding(vocab, width)
        self.first, self.second, self.third = (Mixer(width) for _ in range(3))
        self.is_broken = False
        self.passes = 0

    def forward(self, ids: Tensor) -> Tensor:
        self.passes += 1
        x = self.third(self.second(self.first(self.table(ids))))
        if self.is_broken:
            raise ModelFailed
        return x @ self.table.weight.T

    def has_hooks(self, ids: Tensor) -> bool:
        mixers = (self.first, self.second, self.third)
        before = sum(each.hook_calls for each in mixers)
        with torch.no_grad(), suppress(ModelFailed):
            self(ids)
        return sum(each.hook_calls for each in mixers) > before


def toy_model(trial: Trial) -> tuple[ToyModel, Tensor]:
    """A model and a batch of ids for it."""
    batch, seq, vocab, width = trial.sizes(4, low=3)
    return trial.fill(ToyModel(vocab, width)), trial.integers(batch, seq, high=vocab)


def record_tidiness(trial: Trial, model: ToyModel, ids: Tensor, run: Callable[[], Any]) -> None:
    """`run` has just been called once. Call it again on a model that fails."""
    trial.same(HOOK_LEFT.headline, model.has_hooks(ids), False)
    model.is_broken, is_raised = True, False
    try:
        run()
    except ModelFailed:
        trial.in_call, is_raised = False, True
    trial.same(HOOK_LEFT_BY_ERROR.headline, model.has_hooks(ids), False)
    trial.same("When the model raises an error, your code hides it.", is_raised, True)
