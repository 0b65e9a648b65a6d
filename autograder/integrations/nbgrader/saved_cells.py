"""Bringing the gradebook's cells into line with a notebook. nbgrader refuses once work is graded.

A cell that stays keeps its row, and so its marks. Those of a cell that goes wait in a table of
our own, where nbgrader does not count them, and return if the cell does.
"""

import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from uuid import uuid4

from alembic.script import ScriptDirectory
from nbformat import NotebookNode
from nbgrader import utils
from nbgrader.api import Base
from nbgrader.dbutil import ALEMBIC_DIR
from sqlalchemy import create_engine, text

from autograder.errors import UserError
from autograder.notebook import grade_id
from autograder.storage import replacing

COURSE_ID = "transformer-course"
_KINDS = {
    "GradeCell": ("grade_cells", utils.is_grade),
    "SolutionCell": ("solution_cells", utils.is_solution),
    "TaskCell": ("task_cells", utils.is_task),
}
# The tables of marks and of comments: what a person enters there, and the cells that have a row.
_ENTRIES = {
    "grade": ("manual_score, extra_credit", ("GradeCell", "TaskCell")),
    "comment": ("manual_comment", ("SolutionCell", "TaskCell")),
}


def _create_gradebook(path: Path) -> None:
    """nbgrader would run `alembic` for this, which is not on PATH in an inactive environment."""
    with replacing(path) as unfinished:
        unfinished.unlink(missing_ok=True)
        engine = create_engine("sqlite://", creator=partial(sqlite3.connect, unfinished))
        with engine.begin() as connection:
            connection.execute(text("BEGIN"))  # or each table would wait for the disk
            Base.metadata.create_all(connection)
            connection.execute(text("CREATE TABLE alembic_version (version_num VARCHAR(32))"))
            head = ScriptDirectory(ALEMBIC_DIR).get_current_head()
            connection.execute(text("INSERT INTO alembic_version VALUES (:head)"), {"head": head})
        engine.dispose()


def _notebook_row(db: sqlite3.Connection, course: str, stem: str, notebook: NotebookNode) -> str:
    db.execute("INSERT OR IGNORE INTO course VALUES (?)", [course])
    db.execute(
        "INSERT OR IGNORE INTO assignment (id, name, course_id) VALUES (?, ?, ?)",
        [uuid4().hex, stem, course],
    )
    db.execute(
        "INSERT OR IGNORE INTO notebook (id, name, assignment_id, kernelspec)"
        " SELECT ?, name, id, ? FROM assignment WHERE name = ?",
        [uuid4().hex, json.dumps(notebook.metadata.get("kernelspec", {})), stem],
    )
    query = (
        "SELECT notebook.id FROM notebook JOIN assignment ON assignment.id = assignment_id"
        " WHERE notebook.name = ?1 AND assignment.name = ?1"
    )
    return str(db.execute(query, [stem]).fetchone()[0])


def _remove(db: sqlite3.Connection, row: str, name: str, kind: str) -> int:
    """Returns how many marks and comments were set aside."""
    count = 0
    for table, (columns, _) in _ENTRIES.items():
        db.execute(f"CREATE TABLE IF NOT EXISTS set_aside_{table} (notebook_id, cell, {columns})")
        count += db.execute(
            f"INSERT INTO set_aside_{table} SELECT notebook_id, ?, {columns} FROM {table}"
            f" WHERE cell_id = ? AND coalesce({columns}, '') != ''",
            [name, row],
        ).rowcount
        db.execute(f"DELETE FROM {table} WHERE cell_id = ?", [row])
    for table in (_KINDS[kind][0], "base_cell"):
        db.execute(f"DELETE FROM {table} WHERE id = ?", [row])
    return count


