"""Whose score moved since the last run, from what, to what and why."""

from collections.abc import Iterator

from autograder.grading.records import format_1
from autograder.grading.records.entries import Move, Standing
from autograder.grading.records.grades import LearnerGrades, each_learner
from autograder.grading.records.term import Term


def _causes(term: Term, before: Standing, after: Standing) -> Iterator[str]:
    if after.attempt != before.attempt:
        if not after.attempt:
            yield f"attempt {before.attempt} no longer counts"
        else:
            in_place = f" in place of attempt {before.attempt}" if before.attempt else ""
            yield f"attempt {after.attempt} ({term.attempts[after.attempt].file}) counts{in_place}"
        return
    if not after.attempt and after.status != before.status:
        is_open = after.status == "needs_attention"
        yield "a file that may be theirs " + ("needs attention" if is_open else "is settled")
    if after.automatic != before.automatic:
        if None in (before.score, after.score):
            yield "the same notebook was graded again"
        else:
            yield "the checks or the lesson changed, and the same notebook was graded again"
    if after.manual != before.manual:
        yield "manual marks changed"
    if after.policy != before.policy:
        yield "the points or the late penalty changed"


class History:
    """Add each learner's grades, then `finish`. A first score for a lesson is not a move."""

    def __init__(self, term: Term) -> None:
        self._term, self._run = term, max(term.runs)
        self._unseen = term.store.standings.all()
        self.known_lessons = {each.lesson for each in self._unseen.values()}
        self.moves: list[Move] = []

    def _move(self, about: Standing, before: float | None, after: float | None, why: str) -> None:
        self.moves.append(Move(self._run, about.student, about.lesson, before, after, why))
        self._term.store.moves.append(self.moves[-1])

    def add(self, grades: LearnerGrades) -> None:
        for grade in grades.lessons.values():
            about = grades.learner.id, grade.lesson
            now = Standing(*about, grade.score, grade.status, grade.attempt, *grade.basis)
            key = f"{now.lesson} {now.student}"
            before = self._unseen.pop(key, None)
            if before != now:
                self._term.store.standings.put(key, now)
            if before and before.score != now.score:
                why = "; ".join(_causes(self._term, before, now))
                self._move(now, before.score, now.score, why)
            elif not before and now.attempt and now.lesson in self.known_lessons:
                self._move(now, None, now.score, f"attempt {now.attempt} is their first")

    def finish(self) -> set[str]:
        """Returns the ids that are no longer any learner's."""
        students = {person.id for person in self._term.learners}
        for key, before in self._unseen.items():
            self._term.store.standings.remove(key)
            person = self._term.people.find(before.student)
            if person and person.id != before.student:
                why = f"they are now recorded as {person.id}"
            elif before.student in students:
                why = "the lesson is no longer in the grades"
            else:
                why = "their work is withdrawn, or is now another learner's"
            if before.attempt:
                self._move(before, before.score, None, why)
        return {each.student for each in self._unseen.values()} - students


def start_history(term: Term) -> None:
    """Format 1's scores are what the first run after it is compared with."""
    if {run.summary for run in term.runs.values()} == {format_1.RUN_SUMMARY}:
        history = History(term)
        for grades in each_learner(term):
            history.add(grades)
