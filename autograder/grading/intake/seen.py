"""Notebooks that an earlier run took in, as most of nbgrader's `submitted/` is by mid-term."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass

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
    """`is_stored` says whether the records have the notebook with a digest and size."""

    def __init__(
        self, memo: Memo, masters: Mapping[str, Master], is_stored: Callable[[str, int], bool]
    ) -> None:
        self._memo, self._is_stored = memo, is_stored
        self._editions = stamp_of([each.edition for each in masters.values()])

    def find(self, entry: Entry) -> Seen | None:
        """What this very file was found to be, if the records still have it."""
        seen = self._memo.recall(f"file {entry.name}", self._editions, Seen)
        if not seen or not self._is_stored(seen.digest, entry.size):
            return None
        if not entry.state or entry.state != seen.state:
            if hashlib.sha256(entry.read(entry.size)).hexdigest() != seen.digest:
                return None
            if entry.state:
                self.add(entry, seen.lesson, seen.digest)
        return seen

    def add(self, entry: Entry, lesson: str, digest: str) -> None:
        self._memo.keep(f"file {entry.name}", self._editions, Seen(lesson, digest, entry.state))
