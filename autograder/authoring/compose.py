"""One lesson's text and its exercises, put together as a solution notebook with no outputs."""

import hashlib
from collections import Counter
from importlib import import_module
from pathlib import Path

import jupytext
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_notebook

from autograder.authoring import colab
from autograder.authoring.cells import exercise_cells, for_nbgrader, question_cells
from autograder.errors import UserError
from autograder.notebook import (
    DEMO_PREFIX,
    DEMO_TAG,
    METADATA_KEY,
    SETUP_PREFIX,
    SETUP_TAG,
    TEXT_PREFIX,
    cell_digest,
    lesson_number,
)
from autograder.spec.curriculum import curriculum
from autograder.spec.lesson import ORDER_MODULE

KERNEL = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}
_ORDER_HEADING = '"""Written by `build`, from the text of the lesson. Do not edit."""'


def compose(stem: str, repository: str) -> NotebookNode:
    written = _written_cells(stem)
    exercises = {exercise.id: exercise for exercise in curriculum().lesson(stem).exercises}
    named = _exercise_ids(written)
    if sorted(named) != sorted(exercises):
        raise UserError(f"{stem}.md has the exercises {named}, but its folder has {[*exercises]}")

    opening, *rest = written
    opening.source = f"{opening.source}\n\n{colab.open_link(repository, stem)}".strip()
    cells = []
    counts: Counter[str] = Counter()

    def number(kind: str) -> str:
        counts[kind] += 1
        return f"{int(lesson_number(stem))}.{counts[kind]}"

    install = new_code_cell(colab.install_cell(repository))
    for cell in [opening, install, *rest]:
        options, tags = cell.metadata, cell.metadata.get("tags", [])
        cell.metadata = NotebookNode()
        if "exercise" in options:
            cells += exercise_cells(exercises[options.exercise], number("exercise"), cell.source)
        elif "question" in options:
            points = options.get("points", 2)
            cells += question_cells(options.question, number("question"), points, cell.source)
        elif SETUP_TAG in tags:
            cell.metadata.tags = tags
            cells.append(for_nbgrader(cell, SETUP_PREFIX + number("setup").replace(".", "-")))
        else:
            if cell.cell_type == "code":
                cell.metadata.tags = [DEMO_TAG, *tags]
            cells.append(cell)
    install.metadata.jupyter = {"source_hidden": True}  # JupyterLab folds it to its first line
    _name_cells(cells)
    metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    # `start` compares editions to tell that a learner's copy is out of date.
    ours = {"lesson": stem, "edition": _digest("".join(cell.source for cell in cells))}
    return new_notebook(cells=cells, metadata={**metadata, METADATA_KEY: ours})


def is_in_order(stem: str) -> bool:
    """Whether the lesson's package has its exercises in the order of its text."""
    ids = [exercise.id for exercise in curriculum().lesson(stem).exercises]
    return ids == _exercise_ids(_written_cells(stem))


def write_order(stem: str) -> None:
    """Copy the order of the text into the lesson's package, where an installed copy finds it."""
    folder = Path(import_module(f"{curriculum().package}.l{stem}").__path__[0])
    path = folder / f"{ORDER_MODULE}.py"
    if path.exists() or not is_in_order(stem):
        rows = "".join(f'    "{name}",\n' for name in _exercise_ids(_written_cells(stem)))
        path.write_text(f"{_ORDER_HEADING}\n\nORDER = [\n{rows}]\n", encoding="utf-8", newline="\n")


def _written_cells(stem: str) -> list[NotebookNode]:
    return parse_lesson_text((curriculum().solutions / f"{stem}.md").read_text(encoding="utf-8"))


def parse_lesson_text(text: str) -> list[NotebookNode]:
    return list(jupytext.reads(text, fmt={"extension": ".md", "split_at_heading": True}).cells)


def _exercise_ids(cells: list[NotebookNode]) -> list[str]:
    return [cell.metadata.exercise for cell in cells if "exercise" in cell.metadata]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def _name_cells(cells: list[NotebookNode]) -> None:
    """Ids come from content, so that an edit to one cell changes no other."""
    seen: Counter[str] = Counter()
    for cell in cells:
        if "nbgrader" not in cell.metadata:
            seen[cell.source] += 1
            digest = cell_digest(cell.source, seen[cell.source])
            cell.id = (DEMO_PREFIX if cell.cell_type == "code" else TEXT_PREFIX) + digest
