"""Whose each file is, going by where it lies and what it is called."""

import re
import warnings
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import PurePosixPath

from autograder.grading.intake.files import READ_ERRORS, Entry
from autograder.grading.intake.names import Origin, may_be_downloaded, parse_time, read_names
from autograder.grading.intake.roster import Enrolled
from autograder.grading.intake.senders import Sender
from autograder.grading.intake.table import plain
from autograder.grading.model import Notice

_TIMESTAMP = "timestamp.txt"
_AS_NBGRADER_WRITES = re.compile(r"(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d{6})?) UTC", re.ASCII)
EXCHANGE_SECRET = "submission_secret.txt"  # nbgrader adds one, as it does the timestamp
_SUBMITTED = "submitted"
_DOWNLOAD_INDEX = "index.html"  # Brightspace adds one


@dataclass(frozen=True)
class Layout:
    owned: list[tuple[Entry, Origin]]
    notices: list[Notice]


def _start_of(entry: Entry) -> str:
    try:
        return entry.read(1000).decode("utf-8-sig", errors="replace")
    except READ_ERRORS:
        return ""


def _children(entries: Sequence[Entry], depth: int) -> dict[str, list[Entry]]:
    children = defaultdict(list)
    for entry in entries:
        if len(entry.parts) > depth:
            children[entry.parts[depth]].append(entry)
    return children


def _is_inside(entry: Entry, depth: int) -> bool:
    """Whether the entry's part at this depth is a folder."""
    return entry.is_folder or len(entry.parts) > depth + 1


def _downloaded(
    entries: Sequence[Entry],
    depth: int,
    lessons: Collection[str],
    roster: Sequence[Enrolled],
    alone: bool = True,
) -> Iterator[tuple[Entry, Origin]]:
    """The files of bulk downloads, however they are wrapped, and of several side by side."""
    children = _children(entries, depth)
    names = {name: _is_inside(group[0], depth) for name, group in children.items()}
    origins = read_names(names, lambda name: _start_of(children[name][0]), lessons, roster)
    # One such name inside one of many folders is just what a learner called their file.
    if alone or len({origin.sender for origin in origins.values()}) > 1:
        yield from ((entry, origin) for name, origin in origins.items() for entry in children[name])
    else:
        origins = {}
    folders = [name for name, is_folder in names.items() if is_folder and name not in origins]
    for name in folders if depth < 3 and not origins else ():
        yield from _downloaded(
            children[name], depth + 1, lessons, roster, alone and len(folders) == 1
        )


def _is_named_as_a_lesson(name: str, lessons: Collection[str]) -> bool:
    return plain(name).startswith(tuple(map(plain, lessons)))


def _wrapper(entries: Sequence[Entry], depth: int, lessons: Collection[str], zipped: bool) -> str:
    """The folder at this depth that wraps the learners' folders, if there is one."""
    children = _children(entries, depth)
    if _SUBMITTED in children and _is_inside(children[_SUBMITTED][0], depth):
        return _SUBMITTED
    folders = [name for name, group in children.items() if _is_inside(group[0], depth)]
    if len(folders) != 1:
        return ""
    inner = _children([each for each in children[folders[0]] if each.may_hold_work], depth + 1)
    below = [name for name, group in inner.items() if _is_inside(group[0], depth + 1)]
    if _SUBMITTED in below:
        return folders[0]
    if any(_is_named_as_a_lesson(name, lessons) for name in inner):
        strays = len(inner) - len(below)
        learners = sum(not _is_named_as_a_lesson(name, lessons) for name in below)
        return folders[0] if learners > max(1, strays) else ""
    # Zipping a folder wraps it. On disk, a lone folder is more likely to be a lone learner.
    if zipped and depth == 0:
        return folders[0] if below or len(inner) > 1 else ""
    return folders[0] if len(below) > 2 else ""


