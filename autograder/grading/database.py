"""Frozen dataclasses kept by key in SQLite, so that a kill leaves the last commit whole."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from autograder.sandbox.messages import encode

T = TypeVar("T")
DAMAGE = (sqlite3.DatabaseError, msgspec.DecodeError)


class Table(Generic[T]):
    """Values come back in the order in which their keys were first put."""

    def __init__(self, connection: sqlite3.Connection, name: str, kind: type[T]) -> None:
        self._run, self._name = connection.execute, name
        self._decode = msgspec.msgpack.Decoder(kind).decode
        self._run(f"CREATE TABLE IF NOT EXISTS {name} (key TEXT PRIMARY KEY, value BLOB NOT NULL)")

    def get(self, key: object) -> T | None:
        row = self._run(f"SELECT value FROM {self._name} WHERE key = ?", [str(key)]).fetchone()
        return self._decode(row[0]) if row else None

    def put(self, key: object, value: T) -> None:
        self._run(
            f"INSERT INTO {self._name} VALUES (?1, ?2) ON CONFLICT (key) DO UPDATE SET value = ?2",
            [str(key), encode(value)],
        )

    def append(self, value: T) -> None:
        self.put(self.next_number(), value)

    def remove(self, key: object) -> None:
        self._run(f"DELETE FROM {self._name} WHERE key = ?", [str(key)])

    def next_number(self) -> int:
        """The key for a new value, in a table that is numbered from 1 and never loses one."""
        return int(self._run(f"SELECT coalesce(max(rowid), 0) + 1 FROM {self._name}").fetchone()[0])

    def all_keys(self) -> set[str]:
        return {key for (key,) in self._run(f"SELECT key FROM {self._name}")}

    def all(self) -> dict[str, T]:
        rows = self._run(f"SELECT key, value FROM {self._name} ORDER BY rowid")
        return {key: self._decode(value) for key, value in rows}


@contextmanager
def open_database(path: Path) -> Iterator[sqlite3.Connection]:
    """What is left uncommitted is saved if the block ends well, and dropped if it raises."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("BEGIN")  # or each new table would wait for the disk
        yield connection
