"""The exercises in own/, sealed, and the cells that they bring to a notebook."""

import ast
from collections.abc import Collection, Sequence
from copy import copy
from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from autograder.authoring.cells import exercise_cells, for_nbgrader
from autograder.authoring.own.files import OwnExercise, exercises_in
from autograder.authoring.own.parts import divide
from autograder.authoring.own.sealing import seal_exercise, weaknesses
from autograder.checking.seeds import hidden_seed
from autograder.errors import UserError
from autograder.notebook import METADATA_KEY, SETUP_PREFIX, SETUP_TAG
from autograder.source.statements import Statement
from autograder.spec.seal import Seal


def read_exercises(paths: Sequence[Path]) -> dict[str, OwnExercise]:
    found: dict[str, OwnExercise] = {}
    for own in (each for path in paths for each in exercises_in(path)):
        if (first := found.setdefault(own.exercise.id, own)) is not own:
            raise UserError(
                f"{first.path} and {own.path} both set `{own.exercise.id}`. Rename one."
            )
    return found


def _setup_line(statement: Statement, bound: Collection[str]) -> str:
    """The statement, less what it would import over a name that the lesson has."""
    node = copy(statement.nodes[0])
    if isinstance(node, ast.Import | ast.ImportFrom):
        node.names = [each for each in node.names if (each.asname or each.name) not in bound]
        return ast.unparse(node) if node.names and "__future__" not in statement.text else ""
    return "\n".join(map(ast.unparse, statement.nodes))


class OwnExercises:
    """Seals each exercise as its text is reached, since the seal tells where it stands."""

    def __init__(self, paths: Sequence[Path], secret: str) -> None:
        self.found, self._secret = read_exercises(paths), secret
        self.seals: dict[str, Seal] = {}
        self.notes: list[str] = []

    def cells(
        self, name: str, lesson: str, number: str, statement: str, bound: Collection[str]
    ) -> list[NotebookNode]:
        """`bound` are the names that the lesson's set-up and exercises already give a value."""
        own = self.found[name]
        parts = divide(own, [each for each in self.found.values() if each.path == own.path])
        seal = seal_exercise(own, parts, lesson, number, hidden_seed(self._secret, name))
        self.seals[name] = seal
        self.notes += weaknesses(own, seal)
        text, answer, check = exercise_cells(own.exercise, number, statement, is_private=True)
        answer.source = f"{parts.helpers}\n\n\n{parts.marked}".strip()
        if parts.helpers:
            answer.metadata[METADATA_KEY] = {"blank": parts.stub}
        lines = [line for each in parts.setup if (line := _setup_line(each, bound))]
        setup = new_code_cell("\n".join(lines), metadata={"tags": [SETUP_TAG]})
        return [*[for_nbgrader(setup, SETUP_PREFIX + name)] * bool(lines), text, answer, check]