def _time_in(text: str) -> datetime:
    if usual := _AS_NBGRADER_WRITES.fullmatch(text):  # a term has thousands
        return datetime.fromisoformat(usual[1])
    with warnings.catch_warnings(action="error"):  # an unknown zone is only a warning
        return parse_time(text)


def _stamped(sender: Sender, stamp: Entry | None) -> Origin:
    if stamp is None:
        return Origin(sender)
    text = _start_of(stamp).strip()
    try:
        time = _time_in(text)
    except (ValueError, OverflowError, Warning):
        cause = f"its {_TIMESTAMP}, {text[:40]!r}, cannot be read as a time"
        return Origin(sender, problem=f"has no submission time: {cause}")
    return Origin(sender, time if time.tzinfo else time.replace(tzinfo=UTC))


def _in_folders(entries: Sequence[Entry], depth: int) -> Iterator[tuple[Entry, Origin]]:
    stamps = {entry.parts[:-1]: entry for entry in entries if entry.parts[-1] == _TIMESTAMP}
    for name, theirs in _children(entries, depth).items():
        sender = Sender("", name)
        receipt = Origin(sender, is_receipt=True)
        for entry in (each for each in theirs if _is_inside(each, depth)):
            if entry.parts[-1] in (_TIMESTAMP, EXCHANGE_SECRET):
                yield entry, receipt
                continue
            folders = (entry.parts[:end] for end in range(len(entry.parts) - 1, depth, -1))
            yield entry, _stamped(sender, next(filter(None, map(stamps.get, folders)), None))


def _loose(
    entries: Sequence[Entry], folder: str, lessons: Collection[str]
) -> Iterator[tuple[Entry, Origin]]:
    """Files with no folders: one learner's lessons, or else a file for each learner."""
    stems = {entry: PurePosixPath(entry.name).stem for entry in entries if entry.may_hold_work}
    # `01_some_lesson (1)` beside `01_some_lesson` may be anybody's.
    is_one_learner = all(stem in lessons for stem in stems.values())
    for entry, stem in stems.items():
        yield entry, Origin(Sender("", folder if is_one_learner else stem))


def read_layout(
    entries: list[Entry],
    name: str,
    lessons: Collection[str],
    roster: Sequence[Enrolled],
    zipped: bool,
) -> Layout:
    """`name` is that of the folder or zip that the entries came from."""
    notices = []
    is_download = any(map(may_be_downloaded, {part for each in entries for part in each.parts}))
    owned = list(_downloaded(entries, 0, lessons, roster)) if is_download else []
    work = sum(entry.may_hold_work for entry in entries) if owned else 0
    if owned and 2 * sum(entry.may_hold_work for entry, _ in owned) >= work:
        cause = f"its name does not follow {owned[0][1].sender.system.title()}'s pattern"
        entries = [entry for entry in entries if entry.parts[-1] != _DOWNLOAD_INDEX]
    else:
        cause, depth, inside = "it is not in a learner's folder", 0, entries
        while wrapper := _wrapper(inside, depth, lessons, zipped):
            inside, name = _children(inside, depth)[wrapper], wrapper
            depth += 1
            if wrapper == _SUBMITTED:
                break
        if depth:
            place = "/".join(inside[0].parts[:depth])
            notices.append(Notice(f"The learners were taken from inside {place}/.", file=place))
        if name == _SUBMITTED and depth:
            entries = inside  # the rest is an nbgrader course's own files
        inside = [entry for entry in inside if len(entry.parts) > depth]
        owned = list(_in_folders(inside, depth))
        if not any(entry.may_hold_work for entry, _ in owned):
            loose = [entry for entry in inside if not _is_inside(entry, depth)]
            owned = list(_loose(loose, name, lessons)) or owned
    taken = {entry for entry, _ in owned}
    notices += [
        Notice(
            f"{entry.name} was not graded: {entry.problem or cause}.",
            file=entry.name,
            needs_attention=entry.may_hold_work or bool(entry.problem),
        )
        for entry in entries
        if entry not in taken and (entry.problem or not entry.is_folder)
    ]
    return Layout(owned, notices)
