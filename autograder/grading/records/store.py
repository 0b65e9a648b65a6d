"""An output folder's `records/`: a database, and every notebook under the digest of its bytes."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

import filelock

from autograder.errors import UserError
from autograder.grading.database import DAMAGE, Table, open_database
from autograder.grading.memo import Memo, open_memo
from autograder.grading.records import batches, entries
from autograder.sandbox.messages import encode
from autograder.storage import load, replace_file, store

RECORDS_FORMAT = 2
RECORDS_FOLDER, CACHE_FOLDER = "records", ".cache"
DATABASE_FILE = "term.db"


@dataclass(frozen=True)
class Index:
    """`course` is where the course folder was: seen from the output folder, and in full."""

    course: tuple[str, ...] = ()
    runs: list[object] | None = None  # only format 1 has them here


def index_path(out: Path) -> Path:
    return out / RECORDS_FOLDER / "index.json"


def read_index(out: Path) -> Index | None:
    return load(index_path(out), Index, RECORDS_FORMAT) if index_path(out).exists() else None


def write_index(out: Path, course: tuple[str, ...]) -> None:
    store(index_path(out), {"course": course}, version=RECORDS_FORMAT)


def ways_to(target: Path, out: Path) -> tuple[str, ...]:
    """Paths that find `target` again if the output folder moves with it, or without it."""
    ways = [str(target.resolve())]
    with suppress(ValueError):  # Windows has no path from one drive to another.
        ways.insert(0, Path(os.path.relpath(target.resolve(), out.resolve())).as_posix())
    return tuple(ways)


class Store:
    """Nothing is kept until `commit`, or the end of the block that opened it."""

    def __init__(self, out: Path, connection: sqlite3.Connection, memo: Memo) -> None:
        self.out, self.memo = out, memo
        self._notebooks = os.fspath(out / RECORDS_FOLDER / "notebooks")
        self.commit = connection.commit
        self.runs = Table(connection, "runs", entries.Run)
        self.signatures = Table(connection, "signatures", entries.Signature)
        self.rows = Table(connection, "roster_rows", entries.RosterRow)
        self.ids = Table(connection, "ids", str)  # by the signature or row that first bore each
        self.attempts = Table(connection, "attempts", entries.Attempt)
        self.set_lessons = Table(connection, "set_lessons", int)  # the run that set each
        # For the built-in course, whose lessons an upgrade can change: the items of each as set.
        self.set_items = Table(connection, "set_items", tuple[str, ...])
        self.settings = Table(connection, "settings", entries.RunSettings)  # by lesson
        self.assessments = Table(connection, "assessments", entries.Assessment)
        self._briefs = Table(connection, "briefs", entries.Brief)
        connection.execute(
            "CREATE TRIGGER IF NOT EXISTS outdate_brief AFTER UPDATE ON assessments"
            " BEGIN DELETE FROM briefs WHERE key = NEW.key; END"
        )
        self.standards = Table(connection, "standards", str)  # of each assessment that can stand
        self.decisions = Table(connection, "decisions", entries.Decision)
        self.marks = Table(connection, "marks", entries.GivenMark)
        self.batches = Table(connection, "batches", batches.Batch)  # by token
        self.merged = Table(connection, "merged", batches.Merged)  # by `Batch.key`
        self.clashes = Table(connection, "clashes", batches.Clash)
        self.standings = Table(connection, "standings", entries.Standing)
        self.moves = Table(connection, "moves", entries.Move)

    def begin_run(self, summary: str) -> entries.Run:
        run = entries.Run(self.runs.next_number(), uuid4().hex, datetime.now(UTC), summary)
        self.runs.put(run.number, run)
        return run

    def briefs(self) -> dict[str, entries.Brief]:
        """Of every assessment. One that is new, or has changed, is read for it."""
        briefs = self._briefs.all()
        for key in self.assessments.all_keys() - briefs.keys():
            if stored := self.assessments.get(key):
                digest = hashlib.sha256(encode(stored)).digest()
                briefs[key] = entries.Brief(digest, stored.work.learner_id)
                self._briefs.put(key, briefs[key])
        return briefs

    def _place(self, digest: str) -> str:
        return f"{self._notebooks}/{digest[:2]}/{digest}.ipynb"

    def notebook_path(self, digest: str) -> Path:
        return Path(self._place(digest))

    def has_notebook(self, digest: str, size: int) -> bool:
        try:  # a term asks thousands of times, and a Path is slow to make
            return os.stat(self._place(digest)).st_size == size  # noqa: PTH116
        except FileNotFoundError:
            return False

    def keep_notebook(self, content: bytes) -> str:
        """Store a notebook, once however often it comes, and return its digest."""
        digest = hashlib.sha256(content).hexdigest()
        if not self.has_notebook(digest, len(content)):
            replace_file(self.notebook_path(digest), content)
        return digest


@contextmanager
def sole_use(out: Path) -> Iterator[None]:
    (out / CACHE_FOLDER).mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(out / CACHE_FOLDER / "lock")
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        raise UserError(f"Another `grade` is writing to {out}. Wait for it to finish.") from None
    try:
        yield
    finally:
        lock.release()


@contextmanager
def open_store(out: Path) -> Iterator[Store]:
    path, index = out / RECORDS_FOLDER / DATABASE_FILE, read_index(out)
    if index and index.runs is None and not path.exists():
        raise UserError(f"{path} is missing. Restore it from a copy: it holds the whole term.")
    try:
        with open_database(path) as connection, open_memo(out / CACHE_FOLDER / "memo.db") as memo:
            yield Store(out, connection, memo)
    except sqlite3.OperationalError as error:
        raise UserError(f"{path} cannot be used ({error}).") from None
    except DAMAGE as error:
        raise UserError(f"{path} is damaged ({error}). Restore it from a copy.") from None
