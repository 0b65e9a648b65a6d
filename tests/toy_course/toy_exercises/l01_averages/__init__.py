import numpy as np
from toy_lib import centre, row_mean

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake, OffLimits
from autograder.spec.lesson import Lesson
from autograder.spec.paper import Drill, PaperExercise, Problem, Slip, Step

HINTS = Hints(idea="Add, then divide.", formula="Sum over count.", outline="Two lines will do.")


def _problem(numbers):
    undivided = Slip(
        id="not_divided", headline="That is the sum.", nudge="Of how many?", work=_the_total
    )
    return Problem(
        f"Take the numbers {numbers}.",
        (
            Step("total", "their sum", lambda lines: np.sum(numbers)),
            Step("mean", "their mean", lambda lines: lines["total"] / len(numbers), (undivided,)),
        ),
    )


def _the_total(lines):
    return lines["total"]


def _values(answer, trial):
    trial.record("result", trial.call(answer, trial.normal(*trial.sizes(2))), "row column")


def _gradients(answer, trial):
    x = trial.normal(*trial.sizes(3))
    trial.gradients(trial.call(answer, x), x=x)


EASY = {"difficulty": "Easy", "minutes": 2, "hints": HINTS}
CRITERIA = (Criterion("values", 1, _values), Criterion("gradients", 1, _gradients))

LESSON = Lesson(
    "01_averages",
    (
        PaperExercise(
            id="mean_by_hand",
            title="a mean",
            problem=_problem([1, 2, 6]),
            vary=lambda rng: _problem(rng.sample(range(1, 500), 4)),
            **EASY,
        ),
        CodeExercise(
            reference=row_mean,
            title="the mean of each row",
            criteria=CRITERIA,
            off_limits=OffLimits("`mean`", ("mean",)),
            mistakes=(
                Mistake(
                    id="not_divided",
                    headline="You return the sum.",
                    nudge="Of how many?",
                    edits={" / x.shape[-1]": ""},
                ),
            ),
            **EASY,
        ),
        CodeExercise(
            reference=centre,
            title="centring",
            criteria=CRITERIA,
            mistakes=(
                Mistake(
                    id="added",
                    headline="You add the mean.",
                    nudge="What should the new mean be?",
                    edits={"x - row_mean": "x + row_mean"},
                ),
            ),
            **EASY,
        ),
    ),
    (Drill("mean", "A mean", lambda rng: _problem(rng.sample(range(1, 20), 4))),),
)
