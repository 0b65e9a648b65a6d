"""Naming a mistake, but only when the learner's numbers match it on the same inputs."""

import math
import re
from functools import cache, lru_cache
from typing import Any

import numpy as np

from autograder.checking.findings import Expected, close, holds, sealed_expectations
from autograder.checking.kernel_state import standard_state
from autograder.checking.probe import observe
from autograder.spec.arrays import unpack
from autograder.spec.evidence import Array, Evidence, Fault, Observation
from autograder.spec.exercise import CodeExercise, Criterion, Mistake
from autograder.spec.trial import Note


@lru_cache(maxsize=256)
def expectations(exercise: CodeExercise, seed: int) -> dict[str, Expected]:
    """What the reference records, by criterion."""
    if exercise.seal:
        return sealed_expectations(exercise.seal, seed)
    expected = {}
    with standard_state():
        for criterion in exercise.criteria:
            seen, trial = observe(exercise, exercise.reference, criterion, seed)
            broken = [
                name
                for name, note in trial.notes.items()
                if note.role in ("same", "differ") and not holds(unpack(trial.values[name]), note)
            ]
            if reason := seen.fault or broken:
                raise RuntimeError(f"{exercise.id} fails its own {criterion.name!r}: {reason}")
            expected[criterion.name] = Expected(trial.values, trial.notes)
    return expected


@cache
def _implementation(exercise: CodeExercise, mistake: Mistake) -> Any:
    return exercise.define(exercise.source_with(mistake))


@lru_cache(maxsize=2048)
def observed(
    exercise: CodeExercise, mistake: Mistake, index: int, seed: int
) -> tuple[Observation, bool]:
    """What a mistake records for one criterion, and whether it has changed an input by then."""
    if exercise.seal:
        return exercise.seal.mistakes[exercise.mistakes.index(mistake)].observations[index], False
    changed = index > 0 and observed(exercise, mistake, index - 1, seed)[1]
    answer = _implementation(exercise, mistake)
    seen, trial = observe(exercise, answer, exercise.criteria[index], seed, changed)
    return seen, trial.changed_input


def forget() -> None:
    """Empty the caches, so that a benchmark times what a first check costs."""
    for cached in (expectations, _implementation, observed):
        cached.cache_clear()


def diagnose(
    exercise: CodeExercise, evidence: Evidence, first: Criterion, seed: int
) -> tuple[Mistake | None, bool]:
    """The known mistake that behaves as the answer does, and whether it does so throughout.

    Matching as far as the first wrong numbers is proof enough, even if the answer has a second
    mistake. A shared error, NaN or broken property counts only if all else matches too.
    """
    expected = expectations(exercise, seed)

    def agreement(mistake: Mistake) -> int:
        """How many criteria match before one does not. Most mistakes part ways at the first."""
        for index, criterion in enumerate(exercise.criteria):
            known, _ = observed(exercise, mistake, index, seed)
            theirs = evidence.of(criterion.name)
            if not alike(theirs, known, expected[criterion.name]):
                return index
            if (
                theirs.fault
                and known.fault
                and not _quotes_alike(mistake, theirs.fault, known.fault)
            ):
                return index
        return len(exercise.criteria)

    best, most = None, exercise.criteria.index(first)
    with standard_state():
        for mistake in exercise.mistakes:
            count = agreement(mistake)
            if count == len(exercise.criteria):
                return mistake, True
            if count > most:
                best, most = mistake, count
    is_proven = has_wrong_numbers(evidence.of(first.name), expected[first.name])
    return best if is_proven else None, False


def _quotes_alike(mistake: Mistake, theirs: Fault, known: Fault) -> bool:
    """Many calls raise one message, so a headline that blames a call needs it in the line."""
    quoted = [
        rf"{re.escape(code)}(?!\w)" if code.startswith(".") else rf"\b{code.split('.')[-1]}\b"
        for code in re.findall(r"`([\w.]+)`", mistake.headline)
    ]
    their_line, known_line = (fault.line.partition(": ")[2] for fault in (theirs, known))
    is_blamed = theirs.kind == "error" and any(re.search(code, known_line) for code in quoted)
    return not (is_blamed and their_line) or any(re.search(code, their_line) for code in quoted)


def alike(theirs: Observation, known: Observation, expected: Expected) -> bool:
    reasons = [each.fault and (each.fault.kind, each.fault.message) for each in (theirs, known)]
    return reasons[0] == reasons[1] and all(
        _same_record(theirs.values.get(name), known.values.get(name), note)
        for name, note in expected.notes.items()
    )


def _same_record(theirs: Array | None, known: Array | None, note: Note) -> bool:
    if theirs is None or known is None or theirs == known:
        return theirs == known
    if theirs.shape != known.shape or theirs.kind != known.kind:
        return False
    got, want = unpack(theirs), unpack(known)
    if note.role in ("same", "differ"):
        return holds(got, note) == holds(want, note)
    both_nan = (got != got) & (want != want)
    return bool((close(got, want, note.tolerance) | both_nan).all())


def has_wrong_numbers(theirs: Observation, expected: Expected) -> bool:
    """Whether some record is wrong in a way that two causes could hardly share by chance."""
    for name, note in expected.notes.items():
        record = theirs.values.get(name)
        if note.role == "value" and note.tolerance < math.inf and record and record.kind != "text":
            numbers = unpack(record)
            is_rich = numbers.size > 3 or (record.kind == "float" and (numbers * 4 % 1).any())
            is_varied = is_rich and np.isfinite(numbers).all() and numbers.any()
            if is_varied and not _same_record(record, expected.values[name], note):
                return True
    return False
