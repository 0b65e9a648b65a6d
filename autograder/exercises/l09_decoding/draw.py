"""`draw`: draw a token."""

from typing import Any

import torch

from autograder.exercises.l09_decoding.shared import exact_probs, random_probs
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake, OffLimits
from autograder.spec.trial import Trial
from course_lib.decoding import draw


def _draw_inside(answer: Any, trial: Trial) -> None:
    probs = (random_probs(trial) + 0.02).repeat(3, 1)
    probs = probs / probs.sum(dim=-1, keepdim=True)
    batch, vocab = probs.shape
    # Well inside a token's stretch, so that rounding cannot matter.
    share = trial.integers(batch, 1, low=1, high=10) / 10
    inside = probs.cumsum(dim=-1) - share * probs
    uniform = inside.gather(-1, trial.integers(batch, 1, high=vocab)).squeeze(-1)
    trial.record("tokens", trial.call(answer, probs, uniform), "batch")


def _draw_edges(answer: Any, trial: Trial) -> None:
    probs = torch.cat([torch.zeros(8, 1), exact_probs(trial)], dim=1)
    on_edge = probs.cumsum(dim=-1)[torch.arange(8), torch.arange(8) % 5]
    tokens = trial.call(answer, probs, on_edge)
    trial.record("tokens for numbers that equal a running total", tokens, "batch")
    tokens = trial.call(answer, probs * (1 - 2**-20), torch.full((8,), 1 - 2**-24))
    trial.record("tokens when rounding leaves the total under the number", tokens, "batch")


EXERCISE = CodeExercise(
    reference=draw,
    title="draw a token",
    difficulty="Medium",
    minutes=8,
    criteria=(Criterion("values", 1, _draw_inside), Criterion("edges", 1, _draw_edges)),
    off_limits=OffLimits("`torch.multinomial` and `torch.distributions`", ("multinomial",)),
    hints=Hints(
        "Lay the probabilities end to end. How many stretches lie wholly at or before the number?",
        r"With running totals $c_i = p_0 + \dots + p_i$, the token is the count of $c_i \le u$.",
        "Take running totals along the vocabulary. Give the numbers a second axis and scale them "
        "by each row's last total. Compare, then count along the vocabulary.",
    ),
    help={
        "I get an error about sizes that must match": "The totals are `(batch, vocab)` and the "
        "numbers `(batch,)`. Broadcasting lines up the last axes, so the numbers need a new one.",
        "Only the edges fail": "A number equal to a total belongs to the next token. And if the "
        "last total is 0.999999, a number of 0.9999999 belongs to the last token.",
    },
    local_names="totals",
    mistakes=(
        Mistake(
            "no_running_total",
            "You compare the number with each probability, not with the running totals.",
            "A token's stretch begins where the one before it ends.",
            {"probs.float().cumsum(dim=-1)": "probs", " * totals[:, -1:]": ""},
        ),
        Mistake(
            "total_down_the_batch",
            "Your running totals add up different rows.",
            "Each row is one distribution. Which axis holds its tokens?",
            {"cumsum(dim=-1)": "cumsum(dim=0)", " * totals[:, -1:]": ""},
        ),
        Mistake(
            "counts_from_the_far_end",
            "You count the totals that are beyond the number.",
            "A token's id is the number of stretches that come before its own.",
            {"totals <= ": "totals > "},
        ),
        Mistake(
            "one_number_for_all_rows",
            "Every row uses the first row's random number.",
            "Each row has a number of its own.",
            {"uniform.unsqueeze(-1)": "uniform[0]"},
        ),
        Mistake(
            "draws_impossible_token",
            "A number that equals a running total goes to the earlier token.",
            "Then 0 draws the first token even if its probability is 0. The total must exceed it.",
            {"totals <= ": "totals < "},
        ),
        Mistake(
            "falls_back_to_first_token",
            "When the last total falls short of the number, you return token 0.",
            "`argmax` gives 0 when nothing is True. Such a number belongs to the last token.",
            {"totals <= ": "totals > ", " * totals[:, -1:]).sum": ").int().argmax"},
        ),
        Mistake(
            "runs_off_the_end",
            "When the last total falls short of the number, you return an id that does not exist.",
            "Probabilities only sum to one up to rounding. Make the number fit the row's total.",
            {" * totals[:, -1:]": ""},
        ),
    ),
)
