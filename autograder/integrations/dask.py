"""The same confined jobs on a Dask cluster. Jobs and outcomes travel, so no disk is shared."""

import contextlib
import logging
import tempfile
from concurrent.futures import Future
from dataclasses import replace
from pathlib import Path
from typing import Any

from autograder.errors import UserError
from autograder.grading.run.jobs import Job, Outcome
from autograder.grading.run.pool import run_here
from autograder.grading.run.standard import course_fingerprint
from autograder.sandbox import confinement
from autograder.sandbox.settings import Preload, SandboxSettings
from autograder.spec.curriculum import use_curriculum

_WAIT_SECONDS = 30
_SAME_RELEASE = "Install the same release of transformer-course[cluster] on every machine."


def _objection(settings: SandboxSettings, preload: Preload, fingerprint: str) -> str:
    """On a worker: why it must not grade, if it must not."""
    from distributed import get_worker

    use_curriculum(preload.curriculum)
    if course_fingerprint() != fingerprint:
        return f"its copy of the course differs from this one. {_SAME_RELEASE}"
    if settings.confinement == "none":
        return ""
    private = [Path(tempfile.gettempdir())]
    with contextlib.suppress(ValueError):  # outside a task
        private.append(Path(get_worker().local_directory))  # where Dask may spill other jobs
    return confinement.unavailable(settings.confinement) or confinement.exposed(private)


def _run_on_worker(
    job: Job, settings: SandboxSettings, preload: Preload, fingerprint: str
) -> Outcome:
    if objection := _objection(settings, preload, fingerprint):  # it may have joined late
        return Outcome(failure=f"a worker could not grade: {objection}")
    return run_here(job, settings, preload)


class ClusterRunner:
    def __init__(self, address: str, settings: SandboxSettings, preload: Preload) -> None:
        try:
            from distributed import Client
            from distributed.comm import get_address_host_port
        except ImportError:
            raise UserError(
                '--scheduler needs Dask. In the project\'s folder, run: pip install ".[cluster]"'
            ) from None
        self._arguments = replace(settings, private=()), preload, course_fingerprint()
        # Dask logs a traceback for each thing that is reported here in a sentence.
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        try:
            get_address_host_port(address)  # a client given a bad one hangs on the way out
        except (ValueError, NotImplementedError):
            raise UserError(f"{address!r} is not an address like tcp://HOST:8786.") from None
        try:
            self._client = Client(address, timeout=_WAIT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(f"No Dask scheduler answered at {address}: {error}") from None
        self._futures: set[Any] = set()  # Dask drops a task that nobody refers to
        try:
            self.capacity = 4 * self._usable_threads(address)
        except BaseException:
            self.close()
            raise

    def _usable_threads(self, address: str) -> int:
        try:
            self._client.wait_for_workers(1, timeout=_WAIT_SECONDS)
        except TimeoutError:
            raise UserError(f"The scheduler at {address} has no workers.") from None
        try:
            objections = self._client.run(_objection, *self._arguments)
        except (ImportError, AttributeError) as error:
            raise UserError(f"A worker cannot load the grader ({error}). {_SAME_RELEASE}") from None
        for worker, objection in objections.items():
            if objection:
                raise UserError(f"The worker at {worker} cannot grade: {objection}")
        return max(1, sum(self._client.nthreads().values()))

    def submit(self, job: Job) -> Future[Outcome]:
        ours: Future[Outcome] = Future()

        def deliver(theirs: Any) -> None:
            self._futures.discard(theirs)
            try:
                ours.set_result(theirs.result())
            except BaseException as error:  # Dask's CancelledError is not an Exception
                ours.set_result(Outcome(failure=f"the cluster lost this job ({error!r})"))

        if self._client.status != "running":
            raise UserError("The Dask scheduler has gone. Run this again to grade the rest.")
        theirs = self._client.submit(_run_on_worker, job, *self._arguments, pure=False)
        self._futures.add(theirs)
        theirs.add_done_callback(deliver)
        return ours

    def close(self) -> None:
        self._client.close()
