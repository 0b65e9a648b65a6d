"""Filling in a Moodle grading worksheet. Its headings are translated, so its shape is read."""

import re
from collections.abc import Sequence
from pathlib import Path

from autograder.errors import UserError
from autograder.grading.intake.table import Row, Table, plain, read_table
from autograder.grading.records.grades import Grades
from autograder.integrations.gradebooks import (
    TOTAL,
    Choices,
    ExportSummary,
    RowFinder,
    Target,
    column_called,
    fill,
    lesson_called,
    marks_for,
    number_in,
)

_PARTICIPANT = re.compile(r"[^\d@]+(\d+)")
_MIN_COLUMNS = 4


def _is_participant(row: Row) -> bool:
    filled = sum(map(bool, row.cells))
    return bool(_PARTICIPANT.fullmatch(row[0])) and filled >= _MIN_COLUMNS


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


def _lesson_of(finder: RowFinder, grades: Grades) -> str:
    """A worksheet is for one assignment, and its participants' numbers say which."""
    lessons = list(grades.lessons)
    matching = [
        lesson
        for lesson in lessons
        if any(
            mark.status != "not_submitted" and finder.find(mark.learner)
            for mark in marks_for(lesson, grades)
        )
    ]
    if len(matching or lessons) > 1:
        raise UserError(
            f"Several lessons could go into this worksheet. Choose with --lesson from "
            f"{', '.join([*(matching or lessons), TOTAL])}."
        )
    return (matching or lessons)[0]


def fill_worksheet(
    table: Table, grades: Grades, lesson: str | None, heading: str | None, choices: Choices
) -> ExportSummary:
    identifier = table.column("Identifier") or 0
    rows = [row for row in table.rows if _PARTICIPANT.fullmatch(row[identifier])]
    if not rows:
        raise UserError(f"{table.path} has no row that starts like 'Participant 123'.")
    columns = range(len(table.header.raw))
    column = column_called(heading, table, columns) if heading else _grade_column(table, rows)
    name = table.column("Full name") or 1  # which is no id: two people may share one
    about_the_learner = [c for c in range(column) if c not in (identifier, name)]
    finder = RowFinder(
        "moodle", rows, lambda row: re.sub(r"\D", "", row[identifier]), about_the_learner
    )
    chosen = lesson_called(lesson, grades) if lesson else _lesson_of(finder, grades)
    return fill(
        table, finder, [Target(chosen, column, _maximum(table, rows, column))], grades, choices
    )
