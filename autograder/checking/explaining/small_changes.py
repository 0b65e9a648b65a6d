"""Ways to change one expression or statement, each with a cost: low where slips are common."""

import ast
from collections.abc import Iterator
from itertools import chain, combinations
from typing import Any

from autograder.checking.explaining.trees import (
    changed,
    expression,
    label,
    operands,
    swapped,
    variable,
)
from autograder.checking.explaining.values import Kind

Changes = Iterator[tuple[float, Any]]
_OPERATORS: list[list[type]] = [
    [ast.Add, ast.Sub, ast.Mult, ast.Div],
    [ast.Mult, ast.Pow, ast.MatMult],
    [ast.Div, ast.FloorDiv, ast.Mod],
    [ast.Mult, ast.FloorDiv],
    [ast.BitAnd, ast.BitOr],
    [ast.BitXor, ast.Pow],
    [ast.And, ast.Or],
    [ast.Eq, ast.NotEq, ast.Lt, ast.LtE, ast.Gt, ast.GtE],
    [ast.Is, ast.IsNot],
    [ast.In, ast.NotIn],
]
_FAMILIES = """sin cos, sum mean cumsum, any all, tril triu, amax amin max min,
    argmax argmin max min, sqrt rsqrt square,
    ones zeros, ones_like zeros_like, exp log, softmax log_softmax, var std,
    maximum minimum max min, view reshape, cat stack, split chunk, repeat repeat_interleave expand,
    squeeze unsqueeze, values indices, T mT, relu gelu silu sigmoid, append extend, sort argsort,
    transpose permute, erf tanh, ModuleList Sequential, equal allclose, train eval, dot matmul,
    float long bool, floor ceil"""
_KIN = [family.split() for family in _FAMILIES.split(",")]
# How each is written, and how tightly it binds.
_SIGNS: dict[type, tuple[str, int]] = {ast.Add: ("+", 0), ast.Sub: ("-", 0), ast.Pow: ("**", 2)}
_SIGNS |= {ast.Mult: ("*", 1), ast.Div: ("/", 1), ast.FloorDiv: ("//", 1), ast.MatMult: ("@", 1)}
_MODULES = ("math", "torch", "np")
_KEYWORDS = {
    "keepdim=True": "sum mean amax amin max min any all var std norm logsumexp matrix_norm",
    "dim=-1": "sum mean amax max any all var softmax log_softmax cat stack argmax cumsum chunk",
    "dim=1": "cat stack chunk split repeat_interleave sum",
    "dim=0": "sum repeat_interleave",
    "unbiased=False": "var std",
    "bias=False": "Linear",
    "descending=True": "sort argsort",
    "dtype=torch.bool": "ones zeros eye zeros_like ones_like",
}
_WRAPS: dict[Kind, dict[str, float]] = {
    "tensor": {
        **dict.fromkeys(["~x", "-x", "x.mT", "x.transpose(1, 2)", "x.unsqueeze(-1)"], 2),
        **dict.fromkeys(["x.unsqueeze(1)", "x.unsqueeze(0)", "x.squeeze(-1)", "x.item()"], 2.5),
        **dict.fromkeys(["x + 1", "x - 1", "x.sqrt()", "x.square()", "x.exp()", "x.log()"], 3),
        **dict.fromkeys(["x.bool()", "x.long()", "x.float()", "x.clone()", "x.contiguous()"], 3),
        **dict.fromkeys(["x[:, -1]", "x[:, 1:]", "x[:, :-1]", "x[:, None, None]", "x.sum()"], 3),
        **dict.fromkeys(
            [
                "x.flatten()",
                "x.all()",
                "x.abs()",
                "1 - x",
                "x.sum(-1)",
                "x.mean()",
                "x is not None",
            ],
            3.5,
        ),
    },
    "number": {
        **dict.fromkeys(["x + 1", "x - 1", "x ** 0.5"], 1.75),
        **dict.fromkeys(["-x", "2 * x", "x // 2", "1 / x", "1 - x", "x ** 2", "int(x)"], 3),
        "range(x)": 3,
    },
    "flag": {"not x": 2},
    "sequence": {"x[0]": 1.5, "x[1]": 2.5, "torch.stack(x)": 2, "len(x)": 3, "nn.ModuleList(x)": 2},
    "callable": {"x()": 3},
    "none": {"x is not None": 2, "x is None": 2.5},
}


