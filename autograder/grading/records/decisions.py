"""What an instructor can decide about attempts and learners. Each can be undone."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from autograder.errors import UserError
from autograder.grading.records.entries import Attempt, Decision, Manual
from autograder.grading.records.term import Term


def _attempt(term: Term, number: int) -> Attempt:
    if number not in term.attempts:
        raise UserError(f"There is no attempt {number}. `attempts` lists them.")
    return term.attempts[number]


def _next(
    term: Term,
    kind: Literal["accept", "withdraw", "pick", "whose", "same", "allow-id"],
    summary: str,
) -> Decision:
    run = term.store.begin_run(f"decide {kind} {summary}")
    return Decision(term.store.decisions.next_number(), kind, run.number, f"{kind} {summary}")


def _keep(term: Term, decision: Decision) -> Decision:
    term.store.decisions.put(decision.number, decision)
    term.reload()
    return decision


def rule_on(term: Term, kind: Literal["accept", "withdraw", "pick"], number: int) -> Decision:
    """Let a stray compete, take an attempt out, or make one count whatever else there is."""
    attempt = _attempt(term, number)
    if attempt.problem and kind != "withdraw":
        raise UserError(f"Attempt {number} cannot count: {attempt.problem}.")
    return _keep(term, replace(_next(term, kind, str(number)), attempt=number))


def allow_id(term: Term, number: int) -> Decision:
    """Mark an attempt's individual problems on the numbers of the id that it bears."""
    if not term.assessment(_attempt(term, number)).work.learner_id:
        raise UserError(f"Attempt {number} bears no id.")
    return _keep(term, replace(_next(term, "allow-id", str(number)), attempt=number))


def give_to(term: Term, number: int, learners: Sequence[str]) -> Decision:
    """Say whose an attempt is: one learner's, or a whole group's."""
    _attempt(term, number)
    people = [term.people.called(each) for each in learners]
    decision = _next(term, "whose", " ".join([str(number), *(each.id for each in people)]))
    keys = tuple(each.key for each in people)
    return _keep(term, replace(decision, attempt=number, learners=keys))


def join_learners(term: Term, learner: str, other: str) -> Decision:
    """Say that two ids are one learner, who keeps the first."""
    first, second = term.people.called(learner), term.people.called(other)
    if first is second:
        raise UserError(f"{learner} and {other} are one learner already, {first.id}.")
    decision = _next(term, "same", f"{first.id} {second.id}")
    return _keep(term, replace(decision, learners=(first.key, *sorted(second.keys))))


def undo(term: Term, number: int | None = None) -> Decision:
    """Take back a decision. The default is the last that stands."""
    standing = {d.number: d for d in term.store.decisions.all().values() if not d.undone}
    decision = standing.get(max(standing, default=0) if number is None else number)
    if not decision:
        raise UserError("There is no such decision to undo. `attempts` lists those that stand.")
    term.store.begin_run(f"decide undo {decision.number} ({decision.summary})")
    return _keep(term, replace(decision, undone=True))


def settle_marks(term: Term, number: int, keep: bool) -> int:
    """Carry earlier answers' marks over to this attempt, or leave them. Returns how many."""
    attempt, count = _attempt(term, number), 0
    for person in term.learners:
        counted = attempt in person.attempts and term.choice(person, attempt.lesson).counted
        if counted and counted.attempt == attempt:
            marking = term.marking(person, counted)
            doubted = {item: each for item, each in marking.current.items() if each.look_again}
            earlier = {item: mark.manual for item, mark in marking.stale.items()}
            for item, manual in (doubted | earlier).items():
                settled = replace(manual, look_again=False) if keep else Manual()
                term.set_mark(person.id, number, item, counted.assessment.digests[item], settled)
                count += 1
    if not count:
        raise UserError(f"Attempt {number} does not count, or has no marks in doubt.")
    term.store.begin_run(f"decide {'keep' if keep else 'drop'}-marks {number}")
    term.reload()
    return count
