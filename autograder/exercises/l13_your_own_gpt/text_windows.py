"""Cutting a text into inputs and targets."""

from typing import Any

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib import text_windows


def _try(answer: Any, trial: Trial, length: int, offset: int, tokens: int) -> None:
    ids = trial.integers(tokens, high=1000)
    inputs, targets = trial.unpack(trial.call(answer, ids, length, offset), "inputs", "targets")
    case = f"for {tokens} ids, `length={length}` and `offset={offset}`"
    trial.record(f"inputs {case}", inputs, "window position")
    trial.record(f"targets {case}", targets, "window position")


def _from_the_start(answer: Any, trial: Trial) -> None:
    count, length = trial.sizes(2, low=4)
    _try(answer, trial, length, 0, count * length + 2)


def _from_an_offset(answer: Any, trial: Trial) -> None:
    offset, count, length = sorted(trial.sizes(3, low=3))
    _try(answer, trial, length, offset, offset + count * length + length - 1)


def _tight_ends(answer: Any, trial: Trial) -> None:
    count, length = trial.sizes(2, low=3)
    _try(answer, trial, length, 0, count * length)
    _try(answer, trial, length, 1, length + 2)


_COUNT = "(len(ids) - offset - 1) // length"
_INPUTS, _TARGETS = "ids[offset:end]", "ids[offset + 1 : end + 1]"

EXERCISE = CodeExercise(
    reference=text_windows,
    title="windows of a text",
    difficulty="Medium",
    minutes=8,
    criteria=(
        Criterion("from the start", 1, _from_the_start),
        Criterion("from an offset", 0.5, _from_an_offset),
        Criterion("the last window", 0.5, _tight_ends),
    ),
    local_names="count end inputs targets",
    mistakes=(
        Mistake(
            "targets_not_shifted",
            "Your targets are the same as your inputs.",
            "The model would learn to copy. Each target is the token after its input.",
            {_TARGETS: _INPUTS},
        ),
        Mistake(
            "targets_first",
            "You return the targets first.",
            "The order is inputs, then targets.",
            {"return inputs, targets": "return targets, inputs"},
        ),
        Mistake(
            "targets_wrap_round",
            "The last target of each window is that window's first token.",
            "It should be the token that follows the window in the text.",
            {f"{_TARGETS}.reshape(count, length)": "inputs.roll(-1, dims=1)"},
        ),
        Mistake(
            "token_skipped_between",
            "You skip a token between one window and the next.",
            "One window's last target is also the next one's first input.",
            {
                f"{_INPUTS}.reshape(count, length)": (
                    "ids[offset:].unfold(0, length + 1, length + 1)[:, :-1]"
                ),
                f"{_TARGETS}.reshape(count, length)": (
                    "ids[offset:].unfold(0, length + 1, length + 1)[:, 1:]"
                ),
            },
        ),
        Mistake(
            "windows_overlap",
            "You start a window at every token.",
            "Each should start where the last one ended, so that a pass sees each token once.",
            {
                f"{_INPUTS}.reshape(count, length)": "ids[offset:-1].unfold(0, length, 1)",
                f"{_TARGETS}.reshape(count, length)": "ids[offset + 1 :].unfold(0, length, 1)",
            },
        ),
        Mistake(
            "offset_ignored",
            "You start at the first id, whatever the offset.",
            "Leave out the first `offset` ids.",
            {f"count = {_COUNT}": f"offset = 0\n    count = {_COUNT}"},
        ),
        Mistake(
            "no_room_for_the_last_target",
            "When the ids fill the windows exactly, your last input has no target.",
            "How many ids does one window of `length` inputs need, with its targets?",
            {_COUNT: "(len(ids) - offset) // length"},
        ),
        Mistake(
            "last_window_dropped",
            "You leave out a last window that only just fits.",
            "Its last target may be the very last id.",
            {_COUNT: "(len(ids) - offset - 2) // length"},
        ),
    ),
    hints=Hints(
        idea="The inputs are one unbroken stretch of the text, folded into rows. The targets are "
        "another. First work out how many rows there can be.",
        formula="$n$ windows need $n \\times \\text{length}$ inputs, and one more id for the "
        "last target.",
        outline="Count the ids from the offset on, keep one back, and divide by the length, "
        "rounding down. Slice that many windows' worth twice, one place apart. Reshape both.",
    ),
    help={
        "I get an error about an invalid shape": "A slice that runs past the end comes out short "
        "without complaint. Try 8 ids and a length of 4 on paper: how many windows have all "
        "their targets?"
    },
)
