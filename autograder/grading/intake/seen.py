"""Notebooks that an earlier run took in, as most of nbgrader's `submitted/` is by mid-term."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from autograder.grading.intake.files import Entry
from autograder.grading.memo import Memo, stamp_of
from autograder.masters import Master
from autograder.storage import FileState


@dataclass(frozen=True)
class Seen:
    """A file that was recognised as a lesson's notebook."""

    lesson: str
    digest: str
    state: FileState


class SeenNotebooks:
    """`stored` gives the records' copy of the notebook with a digest and size, if any."""

    def __init__(
        self,
        memo: Memo,
        masters: Mapping[str, Master],
        stored: Callable[[str, int], Path | None],
    ) -> None:
        self._memo, self._stored = memo, stored
        self._editions = stamp_of([each.edition for each in masters.values()])

    def find(self, entry: Entry) -> tuple[Seen, Path] | None:
        """What this very file was found to be, and its stored copy."""
        seen = self._memo.recall(f"file {entry.name}", self._editions, Seen)
        if not seen or not (copy := self._stored(seen.digest, entry.size)):
            return None
        if not entry.state or entry.state != seen.state:
            if hashlib.sha256(entry.read(entry.size)).hexdigest() != seen.digest:
                return None
            if entry.state:
                self.add(entry, seen.lesson, seen.digest)
        return seen, copy

    def add(self, entry: Entry, lesson: str, digest: str) -> None:
        self._memo.keep(f"file {entry.name}", self._editions, Seen(lesson, digest, entry.state))
