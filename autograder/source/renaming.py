"""Giving a statement's global names other names, with its comments and layout left as they are."""

import ast
import re
from collections.abc import Iterator, Mapping
from itertools import accumulate

from autograder.source.names import DEFINITIONS, FUNCTIONS, names_in
from autograder.spec.edits import Replacement, replaced

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_Place = ast.expr | ast.stmt | ast.alias


def with_globals_renamed(source: str, names: Mapping[str, str]) -> str:
    """The same code under other global names. A key may be `module.name` too.

    A parameter, local variable, attribute or keyword that is spelt alike stays as it is.
    """
    names = {old: new for old, new in names.items() if old != new}
    lines = source.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]

    def offset(line: int | None, column: int | None) -> int:
        assert line
        return starts[line - 1] + len(lines[line - 1].encode()[:column].decode())

    changes = []
    for node, old in _mentions(ast.parse(source), set(names), set(names)):
        start, end = (
            offset(node.lineno, node.col_offset),
            offset(node.end_lineno, node.end_col_offset),
        )
        if isinstance(node, ast.alias):
            changes.append(Replacement(start, end, f"{node.name} as {names[old]}"))
        elif isinstance(node, ast.expr):
            changes.append(Replacement(start, end, names[old]))
        elif word := re.compile(rf"\b{old}\b").search(source, start):
            changes.append(Replacement(*word.span(), names[old]))
    return replaced(source, changes)


def _less(names: set[str], local: set[str]) -> set[str]:
    return {name for name in names if name.partition(".")[0] not in local}


def _mentions(node: ast.AST, here: set[str], inside: set[str]) -> Iterator[tuple[_Place, str]]:
    """`here` has the names that are global at this node, and `inside` those that a function sees.

    They differ in the body of a class.
    """
    match node:
        case ast.Name(id=name) if name in here:
            yield node, name
        case ast.Attribute(value=ast.Name(id=owner)) if f"{owner}.{node.attr}" in here:
            yield node, f"{owner}.{node.attr}"
            return
        case ast.alias() if (node.asname or node.name) in here:
            yield node, node.asname or node.name
        case ast.Global():
            yield from ((node, name) for name in node.names if name in here)
    if isinstance(node, DEFINITIONS) and node.name in here:
        yield node, node.name
    body: list[ast.AST] = []
    scope = here, inside
    if isinstance(node, (*FUNCTIONS, ast.Lambda)):
        body = [node.body] if isinstance(node, ast.Lambda) else [*node.body]
        shared = {n for each in ast.walk(node) if isinstance(each, ast.Global) for n in each.names}
        local = {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
        scope = (_less(inside, local | (names_in(body).binds - shared)),) * 2
    elif isinstance(node, ast.ClassDef):
        body = [*node.body]
        members = names_in(body)
        scope = _less(here, members.binds), inside
    elif isinstance(node, _COMPREHENSIONS):
        local = names_in(each.target for each in node.generators).binds
        here, inside = _less(here, local), _less(inside, local)
    for child in ast.iter_child_nodes(node):
        yield from _mentions(child, *(scope if child in body else (here, inside)))
