"""Putting what is in own/ into the curriculum's lessons, and into notebooks of its own."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from string import ascii_uppercase

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_notebook

from autograder.authoring import colab
from autograder.authoring.cells import for_nbgrader
from autograder.authoring.compose import KERNEL
from autograder.authoring.own.exercises import OwnExercises
from autograder.authoring.own.text import text_cells
from autograder.course_folder.own_text import OwnText, landmarks, place_in, read_text
from autograder.errors import UserError
from autograder.grading.contents import Contents
from autograder.masters import builtin_masters
from autograder.notebook import (
    DEMO_PREFIX,
    DEMO_TAG,
    METADATA_KEY,
    OWN_TAG,
    SETUP_PREFIX,
    SETUP_TAG,
    TEXT_PREFIX,
    cell_digest,
    grade_id,
    lesson_number,
    match_lesson,
)
from autograder.source.parsing import parse_code
from autograder.spec.curriculum import curriculum
from autograder.spec.seal import packed

_USUAL_IMPORTS = """\
import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from autograder import check, hint, mine, progress, solution"""


def _numbering(stem: str, lettered: bool) -> Callable[[str], str]:
    """Letters in another's lesson, whose own numbers its text refers to."""
    counts: Counter[str] = Counter()
    prefix = f"{int(lesson_number(stem))}." if lesson_number(stem) else ""

    def number(kind: str) -> str:
        counts[kind] += 1
        rounds, letter = divmod(counts[kind] - 1, len(ascii_uppercase))
        return prefix + (ascii_uppercase[letter] * (rounds + 1) if lettered else str(counts[kind]))

    return number


def _bound(cells: Sequence[NotebookNode]) -> set[str]:
    setup = (cell.source for cell in cells if SETUP_TAG in cell.metadata.get("tags", ()))
    imported = {name for text in setup for each in parse_code(text) for name in each.names.binds}
    return imported | set(map(grade_id, cells))


def _usual_setup() -> NotebookNode:
    cell = new_code_cell(_USUAL_IMPORTS, metadata={"tags": [SETUP_TAG]})
    return for_nbgrader(cell, f"{SETUP_PREFIX}usual")


def _named(cells: list[NotebookNode], taken: set[str], path: Path) -> list[NotebookNode]:
    """Give the cells ids that are not `taken`, as the curriculum's get theirs, and mark them."""
    for cell in cells:
        if not grade_id(cell):
            prefix = DEMO_PREFIX if cell.cell_type == "code" else TEXT_PREFIX
            ids = (prefix + cell_digest(cell.source, copy) for copy in count(1))
            cell.id = next(each for each in ids if each not in taken)
        elif cell.id.casefold() in taken:
            raise UserError(
                f"{path}: its lesson already has a cell called {cell.id}. Rename yours."
            )
        taken.add(cell.id.casefold())
        cell.metadata.tags = [*cell.metadata.get("tags", ()), OWN_TAG]
    return cells


def _notebook(text: OwnText, own: OwnExercises, others: Collection[str]) -> NotebookNode:
    stem, number = text.path.stem, lesson_number(text.path.stem)
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]*", stem):
        raise UserError(f"{text.path} names a notebook, so use ASCII letters, digits, - and _.")
    if other := match_lesson(stem, [*curriculum().stems, *others]) or match_lesson(number, others):
        raise UserError(
            f"{text.path} would be a notebook with the name or number of {other}. Rename it, or "
            f"to add to that lesson begin it with three lines: ---, lesson: {other}, ---"
        )
    install = new_code_cell(colab.install_cell(colab.repository()))
    install.metadata.update(tags=[DEMO_TAG], jupyter={"source_hidden": True})
    start = [install, _usual_setup()]
    cells = text_cells(text.path, text.body, stem, _numbering(stem, False), own, _bound(start))
    title = int(bool(cells) and cells[0].source.startswith("# "))
    cells[title:title] = start
    metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}, METADATA_KEY: {}}
    return new_notebook(cells=_named(cells, set(), text.path), metadata=metadata)


def _place(
    text: OwnText, cells: Sequence[NotebookNode], places: dict[str, str], notes: list[str]
) -> int:
    """`places` remembers the marked cell before each place, in case an upgrade renames it."""
    name, ids = text.after or text.before, [grade_id(cell) for cell in cells]
    key = f"{text.path.name} {name}"
    if (place := place_in(cells, text)) is not None:
        places[key] = next(filter(None, reversed(ids[:place])), "")
        return place
    choices = f"It has: {', '.join(landmarks(cells))}."
    if key not in places:
        raise UserError(f"{text.path}: lesson {text.lesson} has no {name!r}. {choices}")
    near = places[key] if places[key] in filter(None, ids) else ""
    where = f"after {near}" if near else "at the end"
    notes.append(f"{text.path}: the lesson no longer has {name!r}, so this is {where}. {choices}")
    return ids.index(near) + 1 if near else len(cells)


def _woven(
    stem: str, cells: list[NotebookNode], placed: list[tuple[int, OwnText]], own: OwnExercises
) -> Iterator[NotebookNode]:
    taken = {key.casefold() for cell in cells for key in (cell.id, grade_id(cell))}
    number, bound, done = _numbering(stem, lettered=True), _bound(cells), 0
    for place, text in sorted(placed, key=lambda each: each[0]):
        start = [] if "check" in bound else [_usual_setup()]
        bound |= _bound(start)
        added = text_cells(text.path, text.body, stem, number, own, bound)
        yield from (*cells[done:place], *_named([*start, *added], taken, text.path))
        done = place
    yield from cells[done:]


def _require_new_ids(own: OwnExercises, before: Contents) -> None:
    """An id that was free when it was chosen stays the instructor's, outside that one lesson."""
    kept = {name for seals in before.seals.values() for name in seals}
    for stem, master in builtin_masters().items():
        for name in master.exercises.keys() & own.found.keys() - kept:
            raise own.found[name].refuse(f"{stem} has an exercise of that name. Rename yours.")


def add_own(
    paths: Sequence[Path],
    notebooks: Mapping[str, NotebookNode],
    before: Contents,
    secret: str,
    notes: list[str],
) -> tuple[dict[str, NotebookNode], Contents]:
    """The notebooks with all that these files add, and the contents that follow from them."""
    texts = [read_text(path) for path in paths if path.suffix.lower() == ".md"]
    own = OwnExercises([path for path in paths if path.suffix.lower() == ".py"], secret)
    _require_new_ids(own, before)
    whole, places, placed = (
        dict(notebooks),
        dict(before.places),
        dict[str, list[tuple[int, OwnText]]](),
    )
    for text in (each for each in texts if not each.lesson):
        whole[text.path.stem] = _notebook(text, own, whole)
    for text in (each for each in texts if each.lesson):
        if not (stem := match_lesson(text.lesson, whole)):
            has = ", ".join(whole)
            raise UserError(f"{text.path}: the course has no lesson {text.lesson!r}, only {has}.")
        placed.setdefault(stem, []).append((_place(text, whole[stem].cells, places, notes), text))
    for stem, additions in placed.items():
        whole[stem].cells = list(_woven(stem, whole[stem].cells, additions, own))
    for name in own.found.keys() - own.seals.keys():
        region = f'<!-- #region exercise="{name}" -->'
        raise own.found[name].refuse(f"no .md file beside it has a line {region}")
    notes += own.notes
    seals: dict[str, dict[str, str]] = {}
    for name, seal in own.seals.items():
        seals.setdefault(seal.lesson, {})[name] = packed(seal)
    return whole, replace(before, seals=seals, places=places)
