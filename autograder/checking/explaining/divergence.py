"""Where a learner's values part from the reference's. Another algorithm may part sooner."""

import ast
from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest

from autograder.checking.explaining.tracing import Event, Trace
from autograder.checking.explaining.trees import (
    is_read,
    label,
    operands,
    targets,
    variable,
    variables,
)
from autograder.checking.explaining.values import Value


@dataclass(frozen=True)
class Divergence:
    """The two traces of one trial, read up to the first call whose results differ."""

    theirs: Trace
    ours: Trace
    _matches: dict[ast.AST, bool | None] = field(default_factory=dict)

    @cached_property
    def call(self) -> int:
        """The first call that returned something else, or the last if the fault is elsewhere."""
        pairs = zip_longest(self.theirs.results, self.ours.results[: len(self.theirs.results)])
        wrong = (i for i, (a, b) in enumerate(pairs) if not (a and b and a.equals(b)))
        return next(wrong, len(self.theirs.results) - 1)

    @property
    def agrees(self) -> bool:
        """Whether that call returned the right thing, so that the fault is in what else it did."""
        theirs, ours = (trace.results[self.call :][:1] for trace in (self.theirs, self.ours))
        pairs = zip(theirs, ours, strict=False)
        return any(a and b and a.equals(b) and a.types == b.types for a, b in pairs)

    @property
    def raised_at(self) -> ast.stmt | None:
        """The statement that raised in that call, if one did."""
        return self.theirs.raised_at if self.theirs.results[self.call] is None else None

    def events(self, trace: Trace, node: ast.AST) -> list[Event]:
        """A node's values in that call, or else in the last call before it that has any."""
        events = [event for event in trace.by_node.get(node, ()) if event.call <= self.call]
        return [event for event in events if event.call == events[-1].call]

    def matches(self, node: ast.AST) -> bool | None:
        """Whether the reference computed each of the node's values. None if they tell nothing."""
        if node not in self._matches:
            telling = [e.value for e in self.events(self.theirs, node) if e.value.is_telling]
            self._matches[node] = all(map(self.ours.pool.has, telling)) if telling else None
        return self._matches[node]

    @cached_property
    def ran(self) -> dict[ast.stmt, tuple[int, int]]:
        """The statements that bear on the call, in order, each with its first and last moment."""
        program, found = self.theirs.program, dict[ast.stmt, tuple[int, int]]()
        built = max((call for call in self.theirs.constructions if call <= self.call), default=-1)
        for moment, event in enumerate(self.theirs.events):
            statement = program.statement_of(event.node)
            if event.call in (built, self.call) and not isinstance(event.node, ast.arg):
                found[statement] = (found.get(statement, (moment,))[0], moment)
        if last := self.raised_at:
            end = len(self.theirs.events)
            found[last] = (found.get(last, (end,))[0], end)
        return found

    def statement_matches(self, statement: ast.stmt) -> bool | None:
        verdicts = {self.matches(node) for node in _outcomes(statement)} - {None}
        # Right numbers prove nothing if they are stored at an index, or if they are a repeat.
        is_open = statement in self.repeats or any(
            isinstance(each, ast.Subscript) for each in getattr(statement, "targets", ())
        )
        return None if not verdicts or (is_open and all(verdicts)) else all(verdicts)

    @cached_property
    def repeats(self) -> set[ast.stmt]:
        """The assignments that compute again what another variable was given."""
        earlier: list[tuple[str | None, Value]] = []
        found: set[ast.stmt] = set()
        for each in self.ran:
            if isinstance(each, ast.Assign) and not variable(each.value):
                name = variable(each.targets[0])
                for event in self.events(self.theirs, each.value)[:1]:
                    if name and event.value.kind == "tensor" and event.value.is_telling:
                        if any(n != name and event.value.equals(v) for n, v in earlier):
                            found.add(each)
                        earlier.append((name, event.value))
        return found

    @cached_property
    def unused(self) -> list[ast.stmt]:
        """The statements that compute a tensor and drop it, or store one that nothing reads."""
        nodes = self.theirs.program.parents
        read = {variable(n) for n in nodes if is_read(n)}
        found: list[ast.stmt] = []
        for each in self.ran:
            match each:
                case ast.Expr(ast.Call() as call) if not label(call).endswith("_"):
                    dropped: list[ast.expr] = [call]
                case ast.Assign():
                    names = (n for n in targets(each) if isinstance(n, ast.Name))
                    dropped = [n for n in names if n.id not in read and n.id != "_"]
                case _:
                    continue
            if any(e.value.kind == "tensor" for n in dropped for e in self.events(self.theirs, n)):
                found.append(each)
        return found

    @cached_property
    def cleared(self) -> set[ast.stmt]:
        """Those that match, and those that a match was computed from."""
        matching = {
            statement
            for statement in self.ran
            if statement is not self.theirs.raised_at and self.statement_matches(statement)
        }
        results = {each for each in matching if not isinstance(each, ast.For)}
        # A size or a setting may be used again, and wrongly, after a match.
        sources = self._sources(results, set())
        # The result is wrong, so the last `return` is never beyond doubt.
        matching -= {each for each in list(self.ran)[-1:] if isinstance(each, ast.Return)}
        return matching | {each for each in sources if self.statement_matches(each) is False}

    @cached_property
    def first_foreign(self) -> ast.stmt | None:
        """The first statement to give numbers that the reference has nowhere, and never recover."""
        for event in self._differing:
            # Indices and counts are a matter of method, more than floats are.
            if "f" in event.value.types and not self.ours.pool.has_numbers(event.value):
                return self.theirs.program.statement_of(event.node)
        return None

    @cached_property
    def first_differing(self) -> ast.stmt | None:
        """As `first_foreign`, and failing that the first to hold known numbers in another order."""
        statements = (self.theirs.program.statement_of(event.node) for event in self._differing)
        return self.first_foreign or next(statements, None)

    @cached_property
    def _differing(self) -> list[Event]:
        outcomes = {node for each in self.ran.keys() - self.cleared for node in _outcomes(each)}
        unknown = [
            event
            for event in self.theirs.events
            if event.node in outcomes and event.value.is_telling
            if not self.ours.pool.has(event.value)
        ]
        # What differs even in a call that came out right is only another way of working.
        harmless = {e.node for e in unknown if e.call < self.call}
        found = [event for event in unknown if event.call == self.call]
        return [event for event in found if event.node not in harmless] or found

    def last_matches(self, before: ast.stmt) -> list[ast.stmt]:
        """The latest matching statements that this one was computed from, in order."""
        sources = self._sources({before}, self.cleared) - {before}
        return [each for each in self.ran if each in sources and self.statement_matches(each)]

    @cached_property
    def gradient_cuts(self) -> list[ast.stmt]:
        """The statements that make floats with no gradient out of a value that has one."""
        found = []
        for node in self.theirs.by_node:
            inner = [e.value for each in operands(node) for e in self.events(self.theirs, each)]
            for event in self.events(self.theirs, node)[:1]:
                is_float = any(array.dtype.kind == "f" for array in event.value.arrays)
                is_cut = is_float and event.value.is_telling and not event.value.has_gradient
                if is_cut and any(value.has_gradient for value in inner):
                    found.append(self.theirs.program.statement_of(node))
        return found

    def setter_of(self, name: str, before: ast.stmt, kind: type) -> ast.stmt | None:
        """The latest statement of a kind to change a variable that this one reads."""
        feeding = (each for each in self._feeding[before] - {before} if isinstance(each, kind))
        found = [each for each in feeding if name in map(variable, targets(each))]
        return max(found, key=lambda each: self.ran[each][1], default=None)

    def maker_of(self, member: str) -> ast.stmt | None:
        """The first statement to set one of the module's members."""
        setting = (each for each in self.ran if f"self.{member}" in map(variable, targets(each)))
        return next(setting, None)

    def suspects(self, symptom: ast.stmt) -> set[ast.stmt]:
        """A statement, and those that it was computed from since the values last matched."""
        return self._sources({symptom}, self.cleared) - (self.cleared - {symptom})

    def _sources(self, statements: set[ast.stmt], ends: set[ast.stmt]) -> set[ast.stmt]:
        found, pending = set(statements), list(statements & self.ran.keys())
        while pending:
            later = pending.pop()
            for earlier in self._feeding[later] - found:
                found.add(earlier)
                pending += [] if earlier in ends else [earlier]
        return found

    @cached_property
    def _feeding(self) -> dict[ast.stmt, set[ast.stmt]]:
        """For each statement, the earlier ones that set what it reads or decide if it runs."""
        program, sets = self.theirs.program, {}
        for statement in self.ran:
            sets[statement] = {variable(node) for node in targets(statement)}
            match statement:
                case ast.Expr(
                    ast.Call(ast.Attribute(attr="register_buffer"), [ast.Constant(n), *_])
                ):
                    sets[statement] = {f"self.{n!s}"}
            if isinstance(statement, ast.Return):
                name = next(n.name for n in program.around(statement) if hasattr(n, "name"))
                sets[statement] = {name, f"self.{name}"}
        feeding = {}
        for later, (_, end) in self.ran.items():
            read = {name for node in operands(later) for name in _read(later, node)}
            earlier = {each for each, (start, _) in self.ran.items() if start < end}
            feeding[later] = {each for each in earlier if sets[each] & read}
            feeding[later] |= earlier.intersection(program.around(later))
        return feeding


def _read(statement: ast.stmt, node: ast.expr) -> set[str]:
    is_only_set = isinstance(statement, ast.Assign) and node in statement.targets and variable(node)
    return set() if is_only_set else variables(node)


def _outcomes(statement: ast.stmt) -> list[ast.AST]:
    """The nodes whose values are what a statement gave."""
    match statement:
        case ast.Assign(value=ast.Call() as call) if "empty" in label(call):
            return []  # it holds whatever was in memory
        case ast.Return(value=ast.expr() as value):
            return [value]
        case ast.Expr(value=ast.Call(func=ast.Attribute(attr="append"), args=arguments)):
            return list(arguments)
        case ast.Assign(targets=[ast.Subscript()]):
            return [statement.value]
        case ast.AugAssign(ast.Attribute() as part) | ast.Assign([ast.Attribute() as part]):
            if not variable(part):  # such as `p.grad`, which leaves `p` as it was
                return []
    return [node for node in targets(statement) if variable(node) != "self"]
