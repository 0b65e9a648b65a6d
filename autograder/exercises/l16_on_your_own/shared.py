"""Judging a learner's test by its verdicts on right and wrong models."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from autograder.spec.exercise import Mistake
from autograder.spec.faults import TrialFault
from autograder.spec.trial import Trial
from course_lib.suspects import Sublayer, Suspect

WIDTH = 8
Faults = Mapping[str, Sublayer]  # by the words that follow "a model"

IN_TRAINING_MODE = Mistake(
    "left_in_training_mode",
    "Your test takes dropout for a fault.",
    "With dropout on, no two runs agree. Which call switches it off?",
    {"model.eval()": "pass"},
)
TOO_EXACT = Mistake(
    "rounding_counted",
    "Your test takes rounding for a fault.",
    "Allow each logit to move by `1e-4`. By default, `torch.allclose` allows far less near zero.",
    {"1e-4": "3e-6"},
)


@dataclass(frozen=True)
class Attention:
    """A sublayer in as few steps as can have each fault, since a test runs it many times over."""

    diagonal: int = 0  # how far ahead every position sees
    leak: tuple[int, int] | None = None  # a query, and a later key that it sees too
    softmax_over: int = -1
    pools_the_batch: bool = False
    keys_of_row: int | None = None
    adds_the_row: bool = False

    def __call__(self, _projections: Any, x: Tensor) -> Tensor:
        batch, seq, _ = x.shape
        if self.pools_the_batch:
            x = x * (x.square().mean(dim=0) + 1e-5).rsqrt()
        if self.adds_the_row:
            x = x + torch.arange(batch, device=x.device).view(-1, 1, 1).sin()
        blocked = torch.full((seq, seq), -math.inf, device=x.device).triu(self.diagonal + 1)
        if self.leak and max(self.leak) < seq:
            blocked[self.leak] = 0
        keys = x if self.keys_of_row is None else x[self.keys_of_row].expand_as(x)
        return x.baddbmm(blocked.baddbmm(x, keys.mT, alpha=0.5).softmax(self.softmax_over), x)


RIGHT, LOOKS_ONE_AHEAD = Attention(), Attention(diagonal=1)


class _Examinee(Suspect):
    noise = 0.0  # last digits may vary from run to run, as on a GPU

    def forward(self, ids: Tensor) -> Tensor:
        logits = super().forward(ids)
        return logits + self.noise * torch.rand_like(logits) if self.noise else logits


class Examination:
    """Hands models of one size to a test."""

    def __init__(self, test: Any, trial: Trial) -> None:
        self._test, self._trial = test, trial
        # So many tokens that two random ones are hardly ever the same.
        self.vocab, self.length = trial.random.randrange(400, 600), trial.random.choice((5, 6))
        self._model = trial.fill(_Examinee(RIGHT, self.vocab, self.length, WIDTH))

    def model(self, sublayer: Sublayer, dropout: float = 0.0, noise: float = 0.0) -> Suspect:
        """The one model, set up afresh. Making another would take as long as testing it."""
        model = self._model
        model.sublayer, model.dropout, model.noise = sublayer, nn.Dropout(dropout), noise
        for parameter in model.parameters():
            parameter.requires_grad_().grad = None
        return model.train()

    def result_on(self, model: nn.Module) -> Any:
        return self._trial.call(self._test, model, self.vocab, self.length)

    def _verdict(self, model: nn.Module) -> bool:
        verdict = self.result_on(model)
        if not isinstance(verdict, int | np.bool_ | Tensor) or np.shape(verdict) not in ((), (1,)):
            raise TrialFault("wrong_return", "Your test should return `True` or `False`.")
        return bool(verdict)

    def must_clear(self, words: str, model: nn.Module) -> None:
        self._trial.same(f"Your test returns True for {words}.", self._verdict(model), False)

    def must_catch(self, faults: Faults, dropout: float = 0.0) -> None:
        for words, fault in faults.items():
            verdict = self._verdict(self.model(fault, dropout=dropout))
            self._trial.same(f"Your test returns False for a model {words}.", verdict, True)

    def must_allow_noise(self) -> None:
        self.must_clear("a right model that has dropout", self.model(RIGHT, dropout=0.3))
        self.must_clear("a right model whose last digits vary", self.model(RIGHT, noise=5e-6))
