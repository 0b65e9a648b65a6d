"""`sequence_loss`: cross-entropy that ignores padding."""

from typing import Any

import torch

from autograder.exercises.l07_full_model.shared import (
    NOT_AVERAGED,
    PADDING_IN_LOSS,
    PADDING_IN_MEAN,
    WRONG_SIGN,
)
from autograder.exercises.shared.masks import PAD_ID_IGNORED, padded
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake, OffLimits
from autograder.spec.trial import Trial
from autograder.spec.wording import Wording
from course_lib import sequence_loss


def _loss_without_padding(answer: Any, trial: Trial) -> None:
    batch, seq, vocab = trial.sizes(3, low=3)
    logits, target = (
        trial.normal(batch, seq, vocab, scale=3),
        trial.integers(batch, seq, low=1, high=vocab),
    )
    trial.record("loss", trial.call(answer, logits, target, 0))


def _padded_batch(trial: Trial, pad_id: int) -> tuple[torch.Tensor, torch.Tensor]:
    batch, seq = trial.sizes(2, low=4)
    target = padded(trial, batch, seq, pad_id, vocab=11)
    target[0, 1:], target[-1, 0] = pad_id, 0 if pad_id else 1
    logits = trial.normal(batch, seq, 11, scale=2).detach()
    logits[0, 0, target[0, 0]] -= 7  # a short, hard row tells a mean of rows from one of tokens
    return logits.requires_grad_(), target


def _loss_with_padding(answer: Any, trial: Trial) -> None:
    for pad_id in (0, trial.random.randrange(3, 10)):
        trial.record(
            f"loss for pad_id={pad_id}", trial.call(answer, *_padded_batch(trial, pad_id), pad_id)
        )
    logits, target = _padded_batch(trial, 0)
    trial.record(
        "loss for rows of one token", trial.call(answer, logits[:, 1:2], target[:, 1:2], 0)
    )


def _loss_of_extreme_logits(answer: Any, trial: Trial) -> None:
    logits, target = _padded_batch(trial, 0)
    trial.record("loss for extreme logits", trial.call(answer, 100 * logits, target, 0))


def _loss_gradients(answer: Any, trial: Trial) -> None:
    logits, target = _padded_batch(trial, 0)
    trial.gradients(100 * trial.call(answer, logits, target, 0), logits=logits)


_LOG_PROBS = "logits.log_softmax(dim=-1)"
_MEAN = "(losses * is_real).sum() / is_real.sum()"
_UNSTABLE = Wording(
    "log_of_softmax",
    "Your loss is not finite for extreme logits.",
    "A tiny probability rounds to zero, and a huge exponential overflows. Stay with logarithms.",
)

