"""nbgrader's gradebook.db, through sqlite3.

nbgrader's own classes take a second to import and commit after every mark. The tests read what
is written here back through them.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from pathlib import Path
from uuid import uuid4

import msgspec

from autograder.errors import UserError
from autograder.grading.model import Learner
from autograder.grading.records.entries import Manual
from autograder.masters import Master
from autograder.notebook import checked_exercise
from autograder.sandbox.messages import encode

GRADEBOOK_FILE = "gradebook.db"
# A table of our own, which nbgrader ignores. It changes in the same commit as the marks.
_SHOWN = "transformer_course_shown"
_SUBMISSIONS = f"""
    SELECT notebook_id, student_id, submitted_notebook.id, shown FROM submitted_notebook
    JOIN submitted_assignment ON submitted_notebook.assignment_id = submitted_assignment.id
    LEFT JOIN {_SHOWN} ON {_SHOWN}.id = submitted_notebook.id
"""
# A cross join reads the long table straight through, which is far quicker than by its index.
_SCORES = """
    SELECT grade.notebook_id, name, manual_score, extra_credit, needs_manual_grade FROM grade
    CROSS JOIN base_cell ON base_cell.id = cell_id
    WHERE manual_score IS NOT NULL OR extra_credit != 0
"""
_COMMENTS = """
    SELECT comment.notebook_id, name, manual_comment FROM comment
    CROSS JOIN base_cell ON base_cell.id = cell_id WHERE manual_comment != ''
"""


@dataclass(frozen=True)
class Shown:
    """A submission as we last left it in the gradebook. What differs, a person has entered."""

    run: str  # the token of the run that left it so
    attempt: int
    digests: dict[str, str]
    marks: dict[str, Manual]
    notebook_stamp: str = ""
    rows_stamp: str = ""
    inputs_stamp: bytes = b""  # of all that those two are worked out from


@dataclass(frozen=True)
class Submitted:
    """One learner's lesson in the gradebook. `shown` is None if only stock nbgrader wrote it."""

    row: str
    marks: dict[str, Manual]
    shown: Shown | None


@dataclass(frozen=True)
class Assignment:
    id: str
    notebook: str
    graded: dict[str, str]  # exercise or question -> its cell's row
    commented: dict[str, str]


Submissions = dict[str, dict[str, Submitted]]  # by `Assignment.notebook`, then by student


@cache
def _item(cell: str) -> str:
    return checked_exercise(cell) or cell


