"""Each answer as the notebook's layout suggests it, with the statements that it needs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from autograder.masters import Master
from autograder.repair.answers import Answer, choose_answer
from autograder.repair.outline import outline_of
from autograder.repair.saved_notebook import UnreadableNotebook
from autograder.source.code import Code, Placed, TypedCell
from autograder.source.dependencies import Dependencies, TooManyStatements
from autograder.work import Snippet


@dataclass(frozen=True)
class Found:
    """An answer, the statements to run for it, and the other answers that it uses."""

    answer: Answer
    statements: list[Placed]
    uses: set[str]

    @property
    def is_started(self) -> bool:
        definition = self.answer.definition
        return not definition.statement.is_stub or any(
            each.statement.names.changes & definition.statement.names.binds
            for each in self.statements
        )


def has_labels(cells: Sequence[TypedCell], master: Master) -> bool:
    """Whether the cells still have the ids that the lesson gave them."""
    return any(cell.grade_id or cell.id in master.exercises for cell in cells)


def find_answers(cells: Sequence[TypedCell], code: Code, master: Master) -> dict[str, Found]:
    labelled = has_labels(cells, master)
    answers = {
        exercise: answer
        for exercise in master.exercises
        if (answer := choose_answer(exercise, code, labelled))
    }
    provided = frozenset(name for each in outline_of(master).setup for name in each.names.binds)
    found = {}
    for exercise, answer in answers.items():
        needs = Dependencies(exercise, answer.definition, answer.checked_at, code, provided)
        try:
            statements = [] if answer.definition.statement.error else needs.in_order()
        except TooManyStatements as error:
            raise UnreadableNotebook(str(error)) from None
        found[exercise] = Found(answer, statements, needs.other_answers)
    return found


def with_other_answers(
    exercise: str, own: Sequence[Placed], uses: Collection[str], found: Mapping[str, Found]
) -> list[Placed]:
    """An answer's statements, after those of each other answer that it comes to use."""
    reached, waiting = set(), list(uses)
    while waiting:
        if (other := waiting.pop()) in found and other != exercise and other not in reached:
            reached.add(other)
            waiting += found[other].uses
    borrowed = [each for other in found if other in reached for each in found[other].statements]
    return [*borrowed, *own]


def snippet_of(placed: Placed, exercise: str) -> Snippet:
    source = "\n" * (placed.statement.line - 1) + placed.statement.text + "\n"
    return Snippet(source, placed.cell.label, exercise)


def as_code(statements: Sequence[Placed]) -> str:
    """Statements as one would lay them out in a cell."""
    runs = groupby(statements, key=lambda each: each if each.statement.is_definition else each.cell)
    return "\n\n\n".join("\n".join(each.statement.text for each in run) for _, run in runs)
