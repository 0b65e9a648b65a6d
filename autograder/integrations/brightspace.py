"""Reading a gradebook that was exported from Brightspace."""

import re
from collections.abc import Sequence
from pathlib import Path

from autograder.grading.intake.table import Row, plain, read_table
from autograder.integrations.gradebooks.columns import Gradebook
from autograder.integrations.gradebooks.rows import Found, Mark, RowFinder

# "Homework Points Grade <Numeric MaxPoints:10 Weight:5>"
_ASSIGNMENT = re.compile(
    r"(?P<title>.+) Points Grade(?: <Numeric MaxPoints:(?P<maximum>[\d.,]+)[^>]*>)?", re.IGNORECASE
)


def _find_header(rows: Sequence[Row]) -> int | None:
    return next(
        (n for n, row in enumerate(rows) if "endoflineindicator" in map(plain, row.cells)), None
    )


class _Finder(RowFinder):
    def find(self, mark: Mark) -> Found:
        # The number in a download is Brightspace's own, which no export holds.
        return self.find_by_id_or_name(mark, "brightspace")


def read_gradebook(path: Path) -> Gradebook:
    table = read_table(path, _find_header, "End-of-Line Indicator, as Brightspace's export has")
    assignments = {
        column: match
        for column, heading in enumerate(table.header.cells)
        if (match := _ASSIGNMENT.fullmatch(heading))
    }
    ids = table.columns("OrgDefinedId", "Username", "Email")
    finder = _Finder(table.rows, ids, table.columns("First Name", "Last Name"))
    titles = {column: match["title"] for column, match in assignments.items()}
    return Gradebook(table, finder, titles, {c: m["maximum"] or "" for c, m in assignments.items()})
