"""Reading a gradebook that was exported from Canvas."""

import re
from collections.abc import Sequence
from pathlib import Path

from autograder.grading.intake.roster import name_key
from autograder.grading.intake.table import Row, Table, plain, read_table
from autograder.integrations.gradebooks.columns import Gradebook
from autograder.integrations.gradebooks.rows import Found, Mark, RowFinder, index_rows, only

_ID_HEADINGS = ("ID", "SIS User ID", "SIS Login ID", "Integration ID")
_ABOUT_THE_LEARNER = ("Student", "LastName", "FirstName", "Section", "Root Account", "Notes")
_COMPUTED = re.compile(r"(?:current|final|override) (?:score|points|grade|status)$", re.IGNORECASE)


def _find_header(rows: Sequence[Row]) -> int | None:
    for place, row in enumerate(rows):
        headings = set(map(plain, row.cells))
        if "id" in headings and headings & {"student", "lastname"}:
            return place
    return None


def _assignment_columns(table: Table, maxima: Row | None) -> list[int]:
    known = set(map(plain, (*_ID_HEADINGS, *_ABOUT_THE_LEARNER, "")))
    return [
        column
        for column, heading in enumerate(table.header.cells)
        if plain(heading) not in known
        and not _COMPUTED.search(heading)
        and not (maxima and maxima[column].startswith("("))  # "(read only)"
    ]


class _Finder(RowFinder):
    def __init__(self, table: Table, rows: list[Row]) -> None:
        names = table.columns("Student") or table.columns("LastName", "FirstName")
        super().__init__(rows, table.columns(*_ID_HEADINGS), names)
        own_id = table.column("ID")
        self._by_user = index_rows(rows, lambda row: [row.id_in(own_id)])

    def find(self, mark: Mark) -> Found:
        learner, senders = mark.learner, mark.senders.values()
        hidden = {each.system_id for each in senders if each.anonymous}
        if learner.system == "canvas" and learner.system_id not in {"", *hidden}:
            rows, remark = self._by_user.get(learner.system_id, []), ""
            if rows and name_key(learner.name) and not self.is_called(rows[0], learner.name):
                remark = (
                    f"line {rows[0].line} has their id and another name. If this is a group, "
                    "give `grade` its members with --roster, and they all get the score"
                )
            return only(rows, remark=remark)
        found = super().find(mark)
        if found.problem and any(each.anonymous or not each.system_id for each in senders):
            problem = (
                "Canvas has not said whose work this is. Once it names learners again, "
                "download the submissions and grade them into the same folder"
            )
            return Found(problem=problem, may_be_anyones=True)
        return found


def read_gradebook(path: Path) -> Gradebook:
    table = read_table(path, _find_header, "Student and ID, as Canvas's Grades > Export has")
    own_id = table.column("ID")
    maxima = next((row for row in table.rows if "pointspossible" in map(plain, row.cells)), None)
    rows = [row for row in table.rows if row[own_id] and row is not maxima]
    columns = _assignment_columns(table, maxima)
    titles = {column: re.sub(r"\(\d+\)$", "", table.header[column]) for column in columns}
    out_of = {column: maxima[column] for column in columns} if maxima else {}
    return Gradebook(table, _Finder(table, rows), titles, out_of)
