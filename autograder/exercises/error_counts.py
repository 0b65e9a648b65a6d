"""Lesson 08's exercises on scoring: an edit table by hand, edit distance, and error rates."""

import random
from collections.abc import Callable
from typing import Any

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.paper import Lines, PaperExercise, Problem, Slip, Step
from autograder.spec.trial import Trial
from course_lib.training import edit_distance, error_rates

PHONEMES = ["AA", "AH", "B", "D", "IY", "K", "L", "M", "N", "OW", "R", "S", "T", "UW", "Z"]
_SUBSTITUTION_COSTS_TWO = (
    "substitution_costs_two",
    "You count a substitution as two edits, a deletion and an insertion.",
    "Swapping one token for another is a single edit. Which neighbour does it come from?",
)
_MATCH_COSTS_ONE = (
    "match_costs_one",
    "You charge for the diagonal step even when the two tokens are the same.",
    "Keeping a token that is already right is free.",
)
_FIRST_COLUMN_ZERO = (
    "first_column_zero",
    "Your rows start at zero, so extra tokens at the start of the output are free.",
    "The first column turns what was written so far into nothing. How many edits is that?",
)


def edit_table(written: list[str], right: list[str]) -> Problem:
    """The table of distances, a row for each written token."""

    def row(i: int, same: int = 0, other: int = 1, edge: int = 1) -> Callable[[Lines], list[int]]:
        def work(lines: Lines) -> list[int]:
            above = lines[f"row_{i - 1}"] if i > 1 else range(len(right) + 1)
            cells = [i * edge]
            for j, wanted in enumerate(right):
                diagonal = above[j] + (same if written[i - 1] == wanted else other)
                cells.append(int(min(above[j + 1] + 1, cells[j] + 1, diagonal)))
            return cells

        return work

    rows: list[Step] = []
    solved: dict[str, list[int]] = {}
    for i in range(1, len(written) + 1):
        name, prompt = f"row_{i}", f"{len(right) + 1} whole numbers, for {' '.join(written[:i])}"
        solved[name] = row(i)(solved)
        slips = (
            Slip(*_SUBSTITUTION_COSTS_TWO, row(i, other=2)),
            Slip(*_MATCH_COSTS_ONE, row(i, same=1)),
            Slip(*_FIRST_COLUMN_ZERO, row(i, edge=0)),
        )
        visible = tuple(slip for slip in slips if slip.work(solved) != solved[name])
        rows.append(Step(name, prompt, row(i), visible))
    return Problem(
        f"The model wrote `{' '.join(written)}` and the right answer is `{' '.join(right)}`. "
        f"Row 0 of the table is `{list(range(len(right) + 1))}`.",
        tuple(rows),
    )


def random_table(generator: random.Random) -> Problem:
    few = generator.sample(PHONEMES, 4)
    return edit_table(generator.choices(few, k=3), generator.choices(few, k=4))


EDITS_BY_HAND = PaperExercise(
    id="edits_by_hand",
    title="an edit table by hand",
    difficulty="Easy",
    minutes=5,
    problem=edit_table(["N", "AA", "Z"], ["S", "N", "OW", "Z"]),
    hints=Hints(
        idea="Go along each row from the left. A cell needs only three that you already have.",
        formula="The least of: above + 1, left + 1, above-left + (0 for a match, else 1).",
        outline="Row 1 starts with 1. Its next cell compares N with S: above is 1, left is 1, and "
        "above-left is 0.",
    ),
    help={"Which tokens does a cell compare?": "The last token of its row and that of its column."},
)


def _record_distance(answer: Any, t: Trial, written: list[str], right: list[str]) -> None:
    name = f"distance from {written} to {right}"
    if name not in t.notes:
        t.record(name, t.call(answer, list(written), list(right)))


def _single_edits(answer: Any, t: Trial) -> None:
    a, b, c, d = t.random.sample(PHONEMES, 4)
    for written in ([a, d, c], [a, b, c], [a, c], [a, b, d, c], [b, c], [d, a, b, c], [a, b]):
        _record_distance(answer, t, written, [a, b, c])


def _mixed_edits(answer: Any, t: Trial) -> None:
    a, b, c, d = few = t.random.sample(PHONEMES, 4)
    cases: list[tuple[list[str], list[str]]] = [([], few), (few, []), ([], [])]
    cases += [([b, a], [a, b]), ([a, b, c, d], [b, c, d, a]), ([a, a, a], [a])]
    cases += [(t.random.choices(few, k=4), t.random.choices(few, k=k)) for k in (2, 3, 4, 5)]
    for written, right in cases:
        _record_distance(answer, t, written, right)


class _TooManyComparisons(Exception):
    pass


def _long_sequences(answer: Any, t: Trial) -> None:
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
        tuple(map(Token, t.random.choices(PHONEMES, k=k))) for k in t.sizes(2, low=14)
    )
    try:
        distance = t.call(answer, written, right)
    except _TooManyComparisons:
        distance = "unfinished after 10,000 comparisons"
    t.record(f"distance between tuples of {len(written)} and {len(right)} tokens", distance)


_DIFFER = "(token != wanted)"
_FIRST_ROW = "above = list(range(len(right) + 1))"
_RECURSION = """if not written or not right:
        return len(written) + len(right)
    swap = (written[0] != right[0]) + edit_distance(written[1:], right[1:])
    return min(swap, edit_distance(written[1:], right) + 1, edit_distance(written, right[1:]) + 1)
    above = []"""

