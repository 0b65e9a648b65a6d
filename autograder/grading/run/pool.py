"""Running many jobs at once, with only a few of them in memory."""

import functools
import gc
import os
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Generic, Protocol, TypeVar

from autograder.grading.run.cache import Cache
from autograder.grading.run.jobs import Job, Outcome
from autograder.sandbox import launcher
from autograder.sandbox.settings import Preload, SandboxSettings
from autograder.sandbox.slow_imports import slow_imports

T = TypeVar("T")


class Runner(Protocol):
    @property
    def capacity(self) -> int:
        """How many jobs to hand over before waiting for one."""

    def submit(self, job: Job) -> Future[Outcome]: ...

    def close(self) -> None: ...


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def default_workers() -> int:
    """One more than there are cores, since a process is idle while its evidence is judged."""
    return usable_cores() + 1


def _with_slow_imports(preload: Preload, job: Job) -> Preload:
    needed = slow_imports(snippet.source for snippet in job.program)
    return preload | Preload(imports=needed, curriculum=preload.curriculum)


def run_here(job: Job, settings: SandboxSettings, preload: Preload) -> Outcome:
    """Grade one job on this machine."""
    launcher.prepare(_with_slow_imports(preload, job))
    # Only now, so that torch loads here while it is loading in the fork server.
    from autograder.grading.run.scoring import run_job

    return run_job(job, settings)


@functools.cache
def _load_the_judge() -> None:
    gc.disable()  # torch makes a million objects and no garbage
    try:
        import torch

        import autograder.grading.run.scoring  # noqa: F401
    finally:
        gc.freeze()
        gc.enable()
    torch.set_num_threads(1)


class LocalRunner:
    """Threads, each of which waits on one confined process. Nothing starts until a job comes."""

    def __init__(
        self, settings: SandboxSettings, preload: Preload, workers: int | None = None
    ) -> None:
        workers = workers or default_workers()
        self.capacity = 2 * workers
        self._settings, self._preload = settings, preload
        self._threads = ThreadPoolExecutor(workers)
        self._pending: set[Future[Outcome]] = set()

    def submit(self, job: Job) -> Future[Outcome]:
        launcher.prepare(self._preload)
        _load_the_judge()
        future = self._threads.submit(run_here, job, self._settings, self._preload)
        self._pending.add(future)
        future.add_done_callback(self._pending.discard)
        return future

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        if not all(future.done() for future in list(self._pending)):
            with launcher.interrupted():
                self._threads.shutdown()


@dataclass(frozen=True)
class QueuedJob(Generic[T]):
    """A job, whose it is, and whatever the caller wants back with its outcome."""

    owner: str
    job: Job
    about: T


def run_all(
    queue: Iterable[QueuedJob[T]], runner: Runner, cache: Cache
) -> Iterator[tuple[T, Outcome, bool]]:
    """Each queued's outcome as it comes, and whether that was in the cache."""
    running: dict[Future[Outcome], QueuedJob[T]] = {}
    finished: SimpleQueue[Future[Outcome]] = SimpleQueue()

    def collect() -> tuple[T, Outcome, bool]:
        future = finished.get()
        queued = running.pop(future)
        try:
            outcome = future.result()
        except Exception as error:
            outcome = Outcome(failure=f"the job was lost ({error!r})")
        cache.put(queued.owner, queued.job, outcome)
        return queued.about, outcome, False

    for queued in queue:
        if known := cache.get(queued.owner, queued.job):
            yield queued.about, known, True
            continue
        future = runner.submit(queued.job)
        running[future] = queued
        future.add_done_callback(finished.put)
        while len(running) >= runner.capacity or not finished.empty():
            yield collect()
    while running:
        yield collect()
