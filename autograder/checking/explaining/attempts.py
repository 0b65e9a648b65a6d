"""Trying copies of an answer against the check, as cheaply as will settle the matter."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from autograder.checking.diagnose import expectations
from autograder.checking.explaining.limits import Exceeded, Meter
from autograder.checking.findings import compare
from autograder.checking.judge import judge
from autograder.checking.probe import observe, probe
from autograder.checking.renamed import Caller
from autograder.checking.watch import Watch
from autograder.spec.evidence import Array, Fault
from autograder.spec.exercise import CodeExercise, Criterion
from autograder.spec.trial import Note

# The most work that one trial may take as the learner wrote it, tracing included.
MAX_WORK = 600_000
# What a try takes besides its torch calls and loops: compiling, seeding and comparing.
OVERHEAD = 500


class _Parted(BaseException):
    """Ends a trial at its first wrong record. Its argument is the failure."""


@dataclass(frozen=True)
class Failure:
    """How a trial ended: at a wrong record, at a fault, or else with an input changed."""

    right_records: int
    note: Note | None = None  # the wrong record's
    due: Array | None = None  # what that record should have been
    fault: Fault | None = None

    @property
    def is_changed_input(self) -> bool:
        return self.due is None and self.fault is None


@dataclass(frozen=True)
class Attempts:
    exercise: CodeExercise
    seed: int
    meter: Meter

    def failure(
        self, answer: Any, criterion: Criterion, work: int = MAX_WORK, caller: Caller | None = None
    ) -> Failure | None:
        """None if the answer meets the criterion. Raises Exceeded if it takes more work."""
        expected, right = expectations(self.exercise, self.seed)[criterion.name], list[str]()

        def on_record(name: str, record: Array) -> None:
            if name in expected.notes:
                note, due = expected.notes[name], expected.values[name]
                if compare(name, record, due, note):
                    raise _Parted(Failure(len(right), note, due))
                right.append(name)
            elif not name.startswith("gradient"):  # a spare parameter may have one
                raise _Parted(Failure(len(right), due=record))

        self.meter.allow(work)
        try:
            seen, trial = observe(
                self.exercise, answer, criterion, self.seed, False, caller or self.call, on_record
            )
        except _Parted as parted:
            failure: Failure = parted.args[0]
            return failure
        self.meter.tick(0)
        is_changed = trial.changed_input and not self.exercise.may_change_inputs
        return Failure(len(right), fault=seen.fault) if seen.fault or is_changed else None

    def meets(self, answer: Any, criterion: Criterion, work: int) -> bool:
        try:
            return self.failure(answer, criterion, work) is None
        except Exceeded:
            return False

    def passes(self, build: Callable[[], Any]) -> bool:
        """By the check itself, which also watches for what is off limits."""
        self.meter.allow(MAX_WORK * len(self.exercise.criteria))
        try:
            evidence = probe(self.exercise, build(), self.seed, watching=Watch)
        except Exceeded:
            return False
        return judge(self.exercise, evidence, self.seed, explain=False).passed

    def cost(self, answer: Any, criterion: Criterion) -> int:
        """The work of one trial, with that of making its inputs."""
        before = self.meter.work
        try:
            with self.meter:
                self.failure(answer, criterion, caller=lambda f, /, *a, **k: f(*a, **k))
        except Exceeded:
            return MAX_WORK
        return self.meter.work - before + OVERHEAD

    def call(self, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        with self.meter:
            return function(*args, **kwargs)
