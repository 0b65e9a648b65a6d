"""The statements of a notebook or a kernel, in order, with where each name is bound."""

import ast
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from autograder.masters import Cell
from autograder.source.names import root_name
from autograder.source.statements import Statement


@dataclass(frozen=True)
class TypedCell(Cell):
    """A cell of a learner's notebook."""

    number: int = 0  # counted from 1
    run: int = 0  # its execution count, if it has one
    origin: str = ""  # what to call it, if it only stands for code that is in no cell

    @property
    def label(self) -> str:
        return self.origin or f"cell {self.number}"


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
    """`bindings` lists, for each name, the statements that give it a value."""

    statements: list[Placed]
    bindings: dict[str, list[Placed]]
    exercises: Collection[str]  # names whose definitions are answers in their own right

    @cached_property
    def changes(self) -> dict[str, list[Placed]]:
        """The statements that change each name's value, as `row["scores"] = ...` does."""
        return _by_name(self.statements, lambda placed: placed.statement.names.changes)

    @cached_property
    def altering_calls(self) -> dict[str, list[Placed]]:
        """The calls of the learner's own functions that set each name or fill it in."""
        return _by_name((each for each in self.statements if each.is_live), self._altered)

    @cached_property
    def patches(self) -> dict[str, list[Placed]]:
        """The statements that set an attribute of something imported, by the attribute."""
        return _by_name((each for each in self.statements if each.is_live), self._patched)

    def _patched(self, placed: Placed) -> set[str]:
        match placed.statement.nodes:
            case [ast.Assign(targets=[ast.Attribute() as target])] if not placed.given:
                owners = self.bindings.get(root_name(target), ())
                if all(each.statement.is_import for each in owners):
                    return {target.attr}
        return set()

    @cached_property
    def checks(self) -> dict[str, list[Placed]]:
        """The statements that call `check`, by the exercise."""
        return _by_name(self.statements, lambda placed: set(placed.statement.checks))

    def without(self, left_out: Collection[Placed]) -> "Code":
        """The same code less some statements. The others keep their positions."""
        kept = [each for each in self.statements if each not in left_out]
        return Code(kept, _by_name(kept, lambda each: each.statement.names.binds), self.exercises)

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


def index_code(
    typed: Iterable[tuple[Statement, TypedCell]],
    exercises: Collection[str] = (),
    given: Collection[str] = (),
) -> Code:
    """Statements in the order in which they come. `given` has the text of the lesson's own."""
    statements = [
        Placed(statement, cell, position, statement.text in given)
        for position, (statement, cell) in enumerate(typed)
    ]
    bindings = _by_name(statements, lambda placed: placed.statement.names.binds)
    return Code(statements, bindings, exercises)
