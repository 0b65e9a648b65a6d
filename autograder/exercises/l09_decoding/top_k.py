"""`top_k`: top-k."""

from typing import Any

from autograder.exercises.l09_decoding.shared import cut_mistakes, random_probs, record_probs
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib.decoding import top_k


def _top_k_values(answer: Any, trial: Trial) -> None:
    record_probs(
        trial, "result", trial.call(answer, random_probs(trial), trial.random.randint(2, 4))
    )


def _top_k_extremes(answer: Any, trial: Trial) -> None:
    probs = random_probs(trial)
    record_probs(trial, "result for k = 1", trial.call(answer, probs, 1))
    record_probs(trial, "result for k = 50", trial.call(answer, probs, 50))


EXERCISE = CodeExercise(
    reference=top_k,
    title="top-k",
    difficulty="Medium",
    minutes=6,
    criteria=(Criterion("values", 1, _top_k_values), Criterion("extreme k", 1, _top_k_extremes)),
    hints=Hints(
        "Find each row's largest values and where they are. Everything else becomes zero.",
        r"$p'_i = p_i / \sum_{j \in K} p_j$ for $i$ in the kept set $K$, and 0 otherwise.",
        "Limit k to the vocabulary. `topk` gives values and places; `scatter` writes them into "
        "zeros. Divide by each row's sum.",
    ),
    help={
        "I get “selected index k out of range”": "`topk` refuses a `k` larger than the axis.",
    },
    local_names="largest tokens kept",
    mistakes=(
        Mistake(
            "top_k_keeps_least_likely",
            "You keep the k least likely tokens.",
            "`sort` puts the smallest first unless you tell it otherwise.",
            {"shape[-1]), dim=-1)": "shape[-1]), dim=-1, largest=False)"},
        ),
        Mistake(
            "top_k_one_too_few",
            "You keep k - 1 tokens.",
            "The k-th largest is itself one of those that stay.",
            {"min(k, probs.shape[-1])": "min(k, probs.shape[-1]) - 1"},
        ),
        Mistake(
            "top_k_one_too_many",
            "You keep k + 1 tokens.",
            "Counting from 0, where in sorted order is the k-th largest?",
            {"min(k, ": "min(k + 1, "},
        ),
        Mistake(
            "top_k_beyond_vocabulary",
            "Your code fails when k is larger than the vocabulary.",
            "Then there is nothing to cut.",
            {"min(k, probs.shape[-1])": "k"},
        ),
        *cut_mistakes("top_k"),
    ),
)
