"""Broadcasting, on a square table where the wrong axis raises no error."""

from typing import Any

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib import counts_to_chances


def _try(answer: Any, trial: Trial, rows: int, columns: int, extra: float) -> None:
    counts = trial.integers(rows, columns, high=50).float() + 1
    trial.record("result", trial.call(answer, counts, extra), "row column")


def _square(answer: Any, trial: Trial) -> None:
    (size,) = trial.sizes(1, low=3)
    _try(answer, trial, size, size, 0.0)


def _with_extra(answer: Any, trial: Trial) -> None:
    rows, columns = trial.sizes(2, low=3)
    _try(answer, trial, rows, columns, trial.random.uniform(2, 5))


_TOTALS = "padded.sum(dim=1, keepdim=True)"

EXERCISE = CodeExercise(
    reference=counts_to_chances,
    title="from counts to chances",
    difficulty="Easy",
    minutes=6,
    criteria=(Criterion("rows sum to 1", 1, _square), Criterion("extra counts", 1, _with_extra)),
    local_names="padded",
    mistakes=(
        Mistake(
            "totals_as_a_row",
            "You divide each column by a row's total.",
            "Your totals have shape `(rows,)`, which broadcasts as a row. What keeps it a column?",
            {_TOTALS: "padded.sum(dim=1)"},
        ),
        Mistake(
            "columns_sum_to_one",
            "Your columns sum to 1, not your rows.",
            "`dim` names the axis that is added up and disappears. A row runs along which?",
            {"dim=1": "dim=0"},
        ),
        Mistake(
            "grand_total",
            "You divide by the total of the whole table.",
            "With no `dim`, `sum` adds everything. Each row needs a total of its own.",
            {_TOTALS: "padded.sum()"},
        ),
        Mistake(
            "extra_left_out",
            "You never add `extra`.",
            "It goes on every count, before anything is divided.",
            {"counts + extra": "counts"},
        ),
        Mistake(
            "old_totals",
            "You divide by totals that do not include `extra`.",
            "Then a row sums to more than 1. Add first, and take the totals afterwards.",
            {_TOTALS: "counts.sum(dim=1, keepdim=True)"},
        ),
        Mistake(
            "extra_once_a_row",
            "Your totals include `extra` only once.",
            "It was added to every entry of the row.",
            {_TOTALS: "(counts.sum(dim=1, keepdim=True) + extra)"},
        ),
    ),
    hints=Hints(
        idea="Work out one total for each row, and let broadcasting hand it to the whole row.",
        formula="A table of shape `(rows, columns)` divided by one of shape `(rows, 1)` divides "
        "each row by its own number.",
        outline="Make a new tensor with `extra` added. Sum it along the columns' axis, keeping "
        "that axis. Divide.",
    ),
    help={
        "It says that I change my input": "`counts += extra` changes the caller's own tensor, as "
        "it would a list. `+` makes a new one.",
    },
)
