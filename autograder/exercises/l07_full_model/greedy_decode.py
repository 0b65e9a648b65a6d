"""Greedy decoding, tried on a model that ends each row at a known step."""

from typing import Any

import torch
from torch import Tensor, nn

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake
from autograder.spec.faults import TrialFault
from autograder.spec.trial import Trial
from course_lib import greedy_decode

_SPECIAL, _WORDS = 6, 11  # ids below _SPECIAL are for start, end and padding
_MAX_CALLS = 100


class _Scripted(nn.Module):
    """Writes tokens that depend on all that it reads. A source's first id says when it ends."""

    def __init__(self, end_id: int, pad_id: int) -> None:
        super().__init__()
        self.end_id, self.pad_id = end_id, pad_id
        self.sharpness = nn.Parameter(torch.tensor(0.2))
        self._calls = 0

    def encode(self, source: Tensor) -> Tensor:
        return source.unsqueeze(-1) * torch.tensor([1.0, 3.0], device=source.device)

    def decode(self, target: Tensor, memory: Tensor, source: Tensor) -> Tensor:
        self._calls += 1
        if self._calls > _MAX_CALLS:
            raise TrialFault("stopped", "Your loop does not stop, even after `max_length` steps.")
        steps = torch.arange(1, target.shape[1] + 1, device=target.device)
        read = memory.sum(dim=(1, 2)).long() + source.sum(dim=1)
        word = _SPECIAL + ((target * steps).cumsum(dim=1) + read[:, None]) % _WORDS
        best = word.masked_fill(steps == source[:, :1] - _SPECIAL, self.end_id)
        # The best token leads by little, so that sampling would soon pick another.
        ids = torch.arange(_SPECIAL + _WORDS, device=target.device)
        return -1 - self.sharpness * (ids - best.unsqueeze(-1)).abs()

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        return self.decode(target, self.encode(source), source)


def _decode(answer: Any, trial: Trial, name: str, ends: list[int], max_length: int) -> None:
    start_id, end_id, pad_id = trial.random.sample(range(1, _SPECIAL), 3)
    source = trial.integers(len(ends), 2 * len(ends) - 1, low=_SPECIAL, high=_SPECIAL + _WORDS)
    source[:, 0] = _SPECIAL + torch.tensor(ends)
    model = _Scripted(end_id, pad_id).eval()
    trial.record(
        name, trial.call(answer, model, source, start_id, end_id, pad_id, max_length), "batch step"
    )


def _length_limit(answer: Any, trial: Trial) -> None:
    batch, max_length = trial.sizes(2, low=3)
    _decode(answer, trial, "output when no row ends", [max_length + 3] * batch, max_length)


def _ending_together(answer: Any, trial: Trial) -> None:
    batch, steps = trial.sizes(2, low=3)
    _decode(answer, trial, "output when all rows end together", [steps] * batch, steps + 3)
    _decode(answer, trial, "output for one row that ends at once", [1], 3)


def _ending_apart(answer: Any, trial: Trial) -> None:
    (steps,) = trial.sizes(1, low=6)
    _decode(answer, trial, "output when rows end apart", [3, steps, 1, 4], steps + 2)
    _decode(answer, trial, "output when only some rows end", [2, 9, 5], 5)


_ENDED = "ended = ended | (token == end_id)"
_PAD = ".masked_fill(ended, pad_id)"

