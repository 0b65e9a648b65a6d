"""Applying merges to new text."""

from collections.abc import Iterator
from typing import Any

from autograder.exercises.l12_tokens.shared import CODE_POINTS, NO_LIBRARY, letters
from autograder.exercises.shared.loops import call_counting_turns
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib import encode_chunk
from course_lib.tokens import Ids, Merges, Pair, to_bytes


class _WatchedMerges(dict[Pair, int]):
    was_looped_over = False

    def __iter__(self) -> Iterator[Pair]:
        self.was_looped_over = True
        return super().__iter__()

    def items(self) -> Any:
        self.was_looped_over = True
        return super().items()


def _try(answer: Any, trial: Trial, chunk: str, *pairs: Pair) -> _WatchedMerges:
    merges = {pair: 256 + rank for rank, pair in enumerate(pairs)}
    given = _WatchedMerges(merges)
    ids = tuple(call_counting_turns(trial, answer, chunk, given))
    trial.record(f"result for `{chunk!r}` under `{merges}`", str(ids))
    trial.changed_input |= given != merges
    return given


def _bytes(trial: Trial, count: int) -> list[int]:
    return [ord(letter) for letter in letters(trial, count)]


def _text(*ids: int) -> str:
    return bytes(ids).decode()


def _merges_on_merges(answer: Any, trial: Trial) -> None:
    a, b, c, d = _bytes(trial, 4)
    _try(answer, trial, _text(a, b, c, d, a, b), (a, b), (d, d), (256, c))


def _order(answer: Any, trial: Trial) -> None:
    a, b, c, d = _bytes(trial, 4)
    _try(answer, trial, _text(a, b, c, d), (b, c), (a, b), (c, d))
    _try(answer, trial, _text(c, b, a, d, b, a), (c, b), (b, a))
    _try(answer, trial, _text(d, c, b), (c, b), (d, c), (257, b))


def _any_chunk(answer: Any, trial: Trial) -> None:
    (a,) = _bytes(trial, 1)
    _try(answer, trial, _text(a), (a, a))
    _try(answer, trial, _text(a, a), (a, a))
    _try(answer, trial, f"{chr(a)}éè", (195, 169))


def _looks_up(answer: Any, trial: Trial) -> None:
    a, b, c = _bytes(trial, 3)
    merges = _try(answer, trial, _text(c, a, b), (b, b), (a, b))
    trial.same("You go through all the merges for each chunk.", merges.was_looped_over, False)


def _longest_match(chunk: str, merges: Merges) -> Ids:
    pieces = {byte: bytes([byte]) for byte in range(256)}
    for (left, right), new_id in merges.items():
        pieces[new_id] = pieces[left] + pieces[right]
    rest, ids = to_bytes(chunk), []
    while rest:
        ids.append(max((len(p), token) for token, p in pieces.items() if rest.startswith(p))[1])
        rest = rest[len(pieces[ids[-1]]) :]
    return tuple(ids)


_LOOP = "while known := [pair for pair in pairwise(ids) if pair in merges]"
_EARLIEST = "min(known, key=lambda pair: merges[pair])"
_WHICH_FIRST = "When two merges want the same id, which of them did training make first?"

EXERCISE = CodeExercise(
    reference=encode_chunk,
    title="encode",
    difficulty="Medium",
    minutes=12,
    criteria=(
        Criterion("merges of merges", 1, _merges_on_merges),
        Criterion("order", 1, _order),
        Criterion("any chunk", 0.5, _any_chunk),
        Criterion("no loop over the merges", 0.5, _looks_up),
    ),
    off_limits=NO_LIBRARY,
    local_names="ids known pair earliest pair",
    mistakes=(
        Mistake(
            "one_merge_only",
            "You stop after one merge.",
            "A merge can make a pair that is itself in the table. Go on until none is.",
            {_LOOP: _LOOP.replace("while", "if")},
        ),
        Mistake(
            "leftmost_first",
            "You merge whichever known pair is furthest left.",
            _WHICH_FIRST,
            {_EARLIEST: "known[0]"},
        ),
        Mistake(
            "latest_first",
            "You make the latest merge first.",
            _WHICH_FIRST,
            {_EARLIEST: "max(known, key=merges.get)"},
        ),
        Mistake(
            "smallest_pair_first",
            "You choose among the pairs by their own ids.",
            "The order of learning is in the new ids, which are the dictionary's values.",
            {_EARLIEST: "min(known)"},
        ),
        Mistake(
            "commonest_first",
            "You merge the pair that is commonest in this chunk.",
            "Counting was for training. Encoding repeats training's choices, in their order.",
            {_EARLIEST: "max(known, key=lambda pair: (known.count(pair), -merges[pair]))"},
        ),
        Mistake(
            "longest_match",
            "You take the longest token that fits at each place.",
            "BERT's tokenizer does that. BPE repeats its merges in order, and can end elsewhere.",
            code=_longest_match,
        ),
        Mistake.of(CODE_POINTS, {"to_bytes(chunk)": "map(ord, chunk)"}),
        Mistake(
            "tries_every_merge",
            "Your ids are right, but you go through all the merges for each chunk.",
            "GPT-2 has 50,000 merges and a chunk has a few pairs. Look those pairs up.",
            {_LOOP: "for pair, _ in merges.items()", _EARLIEST: "pair"},
        ),
    ),
    hints=Hints(
        idea="Most merges do not apply to this chunk, so skip straight to the earliest one that "
        "does.",
        formula="Among the chunk's neighbouring pairs that are keys of `merges`, the next to "
        "merge is the one with the lowest value.",
        outline="Start from the chunk's bytes. List its pairs that are in `merges`. If there are "
        "none, you are done. Otherwise merge the earliest with `merge_pair`, and list them again.",
    ),
    help={
        "I get an error about an empty sequence": "A chunk may have no known pair left, or be "
        "a single token with no pair at all. Both mean that it is finished.",
        "How do I find the entry with the lowest value?": "`min` takes a `key`: "
        "`min(['bb', 'a'], key=len)` is `'a'`.",
    },
)
