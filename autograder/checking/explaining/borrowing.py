"""The reference's own expressions and statements, put into the learner's variables."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from autograder.checking.explaining.divergence import Divergence
from autograder.checking.explaining.small_changes import with_operand
from autograder.checking.explaining.tracing import Trace
from autograder.checking.explaining.trees import (
    expression,
    is_stored,
    mapped,
    operands,
    size,
    variable,
    variables,
)
from autograder.checking.explaining.values import Value

MAX_SIZE = 26
HOLE = ast.Name("hole", ast.Load())


class _NoCounterpart(Exception):
    pass


@dataclass(frozen=True)
class Borrowed:
    """`code` is a translation of `original`. If it holds HOLE, that stands for `hole`."""

    original: Any
    code: Any
    value: Value | None
    is_missing: bool  # the learner never computes its value
    is_next: bool  # it is missing, though its operands are all there
    hole: Value | None = None


def function_of(trace: Trace, node: ast.AST) -> Any:
    """The outermost function, or method, that holds the node."""
    holding = [each for each in trace.program.around(node) if isinstance(each, ast.FunctionDef)]
    return holding[-1] if holding else None


def held_values(trace: Trace, function: ast.FunctionDef) -> dict[str, list[Value]]:
    """The variables that a function has, each with the values that it was seen to hold."""
    found: dict[str, list[Value]] = defaultdict(list)
    own = set()
    for node in trace.program.parents:
        name = variable(node)
        if name and (name.startswith("self.") or function_of(trace, node) is function):
            found[name] += [event.value for event in trace.by_node.get(node, ())]
            if isinstance(node, ast.arg) or is_stored(node):
                own.add(name)
    found = defaultdict(list, {name: held for name, held in found.items() if name in own})
    for name in trace.members:  # those that were set by `setattr` or `register_buffer` too
        found[f"self.{name}"] = found[f"self.{name}"] or [trace.members[name]]
    found.pop("self", None)
    return found


@dataclass(frozen=True)
class Lender:
    """Translates for one of the learner's functions."""

    divergence: Divergence
    function: ast.FunctionDef
    _known_counterparts: dict[ast.AST, list[Any]] = field(default_factory=dict)

    @cached_property
    def scope(self) -> dict[str, list[Value]]:
        return held_values(self.divergence.theirs, self.function)

    @cached_property
    def _sources(self) -> list[ast.FunctionDef]:
        """The reference's method of the same name, or else all that might do this one's job."""
        model = self.divergence.ours.program.answer
        methods = [m for m in model.body if isinstance(m, ast.FunctionDef)]
        if isinstance(model, ast.FunctionDef):
            return [model]
        namesakes = [each for each in methods if each.name == self.function.name]
        return namesakes or [each for each in methods if each.name != "__init__"]

    @cached_property
    def _nodes(self) -> list[ast.AST]:
        bodies = (s for source in self._sources for s in [*source.args.defaults, *source.body])
        return [node for statement in bodies for node in ast.walk(statement)]

    @cached_property
    def expressions(self) -> list[Borrowed]:
        return [each for node in self._whole for each in self._borrow(node, node)]

    @cached_property
    def surroundings(self) -> list[Borrowed]:
        """Each operation, with a hole in the place of one operand."""
        return [
            each
            for node in self._whole
            for operand in operands(node)
            if (value := self._value(operand)) and value.kind not in ("library", "callable")
            for each in self._borrow(node, with_operand(node, operand, HOLE), value)
        ]

    @cached_property
    def statements(self) -> list[Borrowed]:
        kinds = (ast.Assign, ast.AugAssign, ast.Expr, ast.If)
        found = (node for node in self._nodes if isinstance(node, kinds))
        spoken = (n for n in found if not isinstance(getattr(n, "value", None), ast.Constant))
        return [each for node in spoken for each in self._borrow(node, node)]

    @cached_property
    def keywords(self) -> list[Borrowed]:
        found = (node for node in self._nodes if isinstance(node, ast.keyword))
        return [each for node in found for each in self._borrow(node, node)]

    @cached_property
    def _whole(self) -> list[ast.expr]:
        methods = {n.func for n in self._nodes if isinstance(n, ast.Call) and not variable(n.func)}
        return [
            node
            for node in self._nodes
            if isinstance(node, ast.expr) and not isinstance(node, ast.Slice | ast.Starred)
            if node not in methods and not is_stored(node)
            if not isinstance(getattr(node, "value", None), str)
        ]

    def _value(self, node: ast.AST) -> Value | None:
        events = self.divergence.events(self.divergence.ours, node)
        return events[0].value if events else None

    @cached_property
    def _their_numbers(self) -> set[float]:
        values = (event.value for event in self.divergence.theirs.events)
        return {value.arrays[0].item() for value in values if value.kind == "number"}

    def _is_missing(self, node: ast.AST) -> bool:
        value = self._value(getattr(node, "value", node) if isinstance(node, ast.stmt) else node)
        if value and value.kind == "number" and not value.is_telling and operands(node):
            return value.arrays[0].item() not in self._their_numbers
        return bool(value and value.is_telling and not self.divergence.theirs.pool.has(value))

    def _borrow(self, original: Any, code: Any, hole: Value | None = None) -> Iterator[Borrowed]:
        missing = self._is_missing(original)
        is_next = missing and not any(map(self._is_missing, operands(original)))
        texts = set()
        for choice in (0, 1):
            try:
                translated = self._translated(code, choice, _bound_in(code))
            except _NoCounterpart:
                return
            if (text := ast.dump(translated)) not in texts and size(translated) <= MAX_SIZE:
                texts.add(text)
                yield Borrowed(original, translated, self._value(original), missing, is_next, hole)

    def _translated(self, node: Any, choice: int, bound: set[str], depth: int = 0) -> Any:
        name = variable(node)
        if node is HOLE or not node._fields or name in bound:
            return node
        if name not in self._our_variables:
            return mapped(node, lambda child: self._translated(child, choice, bound, depth))
        if names := self._counterparts(node):
            found = expression(names[min(choice, len(names) - 1)])
            return type(found)(**{**dict(ast.iter_fields(found)), "ctx": node.ctx})
        if isinstance(node.ctx, ast.Store):
            return node
        definitions = self._our_variables[name]
        if len(definitions) != 1 or depth > 2:
            raise _NoCounterpart
        return self._translated(definitions[0], choice, _bound_in(definitions[0]), depth + 1)

    @cached_property
    def _our_variables(self) -> dict[Any, list[ast.expr]]:
        """Each of the reference's variables, with the expressions that are assigned to it."""
        ours = self.divergence.ours
        found: dict[Any, list[ast.expr]] = {
            name: [] for source in self._sources for name in held_values(ours, source)
        }
        for node in self._nodes:
            if isinstance(node, ast.Assign) and variable(node.targets[0]) in found:
                found[variable(node.targets[0])].append(node.value)
        return found

    def _counterparts(self, node: ast.AST) -> list[str]:
        """The learner's variables that may play this one's part, likeliest first."""
        if node not in self._known_counterparts:
            name, value = variable(node), self._value(node)
            model = function_of(self.divergence.ours, node)
            places = zip(model.args.args, self.function.args.args, strict=False)
            is_twin = self.function is self.divergence.theirs.program.answer
            is_twin |= model.name == self.function.name
            alike = [b.arg for a, b in places if a.arg == name and is_twin] + [name]
            if is_stored(node):  # as where it is next read
                reads = (n for n in self._nodes if variable(n) == name and not is_stored(n))
                value = self._value(next(reads, node))
            equal = [
                other
                for other, held in self.scope.items()
                if value and value.arrays and any(map(value.equals, held[:30]))
            ]
            ranked = [n for n in alike if n in equal or not (value and value.is_telling)]
            self._known_counterparts[node] = [
                n for n in dict.fromkeys(ranked + equal + alike) if n in self.scope
            ]
        return self._known_counterparts[node]


def _bound_in(code: ast.AST) -> set[str]:
    """The variables of its own lambdas and comprehensions."""
    names = set()
    for node in ast.walk(code):
        if isinstance(node, ast.comprehension | ast.arg):
            names |= variables(getattr(node, "target", node))
    return names
