"""Finding the smallest, roundest input on which an answer still differs from the reference."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from autograder.checking.explaining import simpler
from autograder.checking.explaining.attempts import Attempts
from autograder.checking.explaining.cases import (
    RAISES,
    Case,
    Collector,
    Outcome,
    outcome,
    round_weights,
)
from autograder.checking.explaining.limits import Exceeded
from autograder.checking.explaining.repairs import Goal, Reach, Repair
from autograder.checking.findings import compare
from autograder.spec.arrays import unpack
from autograder.spec.evidence import Array
from autograder.spec.trial import TOLERANCE, Note

BUDGET = 140_000  # in the meter's units of work
MIN_TRIES = 15


@dataclass(frozen=True)
class Example:
    """A case, and the first part of its outcome that differs."""

    case: Case
    weights: dict[str, Tensor]
    part: str
    expected: Array
    theirs: Array
    raises: bool

    @property
    def symptom(self) -> object:
        """What a smaller case must show too, to be a case of the same trouble."""
        if self.raises:
            return str(unpack(self.theirs)).partition(":")[0]
        part = self.part if self.part.startswith("result") else "elsewhere"
        return part, self.expected.shape == self.theirs.shape


def find_example(
    attempts: Attempts, answer: Any, goal: Goal, repair: Repair | None
) -> Example | None:
    """The example shows the slip that `repair` mends."""
    reference = attempts.exercise.reference
    failure, collector = attempts.failure(answer, goal.criterion), Collector(reference)
    attempts.failure(reference, goal.criterion, caller=collector.call)
    note = failure.note if failure and failure.note else Note("value")
    search = _Search(attempts, answer, repair, note, goal.cost)
    for case in (case for ways in collector.cases for case in ways):
        if example := search.tried(case):
            search.tries = max(BUDGET // goal.cost, MIN_TRIES)
            return search.repeatable(search.smallest(example))
    return None


class _Search:
    def __init__(
        self, attempts: Attempts, answer: Any, repair: Repair | None, note: Note, cost: int
    ) -> None:
        self.tries = 2 * MIN_TRIES
        self._refused: set[object] = set()
        self._attempts, self._answer, self._cost = attempts, answer, cost
        is_whole = repair is not None and repair.reach is Reach.CHECK
        self._repaired = repair.build() if repair and is_whole else None
        self._half_repaired = repair.build() if repair and not is_whole else None
        self._gradients = note.role == "gradient"
        tolerance = TOLERANCE if note.tolerance in (0, np.inf) else note.tolerance
        self._note = Note("value", tolerance=tolerance)

    def smallest(self, best: Example) -> Example:
        """Sizes first, and then the numbers, which are only worth rounding once they are few."""
        best = self._first(best, self._with_formulas(best.case)) or best
        full, windows = best.case, simpler.whole(best.case)
        spare = self.tries // 3
        self.tries -= spare
        for least in (2, 3):  # a large model allows too few tries to go one size at a time
            option = simpler.all_narrowed(full, windows, least)
            if found_at_once := self._first(best, [simpler.cut(full, option)]):
                best, windows = found_at_once, option
                break
        for size in [*windows, *windows]:
            while found := self._narrowed(best, full, windows, size):
                best, windows = found
        self.tries = max(self.tries, 0) + spare
        return self._plainer(self._rounded(best))

    def repeatable(self, example: Example) -> Example | None:
        """None if the answer gives something else each time, as spare random weights make it."""
        self.tries = 1
        again = self.tried(example.case)
        return example if again and again.theirs == example.theirs else None

    def _narrowed(
        self, best: Example, full: Case, windows: simpler.Windows, size: int
    ) -> tuple[Example, simpler.Windows] | None:
        for option in simpler.narrower(full, windows, size):
            key = tuple(option.values())
            if key not in self._refused and (
                found := self._first(best, [simpler.cut(full, option)])
            ):
                return found, option
            self._refused.add(key)
        return None

    def _with_formulas(self, case: Case) -> list[Case]:
        functions = [(key, value) for key, value in case.values() if callable(value)]
        formulas = {key: next(simpler.rounder(v, i)) for i, (key, v) in enumerate(functions)}
        return [case.with_values(formulas)] if formulas else []

    def _rounded(self, best: Example) -> Example:
        options = {
            key: found
            for place, (key, value) in enumerate(best.case.values())
            if not callable(value) and (found := list(simpler.rounder(value, place)))
        }
        at_once = best.case.with_values({key: found[0] for key, found in options.items()})
        if rounded := self._first(best, [at_once], must_be_steady=True):
            return rounded
        for key, found in options.items():
            cases = (best.case.with_values({key: value}) for value in found)
            best = self._first(best, cases, must_be_steady=True) or best
        return best

    def _plainer(self, best: Example) -> Example:
        members = best.case.varied
        few = [(), *((name,) for name in members if len(members) > 1)] if members else []
        return self._first(best, (replace(best.case, varied=each) for each in few)) or best

    def _first(
        self, best: Example, cases: Iterable[Case], must_be_steady: bool = False
    ) -> Example | None:
        for case in cases:
            found = self.tried(case)
            if not found or found.symptom != best.symptom:
                continue
            if not must_be_steady or self._is_steady(case) or not self._is_steady(best.case):
                return found
        return None

    def _is_steady(self, case: Case) -> bool:
        """Rounding can make a tie, which a right answer may settle either way."""
        if case.is_module:
            return True
        generator, reference = torch.Generator().manual_seed(0), self._attempts.exercise.reference
        floats = {k: v for k, v in case.values() if isinstance(v, Tensor) and v.is_floating_point()}
        noise = {k: 2e-6 * torch.randn(v.shape, generator=generator) for k, v in floats.items()}
        nudged = (
            case.with_values(
                {k: (v + sign * noise[k] * (v != 0)).to(v.dtype) for k, v in floats.items()}
            )
            for sign in (1, -1)
        )
        first, second = (outcome(reference, each, False)[0] for each in nudged)
        return self._differing(first, second) is None

    def tried(self, case: Case) -> Example | None:
        if self.tries <= 0:
            return None
        self.tries -= 1
        reference = self._attempts.exercise.reference
        expected, module = outcome(reference, case, self._gradients)
        if RAISES in expected or any(map(_has_nan, expected.values())):
            return None
        weights = round_weights(module, case.varied) if case.is_module else {}
        theirs = self._outcome(self._answer, case, weights)
        if theirs is None or (part := self._differing(theirs, expected)) is None:
            return None
        # Another right answer must agree, or the case is one that the exercise leaves open.
        for right in [self._repaired] * bool(self._repaired) + [reference] * case.training:
            if self._differing(self._outcome(right, case, weights) or {}, expected):
                return None
        if self._half_repaired and self._outcome(self._half_repaired, case, weights) == theirs:
            return None  # it shows only the other slip
        if RAISES in theirs:
            return Example(case, weights, part, expected[part], theirs[RAISES], True)
        if part not in theirs:  # a tuple for a tensor, say, which the report tells already
            return None
        return Example(case, weights, part, expected[part], theirs[part], False)

    def _outcome(self, answer: Any, case: Case, weights: dict[str, Tensor]) -> Outcome | None:
        self._attempts.meter.allow(3 * self._cost)
        try:
            return self._attempts.call(outcome, answer, case, self._gradients, weights)[0]
        except Exceeded:
            return None

    def _differing(self, theirs: Outcome, expected: Outcome) -> str | None:
        for part, due in expected.items():
            if part not in theirs or compare(part, theirs[part], due, self._note):
                return part
        return None


def _has_nan(array: Array) -> bool:
    return array.kind == "float" and bool(np.isnan(unpack(array)).any())