def wrappings(node: ast.expr, kind: Kind | None) -> Changes:
    """One more operation on a value of this kind. Code that never ran has no kind."""
    for template, cost in _WRAPS.get(kind or "tensor", {}).items():
        yield cost + (kind is None), expression(template, x=node)


def expression_changes(node: ast.AST) -> Changes:
    match node:
        case ast.BinOp():
            yield from ((1, changed(node, op=op)) for op in other_operators(node.op))
            yield from ((1.5, node.left), (1.5, node.right))
            yield from _bracketings(node)
            if not isinstance(node.op, ast.Add | ast.Mult):
                yield 1.5, changed(node, left=node.right, right=node.left)
        case ast.BoolOp():
            yield from ((1.5, changed(node, op=op)) for op in other_operators(node.op))
            yield from ((2, value) for value in node.values)
        case ast.Compare(ops=[operator]):
            yield from ((1, changed(node, ops=[op])) for op in other_operators(operator))
        case ast.UnaryOp():
            yield 1, node.operand
        case ast.IfExp():
            yield 1, changed(node, body=node.orelse, orelse=node.body)
            yield from ((2, node.body), (2, node.orelse))
        case ast.Attribute() if not variable(node):
            yield from ((1, changed(node, attr=name)) for name in _kin(node.attr))
            yield 2, node.value
            if isinstance(node.value, ast.Name) and node.value.id in _MODULES:
                yield from ((2, changed(node, value=expression(name))) for name in _MODULES[:2])
        case ast.Name():
            yield from ((1, changed(node, id=name)) for name in _kin(node.id))
            yield 3.5, expression(f"self.{node.id}")
        case ast.Call():
            yield from _call_changes(node)
        case ast.Subscript():
            yield 2, node.value
            yield 2.5, changed(node, slice=expression("x[:, i]", i=node.slice).slice)  # type: ignore[attr-defined]
        case ast.Slice():
            yield 1.5, changed(node, lower=node.upper, upper=node.lower)
            lower, upper = (end and expression("-x", x=end) for end in (node.upper, node.lower))
            yield 1.5, changed(node, lower=lower, upper=upper)
            for end, number in (("lower", "1"), ("upper", "-1")):
                yield 2, changed(node, **{end: None if getattr(node, end) else expression(number)})
        case ast.Tuple() | ast.List():
            yield from ((1.5, changed(node, elts=each)) for each in _reorderings(node.elts))
            yield from ((2.5, changed(node, elts=each)) for each in _shortenings(node.elts))
            yield from ((2.5, each) for each in node.elts[:2])
    yield from _constant_changes(node)
    yield from _regroupings(node)


def _constant_changes(node: ast.AST) -> Changes:
    values: list[Any] = []
    match node:
        case ast.Constant(value=bool(value)):
            values = [not value]
        case ast.Constant(value=int(value)):
            values = [value + 1, value - 1, -1, -value, 0, 1, -2, value // 2, value * 2]
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int(value))):
            values = [-value - 1, -value + 1, 1, 0, 2]
        case ast.Constant(value=float(value)):
            values = [-value, value / 2, value * 2, 0.0, 1.0, value / 10, value * 10]
        case ast.Constant(value=str(text)):
            values = _text_changes(text)
    for place, each in enumerate(dict.fromkeys(values)):
        yield 1 + place / 4, ast.Constant(each)
    if isinstance(node, ast.Constant) and type(node.value) in (int, float):
        yield 3, ast.Constant(-float("inf"))


def _text_changes(text: str) -> list[str]:
    """The sign of "inf", a reduction's name, or the order of two of einsum's letters."""
    if "->" not in text:
        return [f"-{text}".removeprefix("--"), "sum", "mean", "none"]
    places = [i for i in range(len(text) - 1) if text[i : i + 2].isalpha()]
    return [text[:i] + text[i + 1] + text[i] + text[i + 2 :] for i in places]


