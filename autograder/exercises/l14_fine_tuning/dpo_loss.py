"""The loss of direct preference optimisation."""

from typing import Any

import torch
from torch import Tensor

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib import dpo_loss


def _try(answer: Any, trial: Trial, scale: float = 1.0) -> tuple[Tensor, Tensor]:
    pairs, seq = trial.random.randrange(3, 6), trial.random.randrange(7, 10)
    tuned, reference = (-trial.normal(pairs, 2, seq).abs() for _ in range(2))
    graded = torch.zeros(pairs, 2, seq, dtype=torch.bool)
    graded[:, 0, 2:5] = graded[:, 1, 2:6] = graded[0, 0, 2:] = True
    # With a large scale, the first pair is ranked wrongly by hundreds and the second rightly.
    tuned = tuned * torch.tensor([[scale, 1], [1, scale], *[[1, 1]] * (pairs - 2)])[..., None]
    beta = trial.random.uniform(0.5, 0.8)
    return trial.call(answer, tuned, reference.detach(), graded, beta), tuned


def _value(answer: Any, trial: Trial) -> None:
    trial.record("loss", _try(answer, trial)[0])


def _gradients(answer: Any, trial: Trial) -> None:
    loss, tuned = _try(answer, trial)
    trial.gradients(loss, tuned=tuned)


def _far_apart(answer: Any, trial: Trial) -> None:
    trial.record("loss for rewards that are hundreds apart", _try(answer, trial, 1000)[0])


_MARGIN = "rewards[:, 0] - rewards[:, 1]"

EXERCISE = CodeExercise(
    reference=dpo_loss,
    title="the DPO loss",
    difficulty="Medium",
    minutes=12,
    criteria=(
        Criterion("value", 1, _value),
        Criterion("gradients", 0.5, _gradients),
        Criterion("large gaps", 0.5, _far_apart),
    ),
    local_names="gains rewards",
    mistakes=(
        Mistake(
            "no_reference",
            "You leave the reference model out.",
            "A reward measures how much likelier an answer has become, not how likely it is.",
            {"tuned - reference": "tuned"},
        ),
        Mistake(
            "ratio_of_logs",
            "You divide one log-probability by the other.",
            "The logarithm of a ratio is a difference of logarithms.",
            {
                "((tuned - reference) * graded).sum(dim=-1)": "(tuned * graded).sum(-1)"
                " / (reference * graded).sum(-1)"
            },
        ),
        Mistake(
            "ratio_of_token_logs",
            "You divide each token's log-probability by the reference's.",
            "They are logarithms already, and the logarithm of a ratio is their difference.",
            {"tuned - reference": "tuned / reference"},
        ),
        Mistake(
            "prefers_rejected",
            "Your loss rewards the rejected answer.",
            "The chosen one is at index 0, and the loss should fall as its reward rises.",
            {_MARGIN: "rewards[:, 1] - rewards[:, 0]"},
        ),
        Mistake(
            "everything_graded",
            "You count the tokens that are not graded.",
            "Those are prompt and padding. Only the answer's own tokens belong in its reward.",
            {"* graded": ""},
        ),
        Mistake(
            "tokens_averaged",
            "You average over each answer's tokens.",
            "An answer's probability is the product of its tokens'. What is that in logarithms?",
            {".sum(dim=-1)": ".sum(dim=-1) / graded.sum(dim=-1)"},
        ),
        Mistake("no_beta", "You leave beta out.", "It multiplies each reward.", {"beta *": ""}),
        Mistake(
            "beta_outside",
            "You multiply the whole loss by beta.",
            "It belongs to the rewards, inside the sigmoid.",
            {"beta * gains": "gains", ".mean()": ".mean() * beta"},
        ),
        Mistake(
            "sign_lost",
            "Your loss is the log-probability itself, which is negative.",
            "Training lowers the loss, and we want that probability to rise.",
            {"-F.logsigmoid": "F.logsigmoid"},
        ),
        Mistake(
            "pairs_summed",
            "You add the pairs' losses up.",
            "Take their mean.",
            {".mean()": ".sum()"},
        ),
        Mistake(
            "margins_averaged",
            "You average the pairs before the sigmoid.",
            "A pair that is easily won would then excuse one that is lost. Average last.",
            {f"({_MARGIN}).mean()": f"(({_MARGIN}).mean())"},
        ),
        Mistake(
            "sigmoid_underflows",
            "Your loss is infinite when the rejected answer leads by a lot.",
            "The sigmoid rounds to 0 before you take its logarithm. `F.logsigmoid` does both.",
            {f"F.logsigmoid({_MARGIN})": f"torch.sigmoid({_MARGIN}).log()"},
        ),
    ),
    hints=Hints(
        idea="Go from tokens to answers, from answers to pairs, and from pairs to one number. "
        "Stay in logarithms all the way.",
        formula=r"$-\log\sigma(r_\text{chosen} - r_\text{rejected})$, where "
        r"$r = \beta \sum_t (\log p_t - \log p^\text{ref}_t)$ over the graded tokens",
        outline="Subtract, zero what is not graded, and sum over `seq`. Multiply by beta. Take "
        "column 1 from column 0, apply `F.logsigmoid`, negate, and average.",
    ),
    help={
        "How can I test it?": "If `tuned` equals `reference`, both rewards are 0 and the choice "
        "is a coin toss, so the loss is ln 2 = 0.693.",
    },
)
