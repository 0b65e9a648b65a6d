"""Finding two known mistakes that, made together, behave as an answer does."""

from contextlib import suppress
from itertools import combinations

import numpy as np

from autograder.checking.diagnose import alike, expectations, has_wrong_numbers, observed
from autograder.checking.findings import Expected
from autograder.checking.probe import observe
from autograder.spec.arrays import unpack
from autograder.spec.evidence import Evidence, Observation
from autograder.spec.exercise import CodeExercise, Mistake

BUDGET = 130_000  # in the meter's units of work
Pair = tuple[Mistake, Mistake]


def find_two_slips(
    exercise: CodeExercise, evidence: Evidence, seed: int, named: Mistake | None, cost: int
) -> Pair | None:
    """`named` is a mistake that is already known to be one. `cost` is the work of one try."""
    expected = expectations(exercise, seed)
    criteria = list(enumerate(exercise.criteria))
    if not any(has_wrong_numbers(evidence.of(c.name), expected[c.name]) for _, c in criteria):
        return None  # too many slips end in the same exception, or in NaN

    def is_as_seen(seen: Observation, name: str) -> bool:
        return alike(evidence.of(name), seen, expected[name])

    def alone(mistake: Mistake | None, index: int) -> Observation:
        if mistake is None:
            return Observation(dict(expected[exercise.criteria[index].name].values))
        return observed(exercise, mistake, index, seed)[0]

    # The first criterion that is not yet accounted for tells pairs apart soonest.
    index, criterion = next(
        ((i, c) for i, c in criteria if not is_as_seen(alone(named, i), c.name)), criteria[0]
    )
    records = expected[criterion.name]
    effects = {each: _effect(alone(each, index), records) for each in exercise.mistakes}
    wanted = _effect(evidence.of(criterion.name), records)
    pairs = [
        (second, first) if second is named else (first, second)
        for first, second in combinations(exercise.mistakes, 2)
        if first.id != second.id and named in (None, first, second)
    ]
    # Small effects roughly add up, so that the likeliest pairs come first.
    pairs.sort(key=lambda pair: _distance(wanted, effects[pair[0]], effects[pair[1]]))
    tries = BUDGET // cost
    for pair in (each for each in pairs if exercise.can_combine(*each)):
        if (tries := tries - 1) < 0:
            break
        with suppress(SyntaxError):
            both = exercise.define(exercise.source_with(*pair))
            if not is_as_seen(observe(exercise, both, criterion, seed)[0], criterion.name):
                continue
            changed = False
            for _, each in criteria:
                seen, trial = observe(exercise, both, each, seed, changed)
                changed = trial.changed_input
                if not is_as_seen(seen, each.name):
                    break
            else:
                return pair
    return None


def _effect(seen: Observation, expected: Expected) -> np.ndarray:
    """How far each recorded number is from the reference's. NaN where that cannot be told."""
    parts = [np.zeros(0)]
    for name, due in expected.values.items():
        if expected.notes[name].role in ("value", "gradient") and due.kind != "text":
            record, right = seen.values.get(name), unpack(due).ravel()[:200].astype(float)
            is_usable = record and record.shape == due.shape and record.kind != "text"
            got = unpack(record).ravel()[:200] if record and is_usable else np.nan
            scale = np.abs(right[np.isfinite(right)]).sum() / max(len(right), 1) + 0.1
            parts.append(np.tanh((got - right) / scale / 4))
    return np.concatenate(parts)


def _distance(wanted: np.ndarray, first: np.ndarray, second: np.ndarray) -> float:
    gap = wanted - first - second
    mismatched = np.isnan(wanted) != (np.isnan(first) | np.isnan(second))
    return float(np.square(gap[~np.isnan(gap)]).sum() + mismatched.sum())