def _add(db: sqlite3.Connection, notebook: str, name: str, kind: str) -> str:
    """A new cell, with an empty mark or comment in all work that is already there."""
    row = uuid4().hex
    db.execute(
        "INSERT INTO base_cell (id, name, notebook_id, type) VALUES (?, ?, ?, ?)",
        [row, name, notebook, kind],
    )
    for table, (columns, kinds) in _ENTRIES.items():
        if kind not in kinds:
            continue
        flag = (", needs_manual_grade", ", 1") if table == "grade" else ("", "")
        db.execute(
            f"INSERT INTO {table} (id, notebook_id, cell_id{flag[0]})"
            f" SELECT lower(hex(randomblob(16))), id, ?{flag[1]} FROM submitted_notebook"
            " WHERE notebook_id = ?",
            [row, notebook],
        )
        aside = f"set_aside_{table}"
        if db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [aside]).fetchone():
            db.execute(
                f"UPDATE {table} SET ({columns}) = (SELECT {columns} FROM {aside}"
                f" WHERE cell = ? AND notebook_id = {table}.notebook_id) WHERE cell_id = ?",
                [name, row],
            )
            db.execute(
                f"DELETE FROM {aside} WHERE cell = ? AND notebook_id IN"
                f" (SELECT notebook_id FROM {table} WHERE cell_id = ?)",
                [name, row],
            )
    db.execute(
        "UPDATE grade SET needs_manual_grade = 0 WHERE cell_id = ? AND manual_score IS NOT NULL",
        [row],
    )
    return row


def _save_sources(db: sqlite3.Connection, notebook: str, cells: list[NotebookNode]) -> None:
    db.execute("DELETE FROM source_cell WHERE notebook_id = ?", [notebook])
    for cell in cells:
        about = [grade_id(cell), cell.cell_type, utils.is_locked(cell), cell.source]
        db.execute(
            "INSERT INTO source_cell (id, name, cell_type, locked, source, checksum, notebook_id)"
            " VALUES (?, ?, ?, ?, ?, ?, ?)",
            [uuid4().hex, *about, cell.metadata.nbgrader.get("checksum"), notebook],
        )


def _save(db: sqlite3.Connection, course: str, stem: str, marked: NotebookNode) -> list[str]:
    notebook, notes = _notebook_row(db, course, stem, marked), []
    cells = [cell for cell in marked.cells if grade_id(cell)]
    wanted = {(grade_id(c), k): c for c in cells for k, (_, is_one) in _KINDS.items() if is_one(c)}
    query = "SELECT name, type, id FROM base_cell WHERE notebook_id = ?"
    rows = {(name, kind): row for name, kind, row in db.execute(query, [notebook]).fetchall()}
    for name, kind in rows:
        if (name, kind) not in wanted and (count := _remove(db, rows[name, kind], name, kind)):
            what = "comments" if kind == "SolutionCell" else "marks"
            notes.append(f"{stem} has lost {name}. Its {what} ({count}) return if it does.")
    for (name, kind), cell in wanted.items():
        row = rows.get((name, kind)) or _add(db, notebook, name, kind)
        values = [row]
        if kind != "SolutionCell":
            values += [cell.metadata.nbgrader.points, cell.cell_type]
        places = ", ".join("?" * len(values))
        db.execute(f"INSERT OR REPLACE INTO {_KINDS[kind][0]} VALUES ({places})", values)
    _save_sources(db, notebook, cells)
    is_graded = db.execute("SELECT 1 FROM submitted_notebook WHERE notebook_id = ?", [notebook])
    new = [name for name, kind in wanted if kind != "SolutionCell" and (name, kind) not in rows]
    if new and is_graded.fetchone():
        notes.append(
            f"{stem} has gained {', '.join(new)} since it was graded. Grade it again: work from "
            "before gets no score there until you mark it, or make it worth 0 in policy.toml."
        )
    return notes


@contextmanager
def saving_cells(
    folder: Path, course_id: str | None
) -> Iterator[Callable[[str, NotebookNode], list[str]]]:
    """A function that saves a lesson's cells and returns notes. All is committed at the end."""
    path = folder / "gradebook.db"
    if not path.exists():
        _create_gradebook(path)
    try:
        with closing(sqlite3.connect(path, timeout=30)) as db, db:
            db.execute("BEGIN IMMEDIATE")
            yield partial(_save, db, course_id or COURSE_ID)
    except sqlite3.Error as error:
        raise UserError(f"{path} cannot be used ({error}). It was left as it was.") from None
