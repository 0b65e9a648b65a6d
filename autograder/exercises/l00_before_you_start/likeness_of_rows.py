"""A matrix product as a table of dot products."""

from typing import Any

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake, OffLimits
from autograder.spec.trial import Trial
from course_lib import likeness_of_rows


def _try(answer: Any, trial: Trial, m: int, n: int, features: int) -> None:
    a, b = trial.normal(m, features, scale=2), trial.normal(n, features, scale=3)
    trial.record("result", trial.call(answer, a, b), "m n")


def _square(answer: Any, trial: Trial) -> None:
    _try(answer, trial, *trial.sizes(1, low=3) * 3)


def _any_sizes(answer: Any, trial: Trial) -> None:
    _try(answer, trial, *trial.sizes(3))


_PRODUCT = "(a / a_lengths) @ (b / b_lengths).T"

EXERCISE = CodeExercise(
    reference=likeness_of_rows,
    title="compare every row with every row",
    difficulty="Medium",
    minutes=10,
    criteria=(Criterion("square tables", 1, _square), Criterion("any sizes", 1, _any_sizes)),
    off_limits=OffLimits("`F.cosine_similarity`", operations=("cosine_similarity",)),
    local_names="a_lengths b_lengths",
    mistakes=(
        Mistake(
            "lengths_left_in",
            "You return the plain dot products.",
            "They grow with the rows' lengths. Divide those out.",
            {_PRODUCT: "a @ b.T"},
        ),
        Mistake(
            "one_side_scaled",
            "You divide out the lengths of `a` alone.",
            "Each dot product has two rows in it.",
            {"(b / b_lengths)": "b"},
        ),
        Mistake(
            "not_transposed",
            "You multiply the rows of `a` by the columns of `b`.",
            "That is what `@` does. What turns the rows of `b` into columns?",
            {_PRODUCT: "(a / a_lengths) @ (b / b_lengths)"},
        ),
        Mistake(
            "entry_by_entry",
            "You multiply entry by entry.",
            "`*` adds nothing up. The matrix product is `@`.",
            {_PRODUCT: "(a / a_lengths) * (b / b_lengths).T"},
        ),
        Mistake(
            "result_transposed",
            "Your result has a row for each row of `b`.",
            "The rows of a product come from the matrix on the left.",
            {_PRODUCT: f"({_PRODUCT}).T"},
        ),
        Mistake(
            "root_missing",
            "You divide by the squared lengths.",
            "A length is the root of the sum of the squares.",
            {"a / a_lengths": "a / a_lengths**2", "b / b_lengths": "b / b_lengths**2"},
        ),
        Mistake(
            "lengths_as_a_row",
            "You divide each column by a row's length.",
            "Lengths of shape `(m,)` broadcast as a row. Keep the axis that you sum.",
            {"a / a_lengths": "a / a_lengths.T", "b / b_lengths": "b / b_lengths.T"},
        ),
        Mistake(
            "lengths_paired_off",
            "You divide a whole row of the result by the length of one row of `b`.",
            "Entry `[i, j]` needs the length of row `i` of `a`, and of row `j` of `b`.",
            {_PRODUCT: "a @ b.T / (a_lengths * b_lengths)"},
        ),
        Mistake(
            "lengths_both_rows",
            "You multiply the two lists of lengths entry by entry.",
            "Every row of `a` meets every row of `b`. Which two shapes broadcast to `(m, n)`?",
            {_PRODUCT: "a @ b.T / (a_lengths * b_lengths).T"},
        ),
    ),
    hints=Hints(
        idea="If every row has length 1 already, the cosines are just the dot products.",
        formula="A row's length is the root of the sum of its squares. `(m, features) @ "
        "(features, n)` gives `(m, n)`.",
        outline="Find each row's length, as a column. Divide each matrix by its own lengths. "
        "Multiply the first by the transpose of the second.",
    ),
    help={
        "It says that the shapes cannot be multiplied": "The last axis on the left of `@` must "
        "match the first on its right. Which axis do `a` and `b` have in common?",
    },
)
