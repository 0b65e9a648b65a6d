"""The written answers that count, with identical ones together."""

from collections import defaultdict
from functools import partial

from autograder.grading.records.batches import AnswerKey
from autograder.grading.records.people import Person
from autograder.grading.records.stamps import Stamps
from autograder.grading.records.term import Answer, Term

Written = dict[AnswerKey, list[Answer]]


def _written_by(term: Term, person: Person, lesson: str) -> list[Answer]:
    questions = term.course.masters[lesson].questions
    return [each for each in term.answers(person, lesson) if each.text and each.item in questions]


def written_answers(term: Term) -> Written:
    found: Written = defaultdict(list)
    memo, stamps = term.store.memo, Stamps(term)
    for person in term.learners:
        for lesson in term.lessons:
            slot, read = f"written {lesson} {person.id}", partial(_written_by, term, person, lesson)
            for answer in memo.get(slot, stamps.of(person, lesson), list[Answer], read):
                found[lesson, answer.item, answer.digest].append(answer)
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
