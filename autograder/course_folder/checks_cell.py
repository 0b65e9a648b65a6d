"""The cell that brings the checks of an instructor's own exercises to a learner's kernel."""

from collections.abc import Collection, Iterator

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell

from autograder.checking.seeds import VISIBLE_SEED
from autograder.notebook import (
    CHECKS_TAG,
    DEMO_PREFIX,
    SETUP_TAG,
    cell_digest,
    grade_id,
    without_hidden,
)
from autograder.spec.seal import from_text, packed

# Colab shows only the title. JupyterLab folds the cell to it.
_SOURCE = """\
# @title Run this cell: it loads the checks for your class's own exercises.
try:
    from autograder import load_checks
except ImportError:
    raise SystemExit(
        "This notebook needs the .whl file that came with it. Install that with "
        "`%pip install --force-reinstall --no-deps FILE.whl`, and restart the kernel."
    ) from None

load_checks(
{seals}    page="{page}",
)"""


def without_checks(cells: list[NotebookNode]) -> list[NotebookNode]:
    return [cell for cell in cells if CHECKS_TAG not in cell.metadata.get("tags", ())]


def _outline(cells: list[NotebookNode]) -> Iterator[dict[str, object]]:
    """What `progress` and `hint` need of each cell, since the installed lesson may be another."""
    markings = [dict(sorted(cell.metadata.get("nbgrader", {}).items())) for cell in cells]
    for cell, marking, following in zip(cells, markings, [*markings[1:], {}], strict=True):
        is_needed = (marking or following.get("solution")) and not marking.get("solution")
        metadata = {"nbgrader": marking, "tags": cell.metadata.get("tags", [])}
        source = without_hidden(cell.source) if is_needed else ""
        yield {"id": cell.id, "cell_type": cell.cell_type, "metadata": metadata, "source": source}


def with_checks(cells: list[NotebookNode], seals: Collection[str]) -> list[NotebookNode]:
    """It goes before the set-up, so that its message comes before any failed import."""
    present = set(map(grade_id, cells))
    public = [s.without_secrets(VISIBLE_SEED) for s in map(from_text, seals) if s.id in present]
    if not public:
        return cells
    page = packed({"lesson": public[0].lesson, "cells": list(_outline(cells))})
    source = _SOURCE.format(seals="".join(f'    "{packed(s)}",\n' for s in public), page=page)
    metadata = {"tags": [CHECKS_TAG], "cellView": "form", "jupyter": {"source_hidden": True}}
    cell = new_code_cell(source, id=DEMO_PREFIX + cell_digest(source), metadata=metadata)
    place = next((i for i, c in enumerate(cells) if SETUP_TAG in c.metadata.get("tags", ())), 0)
    return [*cells[:place], cell, *cells[place:]]
