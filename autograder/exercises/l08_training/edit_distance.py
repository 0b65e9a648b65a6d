"""`edit_distance`: edit distance."""

from typing import Any

from autograder.exercises.l08_training.shared import (
    FIRST_COLUMN_ZERO,
    MATCH_COSTS_ONE,
    PHONEMES,
    SUBSTITUTION_COSTS_TWO,
)
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib.training import edit_distance


def _record_distance(answer: Any, trial: Trial, written: list[str], right: list[str]) -> None:
    name = f"distance from {written} to {right}"
    if name not in trial.notes:
        trial.record(name, trial.call(answer, list(written), list(right)))


def _single_edits(answer: Any, trial: Trial) -> None:
    a, b, c, d = trial.random.sample(PHONEMES, 4)
    for written in ([a, d, c], [a, b, c], [a, c], [a, b, d, c], [b, c], [d, a, b, c], [a, b]):
        _record_distance(answer, trial, written, [a, b, c])


def _mixed_edits(answer: Any, trial: Trial) -> None:
    a, b, c, d = few = trial.random.sample(PHONEMES, 4)
    cases: list[tuple[list[str], list[str]]] = [([], few), (few, []), ([], [])]
    cases += [([b, a], [a, b]), ([a, b, c, d], [b, c, d, a]), ([a, a, a], [a])]
    cases += [
        (trial.random.choices(few, k=4), trial.random.choices(few, k=k)) for k in (2, 3, 4, 5)
    ]
    for written, right in cases:
        _record_distance(answer, trial, written, right)


class _TooManyComparisons(Exception):
    pass


def _long_sequences(answer: Any, trial: Trial) -> None:
    """Plain recursion would take hours here, so the tokens themselves call a halt."""
    allowance = iter(range(10_000))

    class Token(str):
        def __eq__(self, other: object) -> bool:
            if next(allowance, None) is None:
                raise _TooManyComparisons
            return str.__eq__(self, other)

        def __ne__(self, other: object) -> bool:
            return not self == other

        __hash__ = str.__hash__

    written, right = (
        tuple(map(Token, trial.random.choices(PHONEMES, k=k))) for k in trial.sizes(2, low=14)
    )
    try:
        distance = trial.call(answer, written, right)
    except _TooManyComparisons:
        distance = "unfinished after 10,000 comparisons"
    trial.record(f"distance between tuples of {len(written)} and {len(right)} tokens", distance)


_DIFFER = "(token != wanted)"
_FIRST_ROW = "above = list(range(len(right) + 1))"
_RECURSION = """if not written or not right:
        return len(written) + len(right)
    swap = (written[0] != right[0]) + edit_distance(written[1:], right[1:])
    return min(swap, edit_distance(written[1:], right) + 1, edit_distance(written, right[1:]) + 1)
    above = []"""

EXERCISE = CodeExercise(
    reference=edit_distance,
    title="edit distance",
    difficulty="Medium",
    minutes=15,
    criteria=(
        Criterion("one edit", 1, _single_edits),
        Criterion("several edits, or nothing", 0.5, _mixed_edits),
        Criterion("long sequences", 0.5, _long_sequences),
    ),
    local_names="above i token row j wanted delete insert substitute",
    mistakes=(
        Mistake.of(SUBSTITUTION_COSTS_TWO, {_DIFFER: f"2 * {_DIFFER}"}),
        Mistake.of(MATCH_COSTS_ONE, {_DIFFER: "1"}),
        Mistake.of(FIRST_COLUMN_ZERO, {"row = [i]": "row = [0]"}),
        Mistake(
            "first_row_zero",
            "Your first row is all zeros, so tokens missing from the start are free.",
            "That row turns nothing into each beginning of the right answer.",
            {_FIRST_ROW: "above = [0] * (len(right) + 1)"},
        ),
        Mistake(
            "position_by_position",
            "You compare the sequences position by position.",
            "One missing token then makes all the later ones wrong. The table lets them realign.",
            {
                "return above[-1]": "return abs(len(written) - len(right)) + "
                "sum(a != b for a, b in zip(written, right))"
            },
        ),
        Mistake(
            "distance_in_letters",
            "You compare the letters of the tokens, not the tokens.",
            "`AH` is one phoneme. Do not join the tokens into a string.",
            {_FIRST_ROW: f"written, right = ''.join(written), ''.join(right); {_FIRST_ROW}"},
        ),
        Mistake(
            "recursion_without_table",
            "Your function solves the same smaller problems over and over.",
            "It is right, but a long word would take hours. Keep each cell once you have it.",
            {_FIRST_ROW: _RECURSION},
        ),
    ),
    hints=Hints(
        idea="Fill the table as you did on paper. Each row needs only the row above it.",
        formula=r"$D_{i,j} = \min(D_{i-1,j} + 1,\ D_{i,j-1} + 1,\ D_{i-1,j-1} + [w_i \ne r_j])$, "
        r"with $D_{i,0} = i$ and $D_{0,j} = j$.",
        outline="Make row 0. For each written token start a new row with its number, and add a "
        "cell for each right token. The answer is the last cell of the last row.",
    ),
    help={
        "I get an IndexError": "The table has one more row and column than there are tokens, so "
        "row `i` is about the token at index `i - 1`.",
        "All my rows change together": "`[[0] * n] * m` is one list, m times. Make each afresh.",
    },
)
