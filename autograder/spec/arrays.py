"""Between what code returns and the plain Array that stands for it."""

from typing import Any

import numpy as np
import torch

from autograder.spec.evidence import Array, Kind

MAX_ELEMENTS = 200_000
_DTYPES: dict[Kind, Any] = {"bool": np.bool_, "int": np.int64, "float": np.float64}
_KINDS: dict[str, Kind] = {"b": "bool", "i": "int", "u": "int", "f": "float"}


def pack(value: Any) -> Array:
    """Raises ValueError or TypeError for anything but a word or a regular block of numbers."""
    if isinstance(value, str):
        return Array("text", (), value[:1000].encode(errors="replace"))
    is_tensor = isinstance(value, torch.Tensor)
    if is_tensor and value.numel() > MAX_ELEMENTS:
        raise ValueError(f"a tensor of shape {tuple(value.shape)} is far too large")
    numbers = np.asarray(_plain(value))
    if numbers.dtype.kind not in _KINDS:
        raise TypeError(f"it is a {type(value).__name__}, where numbers were expected")
    kind = _KINDS[numbers.dtype.kind]
    data = numbers.astype(_DTYPES[kind], copy=False).tobytes()
    return Array(kind, numbers.shape, data, is_tensor, is_tensor and value.requires_grad)


def _plain(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        value = value.detach().cpu()
        return (value.double() if value.is_floating_point() else value).numpy()
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if hasattr(value, "denominator") and value.denominator != 1:
        return float(value)
    return value


def unpack(array: Array) -> np.ndarray:
    """Raises ValueError if the bytes do not fill the shape, which only a forgery can cause."""
    if array.kind == "text":
        return np.asarray(array.data.decode())
    if min(array.shape, default=0) < 0:
        raise ValueError("negative size")
    return np.frombuffer(array.data, _DTYPES[array.kind]).reshape(array.shape)