def _call_changes(call: ast.Call) -> Changes:
    if isinstance(call.func, ast.Attribute) and not variable(call.func):
        yield 1.5, call.func.value
        if label(call).endswith("_"):
            yield 1.5, changed(call, func=changed(call.func, attr=label(call)[:-1]))
    yield from ((1.5, each) for each in call.args[:1] if not isinstance(each, ast.Starred))
    yield from ((1.5, changed(call, args=each)) for each in _reorderings(call.args))
    yield from ((2.5, changed(call, args=each)) for each in _shortenings(call.args))
    yield from ((1.5, changed(call, keywords=each)) for each in _shortenings(call.keywords))
    if len(call.args) > 1:  # an argument that is one place too early
        yield 2, changed(call, args=[*call.args[:-1], ast.Constant(None), call.args[-1]])
    for text, functions in _KEYWORDS.items():
        if label(call) in functions.split():
            yield 1, with_keywords(call, expression(f"f({text})").keywords)  # type: ignore[attr-defined]
    if label(call) in _KEYWORDS["keepdim=True"].split():
        yield 2, with_keywords(call, expression("f(dim=-1, keepdim=True)").keywords)  # type: ignore[attr-defined]


def with_keywords(call: ast.Call, keywords: list[ast.keyword]) -> ast.Call:
    kept = [each for each in call.keywords if each.arg not in {new.arg for new in keywords}]
    return changed(call, keywords=[*kept, *keywords])


def _regroupings(outer: ast.AST) -> Changes:
    """Two operations in the other order: a bracket in the wrong place, or `f(g(x))`."""
    if not isinstance(outer, ast.BinOp | ast.Call | ast.UnaryOp | ast.Subscript):
        return
    for inner in operands(outer):
        if isinstance(inner, ast.BinOp | ast.Call | ast.UnaryOp | ast.Subscript):
            for leaf in operands(inner):
                if leaf is not getattr(inner, "func", None) and variable(leaf) not in _MODULES:
                    cost = 1.5 if isinstance(outer, ast.BinOp) and type(inner) is ast.BinOp else 2.5
                    yield cost, with_operand(inner, leaf, with_operand(outer, inner, leaf))


def _bracketings(node: ast.BinOp) -> Changes:
    """Brackets around one run of a chain such as `a / b ** c * d`, which Python reads otherwise."""
    terms, signs = _chain(node)
    named = {f"t{i}": term for i, term in enumerate(terms)}
    for first, last in combinations(range(len(terms) if 3 < len(terms) < 8 else 0), 2):
        names = list(named)
        names[first], names[last] = f"({names[first]}", f"{names[last]})"
        text = " ".join(chain.from_iterable(zip(names, [*signs, ""], strict=True)))
        if ast.dump(expression(text)) != ast.dump(
            expression(text.replace("(", "").replace(")", ""))
        ):
            yield 0.75 if signs[first - 1] == "**" else 1.5, expression(text, **named)


def _chain(node: ast.expr, least: int = 0) -> tuple[list[ast.expr], list[str]]:
    """The terms and signs of an expression, as far as it can be written without brackets."""
    if not isinstance(node, ast.BinOp) or _SIGNS.get(type(node.op), ("", -1))[1] < least:
        return [node], []
    sign, rank = _SIGNS[type(node.op)]
    left, right = _chain(node.left, rank + (sign == "**")), _chain(node.right, rank + 1)
    return left[0] + right[0], [*left[1], sign, *right[1]]


def with_operand(node: Any, operand: ast.AST, replacement: ast.AST) -> Any:
    """A copy with one of its `operands` replaced."""
    for child in ast.iter_child_nodes(node):
        if child is operand:
            return swapped(node, child, replacement)
    holder = next(c for c in ast.iter_child_nodes(node) if operand in operands(c))
    return swapped(node, holder, with_operand(holder, operand, replacement))


def other_operators(operator: ast.AST) -> list[Any]:
    kinds = {kind: None for family in _OPERATORS if type(operator) in family for kind in family}
    return [kind() for kind in kinds if kind is not type(operator)]


def _kin(name: str) -> list[str]:
    return list({other: None for f in _KIN if name in f for other in f if other != name})


def _reorderings(items: list[Any]) -> Iterator[list[Any]]:
    for i, j in combinations(range(min(len(items), 7)), 2):
        yield [*items[:i], items[j], *items[i + 1 : j], items[i], *items[j + 1 :]]


def _shortenings(items: list[Any]) -> Iterator[list[Any]]:
    return ([*items[:i], *items[i + 1 :]] for i in reversed(range(len(items))))
