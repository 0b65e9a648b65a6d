"""Finding the statements that an answer needs, and putting them in an order that runs."""

import builtins
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from math import inf

from autograder.source.code import Code, Placed
from autograder.source.names import STAR

MAX_STATEMENTS = 300  # for one answer


class TooManyStatements(Exception):
    """The message names the answer and the limit."""


def _displaces_the_setup(binding: Placed, reader: Placed) -> bool:
    """Whether a statement replaces a name of the set-up's. A stray `F = 3` elsewhere does not."""
    is_meant = binding.statement.is_definition or binding.statement.is_import
    return not binding.given and (is_meant or binding.cell is reader.cell)


@dataclass
class Dependencies:
    """What one answer needs, besides the set-up and the other exercises' answers."""

    name: str
    definition: Placed
    checked_at: int  # its functions see the global names as they are after this position
    code: Code
    provided: frozenset[str] = frozenset()  # the names that the lesson's set-up binds
    _first: dict[Placed, list[Placed]] = field(default_factory=dict)  # to run before it
    _later: dict[Placed, list[Placed]] = field(default_factory=dict)  # before it is called
    other_answers: set[str] = field(default_factory=set)

    def in_order(self) -> list[Placed]:
        """The definition and all that it needs, in an order in which they can run."""
        end = self.checked_at + 1
        waiting = [self.definition, *self._changes(self.name, self.definition, end)]
        while waiting:
            placed = waiting.pop()
            if placed in self._first:
                continue
            if len(self._first) == MAX_STATEMENTS:
                raise TooManyStatements(f"{self.name} needs over {MAX_STATEMENTS} statements")
            statement = placed.statement
            reads = statement.names.reads | (
                statement.names.binds if statement.is_conditional else set()
            )
            called = statement.reads_when_called - statement.names.binds - {self.name}
            self._first[placed] = self._sources(reads, placed, placed.position)
            if statement.may_call:
                self._first[placed] += self._called_by(placed)
            self._later[placed] = self._sources(called, placed, end) + self._patches(placed, end)
            waiting += self._first[placed] + self._later[placed]
        return self._ordered()

    def _called_by(self, caller: Placed) -> list[Placed]:
        """What the functions that a statement calls used then, though it was replaced later."""
        found: dict[Placed, None] = {}
        waiting = list(self._first[caller])
        while waiting and len(found) <= MAX_STATEMENTS:
            function = waiting.pop()
            names = function.statement.reads_when_called - {self.name}
            sources = self._sources(names, function, caller.position)
            new = [e for e in sources if e.position < caller.position and e not in found]
            found |= dict.fromkeys(new)
            waiting += new
        return list(found)

    def _patches(self, reader: Placed, at: int) -> list[Placed]:
        """The statements, such as `Tensor.mine = f`, that put on a library what another uses."""
        patches = self.code.patches
        used = patches.keys() & reader.statement.attributes if patches else ()
        return [each for name in sorted(used) for each in patches[name] if each.position < at]

    def _sources(self, names: Iterable[str], reader: Placed, at: int) -> list[Placed]:
        found = {each for name in names for each in self._sources_of(name, reader, at)}
        return sorted(found - {reader}, key=lambda each: each.position)

    def _sources_of(self, name: str, reader: Placed, at: int) -> Iterator[Placed]:
        """The statements that give a name the value that it has at a position."""
        if name in self.code.exercises and name != self.name:
            self.other_answers.add(name)
            return
        definition = self.definition
        if name == self.name and reader is not definition and at > definition.position:
            binding: Placed | None = definition
        else:
            binding = self._binding(name, reader, at)
        if binding is not None:
            yield binding
            yield from self._changes(name, binding, at)
        elif name not in self.provided and not hasattr(builtins, name):
            yield from (each for each in self.code.bindings.get(STAR, ()) if each.is_live)
            yield from (e for e in self.code.altering_calls.get(name, ()) if e.position < at)

    def _binding(self, name: str, reader: Placed, at: int) -> Placed | None:
        bindings = [
            each
            for each in self.code.bindings.get(name, ())
            if each is not reader and not each.statement.error
        ]
        has_a_value = name in self.provided or hasattr(builtins, name)
        if name in self.provided:
            bindings = [each for each in bindings if _displaces_the_setup(each, reader)]
        live = [each for each in bindings if each.is_live]
        bindings = live if live or has_a_value else bindings
        above = [each for each in bindings if each.position < at]
        if above:
            return above[-1]
        # Cells were moved, or run out of order. The first binding below is the likely one.
        is_own = name in reader.statement.names.binds
        return bindings[0] if bindings and not has_a_value and not is_own else None

    def _changes(self, name: str, binding: Placed, at: int) -> Iterator[Placed]:
        if binding.statement.is_import:
            return  # a seed or a setting is no part of an answer
        changes = self.code.changes.get(name, [])
        if not binding.statement.is_function:
            changes = changes + self.code.altering_calls.get(name, [])
        below = (each for each in self.code.bindings.get(name, ()) if each.is_live)
        until = next((each.position for each in below if each.position > binding.position), inf)
        for placed in changes:
            beside = placed.cell is binding.cell
            in_time = placed.position < at or (beside and binding.position >= at)
            if (
                binding.position < placed.position < until
                and in_time
                and (placed.is_live or beside)
            ):
                yield placed

    def _ordered(self) -> list[Placed]:
        """The notebook's order, except that what is needed sooner than it stands moves up."""
        ordered: list[Placed] = []
        seen: set[tuple[Placed, bool]] = set()
        started: set[Placed] = set()
        bound: set[str] = set()

        def place(placed: Placed, called: bool) -> None:
            if (placed, called) in seen:
                return
            seen.add((placed, called))
            if placed not in started:
                started.add(placed)
                for source in self._first[placed]:
                    place(source, placed.statement.may_call)
                ordered.append(placed)
                bound.update(placed.statement.names.binds)
            for source in self._first[placed] if called else ():
                place(source, called=True)  # as `f` is, through `g = f`
            for source in self._later[placed] if called else ():
                if source in started or not source.statement.names.binds <= bound:
                    place(source, called=True)

        # A star import goes first, where it cannot replace an answer.
        for placed in sorted(
            self._first, key=lambda each: (STAR not in each.statement.names.binds, each.position)
        ):
            place(placed, called=False)
        return ordered
