"""Counting neighbouring pairs."""

from typing import Any

from autograder.exercises.l12_tokens.shared import NO_LIBRARY, small_ids
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib import count_pairs


def _try(answer: Any, trial: Trial, chunks: dict[tuple[int, ...], int]) -> None:
    given = dict(chunks)
    counts = dict(trial.call(answer, given))
    trial.record(
        f"result for `{chunks}`", str({pair: int(counts[pair]) for pair in sorted(counts)})
    )
    trial.changed_input |= given != chunks


def _one_chunk(answer: Any, trial: Trial) -> None:
    a, b, c = small_ids(trial, 3)
    _try(answer, trial, {(a, b, a, b, c): 1})


def _many_chunks(answer: Any, trial: Trial) -> None:
    a, b, c = small_ids(trial, 3)
    _try(answer, trial, dict(zip([(a, b, c), (c, a, b)], trial.sizes(2, low=3), strict=True)))


def _odd_chunks(answer: Any, trial: Trial) -> None:
    a, b = small_ids(trial, 2)
    _try(answer, trial, {(a,): 4, (b, b, b): 1})


_PAIRS = "pairwise(ids)"

EXERCISE = CodeExercise(
    reference=count_pairs,
    title="count the pairs",
    difficulty="Easy",
    minutes=6,
    criteria=(
        Criterion("one chunk", 0.5, _one_chunk),
        Criterion("many chunks", 1, _many_chunks),
        Criterion("short and repetitive chunks", 0.5, _odd_chunks),
    ),
    off_limits=NO_LIBRARY,
    local_names="counts ids times pair",
    mistakes=(
        Mistake(
            "each_chunk_once",
            "You count each chunk as if it occurred once.",
            "What do the dictionary's values say?",
            {"+= times": "+= 1"},
        ),
        Mistake(
            "count_overwritten",
            "When a pair turns up again, you replace its count.",
            "Add to what is there.",
            {"+= times": "= times"},
        ),
        Mistake(
            "pairs_do_not_overlap",
            "You step through a chunk two ids at a time.",
            "An id in the middle belongs to two pairs, one with each neighbour.",
            {_PAIRS: "zip(ids[::2], ids[1::2])"},
        ),
        Mistake(
            "last_pair_missed",
            "You miss the last pair of each chunk.",
            "A chunk of five ids has four pairs. How many times does your loop run?",
            {_PAIRS: "pairwise(ids[:-1])"},
        ),
        Mistake(
            "order_ignored",
            "You count a pair and its reverse together.",
            "*on* and *no* are different tokens.",
            {"counts[pair]": "counts[tuple(sorted(pair))]"},
        ),
        Mistake(
            "once_in_a_chunk",
            "You count a pair only once in each chunk.",
            "A pair can occur twice in one chunk, as a+n does in *banana*.",
            {_PAIRS: "set(pairwise(ids))"},
        ),
        Mistake(
            "first_chunk_only",
            "You count only the first chunk.",
            "Is your `return` inside the loop?",
            {"chunks.items()": "list(chunks.items())[:1]"},
        ),
    ),
    hints=Hints(
        idea="Visit each different chunk once, and let each of its pairs count as many times as "
        "the chunk occurs.",
        formula="A chunk of $n$ ids has $n - 1$ pairs: ids $i$ and $i + 1$, for each $i$.",
        outline="Start an empty `Counter`. Loop over the chunks with their counts, and inside "
        "that over the neighbouring pairs. Add the chunk's count to the pair's.",
    ),
    help={
        "I get a `KeyError`": "A plain dictionary has no entry for a pair that is new. A "
        "`Counter` starts every entry at zero.",
        "I get `unhashable type: 'list'`": "A list cannot be a key. Make each pair a tuple.",
    },
)
