"""The part of a learner's notebook that each ordinary nbgrader test cell needs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from autograder.masters import Master
from autograder.notebook import SETUP_TAG
from autograder.repair.found import as_code, snippet_of
from autograder.repair.outline import outline_of
from autograder.repair.saved_notebook import UnreadableNotebook
from autograder.source.code import Placed, TypedCell, index_code
from autograder.source.dependencies import Dependencies, TooManyStatements
from autograder.source.parsing import parse_code
from autograder.work import Snippet, Work

_TESTED = "_tested"


def _restored(cells: Sequence[TypedCell], master: Master) -> Iterator[TypedCell]:
    """The code cells, with the lesson's own text in those that a learner may not change."""
    to_fill = {*master.points.keys() - master.tests.keys(), *master.other_answers}
    locked = {
        place: TypedCell(cell.id, cell.type, cell.source, cell.tags, cell.grade_id)
        for place, cell in enumerate(master.cells)
        if cell.type == "code" and cell.grade_id and cell.grade_id not in to_fill
    }
    places = [outline_of(master).place_of(cell) for cell in cells]
    lost = [cell for place, cell in locked.items() if place not in places]
    yield from (cell for cell in lost if cell.grade_id not in master.tests)
    for cell, place in zip(cells, places, strict=True):
        if place in locked:
            yield replace(locked[place], number=cell.number)
        elif cell.type == "code":
            yield cell
    yield from (cell for cell in lost if cell.grade_id in master.tests)


def _needed(test: str, cells: Sequence[TypedCell], master: Master) -> tuple[list[Placed], bool]:
    """The statements, and whether the test is there or else finds every name that it uses."""
    names, own = set[str](), set[str]()
    for each in parse_code(master.tests[test]):
        names |= (each.names.reads | each.reads_when_called) - own
        own |= each.names.binds
    place = max(place for place, cell in enumerate(cells) if cell.grade_id == test)
    using = replace(cells[place], source=f"{_TESTED} = [{', '.join(sorted(names))}]")
    others = [using if i == place else cell for i, cell in enumerate(cells)]
    typed = ((s, c) for c in others if SETUP_TAG not in c.tags for s in parse_code(c.source))
    outline = outline_of(master)
    code = index_code(typed, given=outline.given)
    user = next(each for each in code.statements if each.cell is using)
    provided = frozenset(name for each in outline.setup for name in each.names.binds)
    try:
        needed = Dependencies(_TESTED, user, user.position, code, provided).in_order()
    except TooManyStatements as error:
        raise UnreadableNotebook(str(error).replace(_TESTED, test)) from None
    set_names = {n for c in master.cells for s in parse_code(c.source) for n in s.names.binds}
    is_complete = all(name in code.bindings for name in (names - provided - own) & set_names)
    return [each for each in needed if each is not user], bool(using.number) or is_complete


def with_tests(work: Work, cells: Sequence[TypedCell], master: Master) -> Work:
    """The work, with what each test runs on as its answer. No hidden test becomes part of it."""
    program, answers, started = list(work.program), dict(work.answers), list(work.started)
    restored = list(_restored(cells, master)) if master.tests else []
    for test in master.tests:
        statements, was_set = _needed(test, restored, master)
        if was_set:
            program += [Snippet("", test, test), *(snippet_of(each, test) for each in statements)]
            theirs = [each for each in statements if not each.given]
            answers[test] = as_code(theirs)
            started += [test] * any(not each.statement.is_stub for each in theirs)
    return replace(work, program=tuple(program), answers=answers, started=tuple(started))
