"""A digest of all that one learner's lesson is worked out from.

While it stays the same so do their grade, their feedback and their place in the formgrader, and
an earlier week costs next to nothing. Whatever those come to read must be added here.
"""

from collections.abc import Sequence
from dataclasses import replace

from autograder.grading.memo import stamp_of
from autograder.grading.records.entries import Attempt
from autograder.grading.records.people import Person
from autograder.grading.records.term import Term
from autograder.storage import digest


class Stamps:
    """Make a new one after changing the term."""

    def __init__(self, term: Term) -> None:
        self._term, self._briefs = term, term.store.briefs()
        self._lessons: dict[str, str] = {}

    def _of_lesson(self, lesson: str) -> str:
        """What is the same for the whole class. Any new setting of the policy counts."""
        if lesson not in self._lessons:
            term, policy = self._term, self._term.policy
            shared = replace(policy, lessons={}, sections={}, listed={}, enrolled={})
            rules = {name: each.get(lesson) for name, each in policy.sections.items()}
            self._lessons[lesson] = digest(
                term.course.masters[lesson].edition,
                replace(shared, extended={}, handed_in={}),
                [
                    (name, vars(each) | {"required": each.required and sorted(each.required)})
                    for name, each in [(None, policy.rules(lesson)), *rules.items()]
                    if each
                ],
                term.is_set(lesson),
                lesson in term.lessons,
            )
        return self._lessons[lesson]

    def _of_attempt(self, person: Person, attempt: Attempt, runs: Sequence[int]) -> object:
        term = self._term
        brief = self._briefs.get(attempt.assessment)
        is_individual = brief and term.course.masters[attempt.lesson].individual
        return (
            # Receiving it again changes nothing, but for which attempt was received last.
            vars(attempt) | {"last_run": runs.index(attempt.last_run)},
            term.runs[attempt.last_run].source if runs[1:] else "",
            brief,
            term.own_ids.claim(brief.learner_id, attempt) if brief and is_individual else None,
            term.decided.get(attempt.number),
            [(each, each[1].member in person.keys) for each in term.marks_on(attempt.number)],
        )

    def of(self, person: Person, lesson: str) -> bytes:
        policy, key = self._term.policy, (person.id, lesson)
        attempts = person.attempts_at(lesson)
        runs = sorted({each.last_run for each in attempts})
        own_times = policy.extended.get(key), policy.handed_in.get(key)
        return stamp_of(
            (
                self._of_lesson(lesson),
                person.id,
                policy.section(person.id),
                repr(own_times),
                [self._of_attempt(person, each, runs) for each in attempts],
            )
        )
