"""Broken code to read: a lesson's references, each with one known mistake made in it."""

import random
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cache, partial
from re import findall
from typing import NamedTuple

from autograder.notebook import bugs_id
from autograder.spec.exercise import CodeExercise, Hints, Mistake
from autograder.spec.lesson import Lesson
from autograder.spec.paper import PaperExercise, Problem, Step

_LISTINGS = "ab"
_OPTIONS = 4
_FEWEST_PLACES = 3  # lines that can be the wrong one, or it would take no reading
_LONGEST = 51  # lines


class _Bug(NamedTuple):
    mistake: Mistake
    lines: list[str]
    place: int  # of the one line that differs from the reference
    right: str  # that line as it should be


def _only_omits(right: str, wrong: str) -> bool:
    """What was left out could often be put back on another line, so no one line is to blame."""
    before, after = (findall(r"\w+|\S", line) for line in (right, wrong))
    return all(
        kind in ("equal", "delete")
        for kind, *_ in SequenceMatcher(None, before, after).get_opcodes()
    )


def _bugs(exercise: CodeExercise) -> list[_Bug]:
    """One for each headline, of the mistakes that put something wrong on a single line."""
    right, found = exercise.editable_source.splitlines(), {}
    for mistake in exercise.mistakes if len(right) <= _LONGEST else ():
        wrong = exercise.source_with(mistake).splitlines() if mistake.edits else []
        changed = [n for n, pair in enumerate(zip(right, wrong, strict=False)) if len({*pair}) > 1]
        is_one_line = len(wrong) == len(right) and len(changed) == 1
        if is_one_line and not _only_omits(right[changed[0]], wrong[changed[0]]):
            found[mistake.headline] = _Bug(mistake, wrong, changed[0], right[changed[0]])
    return list(found.values())


def _places(bugs: list[_Bug]) -> int:
    return len({bug.place for bug in bugs})


def _listing(name: str, bugs: list[_Bug], rng: random.Random) -> tuple[str, tuple[Step, Step]]:
    """Lines and remarks are numbered at random, so that the same bug has other answers."""
    bug, *others = rng.sample(bugs, len(bugs))
    others.sort(key=lambda each: each.place == bug.place)  # two on one line may both seem to fit
    options = rng.sample([bug, *others[: _OPTIONS - 1]], _OPTIONS)
    first, numbers = rng.randrange(100, 900), sorted(rng.sample(range(10, 100), _OPTIONS))
    code = "\n".join(f"{n}  {line}".rstrip() for n, line in enumerate(bug.lines, first))
    remarks = (f"- **{n}**: {o.mistake.headline}" for n, o in zip(numbers, options, strict=True))
    line = Step(
        f"line_{name}",
        f"the number of the wrong line in listing {name}",
        lambda _: first + bug.place,
        working=f"It should be `{bug.right.strip()}`",
    )
    remark = Step(
        f"remark_{name}",
        f"the number of the remark that fits listing {name}",
        lambda _: numbers[options.index(bug)],
        working=bug.mistake.headline,
    )
    return f"**Listing {name}**\n\n~~~python\n{code}\n~~~\n\n" + "\n".join(remarks), (line, remark)


def _problem(kinds: Sequence[list[_Bug]], rng: random.Random) -> Problem:
    listings = [_listing(name, bugs, rng) for name, bugs in zip(_LISTINGS, kinds, strict=False)]
    task = "In each listing one line is wrong. Which is it, and what would you tell the author?"
    statement = "\n\n".join([task, *(text for text, _ in listings)])
    return Problem(statement, tuple(step for _, steps in listings for step in steps))


@cache
def bug_hunt(lesson: Lesson) -> PaperExercise | None:
    """Everyone reads the same code: the lesson's two answers that can be broken in most ways."""
    kinds = [_bugs(each) for each in lesson.exercises if isinstance(each, CodeExercise)]
    kinds = [bugs for bugs in kinds if len(bugs) >= _OPTIONS and _places(bugs) >= _FEWEST_PLACES]
    kinds.sort(key=len, reverse=True)
    if not kinds:
        return None
    return PaperExercise(
        id=bugs_id(lesson.stem),
        title="find the bugs",
        difficulty="Medium",
        minutes=10,
        problem=_problem(kinds, random.Random(0)),
        vary=partial(_problem, kinds),
        hints=Hints(
            idea="Do not hunt for something odd. Say what each line should compute, and then see "
            "whether it does.",
            formula="Write the shape of each tensor beside its line.",
            outline="For each remark, find the line that would have to be wrong, and read it.",
        ),
    )
