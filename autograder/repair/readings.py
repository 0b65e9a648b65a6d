"""The other versions of an answer that a notebook holds, besides the one that its layout suggests.

A kernel runs cells in any order, and the saved file does not say which. So no one reading is sure
to be what the learner checked, and grading tries several.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from autograder.repair.answers import Answer, choose_answer, seen_by_check
from autograder.repair.found import Found, as_code, snippet_of, with_other_answers
from autograder.repair.saved_checks import SavedCheck
from autograder.repair.saved_notebook import text_of
from autograder.source.code import Code, Placed, TypedCell, index_code
from autograder.source.dependencies import Dependencies, TooManyStatements
from autograder.source.parsing import parse_code
from autograder.source.record import Record
from autograder.source.statements import Statement
from autograder.work import Reading, SavedScore, checked_name

MAX_READINGS = 8  # for one exercise; each may cost a process
_MAX_CONSIDERED = 40  # most of them turn out to be the same code


@dataclass(frozen=True)
class _Version:
    """One way to take the cells: which statement is the answer, and when it was checked."""

    origin: str
    code: Code
    name: str
    definition: Placed
    checked_at: int


def _alias(exercise: str, expression: str) -> Statement | None:
    parsed = parse_code(f"{checked_name(exercise)} = {text_of(expression)}")
    return parsed[0] if len(parsed) == 1 and not parsed[0].error else None


@dataclass(frozen=True)
class Readings:
    """Finds the readings of each exercise in one notebook."""

    code: Code
    found: Mapping[str, Found]  # each answer as the layout suggests it
    setup: Sequence[Statement]

    @cached_property
    def _provided(self) -> frozenset[str]:
        return frozenset(name for each in self.setup for name in each.names.binds)

    @cached_property
    def _setup_texts(self) -> frozenset[str]:
        return frozenset(each.text for each in self.setup)

    @cached_property
    def _cell_texts(self) -> frozenset[str]:
        return frozenset(each.statement.text for each in self.code.statements)

    @cached_property
    def _as_counted(self) -> Code | None:
        """The cells that have execution counts, in their order; None if that is the layout's."""
        ran = [each for each in self.code.statements if each.cell.run]
        ordered = sorted(ran, key=lambda each: each.cell.run)
        if not ran or ordered == self.code.statements:
            return None
        given = {each.statement.text for each in ran if each.given}
        return index_code(((e.statement, e.cell) for e in ordered), self.code.exercises, given)

    def _texts(self, statements: Sequence[Placed]) -> tuple[str, ...]:
        """Two readings for which this is equal are the same code."""
        return tuple(sorted({each.statement.text for each in statements} - self._setup_texts))

    def _first_texts(self, exercise: str) -> tuple[str, ...]:
        if not (first := self.found.get(exercise)):
            return ()
        return self._texts(with_other_answers(exercise, first.statements, first.uses, self.found))

    def _is_first(self, record: Record | None) -> bool:
        """Whether a check was of the very code that the layout suggests."""
        if record is None or record.answer != record.exercise:
            return False
        texts = {text for _, text in record.statements} - self._setup_texts
        return tuple(sorted(texts)) == self._first_texts(record.exercise)

    def saved_score(self, checks: Sequence[SavedCheck]) -> SavedScore:
        return replace(checks[0].shown, is_current=any(self._is_first(c.record) for c in checks))

    def of(self, exercise: str, checks: Sequence[SavedCheck]) -> list[Reading]:
        """The distinct readings of an exercise, the likeliest first."""
        readings, seen = [], {self._first_texts(exercise)}
        for check in checks:
            if check.record and check.shown.score and not self._is_first(check.record):
                with suppress(TooManyStatements):
                    readings += self._recorded(check.record, check.shown)
        for version in islice(self._versions(exercise), _MAX_CONSIDERED):
            needs = Dependencies(
                version.name, version.definition, version.checked_at, version.code, self._provided
            )
            with suppress(TooManyStatements):
                own = needs.in_order()
                whole = with_other_answers(exercise, own, needs.other_answers, self.found)
                if (texts := self._texts(whole)) not in seen:
                    seen.add(texts)
                    snippets = tuple(snippet_of(each, exercise) for each in whole)
                    readings.append(Reading(exercise, version.origin, snippets, as_code(own)))
            if len(readings) == MAX_READINGS:
                break
        return readings

    def _recorded(self, record: Record, shown: SavedScore) -> Iterator[Reading]:
        exercise, origin = record.exercise, f"the code saved by the check in {shown.label}"
        cell = TypedCell("", "code", "", origin=origin)
        statements = [
            replace(each, line=line + each.line - 1)
            for line, text in record.statements
            for each in parse_code(text_of(text))
            if not each.error
        ]
        if (alias := _alias(exercise, record.answer)) is None:
            return
        others = set(self.code.exercises) - {exercise}
        code = index_code(((each, cell) for each in [*statements, alias]), others)
        last = code.statements[-1]
        own = Dependencies(checked_name(exercise), last, last.position, code).in_order()
        whole = code.statements[:-1] if record.answer == exercise else code.statements
        # What it borrows of other answers is left out, provided that the cells show it.
        elsewhere = self._cell_texts - {each.statement.text for each in own} | self._setup_texts
        to_show = [each for each in whole if each.statement.text not in elsewhere]
        snippets = tuple(snippet_of(each, exercise) for each in whole)
        yield Reading(exercise, origin, snippets, as_code(to_show), shown.share)

    def _versions(self, exercise: str) -> Iterator[_Version]:
        code, first = self.code, self.found.get(exercise)
        checks = code.checks.get(exercise, [])
        renamed = {c.statement.checks[exercise]: c for c in reversed(checks[-10:])}
        renamed.pop(exercise, None)
        rivals = self._rivals(exercise, first) if first else []
        counted = self._as_counted if rivals else None
        if counted and (answer := choose_answer(exercise, counted)):
            origin = "the cells in the order of their execution counts"
            yield _Version(origin, counted, exercise, answer.definition, answer.checked_at)
        for expression, check in renamed.items():
            yield from self._checked_in_its_place(exercise, expression, check)
        if first is None or not rivals:
            return
        end, answer = len(code.statements), first.answer
        if not answer.definition.statement.error:
            origin = "the answer with the corrections further down"
            yield _Version(origin, code, exercise, answer.definition, end)
        for rival in rivals:
            if exercise in rival.statement.names.binds:
                if not rival.statement.is_stub or exercise in code.changes:
                    origin = f"the version at line {rival.statement.line} of {rival.cell.label}"
                    for checked_at in (seen_by_check(rival, checks, code), end):
                        yield _Version(origin, code, exercise, rival, checked_at)
            elif not answer.definition.statement.error:
                yield from self._preferring(exercise, answer, rival, first)

    def _rivals(self, exercise: str, first: Found) -> list[Placed]:
        """The other statements that define, or change, a name that the first reading defines."""
        used = [*first.statements, first.answer.definition]
        names = {name for each in used for name in each.statement.names.binds}
        imported = {name for e in used if e.statement.is_import for name in e.statement.names.binds}
        code = self.code
        rivals = {each for name in names for each in code.bindings.get(name, ())} - set(used)
        for name in names - imported:
            rivals.update(code.changes.get(name, ()), code.altering_calls.get(name, ()))
        usable = (each for each in rivals if not each.given and not each.statement.error)
        return sorted(
            usable,
            key=lambda e: (exercise not in e.statement.names.binds, not e.is_live, -e.position),
        )

    def _preferring(
        self, exercise: str, answer: Answer, rival: Placed, first: Found
    ) -> Iterator[_Version]:
        """The same answer with another version of a helper, or with one change more or fewer."""
        place = f"line {rival.statement.line} of {rival.cell.label}"
        if rival in first.statements:
            origin, left_out = f"the answer without {place}", {rival}
        else:
            bindings = (self.code.bindings[name] for name in rival.statement.names.binds)
            origin, left_out = f"the answer with {place}", set().union(*bindings) - {rival}
        code = self.code.without(left_out - {answer.definition})
        checked_at = max(answer.checked_at, rival.position)
        yield _Version(origin, code, exercise, answer.definition, checked_at)

    def _checked_in_its_place(
        self, exercise: str, expression: str, check: Placed
    ) -> Iterator[_Version]:
        if (alias := _alias(exercise, expression)) is None:
            return
        origin = f"`{expression[:60]}`, which {check.cell.label} checks"
        code = replace(self.code, exercises=set(self.code.exercises) - {exercise})
        for position in (check.position, len(code.statements)):
            definition = Placed(alias, check.cell, position, given=False)
            yield _Version(origin, code, checked_name(exercise), definition, position)
