"""What need not be worked out again. Deleting it costs only time.

Each value lies beside a digest of all that it was made from, this package's code included, so
nothing ever has to be told that it is out of date.
"""

import hashlib
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from autograder.grading.database import DAMAGE, Table
from autograder.grading.run.standard import files_fingerprint
from autograder.sandbox.messages import encode

T = TypeVar("T")
_ENGINE = Path(__file__).parents[1]
_decoder: Callable[[Any], msgspec.msgpack.Decoder[Any]] = cache(msgspec.msgpack.Decoder)


def engine_fingerprint() -> str:
    return files_fingerprint((_ENGINE,))


def stamp_of(inputs: object) -> bytes:
    """Quicker than `digest`, and blind to time zones. Sets must be sorted first."""
    return hashlib.sha256(encode((engine_fingerprint(), inputs))).digest()


def _decoded(stored: bytes, kind: type[T]) -> T:
    value: T = _decoder(kind).decode(stored)
    return value


class Memo:
    """A slot holds one value, the latest. A damaged file is started afresh."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self._open()
        except DAMAGE:
            self._start_afresh()

    def _open(self) -> None:
        self._connection = sqlite3.connect(self._path)
        self._connection.execute("BEGIN")
        self._table = Table(self._connection, "parts", tuple[bytes, bytes])

    def _start_afresh(self) -> None:
        self._connection.close()
        self._path.unlink(missing_ok=True)
        self._open()

    def recall(self, slot: str, inputs: object, kind: type[T]) -> T | None:
        """What was kept in this slot, if `inputs` and the code were the same then."""
        try:
            known = self._table.get(slot)
            return _decoded(known[1], kind) if known and known[0] == stamp_of(inputs) else None
        except (*DAMAGE, UnicodeDecodeError):
            self._start_afresh()
            return None

    def keep(self, slot: str, inputs: object, value: object) -> None:
        try:
            self._table.put(slot, (stamp_of(inputs), encode(value)))
        except DAMAGE:
            self._start_afresh()

    def get(self, slot: str, inputs: object, kind: type[T], make: Callable[[], T]) -> T:
        """What `make` returns, as it is after being stored, whether or not it had to be called."""
        if (known := self.recall(slot, inputs, kind)) is not None:
            return known
        self.keep(slot, inputs, made := make())
        return _decoded(encode(made), kind)

    def close(self) -> None:
        with suppress(*DAMAGE):
            self._connection.commit()
        self._connection.close()


@contextmanager
def open_memo(path: Path) -> Iterator[Memo]:
    """All that is kept is true of its inputs, so it is saved however the block ends."""
    memo = Memo(path)
    try:
        yield memo
    finally:
        memo.close()
