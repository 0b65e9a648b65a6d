"""The padding mask, the causal mask, and the two joined."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake, OffLimits
from autograder.spec.trial import Trial
from course_lib import causal_mask, decoder_mask, padding_mask

_AXES = "batch head query key"
_INVERTED = (
    "mask_inverted",
    "Your mask is the wrong way round: it is True where attention must be blocked.",
    "In this course, True means may attend.",
)
_ALONG_QUERIES = (
    "padding_along_queries",
    "Your padding runs along the queries.",
    "It is keys that must not be read. Which axis of the scores counts keys?",
)
PAD_ID_IGNORED = (
    "pad_id_ignored",
    "You treat id 0 as padding, whatever `pad_id` is.",
    "In some vocabularies 0 is an ordinary token.",
)
_NOT_BOOLEAN = (
    "mask_not_boolean",
    "Your mask has the right pattern, but it holds numbers.",
    "`attention` negates the mask with `~`, which needs booleans.",
)
_NO_HEAD_AXIS = (
    "mask_lacks_an_axis",
    "Your mask has three axes, so its batch axis would line up with the heads.",
    "Broadcasting lines shapes up from the right, and the scores have four axes.",
)


def padded(t: Trial, batch: int, seq: int, pad_id: int, vocab: int = 9) -> Tensor:
    """Ids with padding at the end of every row but the last. Any other id may be a token."""
    ids = (pad_id + t.integers(batch, seq, low=1, high=vocab)) % vocab
    lengths = t.integers(batch, 1, low=2, high=seq)
    lengths[-1] = seq
    return ids.masked_fill(torch.arange(seq) >= lengths, pad_id)


def _padding_at_the_end(answer: Any, t: Trial) -> None:
    batch, seq = t.sizes(2, low=3)
    t.record("mask", t.call(answer, padded(t, batch, seq, pad_id=0), 0), _AXES, draw=True)


def _padding_anywhere(answer: Any, t: Trial) -> None:
    batch, seq, pad_id = t.sizes(3, low=4)
    tokens = padded(t, batch, seq, pad_id, vocab=12)
    tokens[-1, :4] = torch.tensor([0, pad_id, pad_id + 1, pad_id - 1])
    t.record(f"mask for pad_id={pad_id}", t.call(answer, tokens, pad_id), _AXES, draw=True)
    t.record("mask for a batch of one", t.call(answer, tokens[:1], pad_id), _AXES)


_NEW_AXES = "[:, None, None, :]"

PADDING_MASK = CodeExercise(
    reference=padding_mask,
    title="the padding mask",
    difficulty="Easy",
    minutes=5,
    criteria=(
        Criterion("values", 0.5, _padding_at_the_end),
        Criterion("any pad_id", 0.5, _padding_anywhere),
    ),
    mistakes=(
        Mistake(*_INVERTED, {"!=": "=="}),
        Mistake(*_ALONG_QUERIES, {_NEW_AXES: "[:, None, :, None]"}),
        Mistake(*PAD_ID_IGNORED, {"!= pad_id": "!= 0"}),
        Mistake(*_NOT_BOOLEAN, {_NEW_AXES: f"{_NEW_AXES}.float()"}),
        Mistake(*_NOT_BOOLEAN, {_NEW_AXES: f"{_NEW_AXES}.long()"}),
        Mistake(*_NO_HEAD_AXIS, {_NEW_AXES: "[:, None, :]"}),
        Mistake(
            "mask_lacks_an_axis",
            "Your mask has two axes, so its batch axis would line up with the queries.",
            "Broadcasting lines shapes up from the right, and the scores have four axes.",
            {_NEW_AXES: ""},
        ),
        Mistake(
            "small_ids_blocked",
            "You also block the ids below `pad_id`.",
            "Padding is one id, which need not be the smallest.",
            {"!=": ">"},
        ),
    ),
    hints=Hints(
        idea="One comparison finds the real tokens. Then give the result an axis of size 1 for "
        "the heads and another for the queries.",
        formula=r"$M_{b,0,0,j}$ is true when token $j$ of sequence $b$ is not padding.",
        outline="Compare the ids with `pad_id`. Insert two axes after the batch axis.",
    ),
    help={
        "How do I add an axis?": "`x.unsqueeze(1)` inserts one of size 1 at place 1. So does "
        "`None` in an index, as in `x[:, None]`.",
    },
)


class _DeviceLog(TorchFunctionMode):
    """Notes whether torch was asked for a device that stands in for a GPU, and gives the CPU."""

    elsewhere = torch.device("meta")
    was_asked = False

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        keywords = {name: self._seen(value) for name, value in (kwargs or {}).items()}
        return func(*map(self._seen, args), **keywords)

    def _seen(self, value: Any) -> Any:
        if isinstance(value, torch.device | str) and str(value) == str(self.elsewhere):
            self.was_asked = True
            return torch.device("cpu")
        return value


def _triangle(answer: Any, t: Trial) -> None:
    t.record("mask", t.call(answer, *t.sizes(1, low=4)), "query key", draw=True)


def _any_length_and_device(answer: Any, t: Trial) -> None:
    t.record("mask of length 1", t.call(answer, 1), "query key")
    t.record("long mask", t.call(answer, *t.sizes(1, low=17), torch.device("cpu")), "query key")

    def honours_device(length: int, device: torch.device) -> bool:
        with _DeviceLog() as log:
            mask = answer(length, device)
        return bool(log.was_asked or mask.device == device)

    on_device = t.call(honours_device, 2, _DeviceLog.elsewhere)
    t.same("Your mask is not on the device that was asked for.", on_device, True)


CAUSAL_MASK = CodeExercise(
    reference=causal_mask,
    title="the causal mask",
    difficulty="Easy",
    minutes=5,
    criteria=(
        Criterion("values", 1, _triangle),
        Criterion("any length and device", 0.5, _any_length_and_device),
    ),
    off_limits=OffLimits(
        "`nn.Transformer.generate_square_subsequent_mask`",
        code=(nn.Transformer.generate_square_subsequent_mask,),
    ),
    mistakes=(
        Mistake(*_INVERTED, {"tril()": "triu(1)"}),
        Mistake(*_NOT_BOOLEAN, {"torch.bool": "torch.float"}),
        Mistake(*_NOT_BOOLEAN, {"torch.bool": "torch.long"}),
        Mistake(
            "triangle_flipped",
            "Your triangle is flipped: each query sees the future and not the past.",
            "Queries go down and keys across. How many keys may row 0 see?",
            {"tril": "triu"},
        ),
        Mistake(
            "own_position_blocked",
            "Your mask blocks the diagonal, which leaves the first query nothing to read.",
            "A position holds the token before the one that it predicts, so it may read itself.",
            {"tril()": "tril(-1)"},
        ),
        Mistake(
            "sees_one_ahead",
            "Each query can see one position ahead, which holds the very token it must predict.",
            "The last allowed key of a row is on the main diagonal.",
            {"tril()": "tril(1)"},
        ),
        Mistake(
            "additive_mask",
            "Your mask holds zeros and minus infinities, to be added to the scores.",
            "Some libraries work that way. This course's `attention` takes booleans.",
            {".tril()": ".tril().float().log()"},
        ),
        Mistake(
            "device_ignored",
            "You do not use `device`.",
            "A mask on the CPU cannot meet scores on a GPU. Make it where it is wanted.",
            {", device=device": ""},
        ),
    ),
    hints=Hints(
        idea="The allowed entries form a triangle, diagonal included. Draw it for length 3.",
        formula=r"$M_{ij}$ is true when $j \le i$, for query $i$ and key $j$.",
        outline="Make a square of True on the device and keep its lower triangle. Or compare a "
        "row of key positions with a column of query positions.",
    ),
    help={
        "My mask holds ones and zeros": "Pass `dtype=torch.bool` when you make a tensor, or call "
        "`.bool()` on it.",
    },
)

_CAUSAL = "causal_mask(tokens.shape[1], tokens.device)"
_PADDING = "padding_mask(tokens, pad_id)"
_FULL_SIZE = ".expand(-1, 1, tokens.shape[1], -1)"

DECODER_MASK = CodeExercise(
    reference=decoder_mask,
    title="joining the two masks",
    difficulty="Easy",
    minutes=5,
    criteria=(
        Criterion("values", 1, _padding_at_the_end),
        Criterion("any pad_id", 0.5, _padding_anywhere),
    ),
    mistakes=(
        Mistake(
            "masks_joined_with_or",
            "You allow a key if either mask allows it.",
            "A real token in the future must still be blocked. How many masks have to agree?",
            {" & ": " | "},
        ),
        Mistake(*_INVERTED, {f"{_CAUSAL} & {_PADDING}": f"~({_CAUSAL} & {_PADDING})"}),
        Mistake(*_ALONG_QUERIES, {_PADDING: f"{_PADDING}.mT"}),
        Mistake(*PAD_ID_IGNORED, {_PADDING: "padding_mask(tokens, 0)"}),
        Mistake(*_NO_HEAD_AXIS, {_PADDING: f"{_PADDING}[:, 0]"}),
        Mistake(*_NOT_BOOLEAN, {" & ": ".float() * "}),
        Mistake(
            "masks_joined_with_keyword",
            "You use Python's `and` or `or`, which want one truth value from each side.",
            "Tensors have operators that work entry by entry.",
            {" & ": " and "},
        ),
        Mistake(
            "triangle_has_batch_size",
            "Your causal mask has a row for each sequence of the batch.",
            "`len(tokens)` counts sequences. Which axis counts positions?",
            {"tokens.shape[1]": "len(tokens)"},
        ),
        Mistake(
            "padded_queries_blocked",
            "You also block the rows of padded queries, which leaves them no key.",
            "Such a row turns into NaN. Its output is never used, so let it read the real past.",
            {_PADDING: f"{_PADDING} & {_PADDING}.mT"},
        ),
        Mistake(
            "only_padding_allowed",
            "You allow the padding and block the real tokens.",
            "`padding_mask` is already True for the keys that may be read.",
            {_PADDING: f"~{_PADDING}"},
        ),
        Mistake(
            "future_not_blocked",
            "Your mask blocks padding but not the future.",
            "The causal mask has to take part too.",
            {f"{_CAUSAL} & {_PADDING}": _PADDING + _FULL_SIZE},
        ),
        Mistake(
            "padding_not_blocked",
            "Your mask blocks the future but not padding.",
            "The padding mask has to take part too.",
            {f" & {_PADDING}": ".expand(len(tokens), 1, -1, -1)"},
        ),
    ),
    hints=Hints(
        idea="You have both masks already. Their shapes broadcast to the one that you need.",
        formula=r"$M_{b,0,i,j}$ is true when $j \le i$ and token $j$ of row $b$ is not padding.",
        outline="Make the causal mask for the length and device of `tokens`. Make the padding "
        "mask. Combine them entry by entry.",
    ),
    help={
        "I get an error about the truth value of a tensor": "Python's `and` and `or` want one "
        "truth value. On tensors, `&` and `|` work entry by entry.",
    },
)
