"""The learner's copy of a solution notebook, made by nbgrader's own preprocessors."""

import json
from copy import deepcopy
from typing import Any

from nbformat import NotebookNode
from nbgrader.preprocessors import ClearOutput, ClearSolutions, LockCells
from nbgrader.utils import is_solution

from autograder.notebook import (
    CLASS_EDITION_KEY,
    GIVEN_KEY,
    METADATA_KEY,
    UNEDITED_KEY,
    cell_digest,
    grade_id,
)
from autograder.spec.curriculum import curriculum


class ClearAnswers(ClearSolutions):
    """Also gives a paper exercise its blanks, where the usual stub would raise at once."""

    def preprocess_cell(
        self, cell: NotebookNode, resources: Any, cell_index: int
    ) -> tuple[NotebookNode, Any]:
        cell, resources = super().preprocess_cell(cell, resources, cell_index)
        cell.source = cell.metadata.get(METADATA_KEY, {}).get("blank", cell.source)
        if is_solution(cell):
            cell.pop("attachments", None)  # pictures in a model answer
        return cell, resources


def release(solution: NotebookNode) -> NotebookNode:
    notebook = deepcopy(solution)
    for step in (LockCells(), ClearAnswers(), ClearOutput()):
        notebook, _ = step.preprocess(notebook, {})
    notebook.metadata[METADATA_KEY][GIVEN_KEY] = _given(notebook)
    return notebook


def _given(released: NotebookNode) -> str:
    """So that `start` can tell, in a later edition, whether a learner typed in these."""
    digests = (cell_digest(cell.source) for cell in released.cells if grade_id(cell))
    return " ".join(dict.fromkeys(digests))


def for_class(stem: str, released: NotebookNode) -> NotebookNode:
    """A course's released notebook, marked as the class's own if it is not the curriculum's."""
    ours = released.metadata.setdefault(METADATA_KEY, NotebookNode(lesson=stem))
    ours.pop(UNEDITED_KEY, None)
    ours[GIVEN_KEY] = _given(released)
    plain = curriculum().notebooks / f"{stem}.ipynb"
    cells = json.loads(plain.read_text(encoding="utf-8"))["cells"] if plain.exists() else []
    sources = [cell.source for cell in released.cells]
    if sources != ["".join(cell["source"]) for cell in cells]:
        ours.pop("edition", None)
        ours[CLASS_EDITION_KEY] = cell_digest(ascii(sources))
    return released
