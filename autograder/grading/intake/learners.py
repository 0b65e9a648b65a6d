"""Giving each sender one id, which is the roster's where the roster knows them."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from autograder.grading.intake.downloads import Origin
from autograder.grading.intake.roster import Enrolled, name_key
from autograder.grading.model import Learner, Notice

Sender = tuple[str, str]  # a system, and its id for them
_UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f]|[. ]+$|^[. ]+')
_MAX_ID_BYTES = 200


@dataclass(frozen=True)
class Register:
    senders: dict[Sender, Learner]
    learners: list[Learner]
    notices: list[Notice]


def sender_of(origin: Origin) -> Sender:
    return origin.system, origin.system_id


def _own_id(origin: Origin) -> str:
    """A number alone tells a reader nothing, and a name alone may be two people's."""
    is_numbered = origin.system not in ("", "blackboard")
    return f"{origin.name}_{origin.system_id}" if is_numbered and origin.name else origin.system_id


def _free_id(wanted: str, taken: set[str]) -> str:
    """Safe as a file name, and unique even where letter case is ignored."""
    safe = _UNSAFE.sub("_", wanted).encode("utf-8")[-_MAX_ID_BYTES:].decode("utf-8", "ignore")
    free, copy = safe, 1
    while free.casefold() in taken:
        copy += 1
        free = f"{safe}-{copy}"
    taken.add(free.casefold())
    return free


def _rows_for(
    origins: Sequence[Origin], roster: Sequence[Enrolled]
) -> dict[Origin, list[Enrolled]]:
    """The rows that each sender could be: by id, or failing that by full name."""
    by_id, by_name = defaultdict(list), defaultdict(list)
    for row in roster:
        for key in row.ids:
            by_id[key].append(row)
        for key in row.name_keys:
            by_name[key].append(row)
    rows = {}
    for origin in origins:
        # Moodle's number belongs to the assignment, so it is not any user's id.
        key = f"participant {origin.system_id}" if origin.system == "moodle" else origin.system_id
        rows[origin] = by_id[key.casefold()] or by_id[_own_id(origin).casefold()]
        named = by_name[name_key(origin.name)]
        if named and rows[origin] and not set(named) & set(rows[origin]):
            rows[origin] = rows[origin] + named  # the roster's numbers may not be the system's
    known = {each[0] for each in rows.values() if len(each) == 1}
    for origin in origins:
        named = by_name[name_key(origin.name or origin.system_id)]
        rows[origin] = rows[origin] or [row for row in named if row not in known]
    return rows


def register(first_files: Mapping[Origin, str], roster: Sequence[Enrolled]) -> Register:
    """`first_files` has one origin for each sender, with the name of a file that they sent."""
    possible = _rows_for(list(first_files), roster)
    claims: dict[Enrolled, list[Origin]] = defaultdict(list)
    for origin, rows in possible.items():
        for row in rows:
            claims[row].append(origin)
    senders, notices, matched = {}, [], set()
    taken: set[str] = set()
    for origin, rows in possible.items():
        wanted, name = _own_id(origin), origin.name
        is_certain = len(rows) == 1 and len(claims[rows[0]]) == 1
        if is_certain:
            matched.add(rows[0])
            wanted, name = rows[0].id if origin.system else wanted, rows[0].name or name
        system_id = origin.system_id if origin.system else ""
        learner = Learner(_free_id(wanted, taken), name, origin.system, system_id)
        senders[sender_of(origin)] = learner
        if roster and not is_certain:
            cause = "more than one learner has" if rows else "no row has"
            message = f"{learner.id} was not matched to the roster: {cause} their name or id."
            notices.append(Notice(message, learner.id, needs_attention=True))
        if learner.id != wanted:
            message = f"{wanted!r} is recorded as {learner.id}, which is safe as a file name."
            notices.append(Notice(message, learner.id))
    learners = list(senders.values())
    for row in roster:
        if row not in matched:
            learners.append(learner := Learner(_free_id(row.id, taken), row.name))
            file = first_files[claims[row][0]] if claims[row] else ""
            cause = f"they may have sent {file}" if file else "nothing that was sent matches them"
            message = f"{learner.id} is on the roster, and {cause}."
            notices.append(Notice(message, learner.id, file=file, needs_attention=bool(file)))
    return Register(senders, sorted(learners, key=lambda each: each.id), notices)
