from toy_lib import Gate

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.lesson import Lesson


def _values(answer, trial):
    rows, width = trial.sizes(2)
    output = trial.call(trial.build(answer, width), trial.normal(rows, width))
    trial.record("output", output, "row column")


def _gradients(answer, trial):
    rows, width = trial.sizes(2)
    gate, x = trial.build(answer, width), trial.normal(rows, width)
    trial.gradients(trial.call(gate, x), gate, x=x)


LESSON = Lesson(
    "02_layers",
    (
        CodeExercise(
            reference=Gate,
            title="a gate",
            difficulty="Easy",
            minutes=5,
            criteria=(Criterion("values", 3, _values), Criterion("gradients", 1, _gradients)),
            mistakes=(
                Mistake(
                    id="no_sigmoid",
                    headline="Your gate is not between 0 and 1.",
                    nudge="What squashes it?",
                    edits={".sigmoid()": ""},
                ),
            ),
            hints=Hints(idea="Centre first.", formula="Input times gate.", outline="Two lines."),
        ),
    ),
)
