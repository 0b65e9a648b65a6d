"""Keeping an answer on the CPU whatever it asks for, so that it scores alike on every machine."""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import torch

from autograder.checking.watch import Watch

_ANOTHER_DEVICE = re.compile(r"cuda|\b(mps|xpu|meta|accelerator)\b|device\s*[=(]\s*\d", re.I)


def names_a_device(source: str) -> bool:
    """Whether code may ask for a device that only this watch turns into the CPU."""
    return bool(_ANOTHER_DEVICE.search(source))


class CpuWatch(Watch):
    """Also sees each torch call that an answer makes, and keeps all of them on the CPU."""

    def _torch_mode(self) -> AbstractContextManager[Any]:
        return self

    def _run_operation(self, name: str, func: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        if name == "cuda":
            return args[0]
        if kwargs.get("device") is not None:
            kwargs = {**kwargs, "device": "cpu"}
        if name == "to":
            args = ["cpu" if isinstance(each, str | torch.device) else each for each in args]
        return func(*args, **kwargs)
