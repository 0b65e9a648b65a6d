"""Keeping the random tensors that a trial draws, and handing the same ones back.

A seed gives other numbers under another torch or processor, and then no recorded value would fit.
"""

from collections import defaultdict, deque
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

from autograder.spec.arrays import pack, unpack
from autograder.spec.evidence import Array
from autograder.spec.trial import Trial

_RANDOM = ("rand", "normal", "uniform", "bernoulli", "multinomial", "poisson", "exponential")


class KeepDraws(TorchFunctionMode):
    """Adds to `draws` what the trial itself draws. What an answer draws is its own affair."""

    def __init__(self, trial: Trial, draws: list[tuple[str, Array]]) -> None:
        super().__init__()
        self._trial, self._draws = trial, draws

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = func(*args, **(kwargs or {}))
        if not self._trial.in_call and isinstance(result, Tensor):
            name = getattr(func, "__name__", "")
            if kind := next((each for each in _RANDOM if each in name and "ize" not in name), ""):
                self._drawn(kind, result)
        return result

    def _drawn(self, kind: str, tensor: Tensor) -> None:
        self._draws.append((kind, pack(tensor)))


class RepeatDraws(KeepDraws):
    """Overwrites each draw with the next kept one of its kind and shape."""

    def __init__(self, trial: Trial, draws: list[tuple[str, Array]]) -> None:
        super().__init__(trial, draws)
        self._waiting: dict[object, deque[Array]] = defaultdict(deque)
        for kind, array in draws:
            self._waiting[kind, array.shape].append(array)

    def _drawn(self, kind: str, tensor: Tensor) -> None:
        if waiting := self._waiting[kind, tuple(tensor.shape)]:
            tensor.data.copy_(torch.tensor(unpack(waiting.popleft())))
