"""A reference's local variables, which may be renamed while its mistakes keep the old names."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from autograder.spec.edits import Replacement, replaced

_FUNCTIONS = (ast.FunctionDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SCOPES = (*_FUNCTIONS, *_COMPREHENSIONS)
_Named = ast.Name | ast.arg | ast.FunctionDef


@dataclass(eq=False)
class _Variable:
    name: str
    is_fixed: bool  # a parameter that callers know, or a name that `nonlocal` repeats
    mentions: list[_Named] = field(default_factory=list)


def local_names(source: str) -> list[str]:
    """The local variables, in order of first mention. A name is listed once for each scope."""
    return [variable.name for variable in _locals(source)]


def with_local_names(source: str, names: Sequence[str]) -> str:
    """The same code, with its local variables called `names`, in order.

    It is unchanged if the names cannot be paired off, or if the variables have only moved.
    """
    variables = _locals(source)
    if len(variables) != len(names) or sorted(each.name for each in variables) == sorted(names):
        return source
    lines = source.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    changes = []
    for variable, name in zip(variables, names, strict=True):
        word = re.compile(rf"\b{variable.name}\b")
        for node in variable.mentions:
            column = len(lines[node.lineno - 1].encode()[: node.col_offset].decode())
            if found := word.search(source, starts[node.lineno - 1] + column):
                changes.append(Replacement(*found.span(), name))
    return replaced(source, changes)


def _locals(source: str) -> list[_Variable]:
    found = [each for each in _variables(ast.parse(source), {}, 0) if not each.is_fixed]
    return sorted(found, key=lambda each: min((n.lineno, n.col_offset) for n in each.mentions))


def _variables(scope: ast.AST, outer: dict[str, _Variable], depth: int) -> Iterator[_Variable]:
    """Those of a scope and of the scopes inside it. At depth 0 a name is global or a member."""
    nodes = list(_nodes(scope))
    named = [(_name(node), node) for node in nodes if isinstance(node, _Named)]
    borrowed = {name for node in nodes if isinstance(node, ast.Nonlocal) for name in node.names}
    parameters = {name for name, node in named if isinstance(node, ast.arg)}
    own = {
        name: _Variable(name, name in borrowed or (depth == 1 and name in parameters))
        for name, node in named
        if depth and not (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load))
    }
    for name in borrowed & outer.keys():
        outer[name].is_fixed = True
    visible = outer | own
    for name, node in named:
        if name in visible:
            visible[name].mentions.append(node)
    yield from own.values()
    for inner in nodes:
        if isinstance(inner, _SCOPES):
            yield from _variables(inner, visible, depth + 1)


def _nodes(scope: ast.AST) -> Iterator[ast.AST]:
    """The nodes that are evaluated in this scope, and not in the one around it or one inside."""
    outside = _evaluated_outside(scope)
    waiting = list(ast.iter_child_nodes(scope))
    while waiting:
        if (node := waiting.pop()) not in outside:
            yield node
            is_scope = isinstance(node, _SCOPES)
            waiting += _evaluated_outside(node) if is_scope else ast.iter_child_nodes(node)


def _evaluated_outside(scope: ast.AST) -> list[ast.expr]:
    if isinstance(scope, _FUNCTIONS):
        return [*scope.args.defaults, *filter(None, scope.args.kw_defaults)]
    return [scope.generators[0].iter] if isinstance(scope, _COMPREHENSIONS) else []


def _name(node: _Named) -> str:
    if isinstance(node, ast.Name):
        return node.id
    return node.arg if isinstance(node, ast.arg) else node.name
