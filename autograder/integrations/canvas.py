"""Filling in a gradebook that was exported from Canvas."""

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
)

_ID_HEADINGS = ("ID", "SIS User ID", "SIS Login ID", "Integration ID")
_ABOUT_THE_LEARNER = ("Student", "LastName", "FirstName", "Section", "Root Account", "Notes")
_COMPUTED = re.compile(r"(?:current|final|override) (?:score|points|grade|status)$", re.IGNORECASE)


def _find_header(rows: Sequence[Row]) -> int | None:
    for place, row in enumerate(rows):
        headings = set(map(plain, row.cells))
        if "id" in headings and headings & {"student", "lastname"}:
            return place
    return None


def read_gradebook(path: Path) -> Table:
    return read_table(path, _find_header, "Student and ID, as Canvas's Grades > Export has")


def _assignment_columns(table: Table, maxima: Row | None) -> list[int]:
    known = set(map(plain, (*_ID_HEADINGS, *_ABOUT_THE_LEARNER, "")))
    return [
        column
        for column, heading in enumerate(table.header.cells)
        if plain(heading) not in known
        and not _COMPUTED.search(heading)
        and not (maxima and maxima[column].startswith("("))  # "(read only)"
    ]


def _columns_naming(lesson: str, table: Table, columns: list[int]) -> list[int]:
    """The headings that spell the lesson's name, or failing that its number."""
    number, _, title = lesson.partition("_")
    names = {c: re.sub(r"\(\d+\)$", "", table.header[c]) for c in columns}
    numbered = re.compile(rf"\blesson[\W_]*0?{int(number)}(?!\d)", re.IGNORECASE)
    return (
        [c for c in columns if plain(names[c]) in (plain(lesson), plain(title))]
        or [c for c in columns if plain(lesson) in plain(names[c])]
        or [c for c in columns if numbered.search(names[c])]
    )


def _chosen(
    named: Sequence[str], table: Table, columns: list[int], grades: Grades
) -> dict[str, int]:
    chosen = {}
    for each in named:
        lesson, equals, heading = each.partition("=")
        if not equals and len(grades.lessons) > 1:
            raise UserError(
                f"Several lessons were graded. Write --column 'LESSON={each}', "
                f"where LESSON is a lesson's number or {TOTAL}."
            )
        lesson = lesson_called(lesson, grades) if equals else next(iter(grades.lessons))
        chosen[lesson] = column_called(heading if equals else each, table, columns)
    return chosen


def _recognised(
    table: Table, columns: list[int], grades: Grades, rows: list[Row]
) -> dict[str, int]:
    found = {lesson: _columns_naming(lesson, table, columns) for lesson in grades.lessons}
    if len(found) == len(columns) == 1 and not any(row[columns[0]] for row in rows):
        return dict.fromkeys(found, columns[0])  # the only assignment, with no marks to lose
    return {lesson: each[0] for lesson, each in found.items() if len(each) == 1}


def fill_gradebook(
    table: Table, grades: Grades, named: Sequence[str], choices: Choices
) -> ExportSummary:
    """`named` holds `LESSON=HEADING` pairs. Without any, headings are matched to lessons."""
    own_id = table.column("ID")
    maxima = next((row for row in table.rows if "pointspossible" in map(plain, row.cells)), None)
    rows = [row for row in table.rows if row[own_id] and row is not maxima]
    columns = _assignment_columns(table, maxima)
    chosen = _chosen(named, table, columns, grades) or _recognised(table, columns, grades, rows)
    if not chosen:
        headings = ", ".join(repr(table.header[column]) for column in columns) or "none"
        raise UserError(
            f"No one column of {table.path} is named after {' or '.join(grades.lessons)}. "
            f"Choose one with --column 'LESSON=HEADING'. Its assignments are: {headings}."
        )
    if len(set(chosen.values())) < len(chosen):
        raise UserError(f"Two lessons would share a column. Use --column '{TOTAL}=HEADING'.")
    id_columns = [c for heading in _ID_HEADINGS if (c := table.column(heading)) is not None]
    finder = RowFinder("canvas", rows, lambda row: row.id_in(own_id), id_columns)
    targets = [Target(lesson, c, maxima[c] if maxima else "") for lesson, c in chosen.items()]
    outcome = fill(table, finder, targets, grades, choices)
    outcome.lines += [
        f"Not exported: {lesson}: no one column is named after it (see --column)."
        for lesson in grades.lessons
        if lesson not in chosen and not named
    ]
    return outcome