class Gradebook:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection, self._run = connection, connection.execute
        self._run(f"CREATE TABLE IF NOT EXISTS {_SHOWN} (id TEXT PRIMARY KEY, shown BLOB)")

    def assignment(self, lesson: str) -> Assignment | None:
        rows = self._run(
            "SELECT assignment.id, notebook.id, base_cell.name, base_cell.id, type"
            " FROM assignment JOIN notebook ON assignment_id = assignment.id"
            " JOIN base_cell ON notebook_id = notebook.id"
            " WHERE assignment.name = ?1 AND notebook.name = ?1",
            [lesson],
        ).fetchall()
        graded = {_item(name): cell for *_, name, cell, kind in rows if kind != "SolutionCell"}
        commented = {name: cell for *_, name, cell, kind in rows if kind != "GradeCell"}
        return Assignment(rows[0][0], rows[0][1], graded, commented) if rows else None

    def save(self) -> bool:
        """Keep what has been entered so far, if anything has. Others may then have written too."""
        if not self._connection.total_changes:
            return False
        self._connection.commit()
        self._run("BEGIN IMMEDIATE")
        return True

    def submissions(self) -> Submissions:
        marks: dict[str, dict[str, Manual]] = defaultdict(dict)
        for row, name, score, extra, flagged in self._run(_SCORES):
            look_again = bool(flagged) and score is not None
            marks[row][_item(name)] = Manual(score, extra or 0.0, look_again=look_again)
        for row, name, comment in self._run(_COMMENTS):
            marks[row][name] = replace(marks[row].get(name, Manual()), comment=comment)
        found: Submissions = defaultdict(dict)
        decode = msgspec.msgpack.Decoder(Shown).decode
        for notebook, student, row, shown in self._run(_SUBMISSIONS):
            found[notebook][student] = Submitted(row, marks[row], shown and decode(shown))
        return found

    def remember(self, row: str, shown: Shown) -> None:
        self._run(f"INSERT OR REPLACE INTO {_SHOWN} VALUES (?, ?)", [row, encode(shown)])

    def enrol(self, learners: Iterable[Learner]) -> None:
        """Names stay as they are, but for one that a download ran together, as in `leeann_501`."""
        run_together = "first_name IS NULL AND instr(id, last_name || '_') = 1"
        for learner in learners:
            last, comma, first = learner.name.partition(", ")
            if not comma:
                first, _, last = learner.name.rpartition(" ")
            self._run(
                "INSERT INTO student (id, first_name, last_name, lms_user_id) VALUES (?, ?, ?, ?)"
                " ON CONFLICT (id) DO UPDATE SET"
                " first_name = coalesce(first_name, excluded.first_name),"
                f" last_name = CASE WHEN last_name IS NULL OR {run_together}"
                " THEN excluded.last_name ELSE last_name END,"
                " lms_user_id = coalesce(lms_user_id, excluded.lms_user_id)",
                [learner.id, first or None, last or None, learner.system_id or None],
            )

    def submit(self, student: str, assignment: Assignment, utc_time: datetime | None) -> str:
        """Returns the row of the learner's notebook."""
        self._run(
            "INSERT INTO submitted_assignment (id, assignment_id, student_id, timestamp)"
            " VALUES (?, ?, ?, ?) ON CONFLICT (assignment_id, student_id)"
            " DO UPDATE SET timestamp = excluded.timestamp",
            [uuid4().hex, assignment.id, student, utc_time and f"{utc_time:%Y-%m-%d %H:%M:%S.%f}"],
        )
        whose = "FROM submitted_assignment WHERE assignment_id = :lesson AND student_id = :student"
        given = {"lesson": assignment.id, "student": student, "notebook": assignment.notebook}
        self._run(
            "INSERT OR IGNORE INTO submitted_notebook (id, assignment_id, notebook_id, flagged)"
            f" SELECT :id, id, :notebook, 0 {whose}",
            given | {"id": uuid4().hex},
        )
        found = self._run(
            "SELECT id FROM submitted_notebook"
            f" WHERE notebook_id = :notebook AND assignment_id = (SELECT id {whose})",
            given,
        )
        return str(found.fetchone()[0])

    def enter(
        self,
        row: str,
        assignment: Assignment,
        master: Master,
        automatic: Mapping[str, float | None],
        marks: Mapping[str, Manual],
        stale: Collection[str],
    ) -> None:
        """Save a notebook's marks. The `stale` items were marked when their answers were others."""
        for item, cell in assignment.graded.items():
            manual = marks.get(item, Manual())
            is_open = automatic[item] is None or item in stale
            needs_grade = is_open if manual.score is None else manual.look_again
            scores = automatic[item], manual.score, manual.extra_credit or None
            self._run(
                "INSERT INTO grade (id, notebook_id, cell_id, auto_score, manual_score,"
                " extra_credit, needs_manual_grade) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)"
                " ON CONFLICT (cell_id, notebook_id) DO UPDATE SET auto_score = ?4,"
                " manual_score = ?5, extra_credit = ?6, needs_manual_grade = ?7",
                [uuid4().hex, row, cell, *scores, needs_grade],
            )
        for item, cell in assignment.commented.items():
            unanswered = item in master.questions and automatic[item] == 0
            comments = "No response." if unanswered else None, marks.get(item, Manual()).comment
            self._run(
                "INSERT INTO comment (id, notebook_id, cell_id, auto_comment, manual_comment)"
                " VALUES (?1, ?2, ?3, ?4, nullif(?5, '')) ON CONFLICT (cell_id, notebook_id)"
                " DO UPDATE SET auto_comment = ?4, manual_comment = nullif(?5, '')",
                [uuid4().hex, row, cell, *comments],
            )

    def remove(self, row: str) -> None:
        """Take out a learner's notebook, and its submission if it has no other."""
        found = self._run("SELECT assignment_id FROM submitted_notebook WHERE id = ?", [row])
        submission = found.fetchone()[0]
        for table in ("grade", "comment"):
            self._run(f"DELETE FROM {table} WHERE notebook_id = ?", [row])
        for table in ("submitted_notebook", _SHOWN):
            self._run(f"DELETE FROM {table} WHERE id = ?", [row])
        self._run(
            "DELETE FROM submitted_assignment WHERE id = ?1"
            " AND NOT EXISTS (SELECT 1 FROM submitted_notebook WHERE assignment_id = ?1)",
            [submission],
        )

    def unenrol(self, student: str) -> None:
        """Unless they have handed something in."""
        self._run(
            "DELETE FROM student WHERE id = ?1"
            " AND NOT EXISTS (SELECT 1 FROM submitted_assignment WHERE student_id = ?1)",
            [student],
        )


@contextmanager
def open_gradebook(folder: Path) -> Iterator[Gradebook]:
    """All that is entered in the block is saved together, or not at all. Other writers wait."""
    path = folder / GRADEBOOK_FILE
    if not path.is_file():
        raise UserError(
            f"{path} is missing. Restore it from a copy, since it may hold the latest marks, or "
            "start an empty one with `transformer-course refresh`."
        )
    try:
        with closing(sqlite3.connect(path, timeout=30)) as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield Gradebook(connection)
    except sqlite3.Error as error:
        raise UserError(f"{path} cannot be used ({error}). It was left as it was.") from None
