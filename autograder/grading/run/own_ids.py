"""Individual problems are marked on the id in the notebook, as long as it is the sender's."""

from collections.abc import Iterable
from dataclasses import replace

from autograder.grading.run.jobs import Outcome
from autograder.masters import Master
from autograder.notebook import plain_id
from autograder.work import Work


def individual_answers(work: Work, master: Master) -> list[str]:
    return [item for item in master.individual if item in work.started]


def held_for_its_id(outcome: Outcome, work: Work, master: Master, remedy: str) -> Outcome:
    cause = "The notebook gives no id"
    if work.learner_id:
        cause = f"The notebook's id, `{work.learner_id}`, is not one that its sender is known by"
    held = dict.fromkeys(individual_answers(work, master), f"{cause}. {remedy}")
    return replace(outcome, held=outcome.held | held)


def unless_among(
    known: Iterable[object], outcome: Outcome, work: Work, master: Master, remedy: str
) -> Outcome:
    """For a grader that knows one sender's ids, and not the class's."""
    if work.learner_id and work.learner_id in map(plain_id, known):
        return outcome
    return held_for_its_id(outcome, work, master, remedy)
