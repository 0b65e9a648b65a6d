"""Filling in blanks."""

from typing import Any

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib.blanks import fill_blanks


def _blanks(answer: Any, trial: Trial, count: int) -> tuple[Any, ...]:
    k, seq, vocab = (
        trial.random.randint(4, 6),
        trial.random.randint(7, 9),
        trial.random.randint(11, 15),
    )
    blank_id = trial.random.randrange(2, vocab - 2)
    ids = (blank_id + trial.integers(seq, low=1, high=vocab)) % vocab
    ids[trial.random.sample(range(1, seq - 1), count)] = blank_id
    result = trial.call(answer, trial.normal(seq, vocab, scale=1.5), ids, blank_id, k)
    return trial.unpack(result, "probabilities", "tokens")


def _best_tokens(answer: Any, trial: Trial) -> None:
    for count, blanks in [(3, "three blanks"), (1, "one blank")]:
        trial.record(f"choice of tokens for {blanks}", _blanks(answer, trial, count)[1], "blanks k")


def _best_probabilities(answer: Any, trial: Trial) -> None:
    trial.record("probabilities", _blanks(answer, trial, 2)[0], "blanks k")


EXERCISE = CodeExercise(
    reference=fill_blanks,
    title="fill in the blanks",
    difficulty="Easy",
    minutes=8,
    criteria=(
        Criterion("tokens", 1, _best_tokens),
        Criterion("probabilities", 1, _best_probabilities),
    ),
    local_names="probabilities best",
    mistakes=(
        Mistake(
            "reads_position_before",
            "You read the position before each blank.",
            "That is where a causal model predicts. A masked model answers at the blank itself.",
            {"ids == blank_id": "(ids == blank_id).roll(-1)"},
        ),
        Mistake(
            "first_blank_only",
            "You fill only the first blank.",
            "A boolean index keeps every row where it is True.",
            {"blank_id]": "blank_id][:1]"},
        ),
        Mistake(
            "every_position",
            "You return guesses for every position.",
            "Keep only the rows where `ids` holds the blank.",
            {"logits[ids == blank_id]": "logits"},
        ),
        Mistake(
            "softmax_after_top_k",
            "Your probabilities are shares of the top k only.",
            "That makes a guess look surer than it is. Take the softmax before choosing.",
            {"best.values,": "best.values / best.values.sum(-1, keepdim=True),"},
        ),
        Mistake(
            "logits_not_probabilities",
            "You return logits in place of probabilities.",
            "What turns a row of logits into numbers that sum to one?",
            {".softmax(dim=-1)": ""},
        ),
        Mistake(
            "softmax_over_blanks",
            "Your softmax runs across the blanks.",
            "Each blank has its own distribution, over the vocabulary.",
            {"softmax(dim=-1)": "softmax(dim=0)"},
        ),
        Mistake(
            "softmax_over_sentence",
            "Your softmax runs along the sentence.",
            "Each position has its own distribution, over the vocabulary.",
            {"logits[ids == blank_id].softmax(dim=-1)": "logits.softmax(dim=0)[ids == blank_id]"},
        ),
        Mistake(
            "results_swapped",
            "You return the tokens first.",
            "The probabilities come first, as they do from `topk`.",
            {"best.values, best.indices": "best.indices, best.values"},
        ),
        Mistake(
            "single_blank_squeezed",
            "With only one blank, you lose the axis of blanks.",
            "`squeeze()` removes every axis of size 1. A boolean index keeps it.",
            {"blank_id]": "blank_id].squeeze()"},
        ),
        Mistake(
            "least_likely_first",
            "You return the least likely tokens.",
            "`sort` and `argsort` go upwards unless told otherwise.",
            {"k, dim=-1": "k, dim=-1, largest=False"},
        ),
    ),
    hints=Hints(
        "Row i of the logits is the model's opinion of what stands at position i.",
        r"$p = \text{softmax}(\text{logits}_i)$ for each $i$ with $\text{ids}_i = \text{blank}$",
        "Pick rows with a boolean index, take the softmax over the vocabulary, then `topk`.",
    ),
    help={
        "It works for three blanks but not for one": "`squeeze()` also removes a blanks axis of"
        " size 1. A boolean index keeps it.",
    },
)
