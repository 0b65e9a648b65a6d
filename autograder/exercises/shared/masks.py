"""Padded batches, and the trials and wording that exercises on masks share."""

from typing import Any

import torch
from torch import Tensor

from autograder.spec.trial import Trial
from autograder.spec.wording import Wording

_AXES = "batch head query key"
INVERTED = Wording(
    "mask_inverted",
    "Your mask is the wrong way round: it is True where attention must be blocked.",
    "In this course, True means may attend.",
)
ALONG_QUERIES = Wording(
    "padding_along_queries",
    "Your padding runs along the queries.",
    "It is keys that must not be read. Which axis of the scores counts keys?",
)
PAD_ID_IGNORED = Wording(
    "pad_id_ignored",
    "You treat id 0 as padding, whatever `pad_id` is.",
    "In some vocabularies 0 is an ordinary token.",
)
NOT_BOOLEAN = Wording(
    "mask_not_boolean",
    "Your mask has the right pattern, but it holds numbers.",
    "`attention` negates the mask with `~`, which needs booleans.",
)
NO_HEAD_AXIS = Wording(
    "mask_lacks_an_axis",
    "Your mask has three axes, so its batch axis would line up with the heads.",
    "Broadcasting lines shapes up from the right, and the scores have four axes.",
)


def padded(trial: Trial, batch: int, seq: int, pad_id: int, vocab: int = 9) -> Tensor:
    """Ids with padding at the end of every row but the last. Any other id may be a token."""
    ids = (pad_id + trial.integers(batch, seq, low=1, high=vocab)) % vocab
    lengths = trial.integers(batch, 1, low=2, high=seq)
    lengths[-1] = seq
    return ids.masked_fill(torch.arange(seq) >= lengths, pad_id)


def padding_at_the_end(answer: Any, trial: Trial) -> None:
    batch, seq = trial.sizes(2, low=3)
    trial.record(
        "mask", trial.call(answer, padded(trial, batch, seq, pad_id=0), 0), _AXES, draw=True
    )


def padding_anywhere(answer: Any, trial: Trial) -> None:
    batch, seq, pad_id = trial.sizes(3, low=4)
    tokens = padded(trial, batch, seq, pad_id, vocab=12)
    tokens[-1, :4] = torch.tensor([0, pad_id, pad_id + 1, pad_id - 1])
    trial.record(f"mask for pad_id={pad_id}", trial.call(answer, tokens, pad_id), _AXES, draw=True)
    trial.record("mask for a batch of one", trial.call(answer, tokens[:1], pad_id), _AXES)
