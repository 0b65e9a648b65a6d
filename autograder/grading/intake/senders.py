"""Who sent a file, as a download names them, and which rows of the roster that is."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from autograder.grading.intake.roster import Enrolled, name_key


@dataclass(frozen=True)
class Sender:
    """A learner or a group: a download names both alike, and only a roster tells them apart.

    For a plain folder or a loose file, `system` is empty and `system_id` is its name.
    """

    system: str  # "canvas", "moodle", "blackboard" or "brightspace"
    system_id: str  # empty where the download gives none, as for Moodle's default group
    name: str = ""
    anonymous: bool = False

    @property
    def is_stable(self) -> bool:
        """Whether `system_id` stands for the same sender in other assignments."""
        return bool(self.system_id) and not self.anonymous and self.system != "moodle"

    @property
    def label(self) -> str:
        """A number alone tells a reader nothing, and a name alone may be two people's."""
        if self.system in ("", "blackboard"):
            return self.system_id
        return "_".join(part for part in (self.name, self.system_id) if part)


@dataclass(frozen=True)
class Match:
    """What a roster says of a sender. With no `rows` they are unmatched, and `doubt` says why."""

    rows: tuple[Enrolled, ...] = ()  # one learner, or every member of `group`
    group: str = ""
    possible: tuple[Enrolled, ...] = ()  # the rows that an unmatched sender may be
    doubt: str = ""  # worded to follow the sender's label; a matched sender may have one too


class _Lookup:
    def __init__(self, roster: Iterable[Enrolled]) -> None:
        self.ids: dict[str, list[Enrolled]] = defaultdict(list)
        self.participants: dict[str, list[Enrolled]] = defaultdict(list)
        self.names: dict[str, list[Enrolled]] = defaultdict(list)
        self.groups: dict[str, list[Enrolled]] = defaultdict(list)
        for row in roster:
            for index, keys in (
                (self.ids, row.ids),
                (self.participants, [row.participant]),
                (self.names, row.name_keys),
                (self.groups, [name_key(row.group)]),
            ):
                for key in filter(None, keys):
                    index[key].append(row)

    def by_id(self, sender: Sender) -> list[Enrolled]:
        named = self.names[name_key(sender.name)]
        if sender.system == "moodle":
            # The number may be a group's, so it counts only where the name agrees.
            rows = self.participants[sender.system_id]
            rows = [row for row in rows if sender.anonymous or row in named]
        else:
            rows = [] if sender.anonymous else self.ids[sender.system_id.casefold()]
        rows = rows or self.ids[sender.label.casefold()]
        if named and rows and not set(named) & set(rows):
            return rows + named  # the roster's numbers may not be the system's
        return rows

    def members(self, sender: Sender) -> list[Enrolled]:
        """The members of the group that the sender's name stands for, if it does."""
        rows = [] if sender.anonymous else self.groups[name_key(sender.name or sender.system_id)]
        if sender.system != "canvas":
            return rows
        # Canvas gives one member's id, which tells apart groups whose names it spells alike.
        member = self.ids[sender.system_id]
        if len(member) == 1 and (member[0] in rows or not rows):
            return [row for row in rows if row.group == member[0].group]
        return [] if member else rows


def _has_other_name(sender: Sender, row: Enrolled) -> bool:
    return bool(sender.name and row.name) and name_key(sender.name) not in row.name_keys


def _shares_a_name(sender: Sender, row: Enrolled) -> bool:
    words = tuple(filter(None, map(name_key, row.name.split())))
    return name_key(sender.name).startswith(words) or name_key(sender.name).endswith(words)


def _alone(
    sender: Sender, rows: list[Enrolled], claims: Counter[Enrolled], has_groups: bool
) -> Match:
    if len(rows) == 1 and claims[rows[0]] == 1:
        (row,) = rows
        is_new_surname = not has_groups and _shares_a_name(sender, row)
        if sender.system == "canvas" and _has_other_name(sender, row) and not is_new_surname:
            doubt = (
                f"has the id of {row.name} and another name. If it is a group's, its other "
                "members get the work once the roster has a column called group"
            )
            return Match((row,), doubt=doubt)
        return Match((row,))
    if rows:
        cause = "more than one learner has their name or id"
    elif sender.anonymous and sender.system == "moodle":
        cause = "they are anonymous, and only the grading worksheet has their number"
    elif sender.anonymous:
        cause = "they are anonymous until the grades are posted"
    else:
        cause = "no row has their name or id"
    return Match(possible=tuple(rows), doubt=f"was not matched to the roster: {cause}")


def match_roster(senders: Collection[Sender], roster: Sequence[Enrolled]) -> dict[Sender, Match]:
    """What the roster says of each sender of one download: by id, group, or else full name."""
    if not roster:
        return dict.fromkeys(senders, Match())
    lookup = _Lookup(roster)
    matches, possible = {}, {}
    for sender in senders:
        rows, members = lookup.by_id(sender), lookup.members(sender)
        # Canvas's id is a member's. Elsewhere, a learner's own id beats a group's name.
        if members and (sender.system == "canvas" or not rows):
            if len({row.group for row in members}) == 1:
                matches[sender] = Match(tuple(members), members[0].group)
            else:
                doubt = "was not matched to the roster: more than one group has that name"
                matches[sender] = Match(possible=tuple(members), doubt=doubt)
        else:
            possible[sender] = rows
    known = {rows[0] for rows in possible.values() if len(rows) == 1}
    for sender, rows in possible.items():
        if not rows and not sender.anonymous:
            named = lookup.names[name_key(sender.name or sender.system_id)]
            possible[sender] = [row for row in named if row not in known]
    claims = Counter(row for rows in possible.values() for row in rows)
    # Where the work is by groups, most senders bear a name that is not their id's.
    renamed = sum(_has_other_name(each, rows[0]) for each, rows in possible.items() if rows)
    has_groups = 2 * renamed > len(possible)
    matches |= {each: _alone(each, rows, claims, has_groups) for each, rows in possible.items()}
    return {sender: matches[sender] for sender in senders}
