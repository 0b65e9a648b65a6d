"""Faster products of a few rows with a large weight, on an x86 CPU.

A decoding step multiplies a row or two by every weight in the model, so its speed is the speed of
reading them. MKL can leave such a product to one thread, or rearrange the weight first. Given the
weight as a batch of bands, it reads them where they lie and shares them among its threads.
"""

import math
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.overrides import TorchFunctionMode

# Below this a weight is read from the processor's cache, and the extra calls cost more.
MIN_WEIGHTS = 100_000
# Above this many rows the time goes on arithmetic, which the usual product does as well.
MAX_ROWS = 64
# Up to this many, it is quicker to give MKL the rows as columns.
MAX_COLUMNS = 4
# A band of this many outputs stays in a core's cache while the rows are multiplied by it.
WIDEST_BAND = 256


def gains_from_bands(weight: Tensor) -> bool:
    """Whether BandedLinear is worth using on this weight, (outputs, inputs)."""
    return (
        weight.ndim == 2
        and weight.numel() >= MIN_WEIGHTS
        and weight.is_cpu
        and weight.dtype == torch.float32
        and torch.backends.mkl.is_available()
        and not torch.is_autocast_enabled("cpu")
    )


class BandedLinear:
    """F.linear with this weight and bias. It holds views of them, and copies nothing."""

    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        self.weight, self.bias = weight, bias
        outputs = len(weight)
        wanted = max(2, torch.get_num_threads(), outputs / WIDEST_BAND)
        # A power of two divides the width of nearly every layer. A vocabulary leaves a rest.
        self.count = 2 ** math.ceil(math.log2(wanted))
        self.banded = outputs - outputs % self.count
        self.bands = weight[: self.banded].unflatten(0, (self.count, self.banded // self.count))
        self.rest = weight[self.banded :] if self.banded < outputs else None

    def __call__(self, x: Tensor) -> Tensor:
        """x: (..., inputs). Returns (..., outputs)."""
        *leading, inputs = x.shape
        rows = math.prod(leading)
        if rows > MAX_ROWS:
            return F.linear(x, self.weight, self.bias)
        # The rows as columns, once for each band. Every call counts here, so this is one view.
        columns = x.contiguous().as_strided((self.count, inputs, rows), (0, 1, inputs))
        if rows == 1:
            y = torch.bmm(self.bands, columns)  # (count, band, rows)
        elif rows <= MAX_COLUMNS:
            y = torch.bmm(self.bands, columns).permute(2, 0, 1).contiguous()
        else:
            y = torch.bmm(columns.mT, self.bands.mT).transpose(0, 1).contiguous()
        y = y.view(*leading, self.banded)
        if self.rest is not None:
            y = torch.cat([y, F.linear(x, self.rest)], dim=-1)
        return y if self.bias is None else y.add_(self.bias)


class BandedProducts(TorchFunctionMode):
    """Under it, F.linear and @ use bands. This suits code that has a weight but no nn.Linear."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func in (F.linear, Tensor.matmul, torch.matmul) and not kwargs:
            x, weight, *bias = args
            if gains_from_bands(weight):
                return BandedLinear(weight if func is F.linear else weight.T, *bias)(x)
        return func(*args, **(kwargs or {}))
