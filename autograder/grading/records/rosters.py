"""Remembering rosters, and what they say of the senders of every week."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

from autograder.grading.intake.roster import Enrolled
from autograder.grading.intake.senders import Match, Sender, match_roster
from autograder.grading.records.entries import RosterRow, Signature
from autograder.grading.records.store import Store
from autograder.storage import digest


def row_key(row: Enrolled) -> str:
    return digest("row", row.id.casefold())


def latest_roster(store: Store) -> list[Enrolled]:
    rows = store.rows.all().values()
    latest = max((row.roster for row in rows), default=0)
    return [row.enrolled for row in rows if row.roster == latest]


def keep_roster(store: Store, roster: Sequence[Enrolled], run: int) -> None:
    """A roster replaces the earlier ones that share a learner with it, and adds to the others."""
    known, has_sections = store.rows.all(), any(row.section for row in roster)
    ids = frozenset().union(*(row.ids for row in roster))
    replaced = {row.roster for row in known.values() if row.enrolled.ids & ids}
    for key, row in known.items():
        if row.roster in replaced and not row.dropped:
            store.rows.put(key, replace(row, dropped=True))
    for each in roster:
        earlier = known.get(row_key(each))
        # An id that only an earlier roster gave is still theirs, unless this one gives it away.
        former = earlier.enrolled.ids - ids if earlier else frozenset()
        section = earlier.enrolled.section if earlier and not has_sections else each.section
        enrolled = replace(each, ids=each.ids | former, section=section)
        store.rows.put(row_key(each), RosterRow(enrolled, run))


def _takes(signature: Signature, match: Match, is_asked: bool) -> bool:
    """Whether a roster may change a match. Names and groups change, and earlier work stays put."""
    if not signature.rows or not match.rows:
        return not signature.rows
    if signature.group or match.group:
        return is_asked or not signature.group
    sender, (row,) = signature.sender, match.rows
    by_id = sender.is_stable and sender.system_id.casefold() in row.ids
    return by_id or signature.rows == (row_key(row),)


def match_signatures(store: Store, roster: Sequence[Enrolled], regroup: Collection[str]) -> None:
    """Hold every assignment's senders to the roster. Groups change only in `regroup`'s."""
    by_assignment: dict[str, dict[str, Signature]] = defaultdict(dict)
    for key, signature in store.signatures.all().items() if roster else ():
        by_assignment[signature.assignment][key] = signature
    keys = {row.id: row_key(row) for row in roster}
    for assignment, signatures in by_assignment.items():
        # Senders of one assignment may be one learner, as with a folder of late work or a new
        # surname. They are rivals for a row only if a download could hold them both.
        rivals: dict[object, list[dict[str, Sender]]] = defaultdict(list)
        for each in signatures.values():
            sender = each.sender
            rounds = rivals[sender.system, sender.anonymous, bool(each.former_id)]
            free = next((r for r in rounds if sender.system_id not in r), None)
            if free is None:
                rounds.append(free := {})
            free[sender.system_id] = sender
        matches: dict[Sender, Match] = {}
        for rounds in rivals.values():
            for senders in rounds:
                matches |= match_roster(senders.values(), roster)
        for key, signature in signatures.items():
            match = matches[signature.sender]
            if _takes(signature, match, assignment in regroup):
                matched = replace(
                    signature,
                    rows=tuple(keys[row.id] for row in match.rows),
                    group=match.group,
                    possible=tuple(keys[row.id] for row in match.possible),
                    doubt=match.doubt,
                )
                if matched != signature:
                    store.signatures.put(key, matched)
