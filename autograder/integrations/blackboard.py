"""Reading a gradebook that was downloaded from Blackboard to work offline."""

import re
from collections.abc import Sequence
from pathlib import Path

from autograder.grading.intake.table import Row, plain, read_table
from autograder.integrations.gradebooks.columns import Gradebook
from autograder.integrations.gradebooks.rows import RowFinder

# "Homework [Total Pts: 10 Score] |1234". A calculated column has "up to 10", and takes no score.
_ASSIGNMENT = re.compile(
    r"(?P<title>.*) \[[^]:]+: (?P<maximum>[\d.,]+) ?(?P<kind>[^]]*)\](?: ?\|\w+)?"
)
_NOT_POINTS = ("text", "letter", "percentage", "completeincomplete")
# Where the headings are translated, these still stand in the first four columns.
_NAME_COLUMNS, _ID_COLUMNS = (0, 1), (2, 3)


def _find_header(rows: Sequence[Row]) -> int | None:
    return next(
        (n for n, row in enumerate(rows) if any(map(_ASSIGNMENT.fullmatch, row.cells))), None
    )


def read_gradebook(path: Path) -> Gradebook:
    table = read_table(path, _find_header, "a column like 'Homework [Total Pts: 10 Score] |1234'")
    assignments = {
        column: match
        for column, heading in enumerate(table.header.cells)
        if (match := _ASSIGNMENT.fullmatch(heading)) and plain(match["kind"]) not in _NOT_POINTS
    }
    ids, names = table.columns("Username", "Student ID"), table.columns("Last Name", "First Name")
    first = min(assignments, default=0)
    finder = RowFinder(table.rows, ids or _ID_COLUMNS[: max(0, first - 2)], names or _NAME_COLUMNS)
    titles = {column: match["title"] for column, match in assignments.items()}
    return Gradebook(table, finder, titles, {c: m["maximum"] for c, m in assignments.items()})
