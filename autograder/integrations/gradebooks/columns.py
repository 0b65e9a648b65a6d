"""Which column of a gradebook each lesson goes into."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from autograder.errors import UserError
from autograder.grading.intake.table import Table, plain
from autograder.grading.records.grades import Grades
from autograder.integrations.gradebooks.filling import TOTAL, Choices, ExportSummary, Target, fill
from autograder.integrations.gradebooks.rows import RowFinder
from autograder.notebook import lesson_number, match_lesson


@dataclass(frozen=True)
class Gradebook:
    """A course's export, with a column for each assignment."""

    table: Table
    finder: RowFinder
    titles: Mapping[int, str]  # of the columns that take a score, without what the system adds
    maxima: Mapping[int, str]


def lesson_called(text: str, grades: Grades) -> str:
    """A graded lesson's stem, from the stem or its number."""
    if lesson := match_lesson(text, [*grades.lessons, TOTAL]):
        return lesson
    raise UserError(
        f"{text!r} is not a graded lesson. Choose from {', '.join([*grades.lessons, TOTAL])}."
    )


def column_called(heading: str, table: Table, titles: Mapping[int, str]) -> int:
    """The column with this whole heading, or else with this title."""
    whole = [c for c in titles if plain(table.header[c]) == plain(heading)]
    found = whole or [c for c, title in titles.items() if plain(title) == plain(heading)]
    if len(found) != 1:
        count = "more than one column" if found else "no column"
        headings = ", ".join(repr(table.header[column]) for column in found or titles)
        raise UserError(f"{table.path} has {count} called {heading!r}. Choose from {headings}.")
    return found[0]


def _columns_naming(lesson: str, titles: Mapping[int, str]) -> list[int]:
    """The titles that spell the lesson's name, or failing that its number."""
    number = lesson_number(lesson)
    names = plain(lesson), plain(lesson.removeprefix(number))
    numbered = re.compile(rf"\blesson[\W_]*0?{int(number or -1)}(?!\d)", re.IGNORECASE)
    return (
        [c for c, title in titles.items() if plain(title) in names]
        or [c for c, title in titles.items() if plain(lesson) in plain(title)]
        or [c for c, title in titles.items() if numbered.search(title)]
    )


def _chosen(named: Sequence[str], book: Gradebook, grades: Grades) -> dict[str, int]:
    chosen = {}
    for each in named:
        lesson, equals, heading = each.partition("=")
        if not equals and len(grades.lessons) > 1:
            raise UserError(
                f"Several lessons were graded. Write --column 'LESSON={each}', "
                f"where LESSON is a lesson's number or {TOTAL}."
            )
        lesson = lesson_called(lesson, grades) if equals else next(iter(grades.lessons))
        chosen[lesson] = column_called(heading if equals else each, book.table, book.titles)
    return chosen


def _recognised(book: Gradebook, grades: Grades) -> dict[str, int]:
    found = {lesson: _columns_naming(lesson, book.titles) for lesson in grades.lessons}
    columns = list(book.titles)
    if len(found) == len(columns) == 1 and not any(
        re.search(r"\d", row[columns[0]]) for row in book.finder.rows
    ):
        return dict.fromkeys(found, columns[0])  # the only assignment, with no marks to lose
    return {lesson: each[0] for lesson, each in found.items() if len(each) == 1}


def fill_gradebook(
    book: Gradebook, grades: Grades, named: Sequence[str], choices: Choices
) -> ExportSummary:
    """`named` holds `LESSON=HEADING` pairs. Without any, headings are matched to lessons."""
    table = book.table
    chosen = _chosen(named, book, grades) or _recognised(book, grades)
    if not chosen:
        headings = ", ".join(repr(table.header[column]) for column in book.titles) or "none"
        raise UserError(
            f"No one column of {table.path} is named after {' or '.join(grades.lessons)}. "
            f"Choose one with --column 'LESSON=HEADING'. Its assignments are: {headings}."
        )
    if len(set(chosen.values())) < len(chosen):
        raise UserError(f"Two lessons would share a column. Use --column '{TOTAL}=HEADING'.")
    targets = [Target(lesson, c, book.maxima.get(c, "")) for lesson, c in chosen.items()]
    outcome = fill(table, book.finder, targets, grades, choices)
    outcome.lines += [
        f"Not exported: {lesson}: no one column is named after it (see --column)."
        for lesson in grades.lessons
        if lesson not in chosen and not named
    ]
    return outcome
