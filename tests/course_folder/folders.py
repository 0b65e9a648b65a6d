"""What an instructor does to a course folder, and what an upgrade does to the curriculum."""

import sqlite3
import zipfile
from contextlib import closing, contextmanager

import nbformat
from nbgrader.api import Gradebook

from autograder.cli import main

FIRST, SECOND = "01_averages", "02_layers"


def run(*words, status=0):
    assert main([str(word) for word in words]) == status


def source(course, stem=FIRST):
    return course / "source" / stem / f"{stem}.ipynb"


def handed(course, stem=FIRST):
    return course / "handout" / f"{stem}.ipynb"


def texts(path):
    return [cell.source for cell in nbformat.read(path, 4).cells]


def place(cells, words):
    (found,) = [i for i, cell in enumerate(cells) if words in cell.source or cell.id == words]
    return found


@contextmanager
def editing(path):
    notebook = nbformat.read(path, 4)
    yield notebook.cells
    nbformat.write(notebook, path)


def marked_cell(text, name, kind="code", points=None, solution=False):
    """As nbgrader's toolbar in JupyterLab makes it: the cell's id is not its `grade_id`."""
    cell = getattr(nbformat.v4, f"new_{kind}_cell")(text)
    marking = {"grade_id": name, "grade": points is not None, "solution": solution}
    marking |= {"locked": not solution, "task": False, "schema_version": 3}
    cell.metadata.nbgrader = marking if points is None else marking | {"points": points}
    return cell


def gradebook(course):
    return Gradebook(f"sqlite:///{course / 'gradebook.db'}", "transformer-course")


def snapshot(course):
    files = {p.relative_to(course): p for p in course.rglob("*") if p.is_file()}
    with closing(sqlite3.connect(course / "gradebook.db")) as db:
        tables = ("grade", "comment", "base_cell")
        rows = [sorted(db.execute(f"SELECT * FROM {table}"), key=str) for table in tables]
    kept = {name: path for name, path in files.items() if not str(name).startswith((".", "grade"))}
    return {name: path.read_bytes() for name, path in kept.items()}, rows


def wheel_files(course):
    (wheel,) = (course / "handout").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
