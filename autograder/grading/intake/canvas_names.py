"""Reading `name[_LATE]_user_attachment_file`, whose name and file may hold numbers too."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from statistics import median

from autograder.grading.intake.roster import Enrolled, name_key
from autograder.grading.intake.senders import Sender

_ID = r"[1-9][0-9]{0,19}"
_UPLOAD = rf"(?:(?P<attachment>{_ID})_(?P<file>.+)|(?:text|link)\.html)"
_ANONYMOUS = re.compile(rf"(?P<late>LATE_)?anon_(?P<user>[A-Za-z0-9]{{5}})_{_UPLOAD}")
_AFTER_THE_NAME = re.compile(rf"(?P<late>(?i:late)_)?(?P<user>{_ID})_{_UPLOAD}")
_SMALL = 100  # groups are numbered below this, and users seldom are
_YEARS = range(2000, 2100)


@dataclass(frozen=True)
class Reading:
    """One way to divide a file's name. A text entry or a link has attachment 0."""

    sender: Sender
    attachment: int
    file: str
    late: bool

    @property
    def numbers(self) -> tuple[int, int]:
        return int(self.sender.system_id), self.attachment


def _reading(match: re.Match[str], name: str, anonymous: bool = False) -> Reading:
    sender = Sender("canvas", match["user"], name, anonymous)
    return Reading(sender, int(match["attachment"] or 0), match["file"] or "", bool(match["late"]))


def _readings(name: str) -> list[Reading]:
    if match := _ANONYMOUS.fullmatch(name):
        return [_reading(match, "anon", anonymous=True)]
    readings = []
    for start in (0, *(gap.end() for gap in re.finditer("_", name))):
        who = name[: max(0, start - 1)]
        if re.search(r"_\d+_", who):
            break  # Canvas takes such a number out of a name, but leaves one at either end
        if match := _AFTER_THE_NAME.fullmatch(name, start):
            if match["late"]:
                return [_reading(match, who)]
            readings.append(_reading(match, who))
    # Only a late learner's name can come out empty without leaving its underscore.
    return [each for each in readings if each.sender.name or name.startswith("_")]


def may_be_canvas(name: str) -> bool:
    return bool(_readings(name))


def _nearest(readings: list[Reading], clear: Sequence[Reading]) -> list[Reading]:
    """The readings whose numbers are of the size that the download's other files have."""
    if not clear:
        # A group's number is small, and a site has more attachments than users.
        first, (user, attachment) = readings[0].numbers[0], readings[1].numbers
        return [readings[1 if first < _SMALL and first < user < attachment else 0]]
    usual = [median(each.numbers[place] for each in clear) for place in (0, 1)]
    gaps = [
        sum(abs(math.log10(n / u)) for n, u in zip(each.numbers, usual, strict=True) if n)
        for each in readings
    ]
    return [each for each, gap in zip(readings, gaps, strict=True) if gap < min(gaps) + 0.5]


def _clashing(readings: Iterable[Reading]) -> set[Reading]:
    """In one download, a user has one name and an attachment has one sender."""
    sharing: dict[object, set[Reading]] = defaultdict(set)
    for each in readings:
        sharing[each.sender.system_id].add(each)
        if each.attachment:
            sharing[each.attachment].add(each)
    clashes = (group for group in sharing.values() if len({each.sender for each in group}) > 1)
    return set().union(*clashes)


def read_canvas_names(
    names: Iterable[str], lessons: Collection[str], roster: Sequence[Enrolled]
) -> dict[str, list[Reading]]:
    """For each name that is Canvas's, its reading; or several, if nothing tells them apart."""
    found = {name: readings for name in names if (readings := _readings(name))}
    enrolled = {key: row for row in roster for key in row.ids} if found else {}

    def is_enrolled(reading: Reading) -> bool:
        row = enrolled.get(reading.sender.system_id)
        spelt = name_key(reading.sender.name)
        return row is not None and spelt in {*row.name_keys, name_key(row.group)}

    # A lesson's own number is part of the file's name, never an attachment's.
    for name, readings in found.items():
        whole = [e for e in readings if not f"{e.attachment}_{e.file}".startswith(tuple(lessons))]
        found[name] = [each for each in whole if is_enrolled(each)] or whole
    clear = [readings[0] for readings in found.values() if len(readings) == 1]
    senders = {each.sender for each in clear}
    numbered = [each for each in clear if each.attachment and not each.sender.anonymous]
    for name, readings in found.items():
        if len(readings) > 1:
            known = [each for each in readings if each.sender in senders]
            found[name] = known or _nearest(readings, numbered)
    clashing = _clashing(readings[0] for readings in found.values() if len(readings) == 1)
    return {
        name: readings
        for name, readings in found.items()
        if readings and readings[0] not in clashing and not _is_dated(readings[0])
    }


def _is_dated(reading: Reading) -> bool:
    """`ann_2027_1_attention.ipynb` has a year and a lesson's number, not Canvas's ids."""
    if reading.sender.anonymous or not reading.attachment:
        return False
    return max(reading.numbers) in _YEARS and min(reading.numbers) <= 12 and not reading.late
