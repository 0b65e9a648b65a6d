"""The grader's side of one learner's process. Nothing that the process sends is trusted."""

import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NoReturn

import msgspec

from autograder.checking.seeds import VISIBLE_SEED
from autograder.sandbox import launcher
from autograder.sandbox.channel import TooLong
from autograder.sandbox.messages import (
    OUT_OF_MEMORY,
    Loaded,
    Message,
    Position,
    Probed,
    Ready,
    decode,
)
from autograder.sandbox.program import Program
from autograder.sandbox.settings import MB, GraderFault, SandboxSettings
from autograder.sandbox.watchdog import Watchdog, await_end, kill, too_much_memory
from autograder.spec.cell_test import CellTest
from autograder.spec.evidence import Evidence
from autograder.spec.exercise import CodeExercise
from autograder.spec.lesson import Exercise
from autograder.spec.seal import Seal
from autograder.spec.weights import Shapes, known_shapes

_GARBLED = "interfered with the grader's channel"
# Confined code cannot send a signal, so these come from an administrator or the kernel.
_OUTSIDE_SIGNALS = ("SIGKILL", "SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT")


class Stopped(Exception):
    """The learner's code ended its process, or broke a limit. The message ends a sentence."""


@dataclass(frozen=True)
class Probe:
    """One try of one answer. The fields after the first are the arguments of a `Prober`."""

    exercise: Exercise | CellTest
    seed: int = VISIBLE_SEED
    substitute: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()


def _shapes_to_share(exercise: Exercise | CellTest, seed: int) -> dict[str, Shapes]:
    """What the judge has learnt of a reference's shapes, so that no process builds it again.

    They tell of the hidden inputs, so they never go with the visible seed, which is rehearsed.
    """
    if seed == VISIBLE_SEED or not isinstance(exercise, CodeExercise):
        return {}
    return known_shapes(exercise.reference).copy()


def _what_to_probe(exercise: Exercise | CellTest, seed: int) -> str | Seal | CellTest:
    """The process knows the curriculum's exercises by id. Of a seal it gets one seed's inputs."""
    if isinstance(exercise, CellTest):
        return exercise
    return exercise.seal.without_secrets(VISIBLE_SEED, seed) if exercise.seal else exercise.id


def _orders(probe: Probe) -> tuple[object, ...]:
    exercise, seed = probe.exercise, probe.seed
    what, shapes = _what_to_probe(exercise, seed), _shapes_to_share(exercise, seed)
    return what, seed, probe.substitute, probe.left_out, shapes


class LearnerProcess:
    """One try at running a program. After `Stopped` it is of no more use, but to be closed."""

    def __init__(self, program: Program, settings: SandboxSettings) -> None:
        self.position: Position | None = None  # the statement that began last
        self.probes_answered = 0
        self._program, self._settings = program, settings
        launched = launcher.launch()
        self._pid, self._channel, self._reap = launched.pid, launched.channel, launched.reap
        self._ended = False
        self._scratch = tempfile.TemporaryDirectory(prefix="grading-", ignore_cleanup_errors=True)
        self.watchdog = Watchdog(Path(self._scratch.name), settings.limits)
        try:
            self._pid = self._await_confinement()
        except BaseException:
            self.close()
            raise
        self.watchdog.watch(self._pid)

    def _await_confinement(self) -> int:
        """Hand the program over. Returns the id that the process gives as its own."""
        ready = None
        orders = pickle.dumps((self._settings, Path(self._scratch.name), self._program))
        with launcher.deadline(partial(kill, self._pid)), suppress(EOFError, OSError):
            self._channel.send(orders)
            ready = decode(self._channel.receive())
        if not isinstance(ready, Ready):
            raise GraderFault("the process for this submission did not start")
        if ready.problem:
            raise GraderFault(f"the process could not be confined ({ready.problem})")
        return ready.pid

    def load(self, seconds: float) -> list[str]:
        """Wait while the program runs. Returns the errors that its statements raised."""
        while True:
            self.watchdog.expect(seconds)
            message = self._receive()
            if isinstance(message, Loaded):
                self.watchdog.loading = False
                return message.errors
            if not isinstance(message, Position) or not self._may_follow(message):
                raise Stopped(_GARBLED)
            self.position = message

    def _may_follow(self, position: Position) -> bool:
        known = 0 <= position.snippet < len(self._program.snippets)
        return known and (self.position is None or position > self.position)

    def probe(self, probes: Sequence[Probe], seconds: float) -> Iterator[Evidence]:
        """Each has `seconds`. They run with no pause, so the processor's caches stay warm."""
        self.watchdog.expect(seconds)
        try:
            self._channel.send(pickle.dumps(list(map(_orders, probes))))
        except OSError:
            self._explain_end()
        for _ in probes:
            self.watchdog.expect(seconds)
            message = self._receive()
            if not isinstance(message, Probed):
                raise Stopped(_GARBLED)
            self.probes_answered += 1
            yield message.evidence

    def _receive(self) -> Message:
        limit = self._settings.limits.reply
        try:
            data = self._channel.receive(limit)
        except TooLong:
            raise Stopped(f"returned more than {limit // MB} MB") from None
        except (EOFError, OSError):
            self._explain_end()
        self.watchdog.rest(replied=len(data))
        try:
            return decode(data)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            raise Stopped(_GARBLED) from None

    def _explain_end(self) -> NoReturn:
        await_end(self._pid)  # if it has only closed the channel, the watchdog ends it
        status = self._end()
        if self.watchdog.fault:
            raise GraderFault(self.watchdog.fault)
        if self.watchdog.verdict:
            raise Stopped(self.watchdog.verdict)
        if status is None:
            raise GraderFault("the fork server ended")
        if status == OUT_OF_MEMORY:
            raise Stopped(too_much_memory(self._settings.limits))
        outside = [-getattr(signal, name, 0) for name in _OUTSIDE_SIGNALS]
        if status and status in outside and self._settings.confinement != "none":
            raise GraderFault(
                f"the process was ended from outside by {signal.Signals(-status).name}; "
                "the machine may be short of memory"
            )
        raise Stopped("crashed Python" if status < 0 else "ended Python")

    def _end(self) -> int | None:
        """Kill the process if need be, and give its exit status."""
        self._ended = True
        self.watchdog.finished.set()
        kill(self._pid)
        self._channel.close()
        return self._reap()

    def close(self) -> None:
        if not self._ended:
            self._end()
        try:
            self._scratch.cleanup()
        except RecursionError:  # folders within folders, deeper than shutil goes
            if sys.platform != "win32":
                subprocess.run(["rm", "-rf", "--", self._scratch.name], check=False)
