"""What several of this lesson's exercises share."""

from typing import Any

import torch
from torch import Tensor

from autograder.spec.exercise import Mistake
from autograder.spec.trial import Trial

_RENORMALISED = "kept / kept.sum(dim=-1, keepdim=True)"
IN_ORDER = "torch.ones_like(probs).long().cumsum(-1) - 1"
SCATTERED = "torch.zeros_like(probs).scatter(-1, tokens, "


def cut_mistakes(cut: str) -> tuple[Mistake, ...]:
    """Both cuts end by sharing out what was removed, and go wrong there in the same ways."""
    return (
        Mistake(
            f"{cut}_not_renormalised",
            "You keep the right tokens, but they no longer sum to one.",
            "The probability that was cut has to be shared among those that stay.",
            {_RENORMALISED: "kept"},
        ),
        Mistake(
            f"{cut}_softmax_of_probabilities",
            "You take a softmax of probabilities, which brings back every token you cut.",
            "A softmax is for logits: exp(0) is 1. These only need scaling to sum to one.",
            {_RENORMALISED: "kept.softmax(dim=-1)"},
        ),
        Mistake(
            f"{cut}_normalised_over_batch",
            "You divide by the total of the whole batch.",
            "Each row has its own total.",
            {_RENORMALISED: "kept / kept.sum()"},
        ),
        Mistake(
            f"{cut}_left_sorted",
            "Your probabilities are in sorted order, so they belong to the wrong tokens.",
            "A column is a token's id. Put each value back where it came from.",
            {SCATTERED: SCATTERED.replace("tokens", IN_ORDER)},
        ),
    )


# Powers of two, so that every running total is exact.
EXACT = (1 / 2, 1 / 4, 1 / 8, 1 / 16, 3 / 64, 1 / 64)


def random_probs(trial: Trial) -> Tensor:
    """Rows from flat to peaked, in no order."""
    batch, vocab = trial.random.randint(12, 14), trial.random.randint(8, 11)
    spread = torch.linspace(0.4, 1.6, batch).unsqueeze(1)
    return (trial.normal(batch, vocab).detach() * spread).softmax(dim=-1)


def exact_probs(trial: Trial) -> Tensor:
    return torch.tensor([trial.random.sample(EXACT, len(EXACT)) for _ in range(8)])


def record_probs(trial: Trial, name: str, probs: Any) -> None:
    trial.record(name, probs, "batch vocab")
    trial.same(f"A row of your {name} does not sum to one.", probs.sum(dim=-1), 1.0)
