"""Entering markers' marks. A mark that anyone else gave is never replaced."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from autograder.grading.marking.returned import Entry, Returned
from autograder.grading.marking.written import Written, current_id, question_name
from autograder.grading.records.batches import AnswerKey, Batch, Clash, Merged
from autograder.grading.records.entries import GivenMark, Manual
from autograder.grading.records.term import Answer, Term


@dataclass
class MergeSummary:
    entered: int = 0  # one for each learner
    known: int = 0  # a file's marks that were merged before, or have been corrected since
    lines: list[str] = field(default_factory=list)


def _with_mark(manual: Manual, score: float | None, comment: str, earlier: str = "") -> Manual:
    """Extra credit and others' comments stay. `earlier` is this marker's own last comment."""
    others = manual.comment.removesuffix(earlier).strip()
    both = others if comment in others else f"{others}\n\n{comment}".strip()
    return Manual(score, manual.extra_credit, both)


class Merger:
    def __init__(self, term: Term, written: Written) -> None:
        self._term, self._written, self.summary = term, written, MergeSummary()
        self._given = {_subject(mark): mark for mark in term.store.marks.all().values()}
        self._clashes = {(e.student, e.key, e.marker): e for e in term.store.clashes.all().values()}

    def merge(self, files: Iterable[Returned]) -> None:
        """Of several saves of one page, each answer's latest mark is the one that counts."""
        latest: dict[str, tuple[Batch, int, Entry]] = {}
        for file in files:
            for place, entry in file.marks.items():
                key = file.batch.key(place)
                if key not in latest or entry.edited > latest[key][2].edited:
                    latest[key] = file.batch, place, entry
        for batch, place, entry in latest.values():
            self._merge_one(batch, place, entry)

    def carry_to_newcomers(self) -> None:
        """An answer that has come since, and is the same as a marked one, gets its mark."""
        store = self._term.store
        known = store.merged.all()
        returned = [
            (batch, place, handed.key, merged)
            for batch in store.batches.all().values()
            for place, handed in enumerate(batch.answers)
            if (merged := known.get(batch.key(place))) and merged.score is not None
        ]
        had = {
            (key, current_id(self._term, e)) for *_, key, merged in returned for e in merged.left
        }
        for batch, place, key, merged in reversed(returned):
            for answer in self._written.get(key, ()):
                if (key, answer.student) not in had and self._now(answer).score is None:
                    had.add((key, answer.student))
                    merged.left[answer.student] = self._offer(batch, place, answer, merged, None)
                    store.merged.put(batch.key(place), merged)

    def _merge_one(self, batch: Batch, place: int, entry: Entry) -> None:
        term, handed = self._term, batch.answers[place]
        earlier = term.store.merged.get(batch.key(place))
        merged = Merged(entry.score, entry.comment.strip(), entry.edited)
        if earlier and (
            entry.edited < earlier.edited
            or (earlier.score, earlier.comment) == (merged.score, merged.comment)
        ):
            edited = max(entry.edited, earlier.edited)
            term.store.merged.put(batch.key(place), replace(earlier, edited=edited))
            self.summary.known += 1
            return
        name = question_name(term, handed.key)
        if merged.score is None and merged.comment:
            who = ", ".join(handed.writers)
            self.summary.lines.append(
                f"{who}, {name}: {batch.marker} gave no points, and wrote: {merged.comment}"
            )
        if merged.score is None and not earlier:
            return
        for answer in self._written.get(handed.key, ()):
            merged.left[answer.student] = self._offer(batch, place, answer, merged, earlier)
        still_theirs = set(merged.left)
        for student, attempt in handed.writers.items():
            if current_id(term, student) not in still_theirs:
                self._leave_with_old_answer(batch, place, student, attempt, merged)
                self.summary.lines.append(
                    f"{student}, {name}: the answer that {batch.marker} marked has changed or no "
                    f"longer counts, so the mark stays with attempt {attempt}."
                )
        term.store.merged.put(batch.key(place), merged)

    def _points(self, batch: Batch, place: int, merged: Merged) -> float | None:
        """On the notebook's scale of today, which a refresh may have changed."""
        handed = batch.answers[place]
        master = self._term.course.masters.get(handed.key[0])
        out_of = master.questions.get(handed.key[1], handed.out_of) if master else handed.out_of
        if merged.score is None or out_of == handed.out_of:
            return merged.score
        return merged.score * out_of / handed.out_of

    def _now(self, answer: Answer) -> Manual:
        """Asked afresh, since this merge may have marked it, or a partner's copy of it."""
        person = self._term.people.called(answer.student)
        counted = self._term.choice(person, answer.lesson).counted
        assert counted
        return self._term.marking(person, counted).current.get(answer.item, Manual())

    def _set(self, student: str, mark: GivenMark) -> None:
        self._term.set_mark(student, *_subject(mark), mark.manual, mark.marker)
        self._given[_subject(mark)] = mark

    def _offer(
        self, batch: Batch, place: int, answer: Answer, merged: Merged, earlier: Merged | None
    ) -> Manual | None:
        """Returns the mark that the answer is left with, or None if somebody else's stands."""
        now, score = self._now(answer), self._points(batch, place, merged)
        subject = answer.attempt, answer.item, answer.digest
        given = self._given.get(subject)
        last_by = given.marker if given else ""
        left = earlier.left.get(answer.student) if earlier else None
        is_own = left is not None and now.score == left.score and last_by == batch.marker
        comment = merged.comment if score is not None else ""
        offered = _with_mark(now, score, comment, earlier.comment if earlier else "")
        key = batch.answers[place].key
        self._drop_clash(answer.student, key, batch.marker)
        if now.score not in (None, score) and not is_own:
            if score is not None:
                clashes = self._term.store.clashes
                mine = Manual(score, now.extra_credit, comment)
                about = clashes.next_number(), answer.student, key
                clashes.append(Clash(*about, now, last_by, mine, batch.marker))
            return None
        if offered != now:
            # Agreeing with a mark does not make it this marker's to change later.
            marker = batch.marker if now.score is None or is_own else last_by
            self._set(answer.student, GivenMark(*subject, offered, marker=marker))
            self.summary.entered += 1
        return offered

    def _drop_clash(self, student: str, key: AnswerKey, marker: str) -> None:
        if clash := self._clashes.pop((student, key, marker), None):
            self._term.store.clashes.put(clash.number, replace(clash, settled=True))

    def _leave_with_old_answer(
        self, batch: Batch, place: int, student: str, attempt: int, merged: Merged
    ) -> None:
        subject = attempt, *batch.answers[place].key[1:]
        given = self._given.get(subject)
        if not given or given.marker == batch.marker:
            score = self._points(batch, place, merged)
            manual = Manual() if score is None else Manual(score, comment=merged.comment)
            self._set(student, GivenMark(*subject, manual, marker=batch.marker))
            merged.left[student] = manual


def _subject(mark: GivenMark) -> tuple[int, str, str]:
    return mark.attempt, mark.item, mark.digest
