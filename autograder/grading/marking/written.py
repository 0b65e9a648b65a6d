"""The written answers that count, with identical ones together."""

from collections import defaultdict

from autograder.grading.records.batches import AnswerKey
from autograder.grading.records.term import Answer, Term

Written = dict[AnswerKey, list[Answer]]


def written_answers(term: Term) -> Written:
    found: Written = defaultdict(list)
    for answer in term.answers():
        if answer.text and answer.item in term.course.masters[answer.lesson].questions:
            found[answer.lesson, answer.item, answer.digest].append(answer)
    return dict(found)


def waits_for_mark(term: Term, answer: Answer) -> bool:
    if answer.manual and answer.manual.score is not None:
        return False
    return bool(term.policy.points(term.course.masters[answer.lesson], answer.student)[answer.item])


def current_id(term: Term, student: str) -> str:
    """The id that a learner has now, since `decide same` or a roster may have changed it."""
    person = term.people.find(student)
    return person.id if person else student


def question_name(term: Term, key: AnswerKey) -> str:
    lesson, item, _ = key
    master = term.course.masters.get(lesson)
    return master.label(item) if master else item
