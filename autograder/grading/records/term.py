"""A term as its records stand: the learners, the work that counts, and the marks that it has."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

from autograder.errors import UserError
from autograder.grading.course import SECRET_FILE, Course, open_course, read_course
from autograder.grading.model import Notice
from autograder.grading.policy import LessonRules
from autograder.grading.records import format_1
from autograder.grading.records.choice import Candidate, Choice, Counted, choose
from autograder.grading.records.entries import Assessment, Attempt, GivenMark, Manual
from autograder.grading.records.own_ids import OwnIds
from autograder.grading.records.people import People, Person
from autograder.grading.records.store import (
    Index,
    Store,
    open_store,
    read_index,
    sole_use,
    ways_to,
    write_index,
)
from autograder.grading.run.jobs import Outcome
from autograder.work import Work


@dataclass(frozen=True)
class Answer:
    """One learner's answer to one exercise or question, in the attempt that counts."""

    student: str
    lesson: str
    item: str
    digest: str
    text: str  # "" if there is none
    attempt: int
    automatic: float | None  # in the notebook's points; None where it takes a person
    manual: Manual | None


@dataclass(frozen=True)
class Marking:
    """By item: the marks of the answers that count, and those left behind with other answers."""

    current: dict[str, Manual]
    stale: dict[str, GivenMark]


class Term:
    """Call `reload` after changing the store other than through `set_mark`."""

    def __init__(self, store: Store, course: Course) -> None:
        self.store, self.course = store, course
        self.reload()

    def reload(self) -> None:
        store = self.store
        self.runs = {run.number: run for run in store.runs.all().values()}
        self.tokens = {run.token for run in self.runs.values()}
        self.attempts = {each.number: each for each in store.attempts.all().values()}
        decisions = [each for each in store.decisions.all().values() if not each.undone]
        self.decided = {d.attempt: d for d in decisions if d.kind in ("accept", "withdraw", "pick")}
        self.people = People(store, list(self.attempts.values()), decisions)
        self.own_ids = OwnIds(self.people, decisions)
        enrolled = {person.id: person.section for person in self.people.everyone}
        self.policy = replace(self.course.policy.with_ids(self._id_of), enrolled=enrolled)
        if not self.course.folder:
            self.policy = replace(self.policy, lessons=dict(self._rules_as_set()))
        self._marks: dict[int, list[tuple[int, GivenMark]]] = defaultdict(list)
        for number, mark in store.marks.all().items():
            self._marks[mark.attempt].append((int(number), mark))

        kept = [each for each in self.attempts.values() if not self.is_withdrawn(each)]
        accepted = {each.lesson for each in kept if each.number in self.decided}
        sent = {e.assignment for e in kept if e.lesson == e.assignment or e.problem}
        self._set = store.set_lessons.all().keys() | accepted
        self.lessons = [stem for stem in self.course.masters if stem in accepted | sent & self._set]
        senders = {each.signature for each in self.attempts.values()}
        self.learners = [
            person
            for person in self.people.everyone
            if not all(map(self.is_withdrawn, person.attempts))
            or any(not row.dropped for row in person.rows)
            or (person.signatures and not person.keys & senders)
        ]

    def _rules_as_set(self) -> Iterator[tuple[str, LessonRules]]:
        """With no course there is no policy.toml, so what an upgrade adds is worth 0 of itself."""
        for stem, items in self.store.set_items.all().items():
            if master := self.course.masters.get(stem):
                yield stem, LessonRules(points=dict.fromkeys(master.points.keys() - items, 0.0))

    def fix_items(self) -> None:
        """Note which items the class was given, of each built-in lesson that has just been set."""
        new = set() if self.course.folder else self.lessons - self.store.set_items.all().keys()
        for stem in new:
            sent = (each for each in self.attempts.values() if each.lesson == stem)
            read = (self.assessment(each) for each in sent if not each.problem)
            if had := {item for each in read for item in each.digests.keys() - each.absent}:
                self.store.set_items.put(stem, tuple(sorted(had)))
        if new:
            self.reload()

    def _id_of(self, alias: str) -> str:
        person = self.people.find(alias)
        return person.id if person else alias

    def refuse_if_unfinished(self) -> None:
        """A run that was stopped may have graded half of the class by new checks."""
        if not self.runs or not self.runs[max(self.runs)].finished:
            out = self.store.out
            raise UserError(f"The last run on {out} did not finish. Run `grade --out {out}` first.")

    def is_set(self, lesson: str) -> bool:
        return lesson in self._set

    def marks_on(self, attempt: int) -> Sequence[tuple[int, GivenMark]]:
        """Each with its number, which says which was given later."""
        return self._marks.get(attempt, ())

    def is_withdrawn(self, attempt: Attempt) -> bool:
        return attempt.number in self.decided and self.decided[attempt.number].kind == "withdraw"

    def assessment(self, attempt: Attempt) -> Assessment:
        if not (stored := self.store.assessments.get(attempt.assessment)):
            unrun = Outcome(failure="it has not been run yet")
            return Assessment(Work(attempt.lesson, (), {}, {}), unrun)
        master = self.course.masters.get(attempt.lesson)
        return self.own_ids.applied(stored, attempt, master) if master else stored

    def choice(self, person: Person, lesson: str) -> Choice:
        candidates = [
            Candidate(
                each,
                self.assessment(each),
                each.submitted_at and self.policy.in_utc(lesson, each.submitted_at),
                each.assignment != lesson or not self.is_set(lesson),
            )
            for each in person.attempts_at(lesson)
            if not each.problem
        ]
        return choose(candidates, self.decided, lambda run: self.runs[run].source)

    def marking(self, person: Person, counted: Counted) -> Marking:
        """In group work a member's own mark stands, and otherwise the first marked member's."""
        lesson, digests = counted.attempt.lesson, counted.assessment.digests
        given = [mark for each in person.attempts_at(lesson) for mark in self.marks_on(each.number)]
        given.sort(key=lambda each: each[0])
        first: dict[tuple[str, str], int] = {}
        for number, mark in given:
            first.setdefault((mark.item, mark.member), number)
        given.sort(key=lambda e: (e[1].member in person.keys, -first[e[1].item, e[1].member]))
        latest: dict[tuple[str, str], GivenMark] = {}
        for _, mark in given:
            latest.pop((mark.item, mark.digest), None)
            latest[mark.item, mark.digest] = mark
        current, stale = {}, {}
        for (item, digest), mark in latest.items():
            if item not in digests or mark.manual == Manual():
                continue
            if digest == digests[item]:
                current[item] = mark.manual
            elif (item, digests[item]) in latest:
                continue
            elif mark.is_as_read and mark.attempt == counted.attempt.number:
                # The notebook is the same, and a later release reads it a little differently.
                current[item] = replace(mark.manual, look_again=True)
            else:
                stale[item] = mark
        stale = {item: mark for item, mark in stale.items() if item not in current}
        return Marking(current, stale)

    def answers(self, person: Person, lesson: str) -> Iterator[Answer]:
        """Those in the attempt that counts."""
        if counted := self.choice(person, lesson).counted:
            assessment, manual = counted.assessment, self.marking(person, counted).current
            texts = assessment.work.answers | assessment.work.written
            for item, mark in assessment.marks(self.course.masters[lesson]).items():
                digest, text = assessment.digests.get(item, ""), texts.get(item, "")
                about = person.id, lesson, item, digest, text, counted.attempt.number
                yield Answer(*about, mark, manual.get(item))

    def set_mark(
        self, student: str, attempt: int, item: str, digest: str, manual: Manual, marker: str = ""
    ) -> None:
        """Mark the answer with this digest, whether or not it still counts."""
        person = self.people.find(student)
        is_shared = person and self.people.is_shared(attempt)
        member = person.key if person and is_shared else ""
        is_as_read = self.assessment(self.attempts[attempt]).digests.get(item) == digest
        mark = GivenMark(attempt, item, digest, manual, member, marker, is_as_read)
        number = self.store.marks.next_number()
        self.store.marks.put(number, mark)
        self._marks[attempt].append((number, mark))


