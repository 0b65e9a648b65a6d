"""Who is who: the signatures and roster rows that are one learner, and that learner's id.

It is worked out afresh from the records each time, so a corrected roster or an undone decision
leaves nothing behind. Only the ids are remembered, each by the signature or row that first bore it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from autograder.errors import UserError
from autograder.grading.intake.roster import name_key, name_keys
from autograder.grading.model import Learner, Notice
from autograder.grading.records.entries import Attempt, Decision, RosterRow, Signature
from autograder.grading.records.joining import join, revealed
from autograder.grading.records.store import Store

_UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f]|[. ]+$|^[. ]+')
_MAX_ID_BYTES = 200


@dataclass(frozen=True)
class Person:
    learner: Learner
    key: str  # of the signature or row that bears the id
    keys: frozenset[str]  # of all that are theirs
    former_ids: tuple[str, ...]  # what the records once called them too
    signatures: tuple[Signature, ...]
    rows: tuple[RosterRow, ...]
    attempts: tuple[Attempt, ...]

    @property
    def id(self) -> str:
        return self.learner.id

    @cached_property
    def by_lesson(self) -> dict[str, list[Attempt]]:
        """Their attempts, by the lesson that each holds."""
        found: dict[str, list[Attempt]] = {}
        for attempt in self.attempts:
            found.setdefault(attempt.lesson, []).append(attempt)
        return found

    def attempts_at(self, lesson: str) -> Sequence[Attempt]:
        return self.by_lesson.get(lesson, ())

    @property
    def is_anonymous(self) -> bool:
        """Known only by anonymous marking's number, which holds for one assignment."""
        senders = (each.sender.anonymous for each in self.signatures)
        return all(senders) and all(row.enrolled.is_anonymous for row in self.rows)

    @property
    def section(self) -> str:
        """From the newest roster that gives them one."""
        return next(filter(None, (row.enrolled.section for row in reversed(self.rows))), "")


def _free_id(wanted: str, taken: set[str]) -> str:
    """Safe as a file name, and unique even where letter case is ignored."""
    safe = _UNSAFE.sub("_", wanted).encode("utf-8")[-_MAX_ID_BYTES:].decode("utf-8", "ignore")
    free, copy = safe, 1
    while free.casefold() in taken:
        copy += 1
        free = f"{safe}-{copy}"
    taken.add(free.casefold())
    return free


def _wanted_id(
    keys: Sequence[str], signatures: Mapping[str, Signature], rows: Mapping[str, RosterRow]
) -> tuple[str, str]:
    """A key, and the id to give it: a folder's name, or else the roster's id, or the download's."""
    signed = [(key, signatures[key].sender) for key in keys if key in signatures]
    folders = [(key, sender.label) for key, sender in signed if not sender.system]
    listed = sorted((key for key in keys if key in rows), key=lambda key: rows[key].dropped)
    named = sorted(signed, key=lambda each: each[1].anonymous)
    return (
        folders
        + [(key, rows[key].enrolled.id) for key in listed]
        + [(key, sender.label) for key, sender in named]
    )[0]


def _learner(
    student: str, former: Iterable[str], signed: Sequence[Signature], rows: Sequence[RosterRow]
) -> Learner:
    """The newest name stands, and a roster's before a download's."""
    senders = [each.sender for each in signed if not each.sender.anonymous]
    names = [each.name for each in senders] + [row.enrolled.name for row in rows]
    known = [each for each in senders if each.system and each.is_stable] or [
        each.sender for each in signed if each.sender.system
    ]
    aliases = {student, *former, *(each.label for each in senders)}
    return Learner(
        student,
        next(filter(None, reversed(names)), ""),
        *((known[-1].system, known[-1].system_id) if known else ("", "")),
        frozenset(map(str.casefold, aliases)).union(*(row.enrolled.ids for row in rows)),
    )


