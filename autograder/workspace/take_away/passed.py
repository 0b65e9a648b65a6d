"""Finding the answers that pass in a learner's saved notebooks, and the code that each needs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from autograder.masters import handed_masters
from autograder.repair.outline import outline_of
from autograder.source.code import TypedCell, index_code
from autograder.source.dependencies import Dependencies
from autograder.source.parsing import parse_code
from autograder.source.statements import Statement
from autograder.spec.curriculum import curriculum
from autograder.spec.exercise import CodeExercise
from autograder.work import checked_name
from autograder.workspace.progress import survey
from autograder.workspace.saved import Saved

_ANSWER = "_taken_away"


@dataclass(frozen=True)
class Passed:
    """An answer's own statements. They may use other exercises by name."""

    expression: str  # what was checked, which is usually the exercise's name
    statements: tuple[Statement, ...]


def begun_code(saved: Saved) -> list[str]:
    """The notebook's code exercises that hold more than the stub."""
    exercises = curriculum().lesson(saved.work.lesson).exercises
    begun = {*saved.work.started, *saved.checks}
    return [each.id for each in exercises if isinstance(each, CodeExercise) and each.id in begun]


def passed_answers(saved: Saved) -> dict[str, Passed]:
    """Those whose saved check passed. One with no check of its present code is checked now."""
    found = {}
    for name in begun_code(saved):
        if (record := saved.checks.get(name)) and record.score == record.out_of:
            code = (text for _, text in record.statements)
            found[name] = _passed(saved, name, code, record.answer, record.substituted)
    if unchecked := [name for name in begun_code(saved) if name not in saved.checks]:
        found |= dict(_checked_afresh(saved, unchecked))
    return found


def _checked_afresh(saved: Saved, names: list[str]) -> Iterator[tuple[str, Passed]]:
    outcome = next(each for each in survey(saved.path) if each.path).outcome
    readings = {reading.exercise: reading.snippets for reading in outcome.readings}
    for result in outcome.results:
        if (name := result.exercise) in names and result.passed:
            snippets = readings.get(name) or [s for s in saved.work.program if s.exercise == name]
            code = [snippet.source for snippet in snippets]
            bound = {n for text in code for each in parse_code(text) for n in each.names.binds}
            expression = checked_name(name) if checked_name(name) in bound else name
            yield name, _passed(saved, name, code, expression, result.substituted)


def _passed(
    saved: Saved, name: str, code: Iterable[str], expression: str, substituted: tuple[str, ...]
) -> Passed:
    master, cell = handed_masters()[saved.work.lesson], TypedCell("", "code", "")
    typed = (each for text in [*code, f"{_ANSWER} = {expression}"] for each in parse_code(text))
    others = {*master.exercises, *substituted} - {name}
    indexed = index_code(((each, cell) for each in (*outline_of(master).setup, *typed)), others)
    last = indexed.statements[-1]
    needed = Dependencies(_ANSWER, last, last.position, indexed).in_order()
    return Passed(expression, tuple(each.statement for each in needed if each is not last))
