"""The settings under which submitted code runs. Nothing here loads torch."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

MB = 1 << 20

# "account" is for a container that grades one submission, as root, without Landlock.
Confinement = Literal["landlock", "account", "none"]


class GraderFault(Exception):
    """The grader or its machine went wrong. It must never become a learner's zero."""


@dataclass(frozen=True)
class Limits:
    """Seconds are those spent computing or asleep: waiting for a busy processor is free."""

    seconds: float = 10.0  # for one top-level statement, or one exercise on one seed
    memory: int = 1024 * MB  # beyond what the loaded libraries take
    disk: int = 64 * MB
    files: int = 1000
    threads: int = 64
    reply: int = 16 * MB

    @property
    def loading_seconds(self) -> float:
        """For all of a notebook's statements together."""
        return 6 * self.seconds


@dataclass(frozen=True)
class SandboxSettings:
    confinement: Confinement = "landlock"
    limits: Limits = Limits()
    private: tuple[Path, ...] = ()  # what submitted code must not be able to read


class Preload(msgspec.Struct, tag=True, frozen=True):
    """What the fork server gets ready, so that no submission pays for it."""

    lessons: frozenset[str] = frozenset()
    imports: frozenset[str] = frozenset()  # statements that load libraries
    curriculum: str = ""  # its import path

    def __or__(self, other: "Preload") -> "Preload":
        if other.curriculum != self.curriculum:
            return other
        return Preload(self.lessons | other.lessons, self.imports | other.imports, self.curriculum)


class Fork(msgspec.Struct, tag=True):
    """Asks for a learner's process. Its channel's descriptor follows, and its id comes back."""


class Reap(msgspec.Struct, tag=True):
    """Asks for the exit status of a process that has ended, or has been killed."""

    pid: int


ServerRequest = Preload | Fork | Reap
