"""The edits that might mend an answer, each costed by what the traces show."""

import ast
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import chain
from typing import Any, Literal

from autograder.checking.explaining import small_changes
from autograder.checking.explaining.borrowing import HOLE, Borrowed, Lender, function_of
from autograder.checking.explaining.divergence import Divergence
from autograder.checking.explaining.small_changes import Changes, with_keywords, with_operand
from autograder.checking.explaining.statement_changes import moves, statement_changes
from autograder.checking.explaining.trees import (
    changed,
    expression,
    is_read,
    is_stored,
    label,
    operands,
    size,
    targets,
    variable,
    variables,
)
from autograder.checking.explaining.values import Value

EditKind = Literal["change", "line above", "line below", "move"]


@dataclass(frozen=True)
class Edit:
    cost: float
    place: ast.AST  # what to point at
    target: ast.AST
    replacement: Any
    kind: EditKind = "change"


@dataclass(frozen=True)
class Edits:
    """Every edit worth a try. `leads` says how far the evidence is from each statement."""

    divergence: Divergence
    leads: dict[ast.stmt, float]
    _lenders: dict[ast.AST, Lender] = field(default_factory=dict)
    _read_once_in: dict[ast.AST, set[str]] = field(default_factory=dict)
    # Thousands of edits ask these of the same few nodes.
    _size: Callable[[ast.AST], int] = field(default_factory=lambda: cache(size))
    _variables: Callable[[ast.AST], set[str]] = field(default_factory=lambda: cache(variables))

    def __iter__(self) -> Iterator[Edit]:
        program = self.divergence.theirs.program
        for statement, distance in self.leads.items():
            if function := function_of(self.divergence.theirs, statement):
                lender = self._lenders.setdefault(function, Lender(self.divergence, function))
                for cost, node, new in self._in_statement(statement, lender):
                    cost += self._orphaning(node, new) - self._likeness(node, new)
                    # An edit with strong evidence of its own needs less from its line.
                    yield Edit(cost + distance * (0.5 if cost < 1 else 1), node, node, new)
                for each in lender.statements:
                    overwritten = _overwritten(each.code)
                    if overwritten & _overwritten(statement):
                        dropped = variables(statement) - self._variables(each.code)
                        if not dropped & self._wrongly_set(statement):
                            cost = distance + 3 - each.is_missing
                            yield Edit(cost, statement, statement, each.code)
                    elif not overwritten & self._set:
                        cost = distance + self._addition_cost(each, statement)
                        yield Edit(cost, statement, statement, [each.code, statement], "line above")
            if isinstance(statement, ast.If) and _is_in_loop(program.around(statement)):
                last = statement.body[-1]  # a search that goes on after it has found its answer
                cost = distance / 2 if isinstance(last, ast.Assign) else distance + 1
                yield Edit(cost, last, last, [last, ast.Break()], "line below")
        for parent in dict.fromkeys(program.parents.get(each) for each in self.leads):
            if parent and not isinstance(parent, ast.ClassDef):
                for cost, moved, new in moves(parent):
                    yield Edit(cost + min(self.leads.get(moved, 1), 1), moved, parent, new, "move")

    def _in_statement(
        self, statement: ast.stmt, lender: Lender
    ) -> Iterator[tuple[float, Any, Any]]:
        for cost, new in statement_changes(statement):
            yield cost, statement, new
        if isinstance(statement, ast.Expr | ast.Assign):  # a value that should have been kept
            for name, held in lender.scope.items():
                if held and held[0].kind == "sequence" and not held[0].arrays:
                    kept = expression(f"{name}.append(x)", x=statement.value)
                    yield 2, statement, ast.Expr(kept)
        match statement:
            case ast.Assign([ast.Name() | ast.Attribute() | ast.Subscript() as target]):
                if self._overwrites_itself(statement):
                    yield 0, statement, ast.AugAssign(target, ast.Add(), statement.value)
        for node, extra in self._nodes(statement, 0):
            changes = [small_changes.expression_changes(node)]
            if (
                not is_stored(node)
                and not self._is_method(node)
                and not isinstance(node, ast.Slice)
            ):
                value = self._value(node)
                changes.append(self._other_variables(node, value, lender))
                changes.append(self._borrowed(node, value, lender))
                if not isinstance(node, ast.Constant):
                    changes.append(small_changes.wrappings(node, value.kind if value else None))
            elif variable(node):
                changes = [self._other_targets(node, lender)]
            yield from ((cost + extra, node, new) for cost, new in chain(*changes))

    def _overwrites_itself(self, statement: ast.Assign) -> bool:
        """Whether each turn of its loop writes to the same place, as a sum without `+=` does."""
        loop = self.divergence.theirs.program.parents[statement]
        if not isinstance(loop, ast.For) or not variables(loop.target).isdisjoint(
            variables(statement.targets[0])
        ):
            return False
        changed_names = set(map(variable, targets(statement)))
        return not any(
            changed_names & variables(each) for each in loop.body if each is not statement
        )

    def _nodes(self, node: ast.AST, extra: float) -> Iterator[tuple[ast.expr, float]]:
        """A statement's own expressions. Those inside one that matches the reference cost more."""
        children = ast.iter_child_nodes(node)
        if isinstance(node, ast.FunctionDef):
            children = iter(node.args.defaults)
        for child in children:
            if isinstance(child, ast.stmt) or variable(node) or _is_library(self._value(child)):
                continue
            matches = self.divergence.matches(child) and not variable(child)
            if isinstance(child, ast.expr):
                yield child, extra + 0.5 * bool(matches)
            yield from self._nodes(child, 1.5 if matches else extra)

    def _other_variables(self, node: ast.expr, value: Value | None, lender: Lender) -> Changes:
        hides = variable(node) in self._wrongly_set(node)
        for name, held in lender.scope.items():
            is_unused = name not in self._read
            cost = 1.5 - 2 * is_unused + 1.5 * (not variable(node)) + hides
            kinds = {each.kind for each in held[:9]}
            is_alike = not value or not held or value.kind in kinds
            is_leaf = variable(node) or isinstance(node, ast.Constant) or not _is_tensor(value)
            if name != variable(node) and is_leaf and (is_alike or variable(node)):
                fits = value and any(each.shapes == value.shapes for each in held[:9])
                misfit = (not fits and _is_tensor(value)) if is_alike else 2 - ("none" in kinds)
                yield cost + misfit, expression(name)
            if is_unused or name.startswith("self."):
                yield from self._uses(node, value, expression(name), held, is_unused)
        if isinstance(node, ast.Call):
            for name in lender.scope:  # an argument that was left off
                yield 3, changed(node, args=[*node.args, expression(name)])
            for each in lender.keywords:
                owner = self.divergence.ours.program.parents[each.original]
                yield 1.5 if label(owner) == label(node) else 4, with_keywords(node, [each.code])

    def _uses(
        self, node: ast.expr, value: Value | None, name: ast.expr, held: list[Value], unused: bool
    ) -> Changes:
        """Ways to bring in a variable that this expression may have left out."""
        cost = 1.5 if unused else 3
        if any(each.kind == "callable" for each in held) and _is_tensor(value):
            yield cost - 1.5 * unused, expression("f(x)", f=name, x=node)
        elif unused and value and value.kind in ("tensor", "number"):
            yield from ((3, expression(f"x {sign} y", x=node, y=name)) for sign in "+*/")
        if isinstance(node, ast.Call) and unused:
            yield cost, changed(node, args=[*node.args, name])
            keyword = ast.keyword(str(variable(name)).removeprefix("self."), name)
            yield cost, with_keywords(node, [keyword])

    def _other_targets(self, node: ast.expr, lender: Lender) -> Changes:
        unread = variable(node) not in self._read
        for name in lender.scope.keys() - {variable(node)}:
            if name.startswith("self.") == str(variable(node)).startswith("self."):
                yield 1.5 if unread else 4, changed(expression(name), ctx=ast.Store())

    def _borrowed(self, node: ast.expr, value: Value | None, lender: Lender) -> Changes:
        # An edit that cuts out a wrong line above would only hide it, and point elsewhere.
        needed = variables(node) & self._wrongly_set(node)
        for each in lender.expressions:
            if _may_replace(each.value, value, node) and not (
                needed and needed - self._variables(each.code)
            ):
                yield self._borrowing_cost(each, node, value), each.code
        if value is None or isinstance(node, ast.Constant):
            return
        for each in lender.surroundings:
            if each.hole and each.hole.kind == value.kind:
                fits = (each.hole.shapes == value.shapes) + each.hole.equals(value)
                cost = 4.5 - fits - 0.75 * each.is_missing - each.is_next * (fits == 2)
                yield cost, _filled(each.code, node)

    def _borrowing_cost(self, each: Borrowed, node: ast.expr, value: Value | None) -> float:
        cost = 3.5 - 0.75 * each.is_missing - 0.75 * each.is_next
        cost += min(abs(self._size(each.code) - self._size(node)) / 6, 1.5)
        cost -= 0.75 * (label(each.code) == label(node) and not variable(node))
        if each.value and value:
            if value.is_telling and each.value.equals(value):
                return cost + (5 if each.value.has_gradient == value.has_gradient else -1)
            cost += _is_tensor(value) and each.value.shapes != value.shapes
        return cost

    def _addition_cost(self, each: Borrowed, before: ast.stmt) -> float:
        is_new = not _features(each.original) <= self._their_features
        follows = not self._variables(each.code).isdisjoint(variables(before))
        return 5 - 1.5 * is_new - each.is_missing - follows

    def _likeness(self, old: ast.AST, new: Any) -> float:
        """A bonus for an edit that makes the code read more like the reference."""
        if isinstance(new, list):
            return 0
        parent = label(self.divergence.theirs.program.parents.get(old, old))
        gained, lost = ({label(node), (parent, label(node))} for node in (new, old))
        ours, theirs = self._our_features, self._their_features
        return 0.4 * (len((gained - lost) & ours - theirs) + bool((lost - gained) - ours))

    def _orphaning(self, old: ast.AST, new: Any) -> float:
        """A penalty for leaving a variable unread: the slip is likelier where it is set."""
        if old not in self._read_once_in:
            names = (n for n in ast.walk(old) if isinstance(n, ast.Name) and is_read(n))
            self._read_once_in[old] = {n.id for n in names if self._read[n.id] == 1} & self._set
        if not self._read_once_in[old] or isinstance(old, ast.stmt):
            return 0
        return 0 if self._read_once_in[old] <= variables(new) else 1.5

    def _wrongly_set(self, node: ast.AST) -> set[Any]:
        own = self.divergence.theirs.program.statement_of(node)
        return {name for each, names in self._wrong if each is not own for name in names}

    @cached_property
    def _wrong(self) -> list[tuple[ast.stmt, set[Any]]]:
        found = self.divergence.ran.keys() - self.divergence.cleared
        return [
            (each, {variable(node) for node in targets(each) if not self._is_setting(node)})
            for each in found
            if not self.divergence.statement_matches(each)
        ]

    def _is_setting(self, node: ast.AST) -> bool:
        """A size or a layer, which may be right though it matches nothing."""
        value = self._value(node)
        return bool(value and value.kind in ("number", "callable") and not value.is_telling)

    def _value(self, node: ast.AST) -> Value | None:
        events = self.divergence.events(self.divergence.theirs, node)
        return events[0].value if events else None

    def _is_method(self, node: ast.AST) -> bool:
        parent = self.divergence.theirs.program.parents[node]
        return getattr(parent, "func", None) is node and not variable(node)

    @cached_property
    def _read(self) -> Counter[Any]:
        return Counter(map(variable, filter(is_read, self.divergence.theirs.program.parents)))

    @cached_property
    def _set(self) -> set[Any]:
        return {variable(node) for each in self.divergence.ran for node in targets(each)}

    @cached_property
    def _our_features(self) -> set[Any]:
        return _features(self.divergence.ours.program.answer)

    @cached_property
    def _their_features(self) -> set[Any]:
        return set().union(*map(_features, self.divergence.theirs.program.files))


