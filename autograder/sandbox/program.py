"""Running a notebook's code a statement at a time, so that a bad one costs only itself."""

import __future__

import ast
import io
import linecache
import sys
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from autograder.sandbox.like_a_kernel import ForgiveImports, furnish
from autograder.sandbox.messages import Position
from autograder.spec.evidence import Fault
from autograder.work import Snippet, checked_name

_DEFINITIONS = (ast.FunctionDef, ast.ClassDef)
_LONGEST_ERROR = 300


@dataclass(frozen=True)
class Program:
    """A notebook's code, and what earlier tries at running it have taught."""

    snippets: tuple[Snippet, ...]
    stopped: Mapping[Position, str] = field(default_factory=dict)  # statements to skip, and why
    definitions_only: bool = False

    def place(self, position: Position) -> str:
        return f"Line {position.line} of {self.snippets[position.snippet].label}"


def describe(error: BaseException) -> str:
    try:
        text = str(error)
    except Exception:
        text = ""
    return f"{type(error).__name__}: {text[:_LONGEST_ERROR]}".removesuffix(": ")


class Notebook:
    """The namespace that a program fills, in the learner's process."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.errors: list[str] = []
        self._module = sys.modules["__main__"] = ModuleType("__main__")
        self._names = vars(self._module)
        furnish(self._names)
        self._snapshots: dict[str, dict[str, Any]] = {}
        self._faults: dict[str, Fault] = {}
        self._flags = 0

    def run(self, announce: Callable[[Position], None], check_memory: Callable[[], None]) -> None:
        for index, snippet in enumerate(self.program.snippets):
            if Position(index) in self.program.stopped:
                continue
            announce(Position(index))
            file = f"<{snippet.label}, snippet {index}>"
            for number, statement in enumerate(self._parse(snippet, file), 1):
                position = Position(index, number, statement.lineno)
                if reason := self.program.stopped.get(position):
                    self._blame(
                        statement, Fault("stopped", f"{self.program.place(position)} {reason}.")
                    )
                elif not self.program.definitions_only or _only_defines(statement, snippet):
                    announce(position)
                    self._execute(statement, file, position)
                    check_memory()
            self._snapshots[snippet.exercise] = dict(self._names)

    def answer(self, exercise_id: str) -> Any:
        """The answer, among the names as its own snippets left them; or a Fault if it has none."""
        names = self._snapshots.get(exercise_id, {})
        self._names.clear()
        self._names.update(names)
        missing = Fault("not_started", f"This notebook does not define `{exercise_id}`.")
        alias = checked_name(exercise_id)
        name = alias if alias in names or alias in self._faults else exercise_id
        return names.get(name, self._faults.get(name, missing))

    def _parse(self, snippet: Snippet, file: str) -> list[ast.stmt]:
        lines = io.StringIO(snippet.source, newline=None).readlines()
        linecache.cache[file] = (len(snippet.source), None, lines, file)
        try:
            return ast.parse(snippet.source, file).body
        except (SyntaxError, ValueError, RecursionError) as error:
            self.errors.append(f"Python cannot read {snippet.label}: {describe(error)}")
            self._faults[snippet.exercise] = Fault("error", self.errors[-1])
            return []

    def _execute(self, statement: ast.stmt, file: str, position: Position) -> None:
        try:
            module, snippet = ast.Module([statement], []), self.program.snippets[position.snippet]
            if snippet.exercise and "import" in snippet.source:
                module = ForgiveImports().visit(module)
                # A library may be imported for annotations alone, so these are not evaluated.
                self._flags = __future__.annotations.compiler_flag
            exec(compile(module, file, "exec", self._flags, True), self._names)
        except NotImplementedError:
            pass  # a stub, or a try of one
        except BaseException as error:  # exit() and its like too
            self.errors.append(f"{self.program.place(position)} raised {describe(error)}")
            self._blame(statement, Fault("error", self.errors[-1]))

    def _blame(self, statement: ast.stmt, fault: Fault) -> None:
        self._faults.update(dict.fromkeys(_bound(statement), fault))


def _only_defines(statement: ast.stmt, snippet: Snippet) -> bool:
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        calls = any(isinstance(node, ast.Call) for node in ast.walk(statement))
        return not calls or snippet.exercise in _bound(statement)
    return isinstance(statement, (*_DEFINITIONS, ast.Import, ast.ImportFrom))


def _bound(statement: ast.stmt) -> Collection[str]:
    if isinstance(statement, _DEFINITIONS):
        return [statement.name]
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return [node.id for node in names if isinstance(node.ctx, ast.Store)]
