"""`best_beam`: length normalisation."""

from typing import Any

import torch

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib.decoding import best_beam


def _best(answer: Any, trial: Trial, alphas: tuple[float, ...]) -> None:
    batch, width, steps = 120, trial.random.randint(3, 4), trial.random.randint(5, 6)
    end_id = trial.random.randint(1, 4)
    before_end = trial.integers(batch, width, 1, high=steps + 2).clamp(max=steps)
    tokens = (end_id + trial.integers(batch, width, steps, low=1, high=9)) % 9
    beams = tokens.masked_fill(torch.arange(steps) >= before_end, end_id)
    lengths = (before_end.squeeze(-1) + 1).clamp(max=steps)
    for alpha in alphas:
        noise = trial.normal(batch, width).detach()
        # Half are close races, in which a length that is out by one changes the winner.
        close = (2 + 0.06 * noise.argsort(dim=-1)) * lengths**alpha
        scores = -torch.cat([close[: batch // 2], noise[batch // 2 :].exp()])
        best = trial.call(answer, beams, scores, end_id, alpha)
        trial.record(f"best beams for alpha = {alpha}", best, "batch steps")


EXERCISE = CodeExercise(
    reference=best_beam,
    title="length normalisation",
    difficulty="Medium",
    minutes=6,
    criteria=(
        Criterion("normalised", 1.5, lambda answer, trial: _best(answer, trial, (0.6, 1.0))),
        Criterion("alpha of 0", 0.5, lambda answer, trial: _best(answer, trial, (0.0,))),
    ),
    hints=Hints(
        "Work out every beam's length, then its normalised score, then pick a beam for each item.",
        r"Rank by $s / L^\alpha$, where $L$ counts the other tokens, plus 1 for any end token.",
        "Compare with `end_id`, and use `sum` and `any` along the steps. Take `argmax` along the "
        "beams. Index with the item numbers and the winners together.",
    ),
    help={
        "My result has three axes": "`beams[:, winners]` takes every winner from every item. "
        "Pair each item's number with its own winner.",
    },
    local_names="is_end lengths winners",
    mistakes=(
        Mistake(
            "no_length_normalisation",
            "You pick the highest total, whatever the lengths.",
            "Every token lowers a total, so this favours short beams. Each needs its own length.",
            {"scores / lengths**alpha": "scores"},
        ),
        Mistake(
            "length_multiplies",
            "You multiply by the length, which punishes long beams twice.",
            "Scores are negative. Which operation brings a long beam's score nearer to zero?",
            {"scores / lengths": "scores * lengths"},
        ),
        Mistake(
            "alpha_ignored",
            "You divide by the length itself, whatever alpha is.",
            "Alpha is the power of the length. A factor would change no ranking.",
            {"lengths**alpha": "lengths"},
        ),
        Mistake(
            "end_token_not_counted",
            "Your lengths leave out the end token.",
            "The model paid for the first one, so it counts.",
            {" + is_end.any(dim=-1)": ""},
        ),
        Mistake(
            "missing_end_token_counted",
            "You count an end token in beams that have none.",
            "A beam that ran out of steps is exactly `steps` long.",
            {"is_end.any(dim=-1)": "1"},
        ),
        Mistake(
            "unended_beam_has_length_one",
            "You give a beam with no end token a length of 1.",
            "`argmax` gives 0 when nothing is True. Such a beam is `steps` long.",
            {"(~is_end).sum(dim=-1) + is_end.any(dim=-1)": "is_end.int().argmax(dim=-1) + 1"},
        ),
        Mistake(
            "worst_beam_wins",
            "You pick the lowest score.",
            "These are log-probabilities, not losses: nearer zero is better.",
            {"argmax": "argmin"},
        ),
    ),
)