EXERCISE = CodeExercise(
    reference=greedy_decode,
    title="greedy decoding for a batch",
    difficulty="Hard",
    minutes=12,
    criteria=(
        Criterion("tokens", 1, _length_limit),
        Criterion("stopping", 1, _ending_together),
        Criterion("rows that end early", 1, _ending_apart),
    ),
    local_names="memory written ended _ logits token",
    mistakes=(
        Mistake(
            "reads_wrong_position",
            "You read the logits of the first position at every step.",
            "Each position predicts the token after it. Which one predicts a token that is new?",
            {"source)[:, -1]": "source)[:, 0]"},
        ),
        Mistake(
            "reads_wrong_position",
            "You read the logits of the last position but one.",
            "Each position predicts the token after it. Which one predicts a token that is new?",
            {"source)[:, -1]": "source)[:, -min(2, written.shape[1])]"},
        ),
        Mistake(
            "feeds_only_last_token",
            "You give the decoder only the newest token.",
            "It remembers nothing between calls, so it needs all that has been written.",
            {"model.decode(written,": "model.decode(written[:, -1:],"},
        ),
        Mistake(
            "start_token_returned",
            "Your result still begins with the start token.",
            "Return only what the model wrote.",
            {"return written[:, 1:]": "return written"},
        ),
        Mistake(
            "start_counted_in_length",
            "You stop one step short of `max_length`.",
            "The start token does not count: the model may write `max_length` tokens.",
            {"range(max_length)": "range(max_length - 1)"},
        ),
        Mistake(
            "max_length_ignored",
            "You go on past `max_length` steps.",
            "A model may never write an end token. The loop needs both ways to stop.",
            {"range(max_length)": "range(50)"},
        ),
        Mistake(
            "never_stops_early",
            "You run all `max_length` steps, even after every row has ended.",
            "Leave the loop as soon as nothing is left to write.",
            {"if ended.all():": "if False:"},
        ),
        Mistake(
            "stops_at_first_end",
            "You stop the whole batch when its first row ends.",
            "The other rows are not finished. How many have to have ended?",
            {"ended.all()": "ended.any()"},
        ),
        Mistake(
            "stops_at_first_end",
            "You stop the whole batch when its first row ends.",
            "The other rows are not finished. How many have to have ended?",
            {"ended.all()": "ended[0]"},
        ),
        Mistake(
            "writes_past_the_end",
            "Rows that have ended go on writing tokens.",
            "A model always has a next token. It is your loop that must put padding there.",
            {_PAD: ""},
        ),
        Mistake(
            "end_forgotten",
            "A row that has ended comes back to life.",
            "Whether a row has ended depends on all its steps so far, not only on this one.",
            {_ENDED: "ended = token == end_id"},
        ),
        Mistake(
            "end_forgotten",
            "You wait for all rows to write the end token in the same step.",
            "Keep a flag for each row that stays set once it has ended, and pad those rows.",
            {_ENDED: "ended = token == end_id", _PAD: ""},
        ),
        Mistake(
            "end_token_overwritten",
            "You replace a row's end token with padding.",
            "Pad the rows that ended *before* this step, and only then update the flags.",
            {_PAD: "; ended = ended | (token == end_id); token = token.masked_fill(ended, pad_id)"},
        ),
        Mistake(
            "last_step_lost",
            "You leave the loop before the last end token is appended.",
            "Append first, and test afterwards.",
            {"break": "return written[:, 1:-1]"},
        ),
        Mistake(
            "pad_id_ignored",
            "You fill finished rows with 0, whatever `pad_id` is.",
            "In some vocabularies 0 is an ordinary token.",
            {_PAD: ".masked_fill(ended, 0)"},
        ),
        Mistake(
            "padded_with_end_token",
            "You fill finished rows with more end tokens.",
            "A row has one end token, and padding after it.",
            {_PAD: ".masked_fill(ended, end_id)"},
        ),
    ),
    hints=Hints(
        idea="Keep two things between steps: the tokens so far, and one flag for each row that "
        "says whether it has ended.",
        formula=r"$y_t = \arg\max \text{logits}_{\text{last}}$, or padding if the row has ended. "
        r"Then $\text{ended} \leftarrow \text{ended} \lor (y_t = \text{end})$.",
        outline="Encode once. Start from a column of start tokens. In each step: decode, take the "
        "last position's best token, pad the rows that had ended, append, update the flags, and "
        "stop if all are set. Drop the first column.",
    ),
    help={
        "My rows lose their end token": "The order within a step matters. Use the flags as they "
        "were before this step to pad, and then update them.",
        "`torch.cat` complains about dimensions": "`argmax` drops an axis. The new tokens need "
        "the shape `(batch, 1)`.",
    },
)
