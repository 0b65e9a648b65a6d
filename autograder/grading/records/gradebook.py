"""nbgrader's gradebook.db, through sqlite3.

nbgrader's own classes take a second to import and commit after every mark. The tests read what
is written here back through them.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from uuid import uuid4

from autograder.errors import UserError
from autograder.grading.model import Learner
from autograder.masters import Master

GRADEBOOK_FILE = "gradebook.db"
_REGENERATE = "Run `nbgrader generate_assignment {} --force` in the course folder."
_MANUAL = """
    SELECT base_cell.name, manual_score, extra_credit, needs_manual_grade, NULL FROM grade
    JOIN base_cell ON base_cell.id = cell_id WHERE grade.notebook_id = :id AND cell_id IN
    (SELECT id FROM base_cell WHERE notebook_id = :notebook)
    AND (manual_score IS NOT NULL OR extra_credit IS NOT NULL)
    UNION ALL
    SELECT base_cell.name, NULL, NULL, 0, manual_comment FROM comment
    JOIN base_cell ON base_cell.id = cell_id WHERE comment.notebook_id = :id AND cell_id IN
    (SELECT id FROM base_cell WHERE notebook_id = :notebook) AND manual_comment != ''
"""


@dataclass(frozen=True)
class Manual:
    """What a person entered in the formgrader for one exercise or question."""

    score: float | None = None
    extra_credit: float = 0.0
    comment: str = ""
    look_again: bool = False  # the work was graded again after it was marked

    def applied_to(self, automatic: float | None) -> float | None:
        score = automatic if self.score is None else self.score
        return None if score is None else score + self.extra_credit


@dataclass(frozen=True)
class _Assignment:
    id: str
    notebook: str
    graded: dict[str, str]  # exercise or question -> its cell's row
    commented: dict[str, str]


class Gradebook:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute
        self._assignments: dict[str, _Assignment] = {}

    def assignment(self, master: Master) -> _Assignment:
        if master.stem not in self._assignments:
            rows = self._run(
                "SELECT assignment.id, notebook.id, base_cell.name, base_cell.id, type"
                " FROM assignment JOIN notebook ON assignment_id = assignment.id"
                " JOIN base_cell ON notebook_id = notebook.id"
                " WHERE assignment.name = ?1 AND notebook.name = ?1",
                [master.stem],
            ).fetchall()
            graded = {name: cell for *_, name, cell, kind in rows if kind != "SolutionCell"}
            if set(graded) != set(map(master.grade_id, master.points)):
                raise UserError(
                    f"The gradebook and source/ disagree about the cells of {master.stem}. "
                    + _REGENERATE.format(master.stem)
                )
            self._assignments[master.stem] = _Assignment(
                rows[0][0],
                rows[0][1],
                {item: graded[master.grade_id(item)] for item in master.points},
                {name: cell for *_, name, cell, kind in rows if kind != "GradeCell"},
            )
        return self._assignments[master.stem]

    def manual(self, student: str, master: Master) -> dict[str, Manual]:
        assignment = self.assignment(master)
        notebook = self._notebook(student, assignment)
        rows = self._run(_MANUAL, {"id": notebook, "notebook": assignment.notebook}).fetchall()
        marks = {name: rest for name, *rest, comment in rows if comment is None}
        comments = {name: comment for name, *_, comment in rows if comment is not None}
        found = {}
        for item in master.points:
            if master.grade_id(item) in marks or item in comments:
                score, extra, flagged = marks.get(master.grade_id(item), (None, None, False))
                look_again = bool(flagged) and score is not None
                found[item] = Manual(score, extra or 0.0, comments.get(item, ""), look_again)
        return found

    def enrol(self, learners: Iterable[Learner]) -> None:
        """Names that the instructor has entered stay as they are."""
        for learner in learners:
            last, comma, first = learner.name.partition(", ")
            if not comma:
                first, _, last = learner.name.rpartition(" ")
            self._run(
                "INSERT INTO student (id, first_name, last_name, lms_user_id) VALUES (?, ?, ?, ?)"
                " ON CONFLICT (id) DO UPDATE SET"
                " first_name = coalesce(first_name, excluded.first_name),"
                " last_name = coalesce(last_name, excluded.last_name),"
                " lms_user_id = coalesce(lms_user_id, excluded.lms_user_id)",
                [learner.id, first or None, last or None, learner.system_id or None],
            )

    def enter(
        self,
        student: str,
        master: Master,
        marks: Mapping[str, float | None],
        utc_time: datetime | None,
        changed: Iterable[str] = (),
    ) -> None:
        """Save automatic marks. Manual ones stay, flagged where their answer has `changed`."""
        assignment = self.assignment(master)
        self._run(
            "INSERT INTO submitted_assignment (id, assignment_id, student_id, timestamp)"
            " VALUES (?, ?, ?, ?) ON CONFLICT (assignment_id, student_id)"
            " DO UPDATE SET timestamp = excluded.timestamp",
            [uuid4().hex, assignment.id, student, utc_time and f"{utc_time:%Y-%m-%d %H:%M:%S.%f}"],
        )
        self._run(
            "INSERT OR IGNORE INTO submitted_notebook (id, assignment_id, notebook_id, flagged)"
            " SELECT ?, id, ?, 0 FROM submitted_assignment"
            " WHERE assignment_id = ? AND student_id = ?",
            [uuid4().hex, assignment.notebook, assignment.id, student],
        )
        notebook = self._notebook(student, assignment)
        for item, cell in assignment.graded.items():
            self._run(
                "INSERT INTO grade (id, notebook_id, cell_id, auto_score, needs_manual_grade)"
                " VALUES (?1, ?2, ?3, ?4, ?4 IS NULL) ON CONFLICT (cell_id, notebook_id)"
                " DO UPDATE SET auto_score = ?4, needs_manual_grade = CASE"
                " WHEN manual_score IS NULL THEN ?4 IS NULL ELSE needs_manual_grade OR ?5 END",
                [uuid4().hex, notebook, cell, marks[item], item in changed],
            )
        for item, cell in assignment.commented.items():
            unanswered = item in master.questions and marks[item] == 0
            self._run(
                "INSERT INTO comment (id, notebook_id, cell_id, auto_comment)"
                " VALUES (?1, ?2, ?3, ?4)"
                " ON CONFLICT (cell_id, notebook_id) DO UPDATE SET auto_comment = ?4",
                [uuid4().hex, notebook, cell, "No response." if unanswered else None],
            )

    def _notebook(self, student: str, assignment: _Assignment) -> str | None:
        row = self._run(
            "SELECT submitted_notebook.id FROM submitted_assignment JOIN submitted_notebook"
            " ON submitted_notebook.assignment_id = submitted_assignment.id WHERE notebook_id = ?"
            " AND submitted_assignment.assignment_id = ? AND student_id = ?",
            [assignment.notebook, assignment.id, student],
        ).fetchone()
        return row and row[0]


@contextmanager
def open_gradebook(folder: Path) -> Iterator[Gradebook]:
    """All that is entered in the block is saved together, or not at all."""
    path = folder / GRADEBOOK_FILE
    if not path.is_file():
        raise UserError(
            f"{path} is missing. Restore it from a copy, since it holds the manual marks, or "
            "start an empty one. " + _REGENERATE.format('"*"')
        )
    try:
        with closing(sqlite3.connect(path, timeout=30)) as connection, connection:
            yield Gradebook(connection)
    except sqlite3.Error as error:
        raise UserError(f"{path} cannot be used ({error}). It was left as it was.") from None
