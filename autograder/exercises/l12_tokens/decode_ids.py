"""From ids back to text."""

from typing import Any

from autograder.exercises.l12_tokens.shared import NO_LIBRARY, letters
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib import decode_ids
from course_lib.tokens import Pair


def _try(answer: Any, trial: Trial, ids: list[int], *pairs: Pair) -> None:
    merges = {pair: 256 + rank for rank, pair in enumerate(pairs)}
    given = list(ids), dict(merges)
    trial.record(f"text for `{ids}` under `{merges}`", repr(trial.call(answer, *given)))
    trial.changed_input |= given != (ids, merges)


def _merged(answer: Any, trial: Trial) -> None:
    a, b, c = map(ord, letters(trial, 3))
    _try(answer, trial, [c, 256, a], (a, b))
    _try(answer, trial, [258, 32, 257], (a, b), (256, c), (c, 257))


def _any_alphabet(answer: Any, trial: Trial) -> None:
    (a,) = map(ord, letters(trial, 1))
    first, second, third = chr(trial.random.randrange(0x4E00, 0x9F00)).encode()
    _try(answer, trial, [256, second, third], (a, first))


def _broken(answer: Any, trial: Trial) -> None:
    a, b = map(ord, letters(trial, 2))
    _try(answer, trial, [a, 255, b, 195])
    _try(answer, trial, [])


_BYTES = 'b"".join(pieces[token] for token in ids)'
_TEXT = f"to_text({_BYTES})"

EXERCISE = CodeExercise(
    reference=decode_ids,
    title="decode",
    difficulty="Medium",
    minutes=8,
    criteria=(
        Criterion("merged tokens", 1, _merged),
        Criterion("any alphabet", 0.5, _any_alphabet),
        Criterion("any ids", 0.5, _broken),
    ),
    off_limits=NO_LIBRARY,
    local_names="pieces byte left right new_id token",
    mistakes=(
        Mistake(
            "returns_bytes",
            "You return the bytes.",
            "One step is left, from bytes to a string.",
            {_TEXT: _BYTES},
        ),
        Mistake(
            "halves_swapped",
            "You put the two halves of a merge the wrong way round.",
            "If you use a stack, the half that you push last comes off first.",
            {"pieces[left] + pieces[right]": "pieces[right] + pieces[left]"},
        ),
        Mistake(
            "one_level_only",
            "You take both halves of a merge to be bytes.",
            "Either half can be a merged token, with halves of its own.",
            {"pieces[left] + pieces[right]": "bytes([left, right])"},
        ),
        Mistake(
            "zero_bytes",
            "Your tokens are runs of zero bytes.",
            "`bytes(3)` is three zeros. The single byte 3 is `bytes([3])`.",
            {"bytes([byte])": "bytes(byte)"},
        ),
        Mistake(
            "each_token_decoded",
            "You turn each token into text on its own.",
            "A token can end in the middle of a character. What has to be joined first?",
            {_TEXT: '"".join(to_text(pieces[token]) for token in ids)'},
        ),
        Mistake(
            "byte_as_character",
            "You take each byte to be a character.",
            "`chr` agrees with UTF-8 only on ASCII. Other characters take several bytes.",
            {_TEXT: f'{_BYTES}.decode("latin-1")'},
        ),
        Mistake(
            "broken_bytes_raise",
            "You raise an error on bytes that make no character.",
            "A model can write any ids, and stop anywhere. `to_text` copes with that.",
            {_TEXT: f"{_BYTES}.decode()"},
        ),
        Mistake(
            "broken_bytes_dropped",
            "You drop the bytes that make no character.",
            "The reader should see that something was there. `to_text` marks the place.",
            {_TEXT: f'{_BYTES}.decode(errors="ignore")'},
        ),
    ),
    hints=Hints(
        idea="Work out the bytes that each id stands for. A merge only uses ids that came before "
        "it, so one pass through the merges will do.",
        formula="An id below 256 is that one byte. Any other is its left half's bytes followed "
        "by its right half's.",
        outline="Make a table from id to bytes, first for the 256 bytes and then for each merge. "
        "Join the bytes of all the ids. Only then turn them into text.",
    ),
    help={
        "How do I make and join bytes?": "`bytes([104])` is `b'h'`. They add like strings, and "
        "`b''.join(...)` joins many.",
        "I get a `KeyError`": "`merges` goes from a pair to its id. Decoding needs the other "
        "direction.",
    },
)
