"""Parts of pages that need not be made again. Deleting it costs only time."""

import hashlib
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec

from autograder.grading.database import DAMAGE, Table, open_database
from autograder.grading.records.store import CACHE_FOLDER
from autograder.grading.run.standard import files_fingerprint
from autograder.sandbox.messages import encode

T = TypeVar("T")
_ENGINE = Path(__file__).parents[2]


class Memo:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._table = Table(connection, "parts", tuple[bytes, bytes])
        self._code = files_fingerprint((_ENGINE,)).encode()

    def get(self, slot: str, inputs: object, kind: type[T], make: Callable[[], T]) -> T:
        """What `make` returned last time for this slot, if `inputs` and the code are the same."""
        stamp = hashlib.sha256(self._code + encode(inputs)).digest()
        known = self._table.get(slot)
        if known and known[0] == stamp:
            return msgspec.msgpack.decode(known[1], type=kind)
        made = make()
        self._table.put(slot, (stamp, encode(made)))
        return made


@contextmanager
def open_memo(out: Path) -> Iterator[Memo]:
    path = out / CACHE_FOLDER / "pages.db"
    try:
        with closing(sqlite3.connect(path)) as connection:
            is_whole = connection.execute("PRAGMA quick_check").fetchone() == ("ok",)
    except DAMAGE:
        is_whole = False
    if not is_whole:
        path.unlink()
    with open_database(path) as connection:
        yield Memo(connection)
