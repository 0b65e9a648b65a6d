"""Files that are whole or absent, and stored data that says which format it is in."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import msgspec

from autograder.errors import UserError

# Every later release reads every earlier format: add fields with defaults, and never rename one.
# This is the format of a course's files. An output folder's records count their own.
FORMAT = 1

T = TypeVar("T")
FileState = tuple[int, ...]


class _Stored(msgspec.Struct):
    format: int
    data: object


def digest(*parts: object) -> str:
    """A short name for values whose `repr` is the same in every process."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:32]


def file_state(found: os.stat_result) -> FileState:
    """Numbers that change when a file is written or replaced, but for the clock's coarseness."""
    inode = found.st_ino % 2**63  # Windows has some of 128 bits
    return found.st_size, inode, found.st_mtime_ns % 2**63, found.st_ctime_ns % 2**63


@contextmanager
def replacing(path: Path, private: bool = False) -> Iterator[Path]:
    """Where to write, so that a reader, or a killed run, finds the old file or the new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_name(f".{path.name}.part")
    if private:
        unfinished.touch(0o600)
    try:
        yield unfinished
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def as_bytes(text: str) -> bytes:
    """A file's name, or a learner's notebook, can hold half of a surrogate pair."""
    return text.encode("utf-8", "replace")


def replace_file(path: Path, content: str | bytes, private: bool = False) -> None:
    data = as_bytes(content) if isinstance(content, str) else content
    with replacing(path, private) as unfinished:
        unfinished.write_bytes(data)


def as_stored(data: object, version: int = FORMAT) -> str:
    return json.dumps(msgspec.to_builtins(_Stored(version, data)), ensure_ascii=False)


def store(path: Path, data: object, private: bool = False, version: int = FORMAT) -> None:
    replace_file(path, as_stored(data, version), private)


def load(path: Path, kind: type[T], newest: int = FORMAT) -> T:
    try:
        # The standard library's JSON keeps the nan and inf that a wrong answer produces.
        stored = msgspec.convert(json.loads(path.read_bytes()), _Stored)
        if stored.format > newest:
            raise UserError(f"{path} comes from a later release. Update transformer-course.")
        return msgspec.convert(stored.data, kind)
    except (ValueError, msgspec.ValidationError) as error:
        raise UserError(f"{path} is damaged ({error}). Restore it from a copy.") from None
