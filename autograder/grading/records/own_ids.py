"""What a notebook's individual problems earn for one learner, given the id that it bears."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from autograder.checking.result import Result
from autograder.grading.records.entries import Assessment, Attempt, Decision
from autograder.grading.records.people import People, Person
from autograder.grading.run.own_ids import held_for_its_id, individual_answers
from autograder.masters import Master
from autograder.notebook import plain_id

_BORROWED = "This notebook bears another learner's id, so these are not your numbers."


def _for_nothing(result: Result) -> Result:
    marks = tuple(replace(mark, passed=False) for mark in result.marks)
    return Result(result.exercise, marks, headline=_BORROWED)


class OwnIds:
    def __init__(self, people: People, decisions: Iterable[Decision]) -> None:
        self._people = people
        self._allowed = {each.attempt for each in decisions if each.kind == "allow-id"}
        self._bearers = defaultdict(list)
        for person in people.everyone:
            for alias in set(map(plain_id, person.learner.aliases)) - {""}:
                self._bearers[alias].append(person)

    def _is_among_senders(self, person: Person, attempt: Attempt) -> bool:
        """A group's work is one attempt of all its members, or a copy for each."""
        ours = self._people.signatures[attempt.signature]
        groups = {(each.group, each.assignment) for each in person.signatures if each.group}
        return attempt in person.attempts or (ours.group, ours.assignment) in groups

    def claim(self, learner_id: str, attempt: Attempt) -> tuple[bool, str]:
        """Whether the attempt may bear this id, and if not, the classmate whose it is, if any."""
        bearers = self._bearers.get(learner_id, [])
        is_allowed = learner_id and attempt.number in self._allowed
        if is_allowed or any(self._is_among_senders(each, attempt) for each in bearers):
            return True, ""
        return False, bearers[0].id if bearers else ""

    def applied(self, assessment: Assessment, attempt: Attempt, master: Master) -> Assessment:
        """As it is under a sender's id; nothing under a classmate's; held under any other."""
        work, outcome = assessment.work, assessment.outcome
        if not (items := individual_answers(work, master)):
            return assessment
        is_theirs, classmate = self.claim(work.learner_id, attempt)
        if is_theirs:
            return assessment
        if classmate:
            results = tuple(_for_nothing(r) if r.exercise in items else r for r in outcome.results)
            held = {item: why for item, why in outcome.held.items() if item not in items}
            outcome = replace(outcome, results=results, held=held)
            return replace(assessment, outcome=outcome, borrowed_id=classmate)
        remedy = "Ask for the notebook again with it filled in, or mark it by hand."
        if work.learner_id:
            remedy = (
                f"If it is only mistyped, run `decide allow-id {attempt.number}`. If the whole "
                "class is held, grade again with a --roster that has these ids."
            )
        return replace(assessment, outcome=held_for_its_id(outcome, work, master, remedy))
