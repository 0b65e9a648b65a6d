"""One top-level statement of a cell: the unit that grading runs or leaves out."""

import ast
import warnings
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from autograder.source.names import (
    DEFINITIONS,
    FUNCTIONS,
    Names,
    function_globals,
    names_in,
    root_name,
)


def is_placeholder(node: ast.AST) -> bool:
    """Whether this is a stub's `raise NotImplementedError()`."""
    if not isinstance(node, ast.Raise) or node.exc is None:
        return False
    raised = node.exc.func if isinstance(node.exc, ast.Call) else node.exc
    return root_name(raised) == "NotImplementedError"


def _does_nothing(node: ast.stmt) -> bool:
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    return isinstance(node, ast.Pass) or is_placeholder(node)


def _is_blank(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value is ...


def functions_of(node: ast.stmt) -> list[ast.FunctionDef | ast.AsyncFunctionDef]:
    """A function itself, or the methods of a class."""
    members = node.body if isinstance(node, ast.ClassDef) else [node]
    return [member for member in members if isinstance(member, FUNCTIONS)]


def _is_unwritten(function: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    if is_placeholder(function.body[-1]):
        return not any(isinstance(node, ast.Return) for node in ast.walk(function))
    return all(map(_does_nothing, function.body))


@dataclass(frozen=True, eq=False)
class Statement:
    """A statement. One that could not be parsed has an `error`, no nodes and a guessed name."""

    text: str
    line: int  # where it starts in its cell
    nodes: tuple[ast.stmt, ...]  # several, if they share a line
    names: Names
    error: str = ""
    mended: str = ""  # what was changed in the text, if the instructor should know
    python_needed: str = ""  # the newer version in which the error would probably be none

    @cached_property
    def is_definition(self) -> bool:
        return bool(self.nodes) and isinstance(self.nodes[0], DEFINITIONS)

    @cached_property
    def is_function(self) -> bool:
        return bool(self.nodes) and isinstance(self.nodes[0], FUNCTIONS)

    @cached_property
    def may_call(self) -> bool:
        """Whether running it calls anything, a decorator included."""
        decorated = any(getattr(node, "decorator_list", None) for node in self.nodes)
        return decorated or bool(self.names.calls)

    @cached_property
    def is_import(self) -> bool:
        return bool(self.nodes) and isinstance(self.nodes[0], ast.Import | ast.ImportFrom)

    @cached_property
    def is_conditional(self) -> bool:
        """Whether it may leave the names that it binds as they were."""
        return any(isinstance(node, ast.If | ast.Try | ast.Match) for node in self.nodes)

    @cached_property
    def lines_of_paper(self) -> list[ast.expr] | None:
        """The values, if this assigns a dictionary."""
        match self.nodes:
            case [ast.Assign(value=value) | ast.AnnAssign(value=value), *_]:
                if isinstance(value, ast.Dict):
                    return value.values
                if isinstance(value, ast.Call) and root_name(value.func) == "dict":
                    return [keyword.value for keyword in value.keywords]
        return None

    @cached_property
    def gaps(self) -> int:
        """How many of its functions, or of its lines of a paper answer, are still to be written."""
        if self.lines_of_paper is not None:
            return sum(map(_is_blank, self.lines_of_paper))
        return sum(_is_unwritten(each) for node in self.nodes for each in functions_of(node))

    @cached_property
    def is_stub(self) -> bool:
        """Whether none of it has been written."""
        parts = len(self.lines_of_paper or ()) or sum(len(functions_of(n)) for n in self.nodes)
        return 0 < parts == self.gaps

    @cached_property
    def is_bare(self) -> bool:
        """Whether it is a stub with not so much as a line of code begun."""
        bodies = (each.body for node in self.nodes for each in functions_of(node))
        return self.is_stub and all(_does_nothing(line) for body in bodies for line in body)

    @cached_property
    def _globals(self) -> dict[str, bool]:
        """Each global name that its functions use, and whether they assign to it."""
        found: dict[str, bool] = {}
        with warnings.catch_warnings(action="ignore"):
            try:
                for symbol in function_globals(self.text):
                    name = symbol.get_name()
                    found[name] = found.get(name, False) or symbol.is_assigned()
            except (SyntaxError, ValueError):
                pass  # running it will report the error
        return found

    @property
    def reads_when_called(self) -> set[str]:
        return set(self._globals)

    @cached_property
    def attributes(self) -> set[str]:
        """Every `b` of an `a.b` in it."""
        parts = (part for node in self.nodes for part in ast.walk(node))
        return {part.attr for part in parts if isinstance(part, ast.Attribute)}

    @cached_property
    def _body(self) -> Names:
        return names_in(line for n in self.nodes if isinstance(n, FUNCTIONS) for line in n.body)

    def altered_by(self, call: ast.Call) -> set[str]:
        """The global names that calling this function in that way sets or changes."""
        if not self.nodes or not isinstance(function := self.nodes[0], FUNCTIONS):
            return set()
        changed = self._body.changes
        passed = zip(function.args.args, call.args, strict=False)
        return {name for name, is_set in self._globals.items() if is_set or name in changed} | {
            root_name(given) for parameter, given in passed if parameter.arg in changed
        }

    @cached_property
    def checks(self) -> dict[str, str]:
        """The source of the answer in each `check("id", answer)` that it calls, by the id."""
        found = {}
        for call in self.names.calls:
            if "check" in (getattr(call.func, "id", ""), getattr(call.func, "attr", "")):
                named = {str(keyword.arg): keyword.value for keyword in call.keywords}
                given = dict(zip(("exercise_id", "answer"), call.args, strict=False)) | named
                match given:
                    case {"exercise_id": ast.Constant(value=str(exercise)), "answer": answer}:
                        with suppress(RecursionError, ValueError):
                            found[exercise] = ast.unparse(answer)
        return found
