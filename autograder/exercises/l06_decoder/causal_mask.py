"""`causal_mask`: the causal mask."""

from collections.abc import Callable
from typing import Any

import torch
from torch import nn
from torch.overrides import TorchFunctionMode

from autograder.exercises.shared.masks import INVERTED, NOT_BOOLEAN
from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake, OffLimits
from autograder.spec.trial import Trial
from course_lib import causal_mask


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


def _triangle(answer: Any, trial: Trial) -> None:
    trial.record("mask", trial.call(answer, *trial.sizes(1, low=4)), "query key", draw=True)


def _any_length_and_device(answer: Any, trial: Trial) -> None:
    trial.record("mask of length 1", trial.call(answer, 1), "query key")
    trial.record(
        "long mask", trial.call(answer, *trial.sizes(1, low=17), torch.device("cpu")), "query key"
    )

    def honours_device(length: int, device: torch.device) -> bool:
        with _DeviceLog() as log:
            mask = answer(length, device)
        return bool(log.was_asked or mask.device == device)

    on_device = trial.call(honours_device, 2, _DeviceLog.elsewhere)
    trial.same("Your mask is not on the device that was asked for.", on_device, True)


EXERCISE = CodeExercise(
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
    local_names="everyone",
    mistakes=(
        Mistake.of(INVERTED, {"tril()": "triu(1)"}),
        Mistake.of(NOT_BOOLEAN, {"torch.bool": "torch.float"}),
        Mistake.of(NOT_BOOLEAN, {"torch.bool": "torch.long"}),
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
