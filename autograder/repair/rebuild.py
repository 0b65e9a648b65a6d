"""A well-formed nbgrader notebook that holds a learner's work and nothing else of theirs."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from autograder.masters import Cell, Master
from autograder.notebook import METADATA_KEY, SETUP_TAG, WRITTEN_STUB, lookup
from autograder.repair.saved_notebook import Notebook, load_notebook, typed_cells
from autograder.work import Work

_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
_PICTURES = ("image/png", "image/jpeg", "image/gif")


def new_cell(cell_id: str, cell_type: str, source: str) -> dict[str, Any]:
    cell = {"cell_type": cell_type, "id": cell_id, "metadata": {}, "source": source}
    return cell | {"execution_count": None, "outputs": []} if cell_type == "code" else cell


def _answer_source(exercise: str, work: Work) -> str:
    if exercise in work.syntax_errors:
        return work.answers[exercise]
    snippets = [each.source.strip("\n") for each in work.program if each.exercise == exercise]
    return "\n\n".join(snippets) or f"# No answer to {exercise} was found."


def pasted_pictures(text: str, notebook: Path | Notebook) -> dict[str, Any]:
    """What a written answer shows of the pictures pasted into the notebook."""
    names = re.findall(r"attachment:([^\s)\"']+)", text)
    cells = load_notebook(notebook)["cells"] if names else []
    return {
        name: {kind: picture}
        for cell in cells
        for name in names
        for kind in _PICTURES
        if isinstance(picture := lookup(cell, "attachments", name, kind), str)
    }


def _marking(cell: Cell, graded: Mapping[str, float], solution: bool) -> dict[str, Any]:
    marking = {
        "grade_id": cell.grade_id,
        "grade": cell.grade_id in graded,
        "solution": solution,
        "locked": not solution,
        "task": False,
        "schema_version": 3,
    }
    return marking | {"points": graded[cell.grade_id]} if cell.grade_id in graded else marking


def rebuild(notebook: Path | Notebook, work: Work, master: Master) -> dict[str, Any]:
    """The lesson without its demonstrations, with the work in its answer cells."""
    cells = []
    graded = {master.grade_id(item): points for item, points in master.points.items()}
    solutions = {*master.without_tests().points, *master.other_answers}
    for place, cell in enumerate(master.cells):
        if cell.type == "code" and not cell.grade_id and SETUP_TAG not in cell.tags:
            continue
        built = new_cell(cell.id or f"cell-{place}", cell.type, cell.source)
        if cell.grade_id in master.other_answers:
            typed = typed_cells(load_notebook(notebook))
            theirs = (e.source for e in typed if cell.id == e.id or cell.grade_id == e.grade_id)
            built["source"] = next(theirs, "")
        elif cell.grade_id in master.exercises and cell.grade_id not in master.tests:
            built["source"] = _answer_source(cell.grade_id, work)
        elif cell.grade_id in master.questions:
            built["source"] = work.written.get(cell.grade_id, WRITTEN_STUB)
            if pictures := pasted_pictures(built["source"], notebook):
                built["attachments"] = pictures
        if cell.grade_id:
            built["metadata"]["nbgrader"] = _marking(cell, graded, cell.grade_id in solutions)
        if cell.tags:
            built["metadata"]["tags"] = list(cell.tags)
        cells.append(built)
    metadata = {
        "kernelspec": dict(_KERNEL),
        "language_info": {"name": "python", "pygments_lexer": "ipython3"},
        METADATA_KEY: {"lesson": master.stem},
    }
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
