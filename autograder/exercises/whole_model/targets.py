"""What the decoder reads and what it is scored on: the shift and the loss."""

from typing import Any

import numpy as np
import torch

from autograder.exercises.architecture.masks import PAD_ID_IGNORED, padded
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake, OffLimits
from autograder.spec.paper import PaperExercise, Problem, Slip, Step
from autograder.spec.trial import Trial
from course_lib import sequence_loss, shift_right

NOT_SHIFTED = (
    "targets_not_shifted",
    "The decoder's input is the target itself, so each position can copy its own answer.",
    "Each position should read the token *before* the one that it is scored on.",
)
SHIFTED_TWICE = (
    "targets_shifted_twice",
    "The decoder's input lags two positions behind the target.",
    "One shift is enough: each position is scored on the very next token.",
)
_PADDING_IN_LOSS = (
    "padding_counted_in_loss",
    "Your loss counts the padded positions.",
    "They are not part of the data. Leave them out of both the sum and the count.",
)
_PADDING_IN_MEAN = (
    "padding_counted_in_mean",
    "You leave padding out of the sum, but still count it when you divide.",
    "More padding then looks like a lower loss. How many real tokens are there?",
)
_NOT_AVERAGED = (
    "loss_not_averaged",
    "You return the sum of the losses.",
    "A bigger batch should not have a bigger loss.",
)
_WRONG_SIGN = (
    "loss_has_wrong_sign",
    "Your loss has the wrong sign.",
    "The logarithm of a probability is never positive, and a loss should fall as that rises.",
)

_CHANCES = np.array([0.5, 0.8, 0.25, 0.9])

LOSS_BY_HAND = PaperExercise(
    id="loss_by_hand",
    title="one training example by hand",
    difficulty="Easy",
    minutes=5,
    problem=Problem(
        "*Key* is pronounced K IY. The ids are: padding 0, start 1, end 2, K 7, IY 5. Rows in this "
        "batch are four long. At the four positions, the model gives the target's token there a "
        "probability of 0.5, 0.8, 0.25 and 0.9.",
        (
            Step(
                "target",
                "the four ids that the model is scored on",
                lambda _: [7, 5, 2, 0],
                (
                    Slip(
                        "no_end_token",
                        "Your target has no end token.",
                        "How would the model ever learn to stop?",
                        lambda _: [7, 5, 0, 0],
                    ),
                    Slip(
                        "start_token_in_target",
                        "Your target begins with the start token.",
                        "The model reads that token, but it never has to write it.",
                        lambda _: [1, 7, 5, 2],
                    ),
                    Slip(
                        "end_token_after_padding",
                        "Your end token comes after the padding.",
                        "The word ends where its sounds do. Padding only fills the rest.",
                        lambda _: [7, 5, 0, 2],
                    ),
                ),
            ),
            Step(
                "decoder_input",
                "the four ids that the decoder reads",
                lambda lines: [1, *lines["target"][:-1]],
                (
                    Slip(*NOT_SHIFTED, lambda lines: lines["target"]),
                    Slip(*SHIFTED_TWICE, lambda lines: [1, 1, *lines["target"][:-2]]),
                    Slip(
                        "end_token_not_shifted",
                        "You put padding where the end token moves to.",
                        "The loss would be the same, but a shift moves every id, this one too.",
                        lambda _: [1, 7, 5, 0],
                    ),
                ),
            ),
            Step(
                "loss",
                "the loss of this row, one number",
                lambda _: -np.log(_CHANCES[:3]).mean(),
                (
                    Slip(*_PADDING_IN_LOSS, lambda _: -np.log(_CHANCES).mean()),
                    Slip(*_PADDING_IN_MEAN, lambda _: -np.log(_CHANCES[:3]).sum() / 4),
                    Slip(*_NOT_AVERAGED, lambda _: -np.log(_CHANCES[:3]).sum()),
                    Slip(*_WRONG_SIGN, lambda _: np.log(_CHANCES[:3]).mean()),
                    Slip(
                        "no_end_token",
                        "You left the end token out of the loss.",
                        "Stopping is a prediction like any other.",
                        lambda _: -np.log(_CHANCES[:2]).mean(),
                    ),
                    Slip(
                        "wrong_base",
                        "You took logarithms to base 10.",
                        "The loss uses the natural logarithm, ln.",
                        lambda _: -np.log10(_CHANCES[:3]).mean(),
                    ),
                ),
            ),
        ),
    ),
    hints=Hints(
        idea="The target is everything that the model must write, and then padding. The input is "
        "the same row, one place later.",
        formula=r"The loss is the mean of $-\ln p$ over the positions whose target is not padding.",
        outline="Write the two sounds, the end token and one padding. For the input, put the start "
        "token in front and drop the last id. Three positions count in the loss.",
    ),
)


def _shift(answer: Any, t: Trial) -> None:
    batch, seq = t.sizes(2, low=3)
    target = 3 + torch.randperm(batch * seq, generator=t.generator).view(batch, seq)
    t.record("result", t.call(answer, target, 1), "batch seq")


def _shift_anything(answer: Any, t: Trial) -> None:
    batch, seq, start_id = t.sizes(3, low=3)
    target = padded(t, batch, seq, pad_id=0, vocab=50)
    t.record(f"result for start_id={start_id}", t.call(answer, target, start_id), "batch seq")
    t.record("result for one token", t.call(answer, target[:1, :1], start_id), "batch seq")


_JOIN = "[start, target[:, :-1]]"

