"""A test of causality, which has to notice a leak between any two places."""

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
from course_lib import sees_the_future


def _plain_cases(answer: Any, trial: Trial) -> None:
    exam = Examination(answer, trial)
    exam.must_clear("a right model", exam.model(RIGHT))
    exam.must_catch(
        {
            "whose mask is off by one": LOOKS_ONE_AHEAD,
            "whose softmax runs over the queries": Attention(softmax_over=-2),
        }
    )


def _no_false_alarms(answer: Any, trial: Trial) -> None:
    exam = Examination(answer, trial)
    exam.must_allow_noise()
    exam.must_catch({"with dropout and no mask": Attention(diagonal=exam.length)}, dropout=0.3)


def _leak(query: int, key: int) -> Attention:
    return Attention(leak=(query, key))


def _small_leaks(answer: Any, trial: Trial) -> None:
    exam = Examination(answer, trial)
    last = exam.length - 1
    exam.must_clear("a right model", exam.model(RIGHT))
    exam.must_catch(
        {
            "whose only leak is that position 0 sees position 1": _leak(0, 1),
            "whose only leak is that position 2 sees position 3": _leak(2, 3),
            "whose only leak is that the last position but one sees the last": _leak(
                last - 1, last
            ),
            "whose only leak is that the first position sees the last": _leak(0, last),
        }
    )


_CUTS = "range(1, length)"

EXERCISE = CodeExercise(
    reference=sees_the_future,
    placement="cpu",
    title="catch a model that looks ahead",
    difficulty="Medium",
    minutes=12,
    criteria=(
        Criterion("plain cases", 1, _plain_cases),
        Criterion("no false alarms", 1, _no_false_alarms),
        Criterion("small leaks", 1, _small_leaks),
    ),
    is_unaided=True,
    local_names="ids whole cut gap",
    mistakes=(
        Mistake(
            "verdict_reversed",
            "Your verdicts are the wrong way round.",
            "Return True for a model that has the fault.",
            {"True": "False", "False": "True"},
        ),
        Mistake(
            "never_fails",
            "Your test clears every model.",
            "Do your two runs differ in a later token, and do you compare the earlier logits?",
            {"model(ids[:, :cut])": "model(ids)[:, :cut]"},
        ),
        Mistake(
            "always_fails",
            "Your test accuses every model.",
            "Compare only the positions before the first change, and allow `1e-4` for rounding.",
            {"return False": "return True"},
        ),
        IN_TRAINING_MODE,
        TOO_EXACT,
        Mistake(
            "last_token_only",
            "You find only leaks from the last token.",
            "Any token might be the one that is seen too early.",
            {_CUTS: "[length - 1]"},
        ),
        Mistake(
            "first_position_only",
            "You find only leaks into the first position.",
            "Try every place. Does a `return False` end your loop early?",
            {_CUTS: "[1]"},
        ),
        Mistake(
            "stops_one_short",
            "You miss a leak between the last two positions.",
            "Check where your loop ends.",
            {_CUTS: "range(1, length - 1)"},
        ),
        Mistake(
            "starts_one_late",
            "You miss a leak between the first two positions.",
            "Check where your loop starts.",
            {_CUTS: "range(2, length)"},
        ),
    ),
    hints=Hints(
        idea="If a position does not depend on what follows it, then nothing that you do to what "
        "follows can move its logits.",
        formula="For every cut, the logits before the cut must be the same whether the tokens "
        "after it are there, changed or gone.",
        outline="Switch dropout off. Run some random ids. For each cut, run only the ids before "
        "it, and compare. Return True at the first large gap, and False after the loop.",
    ),
)
