"""A lesson's master copy: the notebook with the model answers, which says what is marked."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from autograder.errors import UserError
from autograder.notebook import (
    CHECKS_TAG,
    check_id,
    checked_exercise,
    grade_id,
    heading_in,
    key_in,
    problem_call,
    read_back_call,
    without_hidden,
)
from autograder.spec.curriculum import curriculum
from autograder.spec.seal import from_text
from autograder.storage import digest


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
    # Among the exercises: ordinary nbgrader test cells, each with its hidden tests, which `cells`
    # lack; and the seals of the instructor's own.
    tests: dict[str, str] = field(default_factory=dict)
    seals: dict[str, str] = field(default_factory=dict)
    other_answers: tuple[str, ...] = ()  # cells to fill in with no points or check of their own

    def __hash__(self) -> int:
        return hash(self.stem)

    @cached_property
    def edition(self) -> str:
        """A digest of all that it holds, wherever the file is."""
        return digest(replace(self, path=Path()))

    @cached_property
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

    @cached_property
    def individual(self) -> tuple[str, ...]:
        """The exercises whose numbers come from the learner's id."""
        code = "\n".join(cell.source for cell in self.cells if cell.type == "code")
        return tuple(name for name in self.exercises if problem_call(name) in code)

    @cached_property
    def problem_key(self) -> str:
        return key_in(cell.source for cell in self.cells if cell.type == "code")

    def label(self, item: str) -> str:
        """What the page calls an exercise or a question: `Exercise 1.2`, or else its id."""
        return self._labels.get(item, item)

    def grade_id(self, item: str) -> str:
        """The cell that holds an exercise's or a question's mark."""
        return check_id(item) if item in self.exercises and item not in self.tests else item

    def without_tests(self) -> "Master":
        """With only the exercises that a name in the learner's code answers."""
        named = {key: points for key, points in self.exercises.items() if key not in self.tests}
        return replace(self, exercises=named, tests={}) if self.tests else self


def read_master(path: Path, seals: Mapping[str, str] | None = None) -> Master:
    try:
        raw_cells = json.loads(path.read_text(encoding="utf-8-sig"))["cells"]
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is not a notebook ({error}). Restore it from a copy.") from None
    return master_of(raw_cells, path, seals or {})


def _scored_exercise(name: str, source: str) -> str | None:
    exercise = checked_exercise(name)
    return (
        exercise
        if exercise and ("check(" in source or read_back_call(exercise) in source)
        else None
    )


def master_of(raw_cells: Sequence[Any], path: Path, seals: Mapping[str, str]) -> Master:
    cells, exercises, questions, tests, answers = [], {}, {}, {}, []
    for raw in raw_cells:
        marking = raw["metadata"].get("nbgrader", {})
        name, source = grade_id(raw), "".join(raw["source"])
        tags = tuple(raw["metadata"].get("tags", ()))
        cells.append(Cell(raw.get("id", ""), raw["cell_type"], without_hidden(source), tags, name))
        points = float(marking.get("points") or 0)
        if marking.get("task") or (marking.get("grade") and marking.get("solution")):
            questions[name] = points
        elif marking.get("solution"):
            answers.append(name)
        elif marking.get("grade") and (exercise := _scored_exercise(name, source)):
            exercises[exercise] = points
        elif marking.get("grade"):
            exercises[name], tests[name] = points, source
    own = {name: seal for name, seal in seals.items() if name in exercises}
    others = tuple(name for name in answers if name not in exercises)
    return Master(path.stem, tuple(cells), exercises, questions, path, tests, own, others)


def builtin_masters() -> dict[str, Master]:
    """The curriculum's own lessons, by stem."""
    paths = sorted(curriculum().solutions.glob("[0-9]*.ipynb"))
    return {path.stem: read_master(path) for path in paths}


# In a learner's kernel: the class's version of a lesson, as its notebook has described itself.
class_masters: dict[str, Master] = {}


def handed_masters() -> dict[str, Master]:
    """The lessons as this installation hands them to a learner, without model answers."""
    return _read_once(curriculum().notebooks) | class_masters


def _with_public_seals(master: Master) -> Master:
    loading = "".join(cell.source for cell in master.cells if CHECKS_TAG in cell.tags)
    texts = re.findall(r'^    "(.+)",$', loading, re.MULTILINE)
    return replace(master, seals={from_text(text).id: text for text in texts})


@cache
def _read_once(folder: Path) -> dict[str, Master]:
    """Seals are code, so they come from what is installed, and never from a learner's folder."""
    return {p.stem: _with_public_seals(read_master(p)) for p in sorted(folder.glob("*.ipynb"))}
