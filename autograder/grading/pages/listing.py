"""Attempts and decisions as lines of text."""

from collections.abc import Iterator

from autograder.grading.pages.tables import number
from autograder.grading.records.entries import Attempt
from autograder.grading.records.people import Person
from autograder.grading.records.term import Term


def _arrival(term: Term, attempt: Attempt) -> str:
    run = term.runs[attempt.run]
    words = f"received {run.time:%Y-%m-%d %H:%M} UTC by `{run.summary}`"
    if attempt.recovered:
        words = "recovered from format 1"
    if attempt.submitted_at:
        time = term.policy.in_utc(attempt.lesson, attempt.submitted_at)
        words = f"handed in {time:%Y-%m-%d %H:%M} UTC, {words}"
    return f"marked late, {words}" if attempt.marked_late else words


def _fate(term: Term, person: Person, attempt: Attempt) -> str:
    if attempt.problem:
        return (
            "was withdrawn" if term.is_withdrawn(attempt) else f"was not graded: {attempt.problem}"
        )
    choice = term.choice(person, attempt.lesson)
    fate = choice.others.get(attempt.number)
    assessment = (
        choice.counted.assessment if choice.counted and not fate else term.assessment(attempt)
    )
    points = "no score" if assessment.outcome.failure else number(assessment.points)
    return f"({points} from the checks) {fate.words if fate else 'COUNTS'}"


def attempt_lines(term: Term, person: Person, lesson: str = "") -> Iterator[str]:
    """A learner's heading, then each attempt of theirs. The default is every lesson."""
    yield f"{person.id} ({person.learner.name})" if person.learner.name else person.id
    for each in sorted(person.attempts, key=lambda each: each.lesson):
        if not lesson or lesson in (each.lesson, each.assignment):
            yield f"  attempt {each.number}: {each.lesson or 'a file'} {_fate(term, person, each)}"
            yield f"    {each.file}, {_arrival(term, each)}"
            if each.notebook:
                yield f"    {term.store.notebook_path(each.notebook)}"


def decision_lines(term: Term) -> Iterator[str]:
    for each in term.store.decisions.all().values():
        if not each.undone:
            yield f"decision {each.number}: {each.summary}"
