"""`learning_rate`: warm-up and decay."""

from typing import Any

import torch

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake, OffLimits
from autograder.spec.trial import Trial
from course_lib.training import learning_rate


def _record_rates(answer: Any, trial: Trial, steps: range, total: int, warmup: int) -> None:
    peak = round(trial.random.uniform(2, 5), 1)
    for step in steps:
        name = f"rate at step {step} of {total}, with warmup_steps={warmup} and peak={peak},"
        trial.record(name, trial.call(answer, step, total, warmup, peak))


def _warm_up(answer: Any, trial: Trial) -> None:
    warmup = trial.random.randint(3, 6)
    _record_rates(answer, trial, range(warmup), warmup + trial.random.randint(8, 12), warmup)


def _decay(answer: Any, trial: Trial) -> None:
    warmup, total = trial.random.randint(3, 6), trial.random.randint(14, 18)
    _record_rates(answer, trial, range(warmup, total), total, warmup)


def _extreme_schedules(answer: Any, trial: Trial) -> None:
    (total,) = trial.sizes(1, low=4)
    for warmup in (1, total):
        _record_rates(answer, trial, range(total), total, warmup)


_RISING, _FALLING = "(step + 1) / warmup_steps", "(total_steps - warmup_steps + 1)"
_LOWER = "min(rising, falling)"

EXERCISE = CodeExercise(
    reference=learning_rate,
    title="warm-up and decay",
    difficulty="Easy",
    minutes=10,
    criteria=(
        Criterion("warm-up", 0.75, _warm_up),
        Criterion("decay", 0.75, _decay),
        Criterion("shortest and longest warm-up", 0.5, _extreme_schedules),
    ),
    off_limits=OffLimits(
        "`torch.optim.lr_scheduler`", code=(torch.optim.lr_scheduler.LRScheduler,)
    ),
    local_names="rising falling",
    mistakes=(
        Mistake(
            "first_rate_zero",
            "Your first step has a rate of zero, so its batch changes nothing.",
            "Steps count from 0. The rising line is zero one step before that.",
            {_LOWER: "(step / warmup_steps if step < warmup_steps else falling)"},
        ),
        Mistake(
            "no_warm_up",
            "Your rate starts at the peak.",
            "It should climb there over the first `warmup_steps` steps.",
            {_RISING: "1"},
        ),
        Mistake(
            "no_decay",
            "Your rate stays at the peak after the warm-up.",
            "From the peak it follows a second line, down to zero at `total_steps`.",
            {_LOWER: "min(rising, 1)"},
        ),
        Mistake(
            "decay_starts_late",
            "Your rate spends two steps at the peak.",
            "The falling line starts at step `warmup_steps - 1`. How far is that from the end?",
            {_LOWER: "min(rising, (total_steps - step) / max(1, total_steps - warmup_steps))"},
        ),
        Mistake(
            "last_rate_zero",
            "Your last step has a rate of zero.",
            "The line reaches zero at `total_steps`, one after the last step that is taken.",
            {
                _LOWER: "(rising if step < warmup_steps else (total_steps - step - 1) / "
                "(total_steps - warmup_steps))"
            },
        ),
        Mistake(
            "decay_from_step_zero",
            "Your decay runs from step 0, so the rate drops suddenly after the warm-up.",
            "The two lines should meet at the peak.",
            {_FALLING: "total_steps", _LOWER: "(rising if step < warmup_steps else falling)"},
        ),
        Mistake(
            "peak_ignored",
            "Your rate peaks at 1, whatever `peak` is.",
            "Return the rate itself, not a factor for it.",
            {"peak * ": ""},
        ),
    ),
    hints=Hints(
        idea="There are two straight lines, and you know two points on each.",
        formula=r"A line that is 0 at $a$ and 1 at $b$ has the value $(s - a) / (b - a)$ at $s$.",
        outline="Both lines are 1 at the peak's step. One is 0 at step −1 and the other at "
        "`total_steps`. Take whichever is lower, and scale it by the peak.",
    ),
    help={"I am out by one": "Try your function on the six steps of the worked example."},
)
