"""Outcomes that need not be worked out again. One file a submission, whole or absent."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from autograder.grading.run import standard
from autograder.grading.run.jobs import Job, Outcome
from autograder.sandbox.messages import encode
from autograder.sandbox.settings import SandboxSettings
from autograder.storage import digest, replace_file


@dataclass(frozen=True)
class _Entry:
    key: str
    outcome: Outcome


@dataclass(frozen=True)
class Cache:
    """A job holds the learner's code and seeds made from the secret, so its key covers both."""

    folder: Path
    settings: SandboxSettings

    def _path(self, owner: str, job: Job) -> Path:
        return self.folder / f"{digest(owner, job.lesson)}.msgpack"

    def _key(self, job: Job) -> str:
        settings = self.settings.confinement, self.settings.limits
        return digest(job, settings, standard.checks_fingerprint())

    def get(self, owner: str, job: Job) -> Outcome | None:
        try:
            entry = msgspec.msgpack.decode(self._path(owner, job).read_bytes(), type=_Entry)
        except (FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
            return None
        return entry.outcome if entry.key == self._key(job) else None

    def put(self, owner: str, job: Job, outcome: Outcome) -> None:
        # The remedy for a held exercise, such as installing a library, is no part of the key.
        if not outcome.failure and not outcome.held:
            replace_file(self._path(owner, job), encode(_Entry(self._key(job), outcome)))
