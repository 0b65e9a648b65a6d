"""Ways to change one statement, or to move it a step, each with a cost as in `small_changes`."""

import ast
from collections.abc import Iterator
from typing import Any

from autograder.checking.explaining.small_changes import Changes, other_operators
from autograder.checking.explaining.trees import BLOCKS, changed, expression, targets, variable

_ACCUMULATING = (ast.Add, ast.BitOr)


def statement_changes(node: ast.stmt) -> Changes:
    if not isinstance(node, ast.Return | ast.FunctionDef | ast.ClassDef | ast.For | ast.While):
        yield 2, ast.Pass()
    match node:
        case ast.AugAssign(target=target):
            yield from ((1, changed(node, op=op)) for op in other_operators(node.op))
            yield 1.5, ast.Assign([target], ast.BinOp(_read(target), node.op, node.value))
            yield 1.5, ast.Assign([target], node.value)
        case ast.Assign(targets=[target]):
            if isinstance(target, ast.Tuple):
                yield 2.5, changed(node, targets=target.elts[:1])
            elif isinstance(target, ast.Name | ast.Attribute | ast.Subscript):
                yield from ((2, ast.AugAssign(target, op(), node.value)) for op in _ACCUMULATING)
            if isinstance(target, ast.Subscript) and variable(target.value):
                copy = ast.Assign([_set(target.value)], expression("x.clone()", x=target.value))
                yield 2, [copy, node]
            yield 3.5, ast.Return(node.value)
        case ast.Expr(ast.Call(ast.Attribute(owner, "clear"))) if variable(owner):
            yield 1, ast.Assign([_set(owner)], expression("[]"))  # others hold the same list
        case ast.Expr(value=value):
            yield 2, ast.Return(value)
            named = [each for each in ast.walk(value) if isinstance(each, ast.Name)]
            for name in {each.id: each for each in named if each.id != "self"}.values():
                yield 1, ast.Assign([_set(name)], value)
        case ast.If(orelse=[_, *_]):
            yield 1.5, changed(node, body=node.orelse, orelse=node.body)
        case ast.Break() | ast.Continue():
            yield 2, ast.Continue() if isinstance(node, ast.Break) else ast.Break()


def moves(parent: ast.AST) -> Iterator[tuple[float, ast.stmt, ast.AST]]:
    """A statement one step away from its place: the cost, the statement, and the new parent."""
    for block in BLOCKS:
        body = getattr(parent, block, [])
        for i, (first, second) in enumerate(zip(body, [*body[1:], None], strict=False)):
            yield from (
                (cost, moved, changed(parent, **{block: [*body[:i], *new, *body[i + 2 :]]}))
                for cost, moved, new in _rearrangements(first, second)
            )
            if _is_nested(first):
                for j, earlier in enumerate(body[:i]):  # such as a total that is never reset
                    inside = changed(first, body=[earlier, *first.body])
                    new = [*body[:j], *body[j + 1 : i], inside, *body[i + 1 :]]
                    is_total = isinstance(first, ast.For) and _totals(earlier) & _totals(first)
                    yield 0 if is_total else 2.5, earlier, changed(parent, **{block: new})


def _rearrangements(first: Any, second: Any) -> Iterator[tuple[float, ast.stmt, list[ast.stmt]]]:
    rest = [second] if second else []
    if second and not isinstance(second, ast.Return):
        yield 2.5, first, [second, first]
    if _is_nested(first) and len(first.body) > 1:
        *others, last = first.body
        cost = 0 if isinstance(last, ast.Return) else 2
        yield cost, last, [changed(first, body=others), last, *rest]
        for inner in first.body[:3]:
            kept = [each for each in first.body if each is not inner]
            yield 2, inner, [inner, changed(first, body=kept), *rest]
    if _is_nested(first) and second:
        yield 2, second, [changed(first, body=[*first.body, second])]


def _totals(statement: ast.stmt) -> set[str | None]:
    """The variables that it, or a statement inside it, changes."""
    return {variable(target) for node in ast.walk(statement) for target in targets(node)}


def _is_nested(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.For | ast.While | ast.If | ast.With)


def _read(target: Any) -> Any:
    return changed(target, ctx=ast.Load())


def _set(name: Any) -> Any:
    return changed(name, ctx=ast.Store())
