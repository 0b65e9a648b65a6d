"""A lesson's master copy: the notebook with the model answers, which says what is marked."""

import json
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from autograder.errors import UserError
from autograder.notebook import check_id, checked_exercise, grade_id, heading_in
from autograder.spec.curriculum import curriculum


@dataclass(frozen=True)
class Cell:
    """A cell of a master copy, without its outputs."""

    id: str
    type: str
    source: str
    tags: tuple[str, ...] = ()
    grade_id: str = ""


@dataclass(frozen=True)
class Master:
    """What a lesson's master copy sets. Its cells hold the model answers."""

    stem: str
    cells: tuple[Cell, ...]
    exercises: dict[str, float]  # id -> points, in the lesson's order
    questions: dict[str, float]  # the written questions, likewise
    path: Path

    @property
    def points(self) -> dict[str, float]:
        """Everything that is marked: the exercises, then the written questions."""
        return self.exercises | self.questions

    @property
    def in_order(self) -> list[str]:
        """Everything that is marked, as it comes on the page."""
        ids = (checked_exercise(cell.grade_id) or cell.grade_id for cell in self.cells)
        return list(dict.fromkeys(filter(self.points.__contains__, ids)))

    @cached_property
    def _labels(self) -> dict[str, str]:
        labels, heading, marked = {}, "", self.points
        for cell in self.cells:
            if cell.grade_id in marked and heading:
                labels[cell.grade_id], heading = heading, ""
            elif cell.type == "markdown":
                heading = heading_in(cell.source) or heading
        return labels

    def label(self, item: str) -> str:
        """What the page calls an exercise or a question: `Exercise 1.2`, or else its id."""
        return self._labels.get(item, item)

    def grade_id(self, item: str) -> str:
        """The cell that holds an exercise's or a question's mark."""
        return check_id(item) if item in self.exercises else item


def read_master(path: Path) -> Master:
    try:
        raw_cells = json.loads(path.read_text(encoding="utf-8-sig"))["cells"]
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is not a notebook ({error}). Restore it from a copy.") from None
    cells, exercises, questions = [], {}, {}
    for raw in raw_cells:
        marking = raw["metadata"].get("nbgrader", {})
        name = grade_id(raw)
        tags = tuple(raw["metadata"].get("tags", ()))
        cells.append(Cell(raw.get("id", ""), raw["cell_type"], "".join(raw["source"]), tags, name))
        if marking.get("task") or (marking.get("grade") and marking.get("solution")):
            questions[name] = float(marking["points"])
        elif marking.get("grade"):
            if not (exercise := checked_exercise(name)):
                raise UserError(
                    f"{path} has a test cell of its own, {name!r}, which only `nbgrader "
                    "autograde` can run. Put such cells in a separate nbgrader assignment."
                )
            exercises[exercise] = float(marking["points"])
    return Master(path.stem, tuple(cells), exercises, questions, path)


def builtin_masters() -> dict[str, Master]:
    """The curriculum's own lessons, by stem."""
    paths = sorted(curriculum().solutions.glob("[0-9]*.ipynb"))
    return {path.stem: read_master(path) for path in paths}


def handed_masters() -> dict[str, Master]:
    """The lessons as this installation hands them to a learner, without model answers."""
    return _read_once(curriculum().notebooks)


@cache
def _read_once(folder: Path) -> dict[str, Master]:
    return {path.stem: read_master(path) for path in sorted(folder.glob("*.ipynb"))}
