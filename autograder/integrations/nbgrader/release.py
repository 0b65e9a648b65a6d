"""The learner's copy of a solution notebook, made by nbgrader's own preprocessors."""

from copy import deepcopy
from typing import Any

from nbformat import NotebookNode
from nbgrader.preprocessors import ClearOutput, ClearSolutions, LockCells

from autograder.notebook import GIVEN_KEY, METADATA_KEY, cell_digest, grade_id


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
    # So that `start` can tell, in a later edition, whether a learner typed in these.
    digests = (cell_digest(cell.source) for cell in notebook.cells if grade_id(cell))
    notebook.metadata[METADATA_KEY][GIVEN_KEY] = " ".join(dict.fromkeys(digests))
    return notebook