class Desk(Protocol):
    """Where people mark, such as nbgrader's formgrader."""

    def collect(self, term: Term) -> None:
        """Save in the term whatever was entered since it last looked."""

    def show(self, term: Term) -> Sequence[Notice]:
        """Lay out the work that counts, with its marks. Returns what could not be."""


def _course_of(out: Path, index: Index | None, folder: Path | None) -> Course:
    if folder or not index or not index.course:
        return open_course(folder, out)
    known = (out / way for way in index.course)
    if folder := next((each for each in known if (each / SECRET_FILE).exists()), None):
        return read_course(folder)
    raise UserError(f"The course is no longer at {index.course[-1]}. Name it with --course.")


@contextmanager
def open_term(
    out: Path, course_folder: Path | None, desk: Desk, create: bool = False
) -> Iterator[Term]:
    """An output folder's term, for this process alone, with the desk's latest marks in it.

    With no `course_folder`, it is the course that the folder was last graded with.
    """
    if not create and not read_index(out):
        raise UserError(f"{out} holds no grades. Give the --out folder of a finished `grade`.")
    with sole_use(out):
        index = read_index(out)
        course = _course_of(out, index, course_folder)
        with open_store(out) as store:
            if index and index.runs is not None:
                format_1.migrate(store, course.masters, course.folder)
            term = Term(store, course)
            store.commit()
            desk.collect(term)
            write_index(out, ways_to(course.folder, out) if course.folder else ())
            format_1.put_away(out)
            yield term