SHIFT_RIGHT = CodeExercise(
    reference=shift_right,
    title="shifting the target",
    difficulty="Easy",
    minutes=5,
    criteria=(Criterion("values", 0.5, _shift), Criterion("any ids", 0.5, _shift_anything)),
    mistakes=(
        Mistake(*NOT_SHIFTED, {_JOIN: "[target]"}),
        Mistake(*SHIFTED_TWICE, {_JOIN: "[start, start, target[:, :-2]]"}),
        Mistake(
            "first_token_overwritten",
            "You put the start token in place of the first token, and the rest have not moved.",
            "It is the *last* token that has to go.",
            {":-1]": "1:]"},
        ),
        Mistake(
            "shifted_left",
            "You shift to the left, so each position reads a token from after its answer.",
            "The start token comes first.",
            {_JOIN: "[target[:, 1:], start]"},
        ),
        Mistake(
            "last_token_kept",
            "Your result is one longer than the target.",
            "Nothing is predicted after the last token, so the decoder need not read it.",
            {"target[:, :-1]": "target"},
        ),
        Mistake(
            "last_token_wraps_round",
            "The last token has come round to the front.",
            "`roll` does that. What should stand in the first column?",
            {_JOIN: "[target.roll(1, 1)]"},
        ),
        Mistake(
            "no_start_token",
            "Your result has no start token.",
            "The first position needs something to read.",
            {_JOIN: "[target[:, :-1]]"},
        ),
        Mistake(
            "start_id_ignored",
            "Your first column is always 1, whatever `start_id` is.",
            "Vocabularies number their special tokens differently.",
            {", start_id)  #": ", 1)  #"},
        ),
        Mistake(
            "ids_became_floats",
            "Your ids have become floats, which an embedding cannot look up.",
            "`torch.ones` and `torch.zeros` make floats unless you give them a `dtype`.",
            {_JOIN: "[start.float(), target[:, :-1]]"},
        ),
    ),
    hints=Hints(
        idea="Join two pieces side by side: a column of start tokens, and all but the last column "
        "of the target.",
        formula=r"$y'_0 = \text{start}$, and $y'_p = y_{p-1}$ for $p \ge 1$.",
        outline="Make a `(batch, 1)` tensor of `start_id`, with the target's dtype and device. "
        "Concatenate along the sequence axis.",
    ),
    help={
        "How do I match the target's dtype and device?": "`torch.full_like(x, value)` copies both "
        "from `x`, along with its shape. `x.new_full(shape, value)` takes another shape.",
    },
)


def _loss_without_padding(answer: Any, t: Trial) -> None:
    batch, seq, vocab = t.sizes(3, low=3)
    logits, target = t.normal(batch, seq, vocab, scale=3), t.integers(batch, seq, low=1, high=vocab)
    t.record("loss", t.call(answer, logits, target, 0))


def _padded_batch(t: Trial, pad_id: int) -> tuple[torch.Tensor, torch.Tensor]:
    batch, seq = t.sizes(2, low=4)
    target = padded(t, batch, seq, pad_id, vocab=11)
    target[0, 1:], target[-1, 0] = pad_id, 0 if pad_id else 1
    logits = t.normal(batch, seq, 11, scale=2).detach()
    logits[0, 0, target[0, 0]] -= 7  # a short, hard row tells a mean of rows from one of tokens
    return logits.requires_grad_(), target


def _loss_with_padding(answer: Any, t: Trial) -> None:
    for pad_id in (0, t.random.randrange(3, 10)):
        t.record(f"loss for pad_id={pad_id}", t.call(answer, *_padded_batch(t, pad_id), pad_id))
    logits, target = _padded_batch(t, 0)
    t.record("loss for rows of one token", t.call(answer, logits[:, 1:2], target[:, 1:2], 0))


def _loss_of_extreme_logits(answer: Any, t: Trial) -> None:
    logits, target = _padded_batch(t, 0)
    t.record("loss for extreme logits", t.call(answer, 100 * logits, target, 0))


def _loss_gradients(answer: Any, t: Trial) -> None:
    logits, target = _padded_batch(t, 0)
    t.gradients(100 * t.call(answer, logits, target, 0), logits=logits)


_LOG_PROBS = "logits.log_softmax(dim=-1)"
_MEAN = "(losses * is_real).sum() / is_real.sum()"
_UNSTABLE = (
    "log_of_softmax",
    "Your loss is not finite for extreme logits.",
    "A tiny probability rounds to zero, and a huge exponential overflows. Stay with logarithms.",
)

SEQUENCE_LOSS = CodeExercise(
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
    mistakes=(
        Mistake(
            "softmax_before_cross_entropy",
            "You take a softmax, and then treat the probabilities as logits.",
            "`log_softmax` has the softmax inside it already.",
            {_LOG_PROBS: "logits.softmax(-1).log_softmax(-1)"},
        ),
        Mistake(*_WRONG_SIGN, {"-log_probs": "log_probs"}),
        Mistake(*_NOT_AVERAGED, {" / is_real.sum()": ""}),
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
        Mistake(*_PADDING_IN_LOSS, {_MEAN: "losses.mean()"}),
        Mistake(*_PADDING_IN_LOSS, {"(losses * is_real)": "losses"}),
        Mistake(*_PADDING_IN_MEAN, {_MEAN: "(losses * is_real).mean()"}),
        Mistake(*PAD_ID_IGNORED, {"!= pad_id": "!= 0"}),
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
        Mistake(*_UNSTABLE, {_LOG_PROBS: "logits.softmax(-1).log()"}),
        Mistake(
            *_UNSTABLE,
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
