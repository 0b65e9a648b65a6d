"""Syntax trees that are never changed in place, so that edited copies can share their parts."""

import ast
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

Node = TypeVar("Node", bound=ast.AST)
BLOCKS = ("body", "orelse")


def changed(node: Node, **fields: Any) -> Node:
    """A copy of one node, with other values in some fields."""
    copy = type(node).__new__(type(node))
    vars(copy).update(vars(node), **fields)
    return copy


def mapped(node: Node, function: Callable[[Any], Any]) -> Node:
    """A copy with the function applied to each child. In a list, it may give several nodes."""
    fields: dict[str, Any] = {}
    for name, value in ast.iter_fields(node):
        if isinstance(value, ast.AST):
            fields[name] = function(value)
        elif isinstance(value, list):
            results = [function(item) if isinstance(item, ast.AST) else item for item in value]
            fields[name] = [x for r in results for x in (r if isinstance(r, list) else [r])]
    return changed(node, **fields)


def swapped(node: Node, child: ast.AST, replacement: Any) -> Node:
    return mapped(node, lambda each: replacement if each is child else each)


def parents_in(*trees: ast.AST) -> dict[ast.AST, ast.AST]:
    nodes = (node for tree in trees for node in ast.walk(tree))
    return {child: node for node in nodes for child in ast.iter_child_nodes(node) if _is_own(child)}


def _is_own(node: ast.AST) -> bool:
    """Python shares one node among all the uses of an operator, and likewise for `Load`."""
    return bool(node._fields) or isinstance(node, ast.stmt)


def replaced(node: ast.AST, replacement: Any, parents: dict[ast.AST, ast.AST]) -> tuple[Any, Any]:
    """The tree that holds the node, and a copy of it with the replacement in the node's place."""
    while node in parents:
        node, replacement = parents[node], swapped(parents[node], node, replacement)
    return node, replacement


def expression(text: str, **parts: ast.AST) -> ast.expr:
    """Parse a template, and put each part in the place of its name."""
    if text not in _templates:
        _templates[text] = ast.parse(text, mode="eval").body

    def filled(node: ast.AST) -> Any:
        if isinstance(node, ast.Name):
            return parts.get(node.id, node)
        return mapped(node, filled) if isinstance(node, ast.expr | ast.keyword) else node

    result: ast.expr = filled(_templates[text])
    return result


_templates: dict[str, ast.expr] = {}


def variable(node: ast.AST) -> str | None:
    """`x` or `self.x`, if the node is one of those."""
    match node:
        case ast.Name(id=name) | ast.arg(arg=name):
            return name
        case ast.Attribute(value=ast.Name(id="self"), attr=name):
            return f"self.{name}"
    return None


def is_read(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Load)


def is_stored(node: ast.AST) -> bool:
    return isinstance(getattr(node, "ctx", None), ast.Store)


def variables(node: ast.AST) -> set[str]:
    return {name for each in ast.walk(node) if (name := variable(each))} - {"self"}


def stored(target: ast.AST) -> Iterator[ast.expr]:
    """The variables that assigning to this target changes."""
    if variable(target) and isinstance(target, ast.expr):
        yield target
    elif isinstance(target, ast.Tuple | ast.List):
        for element in target.elts:
            yield from stored(element)
    elif isinstance(target, ast.Subscript | ast.Attribute | ast.Starred):
        yield from stored(target.value)


def targets(statement: ast.AST) -> list[ast.expr]:
    """The variables that a statement sets, or may change through a method."""
    match statement:
        case ast.Assign(targets=several):
            return [node for target in several for node in stored(target)]
        case ast.AugAssign() | ast.For() | ast.AnnAssign(value=ast.expr()):
            return list(stored(statement.target))
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=owner))):
            return list(stored(owner))
    return []


def operands(node: ast.AST) -> list[ast.expr]:
    """The expressions directly inside a node, seeing through keywords, slices and method names."""
    found = []
    for child in ast.iter_child_nodes(node):
        is_method = isinstance(node, ast.Call) and child is node.func and not variable(child)
        if is_method or isinstance(child, ast.keyword | ast.comprehension | ast.Slice):
            found += operands(child)
        elif isinstance(child, ast.expr):
            found.append(child)
    return found


def label(node: ast.AST) -> str:
    """What a node does, whatever its variables are called and however a function is reached."""
    match node:
        case ast.BinOp() | ast.AugAssign() | ast.BoolOp() | ast.UnaryOp():
            return type(node.op).__name__
        case ast.Compare():
            return type(node.ops[0]).__name__
        case ast.Call(func=ast.Name(id=name)) | ast.Call(func=ast.Attribute(attr=name)):
            return name
        case ast.Attribute():
            return node.attr
        case ast.Constant():
            return repr(node.value)
    return type(node).__name__


def size(node: ast.AST) -> int:
    return sum(isinstance(each, ast.expr) for each in ast.walk(node))
