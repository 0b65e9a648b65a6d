"""Filling in a Moodle grading worksheet. Its headings are translated, so its shape is read."""

import re
from collections.abc import Sequence
from pathlib import Path

from autograder.errors import UserError
from autograder.grading.intake.roster import PARTICIPANT, name_key
from autograder.grading.intake.senders import Sender
from autograder.grading.intake.table import Row, Table, plain, read_table
from autograder.grading.records.grades import Grades
from autograder.integrations.gradebooks.columns import column_called, lesson_called
from autograder.integrations.gradebooks.filling import (
    TOTAL,
    Choices,
    ExportSummary,
    Target,
    fill,
    marks_for,
    number_in,
)
from autograder.integrations.gradebooks.rows import Found, Mark, RowFinder, index_rows, only

_MIN_COLUMNS = 4


def _is_participant(row: Row) -> bool:
    filled = sum(map(bool, row.cells))
    return bool(PARTICIPANT.fullmatch(row[0])) and filled >= _MIN_COLUMNS


def _find_header(rows: Sequence[Row]) -> int | None:
    for place, row in enumerate(rows):
        if {"identifier", "grade"} <= set(map(plain, row.cells)):
            return place
    first = next((place for place, row in enumerate(rows) if _is_participant(row)), 0)
    above = [place for place in range(first) if sum(map(bool, rows[place].cells)) >= _MIN_COLUMNS]
    return above[-1] if above else None


def read_worksheet(path: Path) -> Table:
    return read_table(path, _find_header, "participants under it, as a grading worksheet has")


def _grade_column(table: Table, rows: list[Row]) -> int:
    """The grade stands just before the maximum, which is the same figure in every row."""
    if (column := table.column("Grade")) is not None:
        return column
    for column in reversed(range(1, len(table.header.raw) - 1)):
        maxima = {number_in(row[column + 1]) for row in rows}
        holds_grades = all(not row[column] or number_in(row[column]) is not None for row in rows)
        if len(maxima) == 1 and all(maxima) and holds_grades:
            return column
    raise UserError(
        f"{table.path} has no column of grades followed by their maximum. "
        "Name it with --column. An assignment that is graded on a scale cannot be filled in."
    )


def _maximum(table: Table, rows: list[Row], column: int) -> str:
    if table.column("Scale") is not None:
        raise UserError(f"{table.path} is graded on a scale. Set the assignment's grade to points.")
    stated = table.column("Maximum grade")
    maxima = {row[column + 1 if stated is None else stated] for row in rows} - {""}
    figures = set(map(number_in, maxima))
    if stated is not None and len(figures) > 1:
        raise UserError(f"{table.path} has several maximum grades: {', '.join(sorted(maxima))}.")
    return min(maxima) if len(figures) == 1 and (stated is not None or all(figures)) else ""


class _Finder(RowFinder):
    """Moodle's number is a participant's or a group's, and holds for one assignment."""

    def __init__(self, table: Table, rows: list[Row], identifier: int, grade: int) -> None:
        # With translated headings, the name comes second and the group just before the grade.
        name, group = table.column("Full name") or 1, table.column("Group", "Groups") or grade - 1
        ids = [c for c in range(grade) if c not in (identifier, name, table.column("Group"))]
        super().__init__(rows, ids, [name])
        self._identifier = identifier
        self._by_number = index_rows(rows, lambda row: [re.sub(r"\D", "", row[identifier])])
        self._by_group = index_rows(rows, lambda row: [name_key(row[group])] * (group != name))

    def numbered(self, sender: Sender) -> list[Row]:
        """The row with the sender's number, if nothing suggests that the number is a group's."""
        rows = self._by_number.get(sender.system_id, []) if sender.system == "moodle" else []
        blind = [row for row in rows if plain(row[self._identifier]) == plain(sender.label)]
        if sender.anonymous or blind:
            return rows
        if (called := name_key(sender.name)) in self.by_name or called in self._by_group:
            return [row for row in rows if self.is_called(row, sender.name)]
        words = set(sender.name.split())  # a new surname leaves the first name as it was
        return [row for row in rows if words & set(self.name_in(row).split())]

    def find(self, mark: Mark) -> Found:
        learner, senders = mark.learner, list(mark.senders.values())
        if rows := next(filter(None, map(self.numbered, senders)), None):
            return only(rows)
        if rows := self.with_ids(learner):
            return only(rows)
        for sender in senders:
            called = name_key(sender.name or sender.system_id)
            if members := self._by_group.get(called):
                if called == name_key(learner.name or learner.id):
                    return Found(members)  # no roster has divided the group into its members
                ids = {learner.id.casefold(), *learner.aliases}
                return only(
                    [
                        row
                        for row in members
                        if row[self._identifier].casefold() in ids
                        or self.is_called(row, learner.name)
                    ]
                )
        if any(sender.anonymous for sender in senders):
            problem = "they are anonymous, and only their assignment's worksheet has their number"
            return Found(problem=problem, may_be_anyones=True)
        return self.find_by_id_or_name(mark, "moodle")


def _lesson_of(finder: _Finder, grades: Grades) -> str:
    """A worksheet is for one assignment, and its participants' numbers say which."""
    numbered, possible = [], []
    for lesson in grades.lessons:
        marks = marks_for(lesson, grades)
        senders = [sender for mark in marks for sender in mark.senders.values()]
        if any(map(finder.numbered, senders)):
            numbered.append(lesson)
        elif not any(e.system == "moodle" and name_key(e.name) in finder.by_name for e in senders):
            possible.append(lesson)  # otherwise the same people have other numbers here
    if len(numbered or possible) == 1:
        return (numbered or possible)[0]
    raise UserError(
        "The participants' numbers do not show which lesson this worksheet is for. "
        f"Choose with --lesson from {', '.join([*(numbered or grades.lessons), TOTAL])}."
    )


def fill_worksheet(
    table: Table, grades: Grades, lesson: str | None, heading: str | None, choices: Choices
) -> ExportSummary:
    identifier = table.column("Identifier") or 0
    rows = [row for row in table.rows if PARTICIPANT.fullmatch(row[identifier])]
    if not rows:
        raise UserError(f"{table.path} has no row that starts like 'Participant 123'.")
    titles = dict(enumerate(table.header.cells))
    column = column_called(heading, table, titles) if heading else _grade_column(table, rows)
    finder = _Finder(table, rows, identifier, column)
    chosen = lesson_called(lesson, grades) if lesson else _lesson_of(finder, grades)
    target = Target(chosen, column, _maximum(table, rows, column))
    outcome = fill(table, finder, [target], grades, choices)
    if table.separator == ";":
        outcome.lines.append("When you upload it, choose Semicolon as the separator.")
    return outcome
