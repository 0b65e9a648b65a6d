"""Which global names a top-level statement binds, changes and reads."""

import ast
import symtable
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)
STAR = "*"  # what `from module import *` is said to bind
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_CHANGING_METHODS = frozenset(
    {"append", "extend", "insert", "update", "setdefault", "add", "fill"}
    | {"pop", "remove", "discard", "clear", "sort", "reverse"}
)


@dataclass
class Names:
    """What running some code does at once, leaving the bodies of its functions aside."""

    binds: set[str] = field(default_factory=set)
    reads: set[str] = field(default_factory=set)  # before it has bound them itself
    changes: set[str] = field(default_factory=set)  # as in `row["scores"] = ...`
    calls: list[ast.Call] = field(default_factory=list)


def root_name(node: ast.AST) -> str:
    """`a`, given `a.b[0].c`."""
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _in_running_order(node: ast.AST) -> Iterable[ast.AST | None]:
    match node:
        case ast.Assign():
            return [node.value, *node.targets]
        case ast.AnnAssign():
            return [node.annotation, node.value, node.target if node.value else None]
        case ast.NamedExpr() | ast.AugAssign():
            return [node.value, node.target]
        case ast.For():
            return [node.iter, node.target, *node.body, *node.orelse]
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            return [*node.decorator_list, node.args, node.returns]
        case ast.Lambda():
            return [node.args]
        case ast.DictComp():
            return [*node.generators, node.key, node.value]
        case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
            return [*node.generators, node.elt]
        case ast.comprehension():
            return [node.iter, node.target, *node.ifs]
    return ast.iter_child_nodes(node)


def _changed_by(call: ast.Call) -> str:
    first = root_name(call.args[0]) if call.args else ""
    if isinstance(call.func, ast.Attribute):
        if call.func.attr in _CHANGING_METHODS or call.func.attr.endswith("_"):
            return root_name(call.func)
    elif root_name(call.func) == "setattr":
        return first
    return ""


def _extended_by(decorator: ast.expr) -> set[str]:
    """`A`, given `add_to(A)` or `A.register`: such a decorator may put the function in `A`."""
    if not isinstance(decorator, ast.Call):
        return {root_name(decorator)} if isinstance(decorator, ast.Attribute) else set()
    arguments = [*decorator.args, *(keyword.value for keyword in decorator.keywords)]
    return {each.id for each in arguments if isinstance(each, ast.Name)}


def _read(name: str, names: Names) -> None:
    if name not in names.binds:
        names.reads.add(name)


def _visit(node: ast.AST, names: Names) -> None:
    match node:
        case ast.Constant() | ast.expr_context() | ast.operator() | ast.unaryop():
            return  # most of a paper answer
        case ast.Name(ctx=ast.Load()):
            _read(node.id, names)
            return
        case ast.Name(ctx=ast.Store()):
            names.binds.add(node.id)
            return
        case ast.alias():
            name, dot, _ = (node.asname or node.name).partition(".")
            if dot:  # `import a.b` adds to an earlier `import a.c`
                _read(name, names)
            names.binds.add(name)
        case ast.ImportFrom(module="__future__"):
            names.binds.add(STAR)  # it, too, may be why a name that is never bound does no harm
        case ast.AugAssign(target=ast.Name(id=name)):
            _read(name, names)
        case ast.Attribute() | ast.Subscript() if not isinstance(node.ctx, ast.Load):
            names.changes.add(root_name(node))
        case ast.Call():
            names.calls.append(node)
            names.changes.add(_changed_by(node))
            if isinstance(node.func, ast.Call):  # a decorator, applied by hand
                names.changes |= _extended_by(node.func)
        case ast.FunctionDef(decorator_list=[_, *_]):
            names.changes.update(*map(_extended_by, node.decorator_list))
            for first in node.args.args[:1]:
                if first.arg == "self" and first.annotation:  # `@patch def f(self: A)`
                    names.changes.add(root_name(first.annotation))
    outer = set(names.binds) if isinstance(node, (ast.ClassDef, *_COMPREHENSIONS)) else None
    for child in _in_running_order(node):
        if child is not None:
            _visit(child, names)
    if outer is not None:
        names.binds = outer
    if isinstance(node, DEFINITIONS):
        names.binds.add(node.name)


def names_in(nodes: Iterable[ast.AST]) -> Names:
    names = Names()
    for node in nodes:
        _visit(node, names)
    names.changes.discard("")
    return names


def function_globals(source: str) -> Iterator[symtable.Symbol]:
    """The global names that the functions in some code use when they are called."""
    scopes = symtable.symtable(source, "<cell>", "exec").get_children()
    while scopes:
        scope = scopes.pop()
        scopes += scope.get_children()
        if isinstance(scope, symtable.Function):
            yield from map(scope.lookup, scope.get_globals())
