"""`label_smoothed_loss`: label smoothing."""

from typing import Any

import torch.nn.functional as F
from torch import Tensor

from autograder.exercises.l08_training.shared import OTHERS_ONLY, SUM_ABOVE_ONE
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake, OffLimits
from autograder.spec.trial import Trial
from course_lib.training import label_smoothed_loss


def _batch(trial: Trial, padded: bool) -> tuple[Tensor, Tensor, int, float]:
    batch, seq, vocab = trial.sizes(3, low=3)
    pad_id = trial.random.randrange(1, vocab)
    target = (trial.integers(batch, seq, low=1, high=vocab) + pad_id) % vocab
    target[0, 0] = 0  # a real token, though padding is usually zero
    if padded:
        target[0, 1:] = target[1, -1] = pad_id
    # A model that is mostly right makes it matter which tokens get the smoothing.
    logits = trial.normal(batch, seq, vocab, scale=2) + 5 * F.one_hot(target, vocab)
    return logits, target, pad_id, trial.random.uniform(0.25, 0.4)


def _no_padding(answer: Any, trial: Trial) -> None:
    logits, target, pad_id, smoothing = _batch(trial, padded=False)
    for share in (smoothing, 0.0):
        trial.record(
            f"loss at smoothing {share:.2f}", trial.call(answer, logits, target, pad_id, share)
        )
    first = trial.call(answer, logits[:, :1], target[:, :1], pad_id, smoothing)
    trial.record("loss for sequences of one token", first)


def _padding(answer: Any, trial: Trial) -> None:
    logits, target, pad_id, smoothing = _batch(trial, padded=True)
    loss = trial.call(answer, logits, target, pad_id, smoothing)
    trial.record("loss with padding", loss)
    other = logits.where((target != pad_id).unsqueeze(-1), trial.normal(*logits.shape, scale=9))
    changed = trial.call(answer, other, target, pad_id, smoothing)
    trial.same("The logits at padded positions change your loss.", loss, changed)


def _large_logits(answer: Any, trial: Trial) -> None:
    logits, *rest = _batch(trial, padded=False)
    trial.record("loss for large logits", trial.call(answer, logits * 100, *rest))


def _gradients(answer: Any, trial: Trial) -> None:
    logits, *rest = _batch(trial, padded=True)
    trial.gradients(trial.call(answer, logits, *rest), logits=logits)


_MEAN = "log_probs.mean(dim=-1)"
_LOG_SOFTMAX = "logits.log_softmax(dim=-1)"

EXERCISE = CodeExercise(
    reference=label_smoothed_loss,
    title="label smoothing",
    difficulty="Medium",
    minutes=15,
    criteria=(
        Criterion("values", 1, _no_padding),
        Criterion("padding", 1, _padding),
        Criterion("large logits", 0.5, _large_logits),
        Criterion("gradients", 0.5, _gradients),
    ),
    off_limits=OffLimits("`F.cross_entropy` and `nn.CrossEntropyLoss`", ("cross_entropy",)),
    local_names="log_probs on_target on_average losses is_real",
    mistakes=(
        Mistake.of(SUM_ABOVE_ONE, {"(1 - smoothing) * ": ""}),
        Mistake.of(
            OTHERS_ONLY, {_MEAN: "(log_probs.sum(-1) + on_target) / (logits.shape[-1] - 1)"}
        ),
        Mistake(
            "targets_sum_below_one",
            "Your smoothed targets sum to less than one: the right token misses its share.",
            "Did you write its target over the even share, where you should add to it?",
            {"(1 - smoothing) *": "(1 - smoothing - smoothing / logits.shape[-1]) *"},
        ),
        Mistake(
            "share_too_large",
            "You divide `smoothing` by one less than the size of the vocabulary.",
            "The right token gets a share too, so count it.",
            {_MEAN: "log_probs.sum(dim=-1) / (logits.shape[-1] - 1)"},
        ),
        Mistake(
            "smoothing_not_divided",
            "You give every token the whole of `smoothing`.",
            "The tokens share it between them.",
            {_MEAN: "log_probs.sum(dim=-1)"},
        ),
        Mistake(
            "smoothing_ignored",
            "`smoothing` has no effect on your loss.",
            "This is plain cross-entropy. Where do the other tokens' log-probabilities come in?",
            {"(1 - smoothing) * on_target + smoothing * on_average": "on_target"},
        ),
        Mistake(
            "softmax_twice",
            "You take a softmax before the log-softmax.",
            "The logits need only one of them.",
            {_LOG_SOFTMAX: "logits.softmax(dim=-1).log_softmax(dim=-1)"},
        ),
        Mistake(
            "log_of_softmax",
            "A tiny probability rounds to zero, and then its logarithm is infinite.",
            "Smoothing reads every token's logarithm, however small. One method takes both steps.",
            {_LOG_SOFTMAX: "logits.softmax(dim=-1).log()"},
        ),
        Mistake(
            "padding_in_loss",
            "Padded positions count in your loss.",
            "Leave them out of the sum, and out of the count.",
            {"(losses * is_real).sum() / is_real.sum()": "losses.mean()"},
        ),
        Mistake(
            "padding_in_count",
            "You leave padding out of the sum, but still count it in the mean.",
            "How many tokens are real?",
            {"/ is_real.sum()": "/ is_real.numel()"},
        ),
        Mistake(
            "padding_assumed_zero",
            "You treat token 0 as the padding.",
            "The caller says which id is padding.",
            {"!= pad_id": "!= 0"},
        ),
    ),
    hints=Hints(
        idea="You need not build the targets. The loss is a blend of two simpler losses.",
        formula=r"$(1 - \varepsilon)(-\ln p_y) + \varepsilon \cdot \frac1V \sum_v (-\ln p_v)$",
        outline="Take log-probabilities. Pick out the target's, and average all of them. Blend "
        "the two, change the sign, and average over the positions that are not padding.",
    ),
    help={
        "Does the padding token get a share?": "Yes, as one entry of the vocabulary. What you "
        "leave out are the *positions* whose target is padding.",
        "How do I pick out the target's entry?": "With `gather`, as in lesson 7, or by multiplying "
        "by `F.one_hot(target, V)`, which turns each id into V numbers: 1 at the id, 0 elsewhere.",
    },
)
