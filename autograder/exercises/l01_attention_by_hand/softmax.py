"""A softmax that survives large scores."""

import math
from typing import Any

import torch

from autograder.exercises.l01_attention_by_hand.shared import ROWS_SUM_TO_ONE
from autograder.spec.edits import Everywhere
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake, OffLimits
from autograder.spec.trial import Trial
from course_lib import softmax


def _softmax_values(answer: Any, trial: Trial) -> None:
    batch, rows, n = trial.sizes(3)
    weights = trial.call(answer, trial.normal(batch, rows, n, scale=2))
    trial.record("result", weights, "batch row column")
    trial.same(ROWS_SUM_TO_ONE, weights.sum(-1), 1)


def _softmax_any_axes(answer: Any, trial: Trial) -> None:
    trial.record("result for one row", trial.call(answer, trial.normal(*trial.sizes(1))), "column")
    trial.record(
        "result for four axes",
        trial.call(answer, trial.normal(*trial.sizes(4))),
        "batch head row column",
    )


def _softmax_large(answer: Any, trial: Trial) -> None:
    # Rows this far apart defeat one shift for the whole tensor, and so does a wide row its mean.
    (n,) = trial.sizes(1, low=5)
    scores = trial.normal(4, n).detach() + torch.tensor([[1000.0], [-1000.0], [0.0], [0.0]])
    scores[2, 0], scores[3, 1] = -900.0, -math.inf
    trial.record("result for extreme scores", trial.call(answer, scores), "row column")


def _softmax_gradients(answer: Any, trial: Trial) -> None:
    scores = trial.normal(*trial.sizes(2, low=3))
    trial.gradients(trial.call(answer, scores), scores=scores)


EXERCISE = CodeExercise(
    reference=softmax,
    title="softmax",
    difficulty="Easy",
    minutes=10,
    criteria=(
        Criterion("values", 0.5, _softmax_values),
        Criterion("any shape", 0.5, _softmax_any_axes),
        Criterion("extreme scores", 0.5, _softmax_large),
        Criterion("gradients", 0.5, _softmax_gradients),
    ),
    off_limits=OffLimits(
        "torch's `softmax` and `log_softmax` in any form",
        ("softmax", "log_softmax", "softmin", "safe_softmax", "scaled_dot_product_attention"),
    ),
    local_names="largest exponentials",
    mistakes=(
        Mistake(
            "softmax_overflows",
            "Your softmax overflows on large scores.",
            "Adding one number to a whole row changes no weight. Which number keeps `exp` small?",
            {"(scores - largest)": "scores"},
        ),
        Mistake(
            "one_shift_for_all_rows",
            "You shift every row by the largest score of the whole tensor.",
            "A row far below that one becomes 0 / 0. Each row needs a shift of its own.",
            {"amax(dim=-1, keepdim=True)": "max()"},
        ),
        Mistake(
            "shifted_by_mean",
            "Your shift can still leave a huge score, as the row's mean or minimum does.",
            "After the shift, no score should be above zero.",
            {"amax": "mean"},
        ),
        Mistake(
            "scores_clamped",
            "You clamp the scores, so different large scores get the same weight.",
            "The differences within a row have to survive. Move the whole row instead.",
            {"(scores - largest)": "scores.clamp(-80, 80)"},
        ),
        Mistake(
            "softmax_over_first_axis",
            "Your weights sum to one along the first axis.",
            "The scores that compete lie along the last axis. How do you name that for any shape?",
            {Everywhere("dim=-1"): "dim=0"},
        ),
        Mistake(
            "softmax_over_axis_one",
            "Your weights sum to one along axis 1, which is the last axis only for a matrix.",
            "A negative axis counts from the end.",
            {Everywhere("dim=-1"): "dim=1"},
        ),
        Mistake(
            "one_sum_for_all_rows",
            "You divide by the sum of the whole tensor.",
            "Each row is a distribution of its own.",
            {"sum(dim=-1, keepdim=True)": "sum()"},
        ),
        Mistake(
            "sum_drops_axis",
            "A reduction dropped the last axis, so its result no longer lines up with the rows.",
            "Print the shape of your maximum and of your sum. Both should end in 1.",
            {"sum(dim=-1, keepdim=True)": "sum(dim=-1)"},
        ),
        Mistake(
            "no_exponential",
            "You normalise the scores without taking exponentials.",
            "What turns a negative score into a positive weight?",
            {"(scores - largest).exp()": "scores"},
        ),
    ),
    hints=Hints(
        idea="Softmax depends only on the differences within a row, so you may first shift each "
        "row to where `exp` is safe.",
        formula=r"$w_j = e^{s_j - m} / \sum_i e^{s_i - m}$, with $m$ the largest score of the row.",
        outline="Take each row's maximum, keeping the axis. Subtract it. Exponentiate. Divide by "
        "each row's sum, again keeping the axis.",
    ),
    help={
        "I get NaN": "`exp(1000)` is infinite in floating point, and infinity "
        "over infinity is NaN.",
        "I get an error about sizes that must match": "A reduction drops its axis unless you pass "
        "`keepdim=True`.",
        "`max` gives me two things": "`x.max(dim=...)` returns values and indices. "
        "`x.amax(dim=...)` returns only the values.",
    },
)
