"""The cells that an instructor's lesson text becomes."""

import math
import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from nbformat import NotebookNode

from autograder.authoring.cells import for_nbgrader, question_cells
from autograder.authoring.compose import parse_lesson_text
from autograder.authoring.own.exercises import OwnExercises
from autograder.errors import UserError
from autograder.notebook import DEMO_TAG, SETUP_PREFIX, SETUP_TAG, cell_digest

_KINDS = {"markdown": ("exercise", "question"), "code": ("answer", "test"), "raw": ()}
_USUAL_POINTS = 2


def _marking(cell: NotebookNode) -> tuple[str, str, float]:
    """Which kind of marked cell this is, if any, with its name and its points."""
    options, kinds = cell.metadata, _KINDS[cell.cell_type]
    named = [kind for kind in kinds if kind in options]
    known = {*named[:1], "tags", "lines_to_next_cell", "region_name"}
    if unknown := options.keys() - known - ({"points"} if {"question", "test"} & known else set()):
        what = options.get("title") or options.get("incorrectly_encoded_metadata") or min(unknown)
        raise ValueError(
            f'{what!r} is not understood. A region takes exercise="NAME", or question="NAME" '
            'points=2. A python block takes answer="NAME", or test="NAME" points=2'
        )
    if not named:
        return "", "", 0
    name, points = options[named[0]], options.get("points", _USUAL_POINTS)
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z0-9_-]{1,58}", name):
        raise ValueError(f"{name!r} should be up to 58 ASCII letters, digits, - and _, in quotes")
    if type(points) not in (int, float) or not 0 <= points < math.inf:
        raise ValueError(f"the points of {name} should be a number from 0 up, not {points!r}")
    return named[0], name, points


def _cells(
    body: str, lesson: str, number: Callable[[str], str], own: OwnExercises, bound: Collection[str]
) -> Iterator[NotebookNode]:
    if body.count("#region") != body.count("#endregion"):
        raise ValueError("each <!-- #region ... --> needs its <!-- #endregion -->")
    for cell in parse_lesson_text(body):
        (kind, name, points), tags = _marking(cell), cell.metadata.get("tags", [])
        cell.metadata = NotebookNode()
        if "#region" in cell.source and cell.cell_type == "markdown":
            raise ValueError("each <!-- #region ... --> needs a line to itself")
        if kind == "exercise":
            if name not in own.found or name in own.seals:
                has = f"The Python files set: {', '.join(own.found) or 'nothing'}"
                twice = f"`{name}` is placed twice"
                raise ValueError(twice if name in own.found else f"nothing sets `{name}`. {has}")
            yield from own.cells(name, lesson, number(kind), cell.source, bound)
        elif kind == "question":
            yield from question_cells(name, number(kind), points, cell.source)
        elif kind == "answer":
            yield for_nbgrader(cell, name, solution=True)
        elif kind == "test":
            yield for_nbgrader(cell, name, points=points)
        elif SETUP_TAG in tags:
            cell.metadata.tags = tags
            yield for_nbgrader(cell, SETUP_PREFIX + cell_digest(cell.source))
        elif cell.source.strip():
            if cell.cell_type == "code":
                cell.metadata.tags = [DEMO_TAG, *tags]
            yield cell


def text_cells(
    path: Path,
    body: str,
    lesson: str,
    number: Callable[[str], str],
    own: OwnExercises,
    bound: Collection[str],
) -> list[NotebookNode]:
    """`number` gives the next number of an "exercise" or a "question". `bound` is as in `own`."""
    try:
        return list(_cells(body, lesson, number, own, bound))
    except ValueError as error:
        raise UserError(f"{path}: {error}.") from None
