"""Judging a learner's test by its verdicts on right and wrong models."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from autograder.spec.exercise import Mistake
from autograder.spec.faults import TrialFault
from autograder.spec.trial import Trial
from course_lib.suspects import Fault, Suspect, sublayer_with

WIDTH = 8
Faults = Mapping[str, Fault]  # by the words that follow "a model"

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


class _Rounding(Suspect):
    """Its last digits vary from run to run, as they may on a GPU."""

    def forward(self, ids: Tensor) -> Tensor:
        logits = super().forward(ids)
        return logits + 5e-6 * torch.rand_like(logits)


class Examination:
    """Hands models of one size to a test."""

    def __init__(self, test: Any, trial: Trial) -> None:
        self._test, self._trial = test, trial
        # So many tokens that two random ones are hardly ever the same.
        self.vocab, self.length = trial.random.randrange(400, 600), trial.random.choice((5, 6))

    def model(self, *faults: Fault, dropout: float = 0.0, kind: type[Suspect] = Suspect) -> Suspect:
        made = kind(sublayer_with(*faults), self.vocab, self.length, WIDTH, dropout)
        return self._trial.fill(made).train()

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
        self.must_clear("a right model that has dropout", self.model(dropout=0.3))
        self.must_clear("a right model whose last digits vary", self.model(kind=_Rounding))
