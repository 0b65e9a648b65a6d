"""A score for induction heads."""

from typing import Any

import torch

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib import induction_scores


def _try(answer: Any, trial: Trial, batch: int) -> None:
    heads, period = trial.sizes(2, low=4)
    scores = trial.normal(batch, heads, 2 * period, 2 * period).detach()
    future = torch.ones(2 * period, 2 * period, dtype=torch.bool).triu(1)
    weights = scores.masked_fill(future, -torch.inf).softmax(dim=-1)
    trial.record("scores", trial.call(answer, weights, period), "head")


def _one_row(answer: Any, trial: Trial) -> None:
    _try(answer, trial, 1)


def _batch(answer: Any, trial: Trial) -> None:
    _try(answer, trial, 3)


_KEY = "queries - period + 1"

EXERCISE = CodeExercise(
    reference=induction_scores,
    title="a score for induction",
    difficulty="Medium",
    minutes=10,
    criteria=(Criterion("one row", 1.5, _one_row), Criterion("a batch", 0.5, _batch)),
    local_names="queries on_target",
    mistakes=(
        Mistake(
            "same_token",
            "You score the weight on the earlier copy of the query's own token.",
            "Reading that would only tell the model what it already has. What should it predict?",
            {_KEY: "queries - period"},
        ),
        Mistake(
            "token_before",
            "You score the weight on the token before the earlier copy.",
            "The model has to predict what comes next.",
            {_KEY: "queries - period - 1"},
        ),
        Mistake(
            "previous_token",
            "You score the weight on the token just before the query.",
            "That finds another kind of head. Induction reads from the first half of the row.",
            {_KEY: "queries - 1"},
        ),
        Mistake(
            "starts_too_early",
            "You include the last query of the first half.",
            "The stripe has one cell there, but that query's token has not occurred before.",
            {"arange(period,": "arange(period - 1,"},
        ),
        Mistake(
            "starts_too_late",
            "You leave out the first query of the second half.",
            "Its token has occurred before, at position 0.",
            {"arange(period,": "arange(period + 1,"},
        ),
        Mistake(
            "last_query_left_out",
            "You leave out the last query.",
            "Its token has occurred before, and something followed it there too.",
            {"2 * period": "2 * period - 1"},
        ),
        Mistake(
            "keys_and_queries_swapped",
            "You read weights from above the diagonal, where they are all zero.",
            "A row belongs to a query, and a column to a key.",
            {f"queries, {_KEY}": f"{_KEY}, queries"},
        ),
        Mistake(
            "queries_summed",
            "You add the queries' weights up.",
            "Take their mean, so that a perfect head scores 1.",
            {"mean(dim=(0, 2))": "sum(dim=2).mean(dim=0)"},
        ),
        Mistake(
            "first_row_only",
            "You use only the first row of the batch.",
            "Average over the rows too.",
            {"weights[:, :,": "weights[:1, :,"},
        ),
    ),
    hints=Hints(
        idea="Write out A B C A B C with positions 0 to 5. For each of the last three, mark the "
        "position that holds what followed it before.",
        formula=r"Query $i$, from $\text{period}$ on, should read key $i - \text{period} + 1$.",
        outline="Make the queries' positions with `torch.arange`. Index the last two axes with "
        "them and their keys' positions, and average over all but the heads.",
    ),
    help={
        "How do I pick one cell from each row?": "`table[rows, columns]`, with two index tensors "
        "of one length, picks a cell for each pair. A loop is fine too.",
    },
)