def _is_in_loop(outwards: Iterator[ast.AST]) -> bool:
    return any(isinstance(each, ast.For | ast.While) for each in outwards)


def _features(tree: ast.AST) -> set[Any]:
    """What the code does, and what it does that to."""
    found: set[Any] = set()
    for node in ast.walk(tree):
        found |= {label(node), *((label(node), label(c)) for c in ast.iter_child_nodes(node))}
    return found


def _overwritten(statement: ast.stmt) -> set[Any]:
    """The variables that a statement sets without regard to what they held."""
    if not isinstance(statement, ast.Assign) or isinstance(statement.targets[0], ast.Subscript):
        return set()
    return set(map(variable, targets(statement))) - variables(statement.value)


def _filled(code: ast.expr, node: ast.expr) -> Any:
    return with_operand(code, HOLE, node) if HOLE in operands(code) else code


def _may_replace(new: Value | None, old: Value | None, node: ast.AST) -> bool:
    if isinstance(node, ast.Constant):
        return new is None or not (_is_tensor(new) or new.kind in ("callable", "library"))
    if new is None or old is None:
        return not _is_library(new)
    # An operation may give a tuple where a tensor was meant. A plain variable keeps its kind.
    interchangeable = {"tensor", "flag", "sequence"} if operands(node) else {"tensor", "flag"}
    return new.kind == old.kind or {new.kind, old.kind} <= interchangeable


def _is_tensor(value: Value | None) -> bool:
    return value is not None and value.kind == "tensor"


def _is_library(value: Value | None) -> bool:
    return value is not None and value.kind == "library"
