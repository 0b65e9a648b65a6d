"""What the instructor is told about one learner. A problem is listed until it is settled."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from autograder.grading.model import Notice
from autograder.grading.records.choice import Chosen, Counted
from autograder.grading.records.entries import Attempt, Manual
from autograder.grading.records.people import Person
from autograder.grading.records.term import Marking, Term


def unread_files(term: Term, person: Person, choices: Mapping[str, Chosen]) -> list[Attempt]:
    """The files that could not be graded, less those withdrawn or followed by readable work."""

    def is_followed(attempt: Attempt, lesson: str) -> bool:
        counted = term.attempts.get(choices.get(lesson, Chosen()).attempt)
        if not counted:
            return False
        if 0 < attempt.serial < counted.serial:
            return True
        if attempt.submitted_at and counted.submitted_at:
            times = (attempt.submitted_at, counted.submitted_at)
            first, second = (term.policy.in_utc(lesson, each) for each in times)
            if first != second:
                return first < second
        return counted.run > attempt.run or not attempt.file

    return [
        each
        for each in person.attempts
        if each.problem
        and not term.is_withdrawn(each)
        and not (each.may_hold and all(is_followed(each, lesson) for lesson in each.may_hold))
    ]


def anonymous_lessons(term: Term) -> set[str]:
    """Those with work that may be any named learner's, so that nobody's absence is a zero yet."""
    nameless = [person for person in term.learners if person.is_anonymous]
    if len(nameless) == len(term.learners):
        return set()
    sent = (each for person in nameless for each in person.attempts if not term.is_withdrawn(each))
    return {each.assignment for each in sent} & set(term.lessons)


def about_anonymous_work(term: Term) -> Iterator[Notice]:
    for lesson in sorted(anonymous_lessons(term)):
        message = (
            f"Work for {lesson} is anonymous, so a named learner with none has no score there yet. "
            "Once names are shown, grade a new download, or give Moodle's worksheet as --roster."
        )
        yield Notice(message, lesson=lesson, needs_attention=True)


def about_suspicion(person: Person, lesson: str, sender: str) -> Notice:
    message = f"{person.id} is on the roster, and may have sent the work of {sender}."
    return Notice(message, person.id, lesson, needs_attention=True)


def about_files(
    term: Term, person: Person, choices: Mapping[str, Chosen], unread: Sequence[Attempt]
) -> Iterator[Notice]:
    """Who sent what, and what became of each file that does not count."""
    for notice in term.people.notices(person):
        is_settled = choices.get(notice.lesson, Chosen()).is_picked
        yield replace(notice, needs_attention=notice.needs_attention and not is_settled)
    for attempt in unread:
        remedy = f" If it should not count, run `decide withdraw {attempt.number}`."
        for notice in attempt.notices:
            yield replace(notice, student=person.id, message=notice.message + remedy)
    missing = {lesson for lesson in term.lessons if not choices[lesson].attempt}
    for lesson, choice in choices.items():
        for number, fate in choice.others.items():
            attempt = term.attempts[number]
            message = f"Attempt {number}, {attempt.file}, {fate.words}."
            if fate.is_doubtful and not fate.is_stray:
                message += " Settle it with `decide pick`."
            is_all_they_sent = fate.is_stray and attempt.assignment in missing
            if is_all_they_sent:
                message += f" They sent no notebook of {attempt.assignment}."
            if is_all_they_sent and not fate.is_doubtful:
                message += f" To let that zero stand, run `decide withdraw {number}`."
            yield Notice(
                message, person.id, lesson, attempt.file, fate.is_doubtful or is_all_they_sent
            )
        for notice in term.attempts[choice.attempt].notices if choice.attempt else ():
            is_open = notice.needs_attention and not choice.is_picked
            yield replace(notice, student=person.id, needs_attention=is_open)


def _in_words(manual: Manual) -> str:
    parts = (
        manual.score is not None and f"mark of {manual.score:g}",
        manual.extra_credit and f"extra credit of {manual.extra_credit:g}",
        manual.comment and "comment",
    )
    return " and ".join(part for part in parts if isinstance(part, str) and part)


def _problems(term: Term, person: Person, counted: Counted, marking: Marking) -> Iterator[str]:
    attempt, assessment, policy = counted.attempt, counted.assessment, term.policy
    master, key = term.course.masters[attempt.lesson], (person.id, attempt.lesson)
    points = policy.points(master, person.id)
    if assessment.outcome.failure:
        yield f"The grader failed, so there is no score yet: {assessment.outcome.failure}"
    if assessment.outcome.needs_attention and attempt.number not in term.decided:
        yield "Too much of this notebook had to be stopped. Look at it before returning it."
    if assessment.borrowed_id and attempt.number not in term.decided:
        yield (
            f"The notebook bears the id of {assessment.borrowed_id}, so its individual problems "
            f"earn nothing. If that is a typing slip or a partner, run `decide allow-id "
            f"{attempt.number}`. To let the score stand, run `decide pick {attempt.number}`."
        )
    for item, cause in assessment.held(master).items():
        if marking.current.get(item, Manual()).score is None and points[item]:
            yield f"`{item}` has no score yet. {cause}"
    for item, mark in marking.stale.items():
        yield (
            f"`{item}` changed after you marked it, so your {_in_words(mark.manual)} stayed with "
            f"attempt {mark.attempt}. Mark it again, or run `decide keep-marks {attempt.number}` "
            "or `drop-marks`."
        )
    for item, manual in marking.current.items():
        if manual.look_again:
            yield f"`{item}` may have changed after you marked it. Your mark stands: check it."
    has_no_time = not counted.submitted_at and key not in policy.handed_in
    costs = policy.due(*key) and policy.late.percent_per_day
    if counted.marked_late and has_no_time and costs and key not in policy.extended:
        yield (
            "This came late, but the download gives no time, so no penalty was taken. "
            "Give the time under [handed_in] in policy.toml."
        )


def about_work(term: Term, person: Person, counted: Counted, marking: Marking) -> Iterator[Notice]:
    """About the attempt that counts: its problems, then how it was read."""
    attempt, assessment = counted.attempt, counted.assessment
    about = person.id, attempt.lesson, attempt.file
    yield from (Notice(each, *about, True) for each in _problems(term, person, counted, marking))
    yield from (Notice(each, *about) for each in assessment.work.repairs + assessment.outcome.notes)
    if not attempt.regradable:
        message = (
            "Format 1 kept no notebook, and these answers cannot be run again as they were, so "
            "their results stand as first graded. Grade the original download to replace them."
        )
        yield Notice(message, *about, True)
    if counted.marked_late and not counted.submitted_at and about[:2] in term.policy.extended:
        yield Notice("This came after the due date, and counts as within the extension.", *about)
