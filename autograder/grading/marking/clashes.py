"""Two marks for one answer. The first stands until the instructor settles it."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from autograder.errors import UserError
from autograder.grading.marking.written import question_name
from autograder.grading.model import Notice
from autograder.grading.records.batches import Clash
from autograder.grading.records.entries import Manual
from autograder.grading.records.term import Term


def open_clashes(term: Term) -> Iterator[tuple[Clash, int]]:
    """Each with the attempt that counts. A new score or a new answer closes one too."""
    for clash in term.store.clashes.all().values():
        lesson, item, digest = clash.key
        person = None if clash.settled else term.people.find(clash.student)
        if person and lesson in term.lessons and (counted := term.choice(person, lesson).counted):
            now = term.marking(person, counted).current.get(item, Manual())
            if (counted.assessment.digests.get(item), now.score) == (digest, clash.standing.score):
                yield clash, counted.attempt.number


def _in_words(manual: Manual) -> str:
    return f"{manual.score:g}" + (f' ("{manual.comment}")' if manual.comment else "")


def clash_notices(term: Term) -> Iterator[Notice]:
    for clash, _ in open_clashes(term):
        first = clash.standing_marker or "the formgrader"
        message = (
            f"Clash {clash.number}: {question_name(term, clash.key)} has "
            f"{_in_words(clash.standing)} from {first}, which stands, and "
            f"{_in_words(clash.offered)} from {clash.marker}. "
            f"Run `marking keep {clash.number}` or `marking replace {clash.number}`."
        )
        yield Notice(message, clash.student, clash.key[0], needs_attention=True)


def settle(term: Term, numbers: Collection[int] | None, take_offered: bool) -> int:
    """Settle these clashes, or with None every open one. Returns how many."""
    found = {clash.number: (clash, attempt) for clash, attempt in open_clashes(term)}
    for number in numbers or ():
        if number not in found:
            raise UserError(f"No clash {number} is open. `marking status` lists those that are.")
    chosen = [found[number] for number in dict.fromkeys(found if numbers is None else numbers)]
    for clash, attempt in chosen:
        term.store.clashes.put(clash.number, replace(clash, settled=True))
        if take_offered:
            term.set_mark(clash.student, attempt, *clash.key[1:], clash.offered, clash.marker)
    return len(chosen)
