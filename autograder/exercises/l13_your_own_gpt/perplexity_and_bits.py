"""Perplexity and bits per byte."""

from typing import Any

import torch
from torch import Tensor

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.trial import Trial
from course_lib import perplexity_and_bits


def _scores(answer: Any, trial: Trial) -> tuple[Any, ...]:
    windows, length = trial.sizes(2, low=3)
    losses = trial.normal(windows, length).detach().abs() + 1
    # The text uses the short tokens, so their lengths are not typical of the vocabulary.
    token_bytes: Tensor = torch.tensor([1, 2, 4, 9, 11]) + trial.integers(1, low=0, high=2)
    targets = trial.integers(windows, length, high=3)
    targets[0, :3] = torch.arange(3)
    losses = losses + 2 * (targets == 0)
    result = trial.call(answer, losses, targets, token_bytes)
    return trial.unpack(result, "perplexity", "bits_per_byte")


def _perplexity(answer: Any, trial: Trial) -> None:
    trial.record("perplexity", _scores(answer, trial)[0])


def _bits(answer: Any, trial: Trial) -> None:
    trial.record("number of bits per byte", _scores(answer, trial)[1])


_PERPLEXITY, _BITS = "math.exp(nats / losses.numel())", "nats / math.log(2) / n_bytes"

EXERCISE = CodeExercise(
    reference=perplexity_and_bits,
    title="perplexity and bits per byte",
    difficulty="Medium",
    minutes=8,
    criteria=(Criterion("perplexity", 1, _perplexity), Criterion("bits per byte", 1, _bits)),
    local_names="nats n_bytes",
    mistakes=(
        Mistake(
            "mean_of_perplexities",
            "You average the tokens' own perplexities.",
            "Then one very surprising token swamps the rest. Average the losses first.",
            {_PERPLEXITY: "losses.exp().mean().item()"},
        ),
        Mistake(
            "two_to_the_nats",
            "You raise 2 to the loss.",
            "These losses are natural logarithms. What undoes one?",
            {_PERPLEXITY: "2 ** (nats / losses.numel())"},
        ),
        Mistake(
            "loss_per_window",
            "You divide the total loss by the number of windows.",
            "`len` counts only the first axis. How many tokens are there?",
            {"losses.numel()": "len(losses)"},
        ),
        Mistake(
            "nats_per_byte",
            "Your second number is in nats per byte.",
            "A choice between two is one bit. How many nats is it?",
            {"/ math.log(2)": ""},
        ),
        Mistake(
            "converted_backwards",
            "You convert from nats to bits the wrong way.",
            "A bit is the smaller unit, so there should be more of them.",
            {"/ math.log(2)": "* math.log(2)"},
        ),
        Mistake(
            "bits_per_token",
            "Your second number is in bits per token.",
            "Divide by the number of bytes that the targets stand for.",
            {"/ n_bytes": "/ losses.numel()"},
        ),
        Mistake(
            "mean_of_ratios",
            "You average each token's own bits per byte.",
            "That gives a short token as much say as a long one. Total both, then divide.",
            {_BITS: "(losses / token_bytes[targets]).mean().item() / math.log(2)"},
        ),
        Mistake(
            "bytes_of_the_vocabulary",
            "You add up the bytes of the whole vocabulary.",
            "You need those of the text: each target's, as often as it occurs.",
            {"token_bytes[targets]": "token_bytes"},
        ),
        Mistake(
            "typical_token_length",
            "You use the vocabulary's average length for every token.",
            "Short tokens are the common ones. Look up each target's own length.",
            {"token_bytes[targets].sum()": "(token_bytes.float().mean() * targets.numel())"},
        ),
    ),
    hints=Hints(
        idea="Both start from the total surprise of the text. One shares it among the tokens, "
        "and the other among the bytes.",
        formula=r"An even choice among $k$ has a loss of $\ln k$ nats, and of $\log_2 k$ bits. "
        r"So a bit is $\ln 2$ nats.",
        outline="For perplexity, undo the logarithm of the mean loss. For the other, index "
        "`token_bytes` with `targets` to count the bytes, and divide the total bits by that.",
    ),
)