EDIT_DISTANCE = CodeExercise(
    reference=edit_distance,
    title="edit distance",
    difficulty="Medium",
    minutes=15,
    criteria=(
        Criterion("one edit", 1, _single_edits),
        Criterion("several edits, or nothing", 0.5, _mixed_edits),
        Criterion("long sequences", 0.5, _long_sequences),
    ),
    mistakes=(
        Mistake(*_SUBSTITUTION_COSTS_TWO, {_DIFFER: f"2 * {_DIFFER}"}),
        Mistake(*_MATCH_COSTS_ONE, {_DIFFER: "1"}),
        Mistake(*_FIRST_COLUMN_ZERO, {"row = [i]": "row = [0]"}),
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


def _record_rates(answer: Any, t: Trial, outputs: list[Any], references: list[Any]) -> None:
    word, phoneme = t.unpack(t.call(answer, outputs, references), "word rate", "phoneme rate")
    t.record("word error rate", word)
    t.record("phoneme error rate", phoneme)


def _one_reference(answer: Any, t: Trial) -> None:
    a, b, c, *more = (tuple(t.random.sample(PHONEMES, k)) for k in [3, 7, 5, *t.sizes(2)])
    exact = more * t.random.randint(1, 3)
    outputs = [a[:1], b[1:], (*c[:2], "EH", *c[3:]), *exact]
    _record_rates(answer, t, outputs, [[right] for right in (a, b, c, *exact)])


def _several_references(answer: Any, t: Trial) -> None:
    a, b, c = (tuple(t.random.sample(PHONEMES, k)) for k in t.sizes(3, low=4))
    cases = [
        (a, [a[:2], a, a[1:]]),
        (b, [b[:1], (*b, "EH", "EH")]),
        # Three ties, which every wrong way of breaking them settles differently.
        (c, [(*c, "EH"), c[:-1]]),  # the first is longer, and later in the alphabet
        (a, [a[2:], ("AA", "AA", *a)]),  # shorter, and later
        (b, [b[:-3], (*b, "EH", "EH", "EH")]),  # shorter, and earlier
        ((), [b[:2], b]),
    ]
    _record_rates(answer, t, [output for output, _ in cases], [listed for _, listed in cases])


_NEAREST = "listed[distances.index(distance)]"
_RATES = "wrong_words / len(outputs), edits / phonemes"

ERROR_RATES = CodeExercise(
    reference=error_rates,
    title="word and phoneme error rates",
    difficulty="Medium",
    minutes=10,
    criteria=(
        Criterion("one reference", 1, _one_reference),
        Criterion("several references", 1, _several_references),
    ),
    mistakes=(
        Mistake(
            "accuracy_not_error",
            "Your first number is the share of words that are right.",
            "An error rate is zero for a perfect model.",
            {"distance > 0": "distance == 0"},
        ),
        Mistake(
            "rates_in_percent",
            "Your rates are percentages.",
            "Return fractions: a half is 0.5.",
            {_RATES: "100 * wrong_words / len(outputs), 100 * edits / phonemes"},
        ),
        Mistake(
            "rates_swapped",
            "You return the phoneme error rate first.",
            "See the order in the docstring.",
            {_RATES: "edits / phonemes, wrong_words / len(outputs)"},
        ),
        Mistake(
            "divided_by_output_length",
            "You divide the edits by the length of the outputs.",
            "A model could then lower its rate by writing more. Whose length is fixed?",
            {_NEAREST: "output"},
        ),
        Mistake(
            "mean_of_word_rates",
            "You average each word's own phoneme error rate.",
            "That makes a phoneme of a short word count for more. Divide once, at the end.",
            {
                "edits += distance": f"edits += distance / len({_NEAREST})",
                "edits / phonemes": "edits / len(outputs)",
            },
        ),
        Mistake(
            "first_reference_only",
            "You score each output against the first reference alone.",
            "Any listed pronunciation is right.",
            {"in listed]": "in listed[:1]]"},
        ),
        Mistake(
            "length_of_first_reference",
            "You find the nearest reference, but count the phonemes of the first.",
            "The edits and the length should come from the same reference.",
            {_NEAREST: "listed[0]"},
        ),
        Mistake(
            "tie_goes_to_shortest",
            "Of two equally near references, you take the shorter.",
            "Comparing `(distance, length)` pairs does that. Take the one that is listed first.",
            {f"len({_NEAREST})": "min(zip(distances, map(len, listed)))[1]"},
        ),
        Mistake(
            "tie_goes_by_alphabet",
            "Of two equally near references, you take the earlier in the alphabet.",
            "Comparing `(distance, reference)` pairs does that. Take the one that is listed first.",
            {_NEAREST: "min(zip(distances, listed))[1]"},
        ),
        Mistake(
            "tie_goes_to_last",
            "Of two equally near references, you take the last.",
            "A later reference should win only if it is strictly nearer.",
            {_NEAREST: "dict(zip(distances, listed))[distance]"},
        ),
    ),
    hints=Hints(
        idea="Keep three running totals, and divide only when every word has been seen.",
        formula="WER = words at a distance above 0 / words. PER = all the edits / all the phonemes "
        "of the nearest references.",
        outline="For each word, find the distance to each reference and take the least. Count the "
        "word unless that is 0. Add it to the edits, and its reference's length to the phonemes.",
    ),
    help={"How do I get the first of the nearest?": "`min` and `list.index` both keep the first."},
)
