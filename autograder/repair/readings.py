"""The other versions of an answer that a notebook holds, besides the one that its layout suggests.

A kernel runs cells in any order, and the saved file does not say which. So no one reading is sure
to be what the learner checked, and grading tries several.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from autograder.repair.found import Found, as_code, snippet_of, with_other_answers
from autograder.repair.saved_checks import SavedCheck
from autograder.repair.saved_notebook import text_of
from autograder.repair.versions import alias_for, versions_of
from autograder.source.code import Code, Placed, TypedCell, index_code
from autograder.source.dependencies import Dependencies, TooManyStatements
from autograder.source.parsing import parse_code
from autograder.source.record import Record
from autograder.source.statements import Statement
from autograder.work import Reading, SavedScore, checked_name

MAX_READINGS = 12  # for one exercise; each may cost a process
_MAX_CONSIDERED = 60  # most of them turn out to be the same code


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
        readings: list[Reading] = []
        seen = {self._first_texts(exercise)}
        for check in checks:
            if check.record and check.shown.score and not self._is_first(check.record):
                with suppress(TooManyStatements):
                    readings += self._recorded(check.record, check.shown)
        versions = versions_of(exercise, self.found.get(exercise), self.code)
        for version in islice(versions, _MAX_CONSIDERED):
            needs = Dependencies(
                version.name, version.definition, version.checked_at, version.code, self._provided
            )
            try:
                own = needs.in_order()
            except TooManyStatements:
                break  # each further one would take as long to refuse
            whole = with_other_answers(exercise, own, needs.other_answers, self.found)
            if (texts := self._texts(whole)) not in seen:
                seen.add(texts)
                snippets = tuple(snippet_of(each, exercise) for each in whole)
                readings.append(Reading(exercise, version.origin, snippets, as_code(own)))
            if len(readings) >= MAX_READINGS:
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
        if (alias := alias_for(exercise, record.answer)) is None:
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
