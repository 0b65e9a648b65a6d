"""The ways in which a notebook's cells may have been run, as far as one answer is concerned."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from autograder.repair.answers import choose_answer, seen_by_check
from autograder.repair.found import Found
from autograder.repair.saved_notebook import text_of
from autograder.source.code import Code, Placed, index_code
from autograder.source.parsing import parse_code
from autograder.source.statements import Statement
from autograder.work import checked_name

_MOST_RIVALS_COMBINED = 10
_MOST_AT_ONCE = 4


@dataclass(frozen=True)
class Version:
    """One way to take the cells: which statement is the answer, and when it was checked."""

    origin: str
    code: Code
    name: str
    definition: Placed
    checked_at: int


def alias_for(exercise: str, expression: str) -> Statement | None:
    """A statement that names what was checked in an answer's place, if that can be parsed."""
    parsed = parse_code(f"{checked_name(exercise)} = {text_of(expression)}")
    return parsed[0] if len(parsed) == 1 and not parsed[0].error else None


def _place(placed: Placed) -> str:
    return f"line {placed.statement.line} of {placed.cell.label}"


def _rivals(exercise: str, first: Found, code: Code) -> list[Placed]:
    """The statements that define anew, or change, a name that the first reading defines."""
    used = [*first.statements, first.answer.definition]
    names = {name for each in used for name in each.statement.names.binds}
    imported = {name for each in used if each.statement.is_import for name in _binds(each)}
    rivals = {each for name in names for each in code.bindings.get(name, ())} - set(used)
    for name in names - imported:
        rivals.update(code.changes.get(name, ()), code.altering_calls.get(name, ()))
    usable = (each for each in rivals if not each.given and not each.statement.error)
    return sorted(usable, key=lambda e: (exercise not in _binds(e), not e.is_live, -e.position))


def _binds(placed: Placed) -> set[str]:
    return placed.statement.names.binds


def _as_counted(exercise: str, code: Code) -> Iterator[Version]:
    ran = sorted((each for each in code.statements if each.cell.run), key=lambda e: e.cell.run)
    given = {each.statement.text for each in ran if each.given}
    counted = index_code(((each.statement, each.cell) for each in ran), code.exercises, given)
    if answer := choose_answer(exercise, counted):
        origin = "the cells in the order of their execution counts"
        yield Version(origin, counted, exercise, answer.definition, answer.checked_at)


def _checked_in_its_place(exercise: str, code: Code) -> Iterator[Version]:
    for check in reversed(code.checks.get(exercise, [])[-10:]):
        expression = check.statement.checks[exercise]
        if expression != exercise and (alias := alias_for(exercise, expression)):
            origin = f"what {check.cell.label} checks in its place"
            whole = replace(code, exercises=set(code.exercises) - {exercise})
            for position in (check.position, len(code.statements)):
                definition = Placed(alias, check.cell, position, given=False)
                yield Version(origin, whole, checked_name(exercise), definition, position)


def _preferring(exercise: str, first: Found, rivals: Sequence[Placed], code: Code) -> Version:
    """The first reading with these rivals put in; or taken out, if it has them."""
    definition, words = first.answer.definition, []
    # Its other helpers stay as they are, though the check is taken to have come later.
    names = {name for each in first.statements for name in _binds(each)} - {exercise}
    left_out = {each for name in names for each in code.bindings.get(name, ())}
    left_out -= {*first.statements, *rivals}
    for rival in rivals:
        is_in = rival in first.statements
        words.append(f"{'without' if is_in else 'with'} {_place(rival)}")
        if is_in:
            left_out.add(rival)
        elif exercise in _binds(rival):
            definition = rival
        else:
            left_out |= {each for name in _binds(rival) for each in code.bindings[name]} - {rival}
    checked_at = max(first.answer.checked_at, *(rival.position for rival in rivals))
    kept = code.without(left_out - {definition})
    return Version(f"the answer {' and '.join(words)}", kept, exercise, definition, checked_at)


def _combinations(rivals: Sequence[Placed], first: Found) -> Iterator[tuple[Placed, ...]]:
    """Two or more rivals that differ from the first reading's statements, and vie for no name."""
    used = {each.statement.text for each in first.statements}
    by_text = {e.statement.text: e for e in rivals if e.statement.text not in used}
    distinct = [each for each in by_text.values() if not each.statement.is_stub]
    for size in range(2, _MOST_AT_ONCE + 1):
        for chosen in combinations(distinct[:_MOST_RIVALS_COMBINED], size):
            names = [name for each in chosen for name in _binds(each)]
            if len(names) == len(set(names)):
                yield chosen


def versions_of(exercise: str, first: Found | None, code: Code) -> Iterator[Version]:
    """The alternatives to `first`, the likeliest first. Many will come to the same code."""
    rivals = _rivals(exercise, first, code) if first else []
    if rivals:
        yield from _as_counted(exercise, code)
    yield from _checked_in_its_place(exercise, code)
    if first is None or not rivals:
        return
    end, definition = len(code.statements), first.answer.definition
    if not definition.statement.error:
        origin = "the answer with the corrections further down"
        yield Version(origin, code, exercise, definition, end)
    for rival in rivals:
        if exercise in _binds(rival):
            if rival.statement.is_stub and exercise not in code.changes:
                continue
            for checked_at in (seen_by_check(rival, code.checks.get(exercise, []), code), end):
                yield Version(f"the version at {_place(rival)}", code, exercise, rival, checked_at)
        yield _preferring(exercise, first, [rival], code)
    for chosen in _combinations(rivals, first):
        yield _preferring(exercise, first, chosen, code)
