"""Which of a learner's attempts at one lesson counts, and what becomes of the others."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from autograder.grading.records.entries import Assessment, Attempt, Decision

_COPY_NUMBER = re.compile(r"(?:\((\d{1,9})\)|-(\d{1,9}))\.ipynb$")


@dataclass(frozen=True)
class Candidate:
    attempt: Attempt
    assessment: Assessment
    time: datetime | None  # in UTC
    is_stray: bool

    @property
    def received(self) -> int:
        return 0 if self.attempt.superseded else self.attempt.run


@dataclass(frozen=True)
class Counted:
    """The attempt that counts. Its time is the first at which these answers came."""

    attempt: Attempt
    assessment: Assessment
    submitted_at: datetime | None = None  # in UTC
    marked_late: bool = False


@dataclass(frozen=True)
class Fate:
    """What became of an attempt that does not count, worded to follow its name."""

    words: str
    is_doubtful: bool = False
    is_stray: bool = False


@dataclass(frozen=True)
class Chosen:
    """A choice, with only the number of the attempt that counts: 0 if none does."""

    attempt: int = 0
    others: dict[int, Fate] = field(default_factory=dict)
    is_picked: bool = False


@dataclass(frozen=True)
class Choice:
    counted: Counted | None = None
    others: dict[int, Fate] = field(default_factory=dict)  # by attempt
    is_picked: bool = False

    def in_brief(self) -> Chosen:
        number = self.counted.attempt.number if self.counted else 0
        return Chosen(number, self.others, self.is_picked)


def _tie_break(each: Candidate) -> tuple[object, ...]:
    """A browser or an LMS numbers a second copy; otherwise the plainest name is likeliest."""
    file = each.attempt.file
    copy = _COPY_NUMBER.search(file)
    name = int(copy[1] or copy[2]) if copy else 0, file.endswith(f"{each.attempt.lesson}.ipynb")
    return each.received, each.assessment.answered, name, -len(file), each.attempt.notebook


def _latest(candidates: Sequence[Candidate]) -> Candidate:
    """By time, or by the LMS's serial number. What has neither goes by when it was received."""
    timed = [each for each in candidates if each.time]
    numbered = [each for each in candidates if not each.time and each.attempt.serial]
    finalists = [each for each in candidates if not each.time and not each.attempt.serial]
    if timed:
        finalists.append(max(timed, key=lambda each: (each.time, _tie_break(each))))
    if numbered:
        finalists.append(max(numbered, key=lambda each: (each.attempt.serial, _tie_break(each))))
    return max(finalists, key=_tie_break)


def _is_same(first: Candidate, second: Candidate) -> bool:
    return first.assessment.digests == second.assessment.digests != {}


def _set_aside(other: Candidate, chosen: Candidate, source_of: Callable[[int], str]) -> Fate:
    ours, theirs, name = chosen.assessment, other.assessment, f"attempt {chosen.attempt.number}"
    if _is_same(other, chosen):
        return Fate(f"was set aside: {name} has the same answers")
    if not theirs.answered:
        cause = f"was set aside: {name} has answers, and this has none"
        return Fate(cause, _latest([other, chosen]) is other and other.received != chosen.received)
    has_more = theirs.answered > ours.answered
    serials = other.attempt.serial, chosen.attempt.serial
    if (other.time and chosen.time and other.time < chosen.time) or 0 < serials[0] < serials[1]:
        return Fate(f"was set aside: {name} was handed in later", has_more)
    if other.received == chosen.received:
        if ours.answered > theirs.answered:
            return Fate(f"was set aside: {name} has more answers", True)
        return Fate(f"was set aside: only its name puts {name} first", True)
    last, their_last = chosen.attempt.last_run, other.attempt.last_run
    if their_last > last and source_of(their_last) == source_of(last):
        cause = f"has come back in place of {name}, which came later and still counts"
        return Fate(cause, True)
    cause = f"was set aside: {name} was received later, and no time says which was written later"
    return Fate(cause, has_more or theirs.points > ours.points)


def _stray(other: Candidate, chosen: Candidate | None) -> Fate:
    attempt = other.attempt
    if attempt.assignment == attempt.lesson:
        words = "is of a lesson that nobody else has sent, so it does not count"
    else:
        words = (
            f"came with the work for {attempt.assignment or 'other lessons'}, so it does not count"
        )
    if not other.assessment.answered:
        return Fate(f"{words}. It has no answers", is_stray=True)
    if chosen and _is_same(other, chosen):
        return Fate(
            f"{words}. It has the same answers as attempt {chosen.attempt.number}", is_stray=True
        )
    number = attempt.number
    return Fate(
        f"{words}. Settle it with `decide accept {number}` or `withdraw {number}`",
        True,
        is_stray=True,
    )


def choose(
    candidates: Sequence[Candidate],
    decided: Mapping[int, Decision],
    source_of: Callable[[int], str],
) -> Choice:
    """`decided` has the last word on each attempt, and `source_of` gives a run's download."""

    def kind(each: Candidate) -> str:
        decision = decided.get(each.attempt.number)
        return decision.kind if decision else ""

    live = [each for each in candidates if kind(each) != "withdraw"]
    eligible = [each for each in live if kind(each) or not each.is_stray]
    picks = [(decided[c.attempt.number], c) for c in eligible if kind(c) == "pick"]
    pick, chosen = max(picks, key=lambda each: each[0].number, default=(None, None))
    if eligible and not chosen:
        chosen = _latest([each for each in eligible if each.assessment.answered] or eligible)

    others = {}
    for each in candidates:
        number = each.attempt.number
        if each is chosen:
            continue
        if kind(each) == "withdraw":
            others[number] = Fate("was withdrawn")
        elif not chosen or (each.is_stray and not kind(each)):
            others[number] = _stray(each, chosen)
        elif pick:
            is_news = each.attempt.run > pick.run and not _is_same(each, chosen)
            others[number] = Fate(f"was set aside: you picked attempt {pick.attempt}", is_news)
        else:
            others[number] = _set_aside(each, chosen, source_of)
    if not chosen:
        return Choice(None, others)
    copies = [each for each in eligible if each is chosen or _is_same(each, chosen)]
    # An accepted copy that came with later work says nothing of when the answers first came.
    copies = [each for each in copies if not each.is_stray] or copies
    time = min((each.time for each in copies if each.time), default=None)
    is_late = all(
        each.attempt.marked_late or each.attempt.assignment > each.attempt.lesson for each in copies
    )
    return Choice(Counted(chosen.attempt, chosen.assessment, time, is_late), others, bool(pick))
