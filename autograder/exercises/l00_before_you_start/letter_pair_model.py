"""A first module: two layers, kept under their names."""

from typing import Any

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib import LetterPairModel


def _logits(answer: Any, trial: Trial) -> None:
    pairs, letters, width = trial.sizes(3, low=3)
    model = trial.build(answer, letters, width)
    logits = trial.call(model, trial.integers(pairs, high=letters))
    trial.record("result", logits, "pair letter")
    trial.gradients(logits, model)


def _any_shape(answer: Any, trial: Trial) -> None:
    batch, length, letters, width = trial.sizes(4)
    model = trial.build(answer, letters, width)
    logits = trial.call(model, trial.integers(batch, length, high=letters))
    trial.record("result for a batch of words", logits, "word place letter")


_LOGITS = "self.scores(self.vectors(ids))"

EXERCISE = CodeExercise(
    reference=LetterPairModel,
    title="a module of your own",
    difficulty="Easy",
    minutes=8,
    criteria=(Criterion("logits", 1.5, _logits), Criterion("any shape", 0.5, _any_shape)),
    mistakes=(
        Mistake(
            "chances_returned",
            "You return chances, not logits.",
            "Return the raw scores. The loss does the softmax itself.",
            {_LOGITS: f"{_LOGITS}.softmax(-1)"},
        ),
        Mistake(
            "vectors_returned",
            "You return the letters' vectors.",
            "They still have to go through `scores`.",
            {_LOGITS: "self.vectors(ids)"},
        ),
        Mistake(
            "bias_left_out",
            "You use the matrix of `scores` without its bias.",
            "Call the layer like a function, and it applies both.",
            {_LOGITS: "self.vectors(ids) @ self.scores.weight.T"},
        ),
        Mistake(
            "one_axis_only",
            "You flatten the ids into one row.",
            "Both layers take any number of axes in front, so there is nothing to reshape.",
            {"self.vectors(ids)": "self.vectors(ids.flatten())"},
        ),
    ),
    hints=Hints(
        idea="`__init__` makes the layers, once. `forward` passes the ids through both in turn.",
        formula="The shapes go `(...)`, then `(..., width)`, then `(..., n_letters)`.",
        outline="Call the parent's `__init__`. Keep an embedding with a row for each letter, and "
        "a linear layer from a vector to a score for each letter. Then call one on the other.",
    ),
    help={
        "It says that my module has no `vectors`": "A plain variable is gone when `__init__` "
        "ends. Keep each layer on `self`.",
    },
)
