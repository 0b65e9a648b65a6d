"""Remembering rosters, and what they say of the senders of every week."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

from autograder.grading.intake.roster import Enrolled
from autograder.grading.intake.senders import Match, Sender, match_roster
from autograder.grading.records.entries import RosterRow, Signature
from autograder.grading.records.store import Store
from autograder.storage import digest


def row_key(row: Enrolled) -> str:
    return digest("row", row.id.casefold())


def standing_rosters(store: Store) -> list[list[Enrolled]]:
    """Those that no later one has replaced, such as each section's. The newest is first."""
    by_run = defaultdict(list)
    for row in store.rows.all().values():
        if not row.dropped:
            by_run[row.roster].append(row.enrolled)
    return [by_run[run] for run in sorted(by_run, reverse=True)]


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


def _best_matches(
    senders: Collection[Sender], rosters: Sequence[Sequence[Enrolled]]
) -> dict[Sender, Match]:
    """What the newest roster that knows each sender says of them."""
    said = defaultdict(list)
    for roster in rosters:
        has_names = not all(row.is_anonymous for row in roster)
        for sender, match in match_roster(senders, roster).items():
            said[sender].append(match if has_names or sender.anonymous else Match())
    return {
        sender: max(matches, key=lambda e: (bool(e.rows), bool(e.possible), bool(e.doubt)))
        for sender, matches in said.items()
    }


def match_signatures(store: Store, regroup: Collection[str]) -> None:
    """Hold every assignment's senders to the rosters. Groups change only in `regroup`'s."""
    rosters = standing_rosters(store)
    by_assignment: dict[str, dict[str, Signature]] = defaultdict(dict)
    for key, signature in store.signatures.all().items() if rosters else ():
        by_assignment[signature.assignment][key] = signature
    keys = {row.id: row_key(row) for roster in rosters for row in roster}
    best_matches = cache(
        partial(_best_matches, rosters=rosters)
    )  # most weeks have the same senders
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
                matches |= best_matches(tuple(senders.values()))
        for key, signature in signatures.items():
            match = matches[signature.sender]
            rows = tuple(keys[row.id] for row in match.rows)
            possible = tuple(keys[row.id] for row in match.possible)
            said: dict[str, Any] = {
                "rows": rows,
                "group": match.group,
                "possible": possible,
                "doubt": match.doubt,
            }
            is_news = not said.items() <= vars(signature).items()
            if is_news and _takes(signature, match, assignment in regroup):
                store.signatures.put(key, replace(signature, **said))
