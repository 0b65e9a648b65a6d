"""Probing one program's answers in a confined process, whatever stops it."""

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import takewhile

from autograder.grading.run.jobs import Job
from autograder.sandbox.process import LearnerProcess, Probe, Stopped
from autograder.sandbox.program import Program
from autograder.sandbox.settings import GraderFault, SandboxSettings
from autograder.spec.cell_test import CellTest
from autograder.spec.curriculum import curriculum
from autograder.spec.evidence import Evidence, Fault
from autograder.spec.lesson import Exercise

# So that no notebook holds up a class, patience shrinks with each stop.
_STOPS_AT_FULL_TIME = 3
_STOPS_BEFORE_DEFINITIONS_ONLY = 6
_STOPS_BEFORE_GIVING_UP = 40
_SHORT_TIME = 0.2  # of the limit
_ERRORS_LISTED = 5

# Judging seeds torch's global generator, so threads take turns at it. They wait side by side.
judging = threading.Lock()


@contextmanager
def _not_judging() -> Iterator[None]:
    judging.release()
    try:
        yield
    finally:
        judging.acquire()


class ProgramRun:
    """A submission's process, started again without the statement or probe that stopped it."""

    def __init__(self, job: Job, settings: SandboxSettings, stops: int = 0) -> None:
        """`stops` counts those of the same submission's earlier runs."""
        self.troubles: list[str] = []  # of the program; the learner may see these
        self.notes: list[str] = []  # of the probes
        self.needs_attention = False
        self._settings = settings
        self._program = Program(job.program)
        self._syntax_errors = dict(job.syntax_errors)
        self._written = {snippet.exercise for snippet in job.program}
        self._process: LearnerProcess | None = None
        self._stopped_exercises: list[str] = []
        self.stops = stops
        self._hidden = False
        self._fetched: dict[Probe, Evidence] = {}
        self._errors: dict[tuple[str, tuple[str, ...]], list[str]] = {}

    def _seconds_after(self, stops: int) -> float:
        share = 1 if stops < _STOPS_AT_FULL_TIME else _SHORT_TIME
        return share * self._settings.limits.seconds

    def hide(self) -> None:
        """From here on the process knows hidden seeds, so no text of its own is kept."""
        self._hidden = True

    def errors(self, exercise_id: str, substitute: tuple[str, ...]) -> list[str]:
        """What an answer raised on the visible inputs, and its statements as they were loaded."""
        labels = {each.label for each in self._program.snippets if each.exercise == exercise_id}
        loading = [t for t in self.troubles if any(f" of {label} raised " in t for label in labels)]
        return [*self._errors.get((exercise_id, substitute), ()), *loading]

    def probe(
        self,
        exercise: Exercise | CellTest,
        seed: int,
        substitute: tuple[str, ...],
        left_out: tuple[str, ...] = (),
    ) -> Evidence:
        probe = Probe(exercise, seed, substitute, left_out)
        self.fetch([probe])
        evidence = self._fetched.pop(probe)
        if not self._hidden:
            faults = (evidence.fault, *(each.fault for each in evidence.observations.values()))
            self._errors[exercise.id, substitute] = [each.message for each in faults if each]
        return evidence

    def fetch(self, probes: Sequence[Probe]) -> None:
        """Run these in one go, which is quicker, and keep their evidence for `probe`."""
        while waiting := [each for each in probes if each not in self._fetched]:
            if known := self._without_running(waiting[0]):
                self._fetched[waiting[0]] = known
                continue
            to_run = list(takewhile(lambda each: not self._without_running(each), waiting))
            with _not_judging():
                self._run_until_stopped(to_run)

    def _without_running(self, probe: Probe) -> Evidence | None:
        exercise_id = probe.exercise.id
        if exercise_id in self._syntax_errors:
            return Evidence(fault=Fault("error", self._syntax_errors[exercise_id]))
        if exercise_id not in self._written:
            missing = f"No answer to `{exercise_id}` was found in this notebook."
            return Evidence(fault=Fault("not_started", missing))
        is_first = not probe.substitute and not self._hidden
        if is_first and self._calls_a_stopped_answer(probe.exercise):
            # Waiting for it to be stopped again would tell nothing new.
            fault = Fault("stopped", "Your code calls an earlier answer that had to be stopped.")
            return Evidence(fault=fault, uses=tuple(self._stopped_exercises))
        if self.stops >= _STOPS_BEFORE_GIVING_UP:
            return Evidence(fault=Fault("stopped", "This notebook was stopped too often."))
        return None

    def _run_until_stopped(self, probes: list[Probe]) -> None:
        if not (process := self._loaded()):
            return
        replies = process.probe(probes, self._seconds_after(self.stops))
        for probe in probes:
            try:
                self._fetched[probe] = next(replies)
            except Stopped as reason:
                if not process.probes_answered or process.watchdog.timed_out:
                    self._fetched[probe] = self._stopped(probe.exercise.id, str(reason))
                self.close()  # or else an earlier answer may have taken the memory or the disk
                return

    def _calls_a_stopped_answer(self, exercise: Exercise | CellTest) -> bool:
        if isinstance(exercise, CellTest):
            return False
        earlier = curriculum().earlier_references(exercise)
        return any(
            re.search(rf"(?<![\w.]){name}\(", snippet.source)
            for name in self._stopped_exercises
            for snippet in self._program.snippets
            if name in earlier and snippet.exercise == exercise.id
        )

    def _stopped(self, exercise_id: str, reason: str) -> Evidence:
        self._count_stop()
        inputs = " on the hidden inputs" if self._hidden else ""
        self.notes.append(f"`{exercise_id}` {reason}{inputs}.")
        # It cannot say what it called, but an earlier answer that stopped is a suspect.
        suspects = tuple(self._stopped_exercises)
        self._stopped_exercises.append(exercise_id)
        return Evidence(fault=Fault("stopped", f"Your code {reason}."), uses=suspects)

    def _loaded(self) -> LearnerProcess | None:
        while self._process is None and self.stops < _STOPS_BEFORE_GIVING_UP:
            process = self._process = LearnerProcess(self._program, self._settings)
            try:
                # Only statements count here: one that loaded in the full time must load again.
                seconds = self._seconds_after(len(self._program.stopped))
                self._tell(*process.load(seconds)[:_ERRORS_LISTED])
            except Stopped as reason:
                self._count_stop()
                self._skip(process, str(reason))
        return self._process

    def _skip(self, process: LearnerProcess, reason: str) -> None:
        if process.position is None:
            raise GraderFault(f"the process {reason} before it ran any of the notebook")
        stopped = {**self._program.stopped, process.position: reason}
        self._program = replace(self._program, stopped=stopped)
        self._tell(f"{self._program.place(process.position)} {reason}, so it was skipped.")
        if process.watchdog.slow_to_load and self._program.definitions_only:
            self._give_up()
        elif process.watchdog.slow_to_load or len(stopped) >= _STOPS_BEFORE_DEFINITIONS_ONLY:
            self._program = replace(self._program, definitions_only=True)
            self.needs_attention = True
            self._tell("After that, only the notebook's imports and definitions were run.")

    def _tell(self, *troubles: str) -> None:
        if not self._hidden:
            self.troubles += [text[:500] for text in troubles if text[:500] not in self.troubles]

    def _count_stop(self) -> None:
        self.close()
        self.stops += 1
        if self.stops == _STOPS_BEFORE_GIVING_UP:
            self._give_up()

    def _give_up(self) -> None:
        self.stops, self.needs_attention = _STOPS_BEFORE_GIVING_UP, True
        self.notes.append("It was stopped so often that its other answers were not run.")

    def close(self) -> None:
        if self._process is not None:
            self._process.close()
            self._process = None
