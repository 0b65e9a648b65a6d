"""Small mechanical changes to a model answer, for finding what its check cannot see."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from autograder.checking.explaining import trees

_OPERATORS: dict[type, type] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Div,
    ast.Div: ast.Mult,
    ast.FloorDiv: ast.Mod,
    ast.Pow: ast.Mult,
    ast.MatMult: ast.Mult,
    ast.BitAnd: ast.BitOr,
    ast.BitOr: ast.BitAnd,
    ast.And: ast.Or,
    ast.Or: ast.And,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
}
_PAIRS = ["sin cos", "sum mean", "any all", "tril triu", "amax amin", "argmax argmin", "max min"]
_PAIRS += ["sqrt rsqrt", "ones zeros", "exp log", "softmax log_softmax", "maximum minimum"]
_TWINS = {a: b for pair in _PAIRS for a, b in (pair.split(), reversed(pair.split()))}


@dataclass(frozen=True)
class Mutant:
    label: str  # the changed line, or "without: " and the dropped one
    source: str


def mutants(source: str) -> Iterator[Mutant]:
    """Operators, constants, axes, arguments, names and dropped calls or statements."""
    tree = ast.parse(source)
    original = ast.unparse(tree)
    members = sorted(set(re.findall(r"self\.(\w+) =", source)))
    seen, parents = {original}, trees.parents_in(tree)
    for function in [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]:
        parameters = [arg.arg for arg in function.args.args if arg.arg != "self"]
        body = function.body[1:] if ast.get_docstring(function) else function.body
        nodes = [node for statement in body for node in ast.walk(statement)]
        for node in [*function.args.defaults, *nodes]:
            for replacement in _changes(node, parameters, members):
                changed = ast.unparse(trees.replaced(node, replacement, parents)[1])
                if changed not in seen:
                    seen.add(changed)
                    yield Mutant(_label(original, changed), changed)


def _label(original: str, changed: str) -> str:
    pairs = zip(original.splitlines(), changed.splitlines(), strict=False)
    before, after = next((a.strip(), b.strip()) for a, b in pairs if a != b)
    return f"without: {before}" if after == "pass" else after


def _changes(node: ast.AST, parameters: list[str], members: list[str]) -> Iterator[ast.AST]:
    match node:
        case ast.BinOp() | ast.AugAssign() | ast.BoolOp() if type(node.op) in _OPERATORS:
            yield trees.changed(node, op=_OPERATORS[type(node.op)]())
            if isinstance(node, ast.BinOp):
                yield from (node.left, node.right)
        case ast.Compare(ops=[operator]) if type(operator) in _OPERATORS:
            yield trees.changed(node, ops=[_OPERATORS[type(operator)]()])
        case ast.UnaryOp():
            yield node.operand
        case ast.IfExp():
            yield from (node.body, node.orelse)
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value)):
            yield from map(ast.Constant, [value * 2] if value > 9 else [value + 1, value - 1])
        case ast.Constant(value=float(value)):
            yield ast.Constant(value * 2 or 0.5)
        case ast.Name(ctx=ast.Load()) if node.id in parameters:
            yield from (ast.Name(name) for name in parameters)
        case ast.Attribute(value=ast.Name(id="self"), ctx=ast.Load()):
            yield from (trees.changed(node, attr=name) for name in members)
        case ast.Attribute() if node.attr in _TWINS:
            yield trees.changed(node, attr=_TWINS[node.attr])
        case ast.Call():
            yield from _call_changes(node)
        case ast.Assign() | ast.Expr() | ast.If() | ast.Break():
            yield ast.Pass()


def _call_changes(call: ast.Call) -> Iterator[ast.AST]:
    if isinstance(call.func, ast.Attribute):
        yield call.func.value
    yield from (argument for argument in call.args[:1] if not isinstance(argument, ast.Starred))
    if call.args:
        yield trees.changed(call, args=call.args[:-1])
    for i in range(len(call.args) - 1):
        yield trees.changed(
            call, args=[*call.args[:i], call.args[i + 1], call.args[i], *call.args[i + 2 :]]
        )
    for keyword in call.keywords:
        yield trees.changed(
            call, keywords=[other for other in call.keywords if other is not keyword]
        )
