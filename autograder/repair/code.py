"""All the code in a notebook, in order, with where each name is bound."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from autograder.masters import Master
from autograder.repair.names import root_name
from autograder.repair.outline import outline_of, squash
from autograder.repair.parsing import parse_code, parse_text
from autograder.repair.saved_notebook import TypedCell, share_of_limit
from autograder.repair.statements import Statement

_LOOKS_LIKE_CODE = re.compile(r"^[ \t]*(?:(?:def|class|import|from) \w|\w+ *=)", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class Placed:
    """A statement where it stands in one notebook."""

    statement: Statement
    cell: TypedCell
    position: int
    given: bool  # the lesson has this very statement

    @property
    def is_live(self) -> bool:
        """Whether Jupyter would have run it."""
        return self.cell.type == "code" and not self.statement.error


@dataclass(frozen=True)
class Code:
    statements: list[Placed]
    bindings: dict[str, list[Placed]]
    exercises: Collection[str]

    @cached_property
    def changes(self) -> dict[str, list[Placed]]:
        """The statements that change each name's value, as `row["scores"] = ...` does."""
        return _by_name(self.statements, lambda placed: placed.statement.names.changes)

    @cached_property
    def altering_calls(self) -> dict[str, list[Placed]]:
        """The calls of the learner's own functions that set each name or fill it in."""
        return _by_name((each for each in self.statements if each.is_live), self._altered)

    def _altered(self, placed: Placed) -> set[str]:
        return {
            name
            for call in placed.statement.names.calls
            if (callee := root_name(call.func)) not in self.exercises
            for function in self.bindings.get(callee, [])[-1:]
            for name in function.statement.altered_by(call)
        }


def _by_name(
    statements: Iterable[Placed], names: Callable[[Placed], set[str]]
) -> dict[str, list[Placed]]:
    index = defaultdict(list)
    for placed in statements:
        for name in names(placed):
            index[name].append(placed)
    return dict(index)


def _typed(cells: Sequence[TypedCell], master: Master) -> Iterator[tuple[Statement, TypedCell]]:
    lesson_text = outline_of(master).by_text
    allowance = 1.0  # a text cell may be megabytes of pasted picture
    for cell in cells:
        if cell.type == "code":
            yield from ((each, cell) for each in parse_code(cell.source))
        elif (
            share_of_limit(cell.source) <= allowance
            and _LOOKS_LIKE_CODE.search(cell.source)
            and squash(cell.source) not in lesson_text
        ):
            allowance -= share_of_limit(cell.source)
            for each in parse_text(cell.source):
                if not each.error or cell.grade_id in each.names.binds:  # the rest is prose
                    yield each, cell


def code_of(cells: Sequence[TypedCell], master: Master) -> Code:
    given = outline_of(master).given
    statements = [
        Placed(statement, cell, position, statement.text in given)
        for position, (statement, cell) in enumerate(_typed(cells, master))
    ]
    bindings = _by_name(statements, lambda placed: placed.statement.names.binds)
    return Code(statements, bindings, master.exercises)
