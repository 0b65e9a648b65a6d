"""A test that the rows of a batch have nothing to do with one another."""

from typing import Any

from autograder.exercises.l16_on_your_own.shared import (
    IN_TRAINING_MODE,
    LOOKS_ONE_AHEAD,
    RIGHT,
    TOO_EXACT,
    Attention,
    Examination,
)
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib import mixes_the_batch

_POOLS_THE_BATCH = Attention(pools_the_batch=True)


def _every_kind(answer: Any, trial: Trial) -> None:
    exam = Examination(answer, trial)
    exam.must_clear("a right model", exam.model(RIGHT))
    exam.must_catch(
        {
            "whose norm pools over the batch": _POOLS_THE_BATCH,
            "that gives every row the first row's keys": Attention(keys_of_row=0),
            "that gives every row the last row's keys": Attention(keys_of_row=-1),
            "that takes a row's place in the batch for a position": Attention(adds_the_row=True),
        }
    )


def _no_false_alarms(answer: Any, trial: Trial) -> None:
    exam = Examination(answer, trial)
    exam.must_allow_noise()
    exam.must_clear("a model that looks ahead, but keeps rows apart", exam.model(LOOKS_ONE_AHEAD))
    exam.must_catch({"with dropout, whose norm pools over the batch": _POOLS_THE_BATCH}, 0.3)


_GAP = "(together - alone)"
_ALONE = "torch.cat([model(row) for row in ids.split(1)])"

EXERCISE = CodeExercise(
    reference=mixes_the_batch,
    placement="cpu",
    title="catch a model that mixes its rows",
    difficulty="Medium",
    minutes=8,
    criteria=(
        Criterion("every kind of mixing", 1, _every_kind),
        Criterion("no false alarms", 1, _no_false_alarms),
    ),
    is_unaided=True,
    local_names="ids together alone row",
    mistakes=(
        Mistake(
            "verdict_reversed",
            "Your verdicts are the wrong way round.",
            "Return True for a model that has the fault.",
            {">": "<"},
        ),
        Mistake(
            "never_fails",
            "Your test clears every model.",
            "One run needs several rows in it, and the others one row each.",
            {"(3, length)": "(1, length)"},
        ),
        IN_TRAINING_MODE,
        TOO_EXACT,
        Mistake(
            "rows_all_alike",
            "You miss every fault that passes one row's numbers to another.",
            "If the rows of your batch are copies of each other, mixing them changes nothing.",
            {'(3, length), device="cpu")': '(1, length), device="cpu").repeat(3, 1)'},
        ),
        Mistake(
            "first_row_only",
            "You miss faults that leave the first row as it should be.",
            "Compare every row with its own run.",
            {_GAP: f"{_GAP}[0]"},
        ),
        Mistake(
            "last_row_only",
            "You miss a fault that leaves the last row as it should be.",
            "Compare every row with its own run. Is the comparison inside your loop?",
            {_GAP: f"{_GAP}[-1]"},
        ),
        Mistake(
            "only_reordered",
            "You miss a fault that treats all the rows alike.",
            "A mean over the batch is the same in any order. Take the other rows away.",
            {_ALONE: "model(ids.flip(0)).flip(0)"},
        ),
    ),
    hints=Hints(
        idea="A batch is only a way to save time. Think which batch could hide each kind of fault.",
        formula="Row `i` of the logits of a batch must match the logits of a batch that holds only "
        "row `i`, for every `i`.",
        outline="Switch dropout off. Run a few different rows together. Run each alone, keeping "
        "its batch axis. Compare.",
    ),
)
