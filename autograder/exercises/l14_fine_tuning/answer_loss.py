"""The loss on the graded tokens, without logits for the others."""

from typing import Any

import torch
from torch import Tensor

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib import answer_loss


def _try(answer: Any, trial: Trial) -> tuple[Tensor, Tensor, int]:
    """The loss, the hidden vectors, and how many more were given to to_logits than are graded."""
    batch, d_model, vocab = trial.sizes(3, low=3)
    seq = batch + 8
    hidden, table = trial.normal(batch, seq, d_model), trial.normal(vocab, d_model)
    ids = trial.integers(batch, seq, high=vocab)
    graded = torch.zeros(batch, seq, dtype=torch.bool)
    for row in range(batch):  # answers of different lengths
        graded[row, 4 : 5 + row] = True
    graded[0, 1] = graded[1, -1] = True
    counts = []

    def to_logits(vectors: Tensor) -> Tensor:
        counts.append(vectors.numel() // d_model)
        return vectors @ table.T

    loss = trial.call(answer, hidden, ids, graded, to_logits)
    return loss, hidden, sum(counts) - int(graded.sum())


def _value(answer: Any, trial: Trial) -> None:
    trial.record("loss", _try(answer, trial)[0])


def _gradients(answer: Any, trial: Trial) -> None:
    loss, hidden, _ = _try(answer, trial)
    trial.gradients(loss, hidden=hidden)


def _no_waste(answer: Any, trial: Trial) -> None:
    loss, _, spare = _try(answer, trial)
    trial.record("loss", loss)
    trial.same("You give `to_logits` more vectors than there are graded tokens.", spare > 0, False)


_LOSS = "F.cross_entropy(to_logits(before).float(), ids[:, 1:][wanted])"
_EACH = 'F.cross_entropy(to_logits(before).float(), ids[:, 1:][wanted], reduction="none")'

EXERCISE = CodeExercise(
    reference=answer_loss,
    title="the loss on the answers",
    difficulty="Medium",
    minutes=10,
    criteria=(
        Criterion("value", 1, _value),
        Criterion("gradients", 0.5, _gradients),
        Criterion("no wasted logits", 0.5, _no_waste),
    ),
    local_names="wanted before",
    mistakes=(
        Mistake(
            "not_shifted",
            "You score each token by the vector at its own position.",
            "That vector has already read the token. Which position had to guess it?",
            {"hidden[:, :-1]": "hidden[:, 1:]"},
        ),
        Mistake(
            "flags_not_shifted",
            "You score the token after each graded one.",
            "The flags belong to the targets, so they shift as the targets do.",
            {"graded[:, 1:]": "graded[:, :-1]"},
        ),
        Mistake(
            "everything_graded",
            "Your loss covers every token, graded or not.",
            "Use `graded` to choose the positions.",
            {"graded[:, 1:]": "torch.ones_like(graded[:, 1:])"},
        ),
        Mistake(
            "flags_inverted",
            "Your loss covers the tokens that are not graded.",
            "True means that a token counts.",
            {"graded[:, 1:]": "~graded[:, 1:]"},
        ),
        Mistake(
            "loss_summed",
            "You add the tokens' losses up.",
            "Take their mean.",
            {_LOSS: f"{_EACH}.sum()"},
        ),
        Mistake(
            "mean_over_all_positions",
            "You divide by the number of all positions.",
            "A longer prompt would then shrink the loss. Divide by the graded tokens.",
            {_LOSS: f"{_EACH}.sum() / wanted.numel()"},
        ),
        Mistake(
            "mean_of_row_means",
            "You average each row, and then the rows.",
            "A token of a short answer then counts for more. Take one mean over the batch.",
            {
                _LOSS: "torch.stack([row.mean() for row in "
                f"{_EACH}.split(wanted.sum(1).tolist())]).mean()"
            },
        ),
        Mistake(
            "softmax_twice",
            "You give probabilities to the loss.",
            "`F.cross_entropy` takes logits, and does the softmax itself.",
            {"to_logits(before)": "to_logits(before).softmax(-1)"},
        ),
        Mistake(
            "logits_for_everything",
            "Your loss is right, but you work out logits that it never uses.",
            "Choose the vectors first, and call `to_logits` on those.",
            {"to_logits(before)": "to_logits(hidden)[:, :-1][wanted]"},
        ),
    ),
    hints=Hints(
        idea="A graded token is a target. It is predicted by the vector one place to its left, "
        "whether or not the token in that place is graded.",
        formula="Indexing (batch, n, d_model) with a boolean (batch, n) gives (chosen, d_model).",
        outline="Drop the last position of `hidden`, and the first of `ids` and `graded`. Choose "
        "from both by the flags. Then `to_logits`, and `F.cross_entropy`.",
    ),
    help={
        "The mask's shape does not match": "After the shift, all three have `seq - 1` positions.",
    },
)
