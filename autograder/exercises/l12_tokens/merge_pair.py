"""Replacing a pair by its new id."""

from typing import Any

from autograder.exercises.l12_tokens.shared import NO_LIBRARY, small_ids
from autograder.exercises.shared.loops import call_counting_turns
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib import merge_pair
from course_lib.tokens import Ids, Pair


def _try(answer: Any, trial: Trial, pair: Pair, *chunks: Ids) -> None:
    new_id = trial.random.randrange(256, 999)
    for ids in chunks:
        result = call_counting_turns(trial, answer, ids, pair, new_id)
        trial.record(f"result of merging `{pair}` in `{ids}`", repr(result))


def _middle(answer: Any, trial: Trial) -> None:
    a, b, c = small_ids(trial, 3)
    _try(answer, trial, (a, b), (c, a, b, c), (c, a, b, a, b, c), (c, b, a, c, b, a, a, b, c))


def _ends(answer: Any, trial: Trial) -> None:
    a, b, c = small_ids(trial, 3)
    _try(answer, trial, (a, b), (a, b, c), (c, a, b), (b, c, a), (a,))


def _overlaps(answer: Any, trial: Trial) -> None:
    a, b = small_ids(trial, 2)
    _try(answer, trial, (a, a), (b, a, a, a, b), (a, a, a, a))


def _drops_the_last(ids: Ids, pair: Pair, new_id: int) -> Ids:
    merged, at = [], 0
    while at < len(ids) - 1:
        found = ids[at : at + 2] == pair
        merged.append(new_id if found else ids[at])
        at += 1 + found
    return tuple(merged)


def _looks_past_the_end(ids: Ids, pair: Pair, new_id: int) -> Ids:
    merged, at = [], 0
    while at < len(ids):
        found = ids[at] == pair[0] and ids[at + 1] == pair[1]
        merged.append(new_id if found else ids[at])
        at += 1 + found
    return tuple(merged)


def _keeps_the_second(ids: Ids, pair: Pair, new_id: int) -> Ids:
    return tuple(new_id if ids[at : at + 2] == pair else ids[at] for at in range(len(ids)))


_MATCHES = "ids[at : at + 2] == pair"

EXERCISE = CodeExercise(
    reference=merge_pair,
    title="merge a pair",
    difficulty="Medium",
    minutes=8,
    criteria=(
        Criterion("in the middle", 1, _middle),
        Criterion("at the ends", 0.5, _ends),
        Criterion("overlaps", 0.5, _overlaps),
    ),
    off_limits=NO_LIBRARY,
    local_names="merged at",
    mistakes=(
        Mistake(
            "returns_a_list",
            "Your ids are right, but they are in a list.",
            "Chunks are the keys of a dictionary, so they have to be tuples.",
            {"tuple(merged)": "merged"},
        ),
        Mistake(
            "last_id_dropped",
            "You lose the last id, unless it is part of a merge.",
            "It starts no pair, but it still has to be copied.",
            code=_drops_the_last,
        ),
        Mistake(
            "looks_past_the_end",
            "You look for a neighbour after the last id.",
            "What happens when a chunk ends in the first half of the pair?",
            code=_looks_past_the_end,
        ),
        Mistake(
            "second_half_kept",
            "You replace the first id of the pair, and keep the second.",
            "A merge uses up two ids. Changing the variable of a `for` loop skips nothing.",
            code=_keeps_the_second,
        ),
        Mistake(
            "first_place_only",
            "You merge only the first place where the pair stands.",
            "Carry on to the end of the chunk.",
            {_MATCHES: f"{_MATCHES} and new_id not in merged"},
        ),
        Mistake(
            "order_ignored",
            "You also merge the pair when it is the other way round.",
            "*on* and *no* are different tokens.",
            {_MATCHES: "ids[at : at + 2] in (pair, pair[::-1])"},
        ),
        Mistake(
            "merges_from_the_right",
            "Where two places overlap, you merge the one on the right.",
            "Either would shorten the text, but GPT-2's ids need the left one.",
            {
                "at = 0": "at, ids, pair = 0, ids[::-1], pair[::-1]",
                "tuple(merged)": "tuple(reversed(merged))",
            },
        ),
    ),
    hints=Hints(
        idea="Build a new sequence from left to right. An id that has gone into one merge cannot "
        "go into the next.",
        formula="Merging `(7, 7)` into 256 turns `(7, 7, 7)` into `(256, 7)`.",
        outline="Keep a position. If the pair starts there, write the new id and move on by two. "
        "If not, copy one id and move on by one. Stop only when every id is used.",
    ),
    help={
        "I get an `IndexError`": "The last id has no right neighbour. A slice such as "
        "`ids[i:i + 2]` never raises: it just comes out shorter.",
        "The cell never finishes": "Press stop. Does every path through your `while` loop move "
        "the position on?",
    },
)
