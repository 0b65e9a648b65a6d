"""Which answers nobody has been given yet, and who gets them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import accumulate, groupby
from uuid import uuid4

from autograder.errors import UserError
from autograder.grading.marking.written import Written, waits_for_mark
from autograder.grading.records.batches import AnswerKey, Batch, Handed
from autograder.grading.records.term import Term

# How far a marker's share may be from an equal one, so that a question stays with one marker.
_LEEWAY = 0.15


def still_out(term: Term, written: Written) -> Iterator[tuple[Batch, list[AnswerKey]]]:
    """Each marker's file that is awaited, with the answers in it that still have no mark."""
    marked = {key for key, each in term.store.merged.all().items() if each.score is not None}
    for batch in term.store.batches.all().values():
        keys = [
            handed.key
            for place, handed in enumerate(batch.answers)
            if batch.key(place) not in marked
            and any(waits_for_mark(term, each) for each in written.get(handed.key, ()))
        ]
        if keys and not batch.taken_back:
            yield batch, keys


def not_handed_out(term: Term, written: Written) -> list[AnswerKey]:
    """In the lessons' order. A question's answers go by digest, which says nothing of who."""
    out = {key for _, keys in still_out(term, written) for key in keys}
    order = {
        (lesson, item): place
        for lesson in term.lessons
        for place, item in enumerate(term.course.masters[lesson].questions)
    }
    new = (
        key
        for key, answers in written.items()
        if key not in out and any(waits_for_mark(term, each) for each in answers)
    )
    return sorted(new, key=lambda key: (key[0], order[key[:2]], key[2]))


def take_back(term: Term, markers: Collection[str]) -> None:
    """What these markers have not returned may be handed out again."""
    batches = term.store.batches.all().values()
    for marker in markers:
        theirs = [each for each in batches if each.marker.casefold() == marker.strip().casefold()]
        if not theirs:
            known = ", ".join(sorted({each.marker for each in batches})) or "none yet"
            raise UserError(f"{marker!r} was given nothing to mark. The markers are: {known}.")
        for batch in theirs:
            term.store.batches.put(batch.token, replace(batch, taken_back=True))


def deal(
    keys: Sequence[AnswerKey],
    markers: Sequence[str],
    before: Mapping[tuple[str, str], Counter[str]],
) -> dict[str, list[AnswerKey]]:
    """Near-equal shares that cut few questions. `before` counts who had each question earlier."""
    shares: dict[str, list[AnswerKey]] = {marker: [] for marker in markers}
    questions = []
    for question, group in groupby(keys, key=lambda key: key[:2]):
        answers, had = list(group), before.get(question, Counter())
        usual = max(markers, key=lambda marker: had[marker.casefold()])
        if len(answers) <= had[usual.casefold()]:  # stragglers, to be marked as the rest were
            shares[usual] += answers
        else:
            questions.append(answers)
    line = [key for answers in questions for key in answers]
    ends, share, start = [0, *accumulate(map(len, questions))], len(line) / len(markers), 0
    for count, marker in enumerate(markers, start=1):
        even = share * count
        nearest = min((abs(end - even), end) for end in ends)
        stop = nearest[1] if nearest[0] <= _LEEWAY * share else round(even)
        shares[marker] += line[start:stop]
        start = stop
    return shares


def split(
    term: Term, written: Written, markers: Sequence[str], questions: Collection[tuple[str, str]]
) -> list[Batch]:
    """Record a batch for each marker who gets anything, of these lessons' questions."""
    markers = [" ".join(each.split()) for each in markers]
    if not all(markers) or len(set(map(str.casefold, markers))) < len(markers):
        raise UserError("Give each marker a name of their own.")
    before: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for batch in term.store.batches.all().values():
        for handed in () if batch.taken_back else batch.answers:
            before[handed.key[:2]][batch.marker.casefold()] += 1
    keys = [key for key in not_handed_out(term, written) if key[:2] in questions]
    made = []
    for marker, share in deal(keys, markers, before).items():
        answers = tuple(
            Handed(
                key,
                term.course.masters[key[0]].questions[key[1]],
                {each.student: each.attempt for each in written[key]},
            )
            for key in share
        )
        if answers:
            number = term.store.batches.next_number()
            made.append(Batch(number, uuid4().hex, marker, datetime.now(UTC), answers))
            term.store.batches.put(made[-1].token, made[-1])
    return made
