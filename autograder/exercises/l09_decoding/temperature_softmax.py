"""`temperature_softmax`: temperature."""

import math
from typing import Any

from autograder.exercises.l09_decoding.shared import record_probs
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib.decoding import temperature_softmax


def _temperature_values(answer: Any, trial: Trial) -> None:
    logits = trial.normal(*trial.sizes(2, low=4), scale=1.5).detach()
    for name, low, high in (("cold", 0.3, 0.6), ("hot", 1.8, 3.0)):
        probs = trial.call(answer, logits, trial.random.uniform(low, high))
        record_probs(trial, f"{name} probabilities", probs)


def _temperature_extremes(answer: Any, trial: Trial) -> None:
    logits = trial.normal(*trial.sizes(2, low=4), scale=0.03).detach() + 8
    logits[:, trial.random.randrange(4)] = -math.inf
    record_probs(trial, "probabilities near temperature 0", trial.call(answer, logits, 0.04))


_TEMPERED = "(logits / temperature).softmax(dim=-1)"
EXERCISE = CodeExercise(
    reference=temperature_softmax,
    title="temperature",
    difficulty="Easy",
    minutes=3,
    criteria=(
        Criterion("values", 0.5, _temperature_values),
        Criterion("very cold", 0.5, _temperature_extremes),
    ),
    hints=Hints(
        "Temperature changes the gaps between logits, before they become probabilities.",
        r"$p = \operatorname{softmax}(z / T)$ along the vocabulary.",
        "Scale the logits, then use a softmax that is safe for large scores: torch's is.",
    ),
    help={
        "Show me the formula": r"Raising the odds $e^{z_i - z_j}$ to the power $1/T$ gives "
        r"$e^{z_i/T - z_j/T}$. So $p_i = e^{z_i/T} / \sum_j e^{z_j/T}$.",
        "I get NaN at a low temperature": "Dividing by 0.04 makes logits 25 times larger, and "
        "`exp` overflows near 89. Use a softmax that subtracts the largest score first.",
    },
    mistakes=(
        Mistake(
            "temperature_multiplies",
            "Your temperature works backwards: hot sharpens and cold flattens.",
            "A high temperature should shrink the gaps between the logits.",
            {"logits / temperature": "logits * temperature"},
        ),
        Mistake(
            "temperature_after_softmax",
            "You divide the probabilities by the temperature.",
            "That scales them all alike, and changes no odds. What should be divided?",
            {_TEMPERED: "logits.softmax(dim=-1) / temperature"},
        ),
        Mistake(
            "power_of_the_logits",
            "You raise the logits themselves to a power.",
            "The power belongs to the probabilities. What does that do to their logarithms?",
            {"logits / temperature": "logits ** (1 / temperature)"},
        ),
        Mistake(
            "temperature_has_no_effect",
            "Your result is the same at every temperature.",
            "Dividing after the exponential cancels when the row is normalised. Divide before it.",
            {"logits / temperature": "logits"},
        ),
        Mistake(
            "temperature_over_batch",
            "Your softmax runs down the batch.",
            "Each row is one distribution over the vocabulary.",
            {"dim=-1": "dim=0"},
        ),
        Mistake(
            "temperature_returns_logits",
            "You return scaled logits, not probabilities.",
            "One step is left: what turns scores into a distribution?",
            {_TEMPERED: "logits / temperature"},
        ),
        Mistake(
            "cold_softmax_overflows",
            "Your exponentials overflow at a low temperature.",
            "Lesson 1's softmax shifts the scores first, and so does torch's.",
            {_TEMPERED: "(e := (logits / temperature).exp()) / e.sum(dim=-1, keepdim=True)"},
        ),
    ),
)
