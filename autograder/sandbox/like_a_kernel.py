"""Standing in, while a notebook is graded, for what the learner's kernel had."""

import ast
import copy
from collections.abc import Iterator
from typing import Any, NoReturn

import torch

from autograder.checking.kernel_state import uncompiled

STAND_IN = "__stand_in_for_import__"


def _nothing(*arguments: object, **options: object) -> None:
    return None


class ZMQInteractiveShell:
    """What `get_ipython()` returns. Notebooks tell where they run by its class's name."""

    run_line_magic = run_cell_magic = magic = system = staticmethod(_nothing)

    def __init__(self, names: dict[str, Any]) -> None:
        self.user_ns, self.kernel = names, object()
        self.config: dict[str, Any] = {"IPKernelApp": {}}


def stand_in(error: Exception) -> object:
    """A value for a name whose import failed. It raises that error when it is used."""

    def refuse(*arguments: object, **options: object) -> NoReturn:
        raise error.with_traceback(None)

    def attribute(_self: object, name: str) -> NoReturn:
        if name.startswith("__"):  # `inspect` and the like only ask
            raise AttributeError(name)
        refuse()

    # The class's name is the error, so that even a TypeError about the value gives the cause.
    methods = {"__getattr__": attribute, "__call__": refuse, "__getitem__": refuse}
    return type(f"<{error}>", (), methods)()


def furnish(names: dict[str, Any]) -> None:
    """Give a notebook's namespace IPython's names, and make `torch.compile` do nothing."""
    shell = ZMQInteractiveShell(names)
    names.update({"display": _nothing, "get_ipython": lambda: shell, STAND_IN: stand_in})
    torch.compile = uncompiled  # it would start a compiler


def _forgiving(node: ast.Import | ast.ImportFrom) -> Iterator[ast.stmt]:
    for alias in node.names:
        statement = copy.copy(node)
        statement.names = [alias]
        name = (alias.asname or alias.name).partition(".")[0]
        otherwise = f"{name} = {STAND_IN}(__error__)"
        text = f"try: {ast.unparse(statement)}\nexcept Exception as __error__: {otherwise}"
        (guarded,) = ast.parse(text).body
        for part in ast.walk(guarded):
            ast.copy_location(part, node)
        yield guarded


class ForgiveImports(ast.NodeTransformer):
    """Rewrites imports so that one that fails costs nothing until its name is used."""

    def visit_Import(self, node: ast.Import) -> list[ast.stmt]:
        return list(_forgiving(node))

    def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.stmt]:
        as_it_is = node.level or node.module == "__future__" or node.names[0].name == "*"
        return [node] if as_it_is else list(_forgiving(node))

    def visit_Try(self, node: ast.Try) -> ast.AST:
        """The learner has said what to do if the body fails, so it must be left to fail."""
        body, node.body = node.body, []
        self.generic_visit(node)
        node.body = body
        return node

    def visit_With(self, node: ast.With) -> ast.AST:
        return node if "suppress" in ast.unparse(node.items[0]) else self.generic_visit(node)
