"""The learner's copy of a solution notebook, made by nbgrader's own preprocessors."""

from copy import deepcopy
from typing import Any

from nbformat import NotebookNode
from nbgrader.preprocessors import ClearOutput, ClearSolutions, LockCells

from autograder.notebook import METADATA_KEY


class ClearAnswers(ClearSolutions):
    """Also gives a paper exercise its blanks, where the usual stub would raise at once."""

    def preprocess_cell(
        self, cell: NotebookNode, resources: Any, cell_index: int
    ) -> tuple[NotebookNode, Any]:
        cell, resources = super().preprocess_cell(cell, resources, cell_index)
        cell.source = cell.metadata.get(METADATA_KEY, {}).get("blank", cell.source)
        return cell, resources


def release(solution: NotebookNode) -> NotebookNode:
    notebook = deepcopy(solution)
    for step in (LockCells(), ClearAnswers(), ClearOutput()):
        notebook, _ = step.preprocess(notebook, {})
    return notebook
