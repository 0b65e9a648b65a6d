"""An example as lines to read, in Python where that is possible."""

import sys
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from autograder.checking.explaining.cases import Call
from autograder.checking.explaining.shrinking import Example
from autograder.checking.explaining.simpler import Formula
from autograder.checking.findings import close
from autograder.spec.arrays import pack, unpack
from autograder.spec.evidence import Array
from autograder.spec.trial import TOLERANCE

MAX_NUMBERS = 48  # in one tensor
MAX_WEIGHTS = 40
WIDTH = 68


def example_lines(exercise_id: str, example: Example) -> tuple[str, ...]:
    return tuple(line for each in _lines(exercise_id, example) for line in each.splitlines())


def _lines(exercise_id: str, example: Example) -> Iterator[str]:
    *earlier, last = example.case.calls
    names = list(last.arguments)
    if example.case.is_module:
        yield f"layer = {_inline(exercise_id, earlier[0])}" + ".train()" * example.case.training
        yield from _weights(example)
        yield from (_inline(_callee(exercise_id, call), call) for call in earlier[1:])
    yield from (_labelled(f"{name} = ", value) for name, value in last.arguments.items())
    yield f"{_callee(exercise_id, last)}({', '.join(names)})"
    yield " "
    example, place = _first_wrong_row(example)
    if example.part != "result" or place:
        yield f"{example.part.replace('`', '')}{place}:"
    digits = next(
        (n for n in (3, 5) if _shown(example.expected, n) != _shown(example.theirs, n)), 8
    )
    yield _indented("expected  ", _shown(example.expected, digits))
    yield _indented("yours     ", _shown(example.theirs, digits))


def _first_wrong_row(example: Example) -> tuple[Example, str]:
    """For a result too long to show: one row of it, and where that is."""
    want, got = unpack(example.expected), unpack(example.theirs)
    if want.size <= MAX_NUMBERS or want.shape != got.shape or want.ndim < 2:
        return example, ""
    row = tuple(np.argwhere(~close(got, want, TOLERANCE / 100))[:1].ravel()[:-1].tolist())
    return replace(example, expected=pack(want[row]), theirs=pack(got[row])), f" at {list(row)}"


def how_to_try(exercise_id: str, example: Example) -> str:
    names = ["layer"] * example.case.is_module + list(example.case.calls[-1].arguments)
    given = f'"{exercise_id}"' + f", {exercise_id}" * example.case.is_module
    line = f"{', '.join(names)} = example({given})"
    return f"To try it in a cell: `from autograder import example`, then `{line}`."


def _callee(exercise_id: str, call: Call) -> str:
    return {"": exercise_id, "forward": "layer"}.get(call.method, f"layer.{call.method}")


def _inline(callee: str, call: Call) -> str:
    return f"{callee}({', '.join(f'{n}={_written(v)}' for n, v in call.arguments.items())})"


def _weights(example: Example) -> Iterator[str]:
    varied = {
        n: w for n, w in example.weights.items() if n.partition(".")[0] in example.case.varied
    }
    if sum(each.numel() for each in varied.values()) > MAX_WEIGHTS:
        yield "# Its weights are small integers."
        return
    yield from (
        _labelled(f"# layer.{name} is ", each).replace("\n ", "\n#")
        for name, each in varied.items()
    )
    plain = dict.fromkeys(
        _plain(*each) for each in example.weights.items() if each[0] not in varied
    )
    if plain:
        yield f"# {'Otherwise, each' if varied else 'Each'} {', each '.join(plain)}."


def _plain(name: str, weight: Tensor) -> str:
    if weight.ndim == 2:
        return "matrix is the identity"
    return "gain is 1" if name.endswith("weight") else "bias is 0"


def _labelled(label: str, value: Any) -> str:
    return _indented(label, _written(value))


def _indented(label: str, text: str) -> str:
    return label + text.replace("\n", "\n" + " " * len(label))


def _written(value: Any) -> str:
    if isinstance(value, nn.Parameter) and value.grad is not None:
        return f"<a parameter whose .grad is {_numbers(value.grad.numpy(), 7)}>"
    if isinstance(value, Tensor):
        plain = value.detach().float() if value.dtype == torch.bfloat16 else value.detach()
        return _numbers(plain.numpy(), 7)
    if isinstance(value, list | tuple) and any(isinstance(each, Tensor) for each in value):
        opening, closing = "[]" if isinstance(value, list) else "()"
        return _indented(opening, ",\n".join(map(_written, value))) + closing
    if isinstance(value, dict) and not any(isinstance(each, Tensor) for each in value.values()):
        return textwrap.shorten(repr(value), 4 * WIDTH)
    if isinstance(value, Formula | int | float | str | list | tuple | torch.device | None):
        return repr(value)
    name = getattr(value, "__name__", type(value).__name__).strip("_")
    return f"<the check's {name.replace('<lambda>', 'function')}>"


def _shown(array: Array, digits: int) -> str:
    if array.kind == "text":
        return str(unpack(array))
    numbers = unpack(array)
    if array.kind == "float" and digits == 3 and (np.abs(numbers) > 0.1).any():
        numbers = np.where(np.abs(numbers) < 1e-5, 0.0, numbers)  # on paper these are zeros
    return _numbers(numbers, digits)


def _numbers(array: np.ndarray, digits: int) -> str:
    if array.size > MAX_NUMBERS:
        return f"<{array.size} numbers, of shape {array.shape}>"
    formats: Any = {"float": lambda x: f"{x + 0.0:.{digits}g}", "int": str, "bool": str}
    text = np.array2string(array, sys.maxsize, separator=", ", formatter=formats)
    line = " ".join(text.split())
    return line if len(line) <= WIDTH - 10 else text.replace("\n\n", "\n")
