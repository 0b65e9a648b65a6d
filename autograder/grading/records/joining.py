"""The evidence that two signatures, or a signature and a roster's row, are one learner."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from autograder.grading.intake.roster import name_key
from autograder.grading.records.entries import Attempt, RosterRow, Signature


def revealed(signatures: Mapping[str, Signature], attempts: Sequence[Attempt]) -> dict[str, str]:
    """Each nameless signature whose very file came again with a name, and that name's signature."""
    named, nameless = defaultdict(set), []
    for attempt in attempts:
        sender = signatures[attempt.signature].sender
        if not sender.system or not attempt.notebook:
            continue
        upload = attempt.assignment, attempt.notebook
        signs = [(*upload, attempt.file), (*upload, attempt.serial or sender.system_id)]
        if sender.anonymous or not sender.system_id:
            nameless.append((attempt.signature, signs))
        else:
            for sign in signs:
                named[sign].add(attempt.signature)
    found = {key: set().union(*(named[sign] for sign in signs)) for key, signs in nameless}
    return {key: min(others) for key, others in found.items() if len(others) == 1}


def _sharing(pairs: Iterable[tuple[object, str]]) -> Iterable[list[str]]:
    keys = defaultdict(list)
    for shared, key in pairs:
        keys[shared].append(key)
    return keys.values()


def _without_namesakes(keys: list[str], signatures: Mapping[str, Signature]) -> list[str]:
    """Leaves out an assignment's signatures where two senders of one system share the name."""
    ids = defaultdict(set)
    for each in map(signatures.__getitem__, keys):
        ids[each.assignment, each.sender.system].add(each.sender.system_id)
    return [k for k in keys if len(ids[signatures[k].assignment, signatures[k].sender.system]) == 1]


def _evidence(
    signatures: Mapping[str, Signature], rows: Mapping[str, RosterRow]
) -> Iterator[Sequence[str]]:
    """Keys that belong together, the surest first."""
    yield from ((key, *each.rows) for key, each in signatures.items())
    yield from _sharing((each.former_id, key) for key, each in signatures.items() if each.former_id)
    senders = {key: each.sender for key, each in signatures.items()}
    stable = {key: sender for key, sender in senders.items() if sender.is_stable}
    yield from _sharing(((each.system, each.system_id), key) for key, each in stable.items())
    # One learner's row in two rosters. Bare numbers may be alike by chance, so names must agree.
    yield from _sharing(
        ((alias, name if alias.isdigit() else ""), key)
        for key, row in rows.items()
        for alias in row.enrolled.ids
        for name in row.enrolled.name_keys or [""]
    )
    # Late work in a folder that has the learner's id for its name.
    for keys in _sharing(
        ((each.former_id or each.sender.label).casefold(), key)
        for key, each in signatures.items()
        if each.former_id or not each.sender.anonymous
    ):
        if any(not senders[key].system or signatures[key].former_id for key in keys):
            yield _without_namesakes(keys, signatures)
    for keys in _sharing(
        ((each.system, each.system_id, signatures[key].assignment), key)
        for key, each in senders.items()
        if each.system_id and key not in stable
    ):
        if any(senders[key].anonymous or signatures[key].former_id for key in keys):
            yield keys
    for keys in _sharing(
        ((each.system, name_key(each.name)), key)
        for key, each in senders.items()
        if each.name and key not in stable and not each.anonymous and not signatures[key].possible
    ):
        yield _without_namesakes(keys, signatures)


def join(
    signatures: Mapping[str, Signature],
    rows: Mapping[str, RosterRow],
    certain: Iterable[Sequence[str]],
) -> list[list[str]]:
    """Each learner's keys. Only what is `certain` joins two rows of one roster."""
    alone = {key: each for key, each in signatures.items() if not each.group}
    order = {key: number for number, key in enumerate([*alone, *rows])}
    members = {key: [key] for key in order}
    rosters = {key: {rows[key].roster} if key in rows else set() for key in order}

    def merge(keys: Sequence[str], is_certain: bool) -> None:
        keys = [key for key in keys if key in members]
        for key in keys[1:]:
            first, other = members[keys[0]], members[key]
            if first is not other and (is_certain or not rosters[first[0]] & rosters[other[0]]):
                rosters[first[0]] |= rosters[other[0]]
                first += other
                members.update(dict.fromkeys(other, first))

    evidence = list(_evidence(alone, rows))
    for keys in certain:
        merge(keys, is_certain=True)
    for keys in evidence:
        merge(keys, is_certain=False)
    groups = [
        sorted(keys, key=order.__getitem__) for key, keys in members.items() if key == keys[0]
    ]
    return sorted(groups, key=lambda keys: order[keys[0]])
