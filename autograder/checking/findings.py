"""Comparing one criterion's records with the reference's, and saying what was seen."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from autograder.checking.result import Comparison, Grid
from autograder.spec.arrays import unpack
from autograder.spec.evidence import Array, Fault, Observation
from autograder.spec.seal import Seal
from autograder.spec.trial import Note

_KIND_WORDS = {"bool": "booleans", "int": "integers", "float": "floats", "text": "text"}
MAX_DRAWN = 16


class Rank(IntEnum):
    """Which finding leads a report: the lowest."""

    FAULT = 0
    FORM = 1
    UNUSABLE = 2
    PROPERTY = 3
    VALUE = 4
    NAN = 5
    GRADIENT = 6


@dataclass(frozen=True)
class Finding:
    rank: Rank
    headline: str
    evidence: str = ""
    fault: Fault | None = None
    comparison: Comparison | None = None


@dataclass(frozen=True)
class Expected:
    """The reference's records for one criterion, and how to judge each."""

    values: Mapping[str, Array]
    notes: Mapping[str, Note]


def sealed_expectations(seal: Seal, seed: int) -> dict[str, Expected]:
    """What a private reference recorded, by criterion."""
    return {
        criterion: Expected(
            {name: due.value for name, due in records.items()},
            {name: Note(d.role, d.axes, d.tolerance, d.draw) for name, d in records.items()},
        )
        for criterion, records in seal.due[seed].items()
    }


def close(theirs: np.ndarray, expected: np.ndarray, tolerance: float) -> np.ndarray:
    """Elementwise. The margin grows with the typical value, so rounding never matters."""
    if tolerance == math.inf:
        return np.ones(expected.shape, dtype=bool)
    if expected.dtype.kind != "f":
        return np.asarray(theirs == expected)
    with np.errstate(all="ignore"):
        size = np.where(np.isfinite(expected), np.abs(expected), 0.0)
        margin = tolerance * (size + size.sum() / max(size.size, 1) + 0.1)
        return np.asarray((np.abs(theirs - expected) <= margin) | (theirs == expected))


def holds(pair: np.ndarray, note: Note) -> bool:
    agree = bool(close(pair[0], pair[1], note.tolerance).all())
    return agree if note.role == "same" else not agree and not np.isnan(pair).any()


def findings(observed: Observation, expected: Expected) -> Iterator[Finding]:
    """Everything that is wrong. A criterion passes if there is nothing."""
    if observed.fault:
        rank = Rank.UNUSABLE if observed.fault.kind == "wrong_return" else Rank.FAULT
        yield Finding(rank, observed.fault.message, fault=observed.fault)
    for name, note in expected.notes.items():
        if name in observed.values:
            finding = compare(name, observed.values[name], expected.values[name], note)
            if finding:
                yield finding
        elif not observed.fault:
            yield Finding(Rank.UNUSABLE, f"The check found no {name}.")


def compare(name: str, theirs: Array, expected: Array, note: Note) -> Finding | None:
    if theirs == expected:
        return None
    if note.role in ("same", "differ"):
        if theirs.shape != expected.shape:
            return Finding(Rank.UNUSABLE, "Your result has the wrong shape.")
        if theirs.kind == "float" and np.isnan(unpack(theirs)).any():  # which equals nothing
            return Finding(Rank.NAN, "There is NaN in what your code returns.")
        is_broken = theirs.kind != "float" or not holds(unpack(theirs), note)
        return Finding(Rank.PROPERTY, name) if is_broken else None
    if form := _wrong_form(name, theirs, expected, note):
        return form
    got, want = unpack(theirs), unpack(expected)
    wrong = ~close(got, want, note.tolerance)
    if not wrong.any():
        return None
    index = tuple(int(i) for i in np.argwhere(wrong)[0])
    evidence = (
        note.describe(index, want, got) if note.describe else _first(name, index, want, got, note)
    )
    if note.role == "gradient":
        return Finding(
            Rank.GRADIENT, "Your values are right, but their gradients are not.", evidence
        )
    has_nan = got.dtype.kind == "f" and np.isnan(got).any()
    headline = f"There is NaN in your {name}." if has_nan else f"There is an error in your {name}."
    comparison = _comparison(index, want, got, note) if note.draw and not has_nan else None
    return Finding(Rank.VALUE, headline, evidence, comparison=comparison)


def _wrong_form(name: str, theirs: Array, expected: Array, note: Note) -> Finding | None:
    if expected.is_tensor and not theirs.is_tensor:
        return Finding(Rank.FORM, f"Your {name} should be a torch tensor.")
    if theirs.shape != expected.shape:
        axes = note.axes if len(note.axes) == len(expected.shape) else ()
        named = ", ".join(
            f"{axis}={size}" for axis, size in zip(axes, expected.shape, strict=False)
        )
        evidence = f"It should be {f'({named})' if named else expected.shape}."
        return Finding(
            Rank.FORM, f"The shape of your {name} is wrong.", f"{evidence} Yours is {theirs.shape}."
        )
    numbers = {"int", "float"} if not expected.is_tensor or expected.kind == "float" else set()
    if theirs.kind != expected.kind and not {theirs.kind, expected.kind} <= numbers:
        want, got = _KIND_WORDS[expected.kind], _KIND_WORDS[theirs.kind]
        return Finding(Rank.FORM, f"Your {name} should hold {want}, not {got}.")
    return None


def _first(name: str, index: tuple[int, ...], want: np.ndarray, got: np.ndarray, note: Note) -> str:
    if len(note.axes) == len(index):
        place = ", ".join(f"{axis} {i}" for axis, i in zip(note.axes, index, strict=True))
    else:
        place = str(list(index))
    digits = next((n for n in (3, 6) if _shown(want[index], n) != _shown(got[index], n)), 9)
    at = f" at {place}" if index else ""
    return (
        f"The {name}{at} should be {_shown(want[index], digits)}. "
        f"Yours is {_shown(got[index], digits)}."
    )


def _shown(value: np.generic, digits: int) -> str:
    return f"{value:.{digits}g}" if value.dtype.kind == "f" else str(value)


def _comparison(
    index: tuple[int, ...], want: np.ndarray, got: np.ndarray, note: Note
) -> Comparison:
    def grid(array: np.ndarray) -> Grid:
        matrix = np.atleast_2d(array[index[:-2]])[:MAX_DRAWN, :MAX_DRAWN].astype(float)
        return tuple(map(tuple, np.nan_to_num(matrix, posinf=9, neginf=-9).round(2).tolist()))

    rows, columns = ("row", "column", *note.axes)[-2:]
    return Comparison((rows, columns), grid(want), grid(got))