EXERCISE = CodeExercise(
    reference=sequence_loss,
    title="cross-entropy that ignores padding",
    difficulty="Medium",
    minutes=10,
    criteria=(
        Criterion("values", 1, _loss_without_padding),
        Criterion("padding", 1, _loss_with_padding),
        Criterion("extreme logits", 0.5, _loss_of_extreme_logits),
        Criterion("gradients", 0.5, _loss_gradients),
    ),
    off_limits=OffLimits(
        "`F.cross_entropy` and `F.nll_loss`, and their `nn` classes",
        ("cross_entropy", "cross_entropy_loss", "nll_loss", "nll_loss_nd"),
    ),
    local_names="log_probs losses is_real",
    mistakes=(
        Mistake(
            "softmax_before_cross_entropy",
            "You take a softmax, and then treat the probabilities as logits.",
            "`log_softmax` has the softmax inside it already.",
            {_LOG_PROBS: "logits.softmax(-1).log_softmax(-1)"},
        ),
        Mistake.of(WRONG_SIGN, {"-log_probs": "log_probs"}),
        Mistake.of(NOT_AVERAGED, {" / is_real.sum()": ""}),
        Mistake(
            "no_logarithm",
            "You average the probabilities themselves.",
            "A confident wrong answer should cost far more than 1.",
            {"log_softmax": "softmax"},
        ),
        Mistake(
            "logits_not_normalised",
            "You use the right token's logit as if it were a log-probability.",
            "Raising every logit would lower such a loss for ever. What makes the tokens compete?",
            {_LOG_PROBS: "logits"},
        ),
        Mistake(
            "softmax_over_positions",
            "Your softmax runs along the sequence.",
            "At each position, it is the tokens of the vocabulary that compete.",
            {"dim=-1": "dim=1"},
        ),
        Mistake(
            "targets_shifted_twice",
            "You shift inside the loss, so each position is scored on the token after its own.",
            "The decoder's input was shifted already. Logits and target line up as they are.",
            {"log_probs =": "logits, target = logits[:, :-1], target[:, 1:]; log_probs ="},
        ),
        Mistake(
            "gathered_axis_kept",
            "Your losses still have the last axis, of size 1, that `gather` needed.",
            "`(batch, seq, 1)` does not line up with a `(batch, seq)` mask. Remove that axis.",
            {".squeeze(-1)": ""},
        ),
        Mistake(
            "every_axis_squeezed",
            "You remove every axis of size 1, so a row of one token loses its sequence axis.",
            "Tell `squeeze` which axis to remove.",
            {".squeeze(-1)": ".squeeze()"},
        ),
        Mistake.of(PADDING_IN_LOSS, {_MEAN: "losses.mean()"}),
        Mistake.of(PADDING_IN_LOSS, {"(losses * is_real)": "losses"}),
        Mistake.of(PADDING_IN_MEAN, {_MEAN: "(losses * is_real).mean()"}),
        Mistake.of(PAD_ID_IGNORED, {"!= pad_id": "!= 0"}),
        Mistake(
            "mean_of_row_means",
            "You average each row first, so a token in a short row counts for more.",
            "Take one mean over all the real tokens of the batch.",
            {_MEAN: "((losses * is_real).sum(1) / is_real.sum(1)).mean()"},
        ),
        Mistake(
            "divided_by_batch_size",
            "You divide by the number of rows.",
            "The mean is over tokens.",
            {"/ is_real.sum()": "/ len(target)"},
        ),
        Mistake.of(_UNSTABLE, {_LOG_PROBS: "logits.softmax(-1).log()"}),
        Mistake.of(
            _UNSTABLE,
            {_LOG_PROBS: "logits.softmax(-1).log()", _MEAN: "losses[is_real].mean()"},
        ),
        *(
            Mistake(
                "epsilon_in_the_log",
                "You add a small number inside the logarithm, which caps the loss.",
                "The worst predictions then get no gradient. Take the log-softmax in one step.",
                {_LOG_PROBS: f"(logits.softmax(-1) + {epsilon}).log()"},
            )
            for epsilon in (1e-8, 1e-9, 1e-10, 1e-12)
        ),
        Mistake(
            "loss_cut_from_graph",
            "Your loss has the right value, but no gradient.",
            "`.item()`, `.detach()` and `torch.tensor(...)` all cut the graph.",
            {_MEAN: f"({_MEAN}).detach()"},
        ),
    ),
    hints=Hints(
        idea="Get a loss for every position, padded or not. Then average just the real ones.",
        formula=r"$L = -\frac{1}{N} \sum_{b,p \text{ real}} \log\mathrm{softmax}(z_{b,p})"
        r"[y_{b,p}]$, where $N$ counts the real tokens.",
        outline="Take the log-softmax over the vocabulary. Gather the entry of each target, which "
        "needs an axis added to the ids and then removed. Negate. Mask, sum and divide.",
    ),
    help={
        "`gather` complains about dimensions": "Its index needs as many axes as the tensor that "
        "it reads, so give the ids a last axis of size 1.",
        "My loss is right without padding and too low with it": "What do you divide by?",
    },
)
