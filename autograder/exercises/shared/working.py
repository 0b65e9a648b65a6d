"""Writing out the arithmetic of a paper problem, with its numbers in."""

from collections.abc import Iterable
from typing import Any

from autograder.spec.paper import as_typed


def shown(number: Any) -> str:
    return as_typed(number).replace("math.inf", "∞").replace("-", "−")


def filled(formula: str, *numbers: Any) -> str:
    """The formula with a number for each `{}`. A negative one gets brackets."""
    texts = map(shown, numbers)
    return formula.format(*(f"({text})" if text.startswith("−") else text for text in texts))


def each(formula: str, *columns: Iterable[Any], between: str = ", ") -> str:
    """The formula once for each entry of the columns."""
    return between.join(filled(formula, *row) for row in zip(*columns, strict=True))


def added(numbers: Iterable[Any], formula: str = "{}") -> str:
    return each(formula, numbers, between=" + ")


def dot(first: Iterable[Any], second: Iterable[Any]) -> str:
    return each("{}×{}", first, second, between=" + ")


def row_times(row: Any, matrix: Any, bias: Any = None) -> str:
    """A line for each column of the matrix."""
    ends = [""] * len(matrix.T) if bias is None else [filled(" + {}", b) for b in bias]
    return "\n".join(dot(row, column) + end for column, end in zip(matrix.T, ends, strict=True))