class People:
    """Making one gives an id to anyone who has none yet."""

    def __init__(
        self, store: Store, attempts: Sequence[Attempt], decisions: Sequence[Decision]
    ) -> None:
        self.signatures, self._rows = store.signatures.all(), store.rows.all()
        named = revealed(self.signatures, attempts)
        for key, other in named.items():
            known = self.signatures[other]
            self.signatures[key] = replace(
                self.signatures[key], rows=known.rows, group=known.group, doubt=known.doubt
            )
        same = [each.learners for each in decisions if each.kind == "same"]
        groups = join(self.signatures, self._rows, [*same, *named.items()])
        place = {key: number for number, keys in enumerate(groups) for key in keys}

        given = {each.attempt: each.learners for each in decisions if each.kind == "whose"}
        owned = defaultdict(list)
        self._shared = set()
        for attempt in attempts:
            owners = self._stands_for(given.get(attempt.number, [attempt.signature]), place)
            for number in owners:
                owned[number].append(attempt)
            if len(owners) > 1:
                self._shared.add(attempt.number)

        ids = store.ids.all()
        taken = set(map(str.casefold, ids.values()))
        age = {key: number for number, key in enumerate(ids)}
        yielded = {key for _, *others in same for key in others} | named.keys()
        self.everyone: list[Person] = []
        for number, keys in enumerate(groups):
            bearers = sorted(ids.keys() & keys, key=lambda key: (key in yielded, age[key]))
            if not bearers or (set(bearers) <= named.keys() and set(keys) - named.keys()):
                key, wanted = _wanted_id(keys, self.signatures, self._rows)
                ids[key] = _free_id(wanted, taken)
                store.ids.put(key, ids[key])
                bearers.insert(0, key)
            student, *former = (ids[key] for key in bearers)
            signed = tuple(self.signatures[key] for key in keys if key in self.signatures)
            rows = sorted(
                (self._rows[key] for key in keys if key in self._rows), key=lambda row: row.roster
            )
            learner = _learner(student, former, signed, rows)
            theirs = tuple(owned[number])
            self.everyone.append(
                Person(
                    learner, bearers[0], frozenset(keys), tuple(former), signed, tuple(rows), theirs
                )
            )
        self.everyone.sort(key=lambda person: person.id)
        self._by_key = {key: person for person in self.everyone for key in person.keys}
        self._by_id = {
            student: person
            for person in self.everyone
            for student in (person.id, *person.former_ids)
        }
        self._by_alias = defaultdict(list)
        for person in self.everyone:
            for alias in person.learner.aliases:
                self._by_alias[alias].append(person)

    def _stands_for(self, keys: Iterable[str], place: Mapping[str, int]) -> set[int]:
        """A group's signature stands for each of its members."""
        members = ([key] if key in place else self.signatures[key].rows for key in keys)
        return {place[key] for each in members for key in each}

    def is_shared(self, attempt: int) -> bool:
        return attempt in self._shared

    def find(self, alias: str) -> Person | None:
        """The one learner who has this id, or had it, or has it in a roster or a download."""
        found = self._by_alias.get(alias.casefold(), [])
        return self._by_id.get(alias) or (found[0] if len(found) == 1 else None)

    def called(self, typed: str) -> Person:
        """`find`, or else by full name, with an error if that is not exactly one learner."""
        if person := self.find(typed.strip()):
            return person
        found = self._by_alias.get(typed.strip().casefold()) or [
            each for each in self.everyone if name_key(typed) in name_keys(each.learner.name)
        ]
        if len(found) == 1:
            return found[0]
        if found:
            raise UserError(f"{typed!r} could be {' or '.join(each.id for each in found)}.")
        raise UserError(f"No learner is called {typed!r}. Use an id from grades.csv.")

    def suspected(self) -> dict[tuple[str, str], list[str]]:
        """The roster's learners who may have sent unmatched work: (id, lesson) -> its senders."""
        senders = defaultdict(list)
        for person in self.everyone:
            for signature in person.signatures if person.attempts and not person.rows else ():
                for row in signature.possible:
                    senders[self._by_key[row].id, signature.assignment].append(person.id)
        return senders

    def notices(self, person: Person) -> Iterator[Notice]:
        """What is uncertain in who this is, and what was chosen for them."""
        remedy = "If they are another learner here, say so with `decide same`."
        for signature in person.signatures:
            if signature.doubt and not person.rows:
                message = f"{person.id} {signature.doubt}. {remedy}"
                yield Notice(message, person.id, needs_attention=True)
            elif signature.doubt and signature.rows:
                message = f"{signature.sender.label} {signature.doubt}."
                yield Notice(message, person.id, signature.assignment, needs_attention=True)
            yield from (replace(each, student=person.id) for each in signature.notices)
        if person.rows and not person.attempts:
            yield Notice(f"{person.id} is on the roster, and has sent nothing.", person.id)
        if others := ", ".join(person.former_ids):
            yield Notice(f"{person.id} was also recorded as {others}.", person.id)
        if person.key in self.signatures and not self.signatures[person.key].former_id:
            wanted = self.signatures[person.key].sender.label
            if wanted != person.id:
                message = f"{wanted!r} is recorded as {person.id}, which is safe as a file name."
                yield Notice(message, person.id)

    def unlinked(self) -> Iterator[Notice]:
        """Moodle gives no lasting id, so with no roster only names link one week to the next."""
        by_name = [
            (person, {each.assignment for each in person.signatures} - {""})
            for person in self.everyone
            if not person.rows and not any(each.sender.is_stable for each in person.signatures)
        ]
        weeks = {lesson for _, lessons in by_name for lesson in lessons}
        last_seen = Counter(max(lessons) for _, lessons in by_name if lessons)
        if any(len(lessons) > 1 for _, lessons in by_name):
            yield Notice("With no roster, learners are followed from week to week by full name.")
        for person, lessons in by_name if len(weeks) > 1 else ():
            if lessons and any(week < min(lessons) for week in last_seen):
                message = (
                    f"{person.id} has no earlier work, and the download gives no lasting id. If "
                    "they are another learner here, give --roster or say so with `decide same`."
                )
                yield Notice(message, person.id, min(lessons), needs_attention=True)
