"""Judging a class in a process of its own, from which the fork server is forked.

So torch loads once, and the command reads notebooks meanwhile. This module loads little, so that
a command can start the judge before it does anything else.
"""

from __future__ import annotations

import pickle
import socket
import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from typing import TYPE_CHECKING

from autograder.sandbox import launcher
from autograder.sandbox.channel import Channel
from autograder.sandbox.settings import GraderFault, Preload, SandboxSettings

if TYPE_CHECKING:
    from autograder.grading.run.jobs import Job, Outcome
    from autograder.grading.run.pool import Runner

_SERVER = f"{__package__}.judge_server"
_READ_AHEAD = 128  # notebooks: about as many as can be read while torch loads
_started_early: list[tuple[subprocess.Popen[bytes], socket.socket]] = []


def _is_worthwhile() -> bool:
    return launcher.FORKS and "torch" not in sys.modules


def start_early() -> None:
    """Have torch loading by the time that there is a job. If none comes, it ends with this one."""
    if _is_worthwhile() and not _started_early:
        _started_early.append(launcher.start_server(_SERVER))


class _Judge:
    """The grader's side of one `judge_server`."""

    def __init__(self, orders: tuple[SandboxSettings, Preload, int | None]) -> None:
        started = _started_early.pop() if _started_early else launcher.start_server(_SERVER)
        self._process, self._socket = started
        self._channel = Channel(self._socket.fileno(), self._socket.fileno())
        self._numbers = count()
        self._waiting: dict[int, Future[Outcome]] = {}
        self.has_ended = False
        # It reads nothing while it loads, and a full socket must not hold up the caller.
        self._sender = ThreadPoolExecutor(1)
        self._sender.submit(self._channel.send, pickle.dumps(orders))
        self._receiver = threading.Thread(target=self._receive, daemon=True)
        self._receiver.start()

    def submit(self, job: Job) -> Future[Outcome]:
        number, future = next(self._numbers), Future["Outcome"]()
        self._waiting[number] = future
        if self.has_ended:
            self._lose_jobs()
        self._sender.submit(self._channel.send, pickle.dumps((number, job)))
        return future

    def _receive(self) -> None:
        try:
            with suppress(EOFError, OSError):
                while True:
                    number, outcome = pickle.loads(self._channel.receive())
                    self._waiting.pop(number).set_result(outcome)
        finally:
            self.has_ended = True
            self._lose_jobs()

    def _lose_jobs(self) -> None:
        with suppress(KeyError):  # none is left
            while True:
                self._waiting.popitem()[1].set_exception(GraderFault("the judge's process ended"))

    def close(self) -> None:
        """It ends the learners' processes, and removes their folders, before it goes."""
        with self._socket:
            self._socket.shutdown(socket.SHUT_RDWR)
            self._sender.shutdown(cancel_futures=True)
            self._receiver.join()
        self._process.wait()


class JudgeRunner:
    """A `LocalRunner` in another process. If that is killed, only the jobs that it had are lost."""

    def __init__(self, settings: SandboxSettings, preload: Preload, workers: int) -> None:
        self.capacity = _READ_AHEAD + workers
        self._orders = settings, preload, workers
        self._judge: _Judge | None = None

    def submit(self, job: Job) -> Future[Outcome]:
        if self._judge and self._judge.has_ended:
            self.close()
        self._judge = self._judge or _Judge(self._orders)
        return self._judge.submit(job)

    def close(self) -> None:
        judge, self._judge = self._judge, None
        if judge:
            judge.close()


def runner_for_a_class(
    settings: SandboxSettings, preload: Preload, workers: int | None = None
) -> Runner:
    """The quicker of the two ways to grade on this machine."""
    from autograder.grading.run.pool import LocalRunner, default_workers

    runner = JudgeRunner if _is_worthwhile() else LocalRunner
    return runner(settings, preload, workers or default_workers())
