"""Running a probe under known settings, and leaving the learner's as they were."""

import io
import random
import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from typing import Any

import numpy as np
import torch

MAX_PRINTED = 600


class Printed(io.StringIO):
    """Keeps the start of what an answer prints, however much that is."""

    def write(self, text: str) -> int:
        super().write(text[: max(0, MAX_PRINTED - self.tell())])
        return len(text)


def uncompiled(model: Any = None, **options: Any) -> Any:
    """Stands in for `torch.compile`, which changes no result and would hide an answer's calls."""
    return (lambda function: function) if model is None else model


@contextmanager
def standard_state() -> Iterator[Printed]:
    """Gradients on, float32, the CPU, and no output: nbgrader gives zero for any on stderr."""
    printed = Printed()
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        if "numpy.random" in sys.modules:  # or else it has no state yet, and that is slow to copy
            stack.callback(np.random.set_state, np.random.get_state())
        stack.callback(torch.set_rng_state, torch.get_rng_state())
        stack.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.set_default_dtype(torch.float32)
        matmul = torch.backends.mkldnn.matmul  # type: ignore[attr-defined]
        stack.callback(setattr, matmul, "fp32_precision", matmul.fp32_precision)
        matmul.fp32_precision = "ieee"
        stack.callback(
            torch.set_anomaly_enabled,
            torch.is_anomaly_enabled(),
            torch.is_anomaly_check_nan_enabled(),
        )
        torch.set_anomaly_enabled(False, True)
        if torch.get_default_device().type != "cpu":
            stack.enter_context(torch.device("cpu"))
        stack.callback(setattr, torch, "compile", torch.compile)
        torch.compile = uncompiled
        if "torch._dynamo" in sys.modules:  # or else nothing has been compiled
            stack.enter_context(torch.compiler.set_stance("force_eager"))
        stack.enter_context(torch.inference_mode(False))
        stack.enter_context(torch.enable_grad())
        stack.enter_context(torch.autocast("cpu", enabled=False))
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        stack.enter_context(np.errstate(all="ignore"))
        stack.enter_context(redirect_stdout(printed))
        stack.enter_context(redirect_stderr(printed))
        yield printed
