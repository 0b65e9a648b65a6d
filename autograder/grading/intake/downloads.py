"""What the names in a bulk download say about who sent a file, and when."""

import os
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import datetime

from dateutil import parser as dates

_CANVAS = re.compile(
    r"(?:(?!late_)(?P<name>\D.*?)_)??(?P<late>late_)?(?P<id>[1-9]\d*)_(?P<attachment>[1-9]\d*)_.+",
    re.IGNORECASE,
)
_MOODLE = re.compile(r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_.*)?")
_BLACKBOARD = re.compile(
    r"(?P<prefix>.+?_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:(?P<receipt>\.txt)|_.+)"
)
_BRIGHTSPACE = re.compile(
    r"(?P<id>\d+)-\d+ - (?P<name>.+?) - (?P<date>[^-]*?\d{4}),?\s+"
    r"(?P<hour>\d{1,2})[:_.]?(?P<minute>\d\d)(?:\s*(?P<half>[AP]M))?(?: - .+|\s*\(\d+\))?",
    re.IGNORECASE,
)
_RECEIPT_NAME = re.compile(r"[^:\n]+:\s*(?P<name>.*?)\s*\((?P<id>[^()\n]+)\)\s*$", re.MULTILINE)


@dataclass(frozen=True)
class Origin:
    """Who sent a file. For a plain folder, `system` is empty and `system_id` is its name."""

    system: str
    system_id: str
    name: str = ""
    submitted_at: datetime | None = None
    serial: int = 0  # grows with each upload, where there is no time
    marked_late: bool = False
    is_receipt: bool = False
    problem: str = ""


def _timed(system: str, who: str, name: str, time: str, is_receipt: bool = False) -> Origin:
    try:
        return Origin(system, who, name, dates.parse(time), is_receipt=is_receipt)
    except (ValueError, OverflowError):
        problem = f"the time in its name, {time!r}, cannot be read"
        return Origin(system, who, name, is_receipt=is_receipt, problem=problem)


def _blackboard_users(
    found: Collection[re.Match[str]], read: Callable[[str], str], lessons: Collection[str]
) -> dict[str, tuple[str, str]]:
    """Split each `<assignment>_<username>`, although either half may hold underscores."""
    prefixes = sorted({match["prefix"] for match in found})
    users, assignments = {}, {f"{stem}_" for stem in lessons}
    for match in found:
        signed = _RECEIPT_NAME.match(read(match.string)) if match["receipt"] else None
        if signed and match["prefix"].endswith(f"_{signed['id']}"):
            users[match["prefix"]] = signed["id"], signed["name"]
            assignments.add(match["prefix"].removesuffix(signed["id"]))
    shared = os.path.commonprefix(prefixes)  # noqa: RUF071 (these are not paths)
    for prefix in prefixes:
        known = max((each for each in assignments if prefix.startswith(each)), key=len, default="")
        assignment = known or shared[: shared.rfind("_") + 1] or prefix[: prefix.rfind("_") + 1]
        users.setdefault(prefix, (prefix.removeprefix(assignment), ""))
    return users


def read_names(
    names: Mapping[str, bool], read: Callable[[str], str], lessons: Collection[str]
) -> dict[str, Origin]:
    """The origin of each name in one folder that follows some system's pattern.

    `names` says whether each is a folder, and `read` gives the start of a named file.
    """
    blackboard = {name: match for name in names if (match := _BLACKBOARD.fullmatch(name))}
    users = _blackboard_users(blackboard.values(), read, lessons)
    origins = {}
    for name, is_folder in names.items():
        if match := blackboard.get(name):
            time = "{}-{}-{} {}:{}:{}".format(*match["time"].split("-"))
            who, full_name = users[match["prefix"]]
            origins[name] = _timed("blackboard", who, full_name, time, bool(match["receipt"]))
        elif match := _MOODLE.fullmatch(name):
            origins[name] = Origin("moodle", match["id"], match["name"])
        elif match := _BRIGHTSPACE.fullmatch(name):
            time = f"{match['date']} {match['hour']}:{match['minute']} {match['half'] or ''}"
            origins[name] = _timed("brightspace", match["id"], match["name"], time.strip())
        elif not is_folder and (match := _CANVAS.fullmatch(name)):
            origins[name] = Origin(
                "canvas",
                match["id"],
                match["name"] or "",
                serial=int(match["attachment"]),
                marked_late=bool(match["late"]),
            )
    return origins
