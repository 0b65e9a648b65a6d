"""What the names in a bulk download say about who sent a file, and when."""

import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from autograder.grading.intake.canvas_names import Reading, may_be_canvas, read_canvas_names
from autograder.grading.intake.roster import Enrolled
from autograder.grading.intake.senders import Sender

# Moodle turns a name's underscores into spaces, and its default group has no number.
_MOODLE = re.compile(r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+(?:_.*)?")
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
    """Who sent a file, and when."""

    sender: Sender
    submitted_at: datetime | None = None
    serial: int = 0
    marked_late: bool = False
    is_receipt: bool = False
    problem: str = ""  # worded to follow the file's name


def parse_time(text: str) -> datetime:
    from dateutil.parser import parse  # slow to load, and most downloads do without

    return parse(text)


def _timed(sender: Sender, time: str, is_receipt: bool = False) -> Origin:
    try:
        return Origin(sender, parse_time(time), is_receipt=is_receipt)
    except (ValueError, OverflowError):
        problem = f"has no submission time: the time in its name, {time!r}, cannot be read"
        return Origin(sender, is_receipt=is_receipt, problem=problem)


def _from_canvas(readings: Sequence[Reading]) -> Origin:
    first = readings[0]
    if len(readings) == 1:
        return Origin(first.sender, serial=first.attachment, marked_late=first.late)
    users = " or ".join(each.sender.system_id for each in readings)
    problem = f"may be from Canvas's user {users}. Give Canvas's gradebook or groups as --roster"
    return Origin(Sender("canvas", "", readings[-1].sender.label), problem=problem)


def _is_blind(names: Collection[re.Match[str]]) -> bool:
    """Blind marking calls everyone Participant, in the site's language."""
    words = {match["name"] for match in names}
    several = len({match["id"] for match in names}) > 1
    return len(words) == 1 and several and " " not in min(words)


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
    names = {user: name for user, name in users.values() if name}
    return {prefix: (user, names.get(user, "")) for prefix, (user, _) in users.items()}


def may_be_downloaded(name: str) -> bool:
    """Whether `read_names` could find an origin for it, among any other names."""
    patterns = _BLACKBOARD, _MOODLE, _BRIGHTSPACE
    return any(each.fullmatch(name) for each in patterns) or may_be_canvas(name)


def read_names(
    names: Mapping[str, bool],
    read: Callable[[str], str],
    lessons: Collection[str],
    roster: Sequence[Enrolled],
) -> dict[str, Origin]:
    """The origin of each name in one folder that follows some system's pattern.

    `names` says whether each is a folder, and `read` gives the start of a named file.
    """
    blackboard = {name: match for name in names if (match := _BLACKBOARD.fullmatch(name))}
    users = _blackboard_users(blackboard.values(), read, lessons)
    moodle = {name: match for name in names if (match := _MOODLE.fullmatch(name))}
    blind = _is_blind(moodle.values())
    origins = {}
    for name in names:
        if match := blackboard.get(name):
            time = "{}-{}-{} {}:{}:{}".format(*match["time"].split("-"))
            sender = Sender("blackboard", *users[match["prefix"]])
            origins[name] = _timed(sender, time, bool(match["receipt"]))
        elif match := moodle.get(name):
            anonymous = blind or match["name"] == "Participant"
            origins[name] = Origin(Sender("moodle", match["id"] or "", match["name"], anonymous))
        elif match := _BRIGHTSPACE.fullmatch(name):
            time = f"{match['date']} {match['hour']}:{match['minute']} {match['half'] or ''}"
            origins[name] = _timed(Sender("brightspace", match["id"], match["name"]), time.strip())
    rest = [name for name, is_folder in names.items() if not is_folder and name not in origins]
    canvas = read_canvas_names(rest, lessons, roster) if rest else {}
    return origins | {name: _from_canvas(readings) for name, readings in canvas.items()}
