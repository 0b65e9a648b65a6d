"""The files in a folder or a zip, listed alike. Nothing is unpacked under its own name."""

import io
import os
import re
import stat
import time
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO

from autograder.errors import UserError
from autograder.storage import FileState, file_state

MEGABYTE = 1_000_000
MAX_NOTEBOOK_BYTES = 50 * MEGABYTE
# What reading a damaged member of a zip can raise.
READ_ERRORS = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, ValueError, zlib.error)
_CLUTTER = frozenset({"__macosx", "__pycache__", "thumbs.db", "desktop.ini"})
_ESCAPES = re.compile(r"^/|^[A-Za-z]:/|(?:^|/)\.\.(?:/|$)")
_LINK = "it is a link, and links are not followed"
_NAMES_ARE_UTF8 = 0x800
_BUFFER_BYTES = 4096  # naming it saves asking the system about each file
_CLOCK_TICK_SECONDS = 2  # of the coarsest file systems


@dataclass(frozen=True)
class Limits:
    files: int
    unpacked_bytes: int


CLASS_LIMITS = Limits(files=200_000, unpacked_bytes=20_000 * MEGABYTE)
LEARNER_LIMITS = Limits(files=5_000, unpacked_bytes=200 * MEGABYTE)


class RefusedArchive(UserError):
    """The message is the cause, worded to follow the file's name."""


@dataclass(frozen=True, eq=False)
class Entry:
    """A file, an empty folder, or something that will not be read because of a `problem`."""

    parts: tuple[str, ...]
    size: int = 0
    open: Callable[[], IO[bytes]] = io.BytesIO
    is_folder: bool = False
    problem: str = ""
    state: FileState = ()  # if there is one, any change of the content changes it

    @property
    def name(self) -> str:
        return "/".join(self.parts)

    def has_suffix(self, *suffixes: str) -> bool:
        return not self.is_folder and self.parts[-1].lower().endswith(suffixes)

    @property
    def may_hold_work(self) -> bool:
        return self.has_suffix(".ipynb", ".zip")

    def read(self, at_most: int) -> bytes:
        with self.open() as file:
            return file.read(at_most)


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name.lower() in _CLUTTER


def _clean(name: str) -> str:
    """macOS writes accents as separate marks, and Linux allows names that are not text."""
    if name.isascii():
        return name
    return unicodedata.normalize("NFC", name.encode("utf-8", errors="replace").decode("utf-8"))


def _open(path: str) -> IO[bytes]:
    return open(path, "rb", _BUFFER_BYTES)  # noqa: PTH123 (a Path is slow to make)


def file_entry(path: Path | os.DirEntry[str], *folders: str) -> Entry:
    found = path.stat()
    # A file that was just written could change again within the tick. Windows has no time of
    # change that a copy cannot set back.
    is_settled = os.name == "posix" and found.st_ctime < time.time() - _CLOCK_TICK_SECONDS
    state = file_state(found) if is_settled else ()
    opener = partial(_open, os.fspath(path))
    return Entry((*folders, _clean(path.name)), found.st_size, opener, state=state)


def _walk(root: str, skip: str) -> Iterator[Entry]:
    waiting: list[tuple[str, tuple[str, ...]]] = [(root, ())]
    while waiting:
        folder, parts = waiting.pop()
        try:
            children = [child for child in os.scandir(folder) if not _is_clutter(child.name)]
        except OSError as error:
            if not parts:
                raise
            yield Entry(parts, is_folder=True, problem=f"it cannot be opened ({error.strerror})")
            continue
        if parts and not children:
            yield Entry(parts, is_folder=True)
        for child in children:
            place = (*parts, _clean(child.name))
            if child.is_symlink():
                yield Entry(place, is_folder=Path(child).is_dir(), problem=_LINK)
            elif child.is_file():
                yield file_entry(child, *parts)
            elif not child.is_dir():
                yield Entry(place, problem="it is not an ordinary file")
            elif child.path != skip:
                waiting.append((child.path, place))


def folder_entries(root: Path, skip: Path | None = None) -> list[Entry]:
    entries = []
    for entry in _walk(str(root.resolve()), str(skip.resolve()) if skip else ""):
        entries.append(entry)
        if len(entries) > CLASS_LIMITS.files:
            raise UserError(f"{root} holds more than {CLASS_LIMITS.files:,} files, the limit.")
    return sorted(entries, key=lambda entry: entry.parts)


def _member_name(member: zipfile.ZipInfo) -> str:
    name = member.filename
    if not member.flag_bits & _NAMES_ARE_UTF8:
        # The Finder and `zip` write UTF-8 without saying so.
        recoded = name.encode("cp437", errors="replace").decode("utf-8", errors="replace")
        name = name if "\ufffd" in recoded else recoded
    return _clean(name).replace("\\", "/")


def open_zip(file: IO[bytes]) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(file)
    except READ_ERRORS as error:
        raise RefusedArchive(f"it is damaged or is not a zip ({error})") from None


def zip_entries(archive: zipfile.ZipFile, limits: Limits) -> list[Entry]:
    """Sizes are the stated ones, and zipfile never gives more bytes than were stated."""
    members = archive.infolist()
    if len(members) > limits.files:
        raise RefusedArchive(f"it holds {len(members):,} files; the limit is {limits.files:,}")
    unpacked = sum(member.file_size for member in members)
    if unpacked > limits.unpacked_bytes:
        raise RefusedArchive(f"it unpacks to {over_limit(unpacked, limits.unpacked_bytes)}")
    entries = []
    for member in members:
        name = _member_name(member)
        if _ESCAPES.search(name):
            raise RefusedArchive(f"the path {name!r} in it leads outside the archive")
        parts = tuple(part for part in name.split("/") if part not in ("", "."))
        if parts and not any(map(_is_clutter, parts)):
            entry = Entry(parts, member.file_size, partial(archive.open, member), name[-1] == "/")
            if stat.S_ISLNK(member.external_attr >> 16):
                entry = replace(entry, problem=_LINK)
            elif member.flag_bits & 1:
                entry = replace(entry, problem="it is protected by a password")
            elif member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                # zipfile cannot bound how much memory the other methods take.
                entry = replace(entry, problem="it is not compressed by Deflate, the usual method")
            entries.append(entry)
    parents = {entry.parts[:depth] for entry in entries for depth in range(len(entry.parts))}
    listed = (entry for entry in entries if not (entry.is_folder and entry.parts in parents))
    return sorted(listed, key=lambda entry: entry.parts)


def over_limit(size: int, limit: int) -> str:
    return f"{-(-size // MEGABYTE):,} MB; the limit is {limit // MEGABYTE:,} MB"
