"""Moving all that a learner typed into a newer edition of the lesson."""

import copy
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import count, pairwise
from pathlib import Path
from typing import Any

from autograder.masters import Master
from autograder.notebook import (
    CHECK_PREFIX,
    DEMO_PREFIX,
    QUESTION_PREFIX,
    SETUP_PREFIX,
    TEXT_PREFIX,
    check_call,
    checked_exercise,
    lookup,
)
from autograder.repair.as_given import has_lesson_id, is_as_given, listed_digests, typed_into
from autograder.repair.found import find_answers
from autograder.repair.notebook_code import code_of
from autograder.repair.outline import outline_of, squash
from autograder.repair.rebuild import new_cell
from autograder.repair.saved_notebook import Notebook, load_notebook, typed_cells
from autograder.repair.written import without_stub
from autograder.source.code import TypedCell
from autograder.source.parsing import parse_code

_OURS = (TEXT_PREFIX, DEMO_PREFIX, SETUP_PREFIX, CHECK_PREFIX)
Json = dict[str, Any]


def _as_master(notebook: Notebook) -> Master:
    cells = tuple(
        replace(cell, tags=tuple(lookup(raw, "metadata", "tags") or ()))
        for cell, raw in zip(typed_cells(notebook), notebook["cells"], strict=True)
    )
    to_fill = [c for c in cells if c.grade_id and not c.grade_id.startswith(_OURS)]
    exercises = {cell.grade_id: 0.0 for cell in to_fill if cell.type == "code"}
    questions = {cell.grade_id: 0.0 for cell in to_fill if cell.type != "code"}
    return Master("", cells, exercises, questions, Path())


def _places(cells: list[TypedCell], master: Master) -> dict[TypedCell, int | None]:
    """The index in the new lesson of each old cell that it still has."""
    outline = outline_of(master)
    if any(cell.id.startswith(_OURS) for cell in cells):
        # A learner's altered copy of a demonstration is theirs, however like ours it reads.
        places = {cell: outline.by_id.get(cell.grade_id or cell.id) for cell in cells}
    else:
        places = {cell: outline.place_of(cell) for cell in cells}
    # An answer that was retyped takes the stub's place, or the stub would override it.
    found = find_answers(cells, code_of(cells, master), master)
    answers = {outline.by_id[key]: each.answer.definition.cell for key, each in found.items()}
    questions = {outline.by_id[key] - 1: outline.by_id[key] for key in master.questions}
    for above, cell in pairwise(cells):
        if (asked := places[above]) is not None and asked in questions and cell.type != "code":
            answers[questions[asked]] = cell
    for place, cell in answers.items():
        if place not in places.values() and places[cell] is None and not cell.id.startswith(_OURS):
            places[cell] = place
    return places


def _questions_ahead(cells: list[TypedCell]) -> list[str]:
    """For each cell, the id of the lesson's next cell if that is a written answer."""
    ahead, question = [], ""
    for cell in reversed(cells):
        ahead.append(question)
        if (name := cell.grade_id or cell.id).startswith(QUESTION_PREFIX):
            question = name
        elif cell.grade_id or has_lesson_id(cell):
            question = ""
    return ahead[::-1]


def _added_to_setup(cell: TypedCell, master: Master) -> str:
    """A set-up cell less the statements and comments that the new set-up has."""
    ours = {each.text for each in outline_of(master).setup}
    lines = dict(enumerate(cell.source.split("\n"), start=1))
    for statement in parse_code(cell.source):
        if statement.text in ours:
            for number in range(statement.line, statement.line + statement.text.count("\n") + 1):
                lines.pop(number, None)
    setups = (each.source for each in master.cells if each.grade_id.startswith(SETUP_PREFIX))
    comments = {line for source in setups for line in source.split("\n") if line.startswith("#")}
    return "\n".join(line for line in lines.values() if line not in comments)


def _around_check(cell: TypedCell, exercise: str) -> tuple[str, str]:
    """What was typed above a check's own line, and what below."""
    lines = cell.source.split("\n")
    if check_call(exercise) not in lines:
        return cell.source, ""
    index = lines.index(check_call(exercise))
    return "\n".join(lines[:index]), "\n".join(lines[index + 1 :])


def _keep_extras(raw: object, kept: Json) -> None:
    """Copy a cell's outputs, which hold the record of its checks, or its pasted pictures."""
    if kept["cell_type"] != "code":
        if isinstance(pictures := lookup(raw, "attachments"), dict):
            kept["attachments"] = kept.get("attachments", {}) | copy.deepcopy(pictures)
    elif isinstance(outputs := lookup(raw, "outputs"), list):
        kept["outputs"] = copy.deepcopy(outputs)


@dataclass
class _Merge:
    """The new lesson, as the old cells are handed to it from the top down."""

    cells: list[Json]
    master: Master
    listed: list[str]  # the digests of the old edition's cells
    _below: dict[int, list[Json]] = field(default_factory=lambda: defaultdict(list))
    _filled: set[int] = field(default_factory=set)
    _anchor: int = -1  # the learner's next cell goes below this one

    def __post_init__(self) -> None:
        self._by_id = outline_of(self.master).by_id
        self._slots = {self._by_id[key] for key in self.master.points}
        self._ids = (f"own-{n}" for n in count(1) if f"own-{n}" not in self._by_id)

    def take(self, cell: TypedCell, raw: object, place: int | None, question: str) -> None:
        """`question` is the id of the written answer that is the lesson's next cell, if one is."""
        ours = None if place is None else self.master.cells[place]
        name = ours.grade_id if ours else cell.grade_id or cell.id
        if place is not None:
            self._anchor = place
        elif has_lesson_id(cell) or is_as_given(cell):
            self._anchor = self._nearest_to(cell, question)
        is_unchanged = ours and squash(ours.source) == squash(cell.source)
        if exercise := checked_exercise(name):
            self._take_check(cell, raw, place, exercise)
        elif is_unchanged or is_as_given(cell, self.listed):
            return
        elif name.startswith(SETUP_PREFIX):
            self._add("code", _added_to_setup(cell, self.master), raw)
        elif place in self._slots:
            self._fill(self._anchor, cell.type, cell.source, raw)
        elif cell.type != "code" and (ours or has_lesson_id(cell)):
            added = typed_into(cell, ours.source if ours else "")
            if question in self.master.questions:
                self._fill(self._by_id[question], "markdown", added, raw)
            else:
                self._add("markdown", added, raw)
        elif ours:  # a demonstration or a drill, as the learner left it
            self._fill(self._anchor, cell.type, cell.source, raw)
        elif without_stub(cell.source):
            self._add(cell.type, cell.source, raw)

    def _nearest_to(self, gone: TypedCell, question: str) -> int:
        """The new cell that stands in for an old one that was reworded or removed."""
        if question in self.master.questions:
            return self._by_id[question] - 1
        if gone.type != "code" and self._anchor < 0:
            return 0  # the title
        # What followed it may need any of the cells that lead up to the next exercise.
        statements = (slot - 1 for slot in self._slots if slot - 1 > self._anchor)
        return min(statements, default=len(self.cells)) - 1

    def _take_check(self, cell: TypedCell, raw: object, place: int | None, exercise: str) -> None:
        above, below = _around_check(cell, exercise)
        if place is not None and not self.cells[place]["outputs"]:
            _keep_extras(raw, self.cells[place])
        self._add("code", above, None, above=place is not None)
        self._add("code", below, None)

    def _fill(self, place: int, kind: str, source: str, raw: object) -> None:
        kept = self.cells[place]
        if not without_stub(source):
            return
        if place not in self._filled:
            kept["source"] = source
        elif kept["cell_type"] != "code" and source not in kept["source"]:
            kept["source"] += f"\n\n{source}"
        else:
            self._add(kind, source, raw)
            return
        self._filled.add(place)
        _keep_extras(raw, kept)

    def _add(self, kind: str, source: str, raw: object, above: bool = False) -> None:
        if source.strip():
            kind = kind if kind in ("code", "raw") else "markdown"
            kept = new_cell(next(self._ids), kind, source.strip("\n"))
            _keep_extras(raw, kept)
            self._below[self._anchor - above].append(kept)

    def merged(self) -> Iterator[Json]:
        yield from self._below[-1]
        for place, cell in enumerate(self.cells):
            yield cell | {"source": "".join(cell["source"])}
            yield from self._below[place]


def carry_over(old_notebook: Path | Notebook, new_notebook: Path | Notebook) -> Any:
    """The new lesson, as an nbformat node, with all that was typed into the old one."""
    import nbformat  # slow to import, and grading has no other use for it

    old, new = load_notebook(old_notebook), copy.deepcopy(dict(load_notebook(new_notebook)))
    master, cells = _as_master(new), typed_cells(old)
    places, merge = _places(cells, master), _Merge(new["cells"], master, listed_digests(old))
    for cell, raw, question in zip(cells, old["cells"], _questions_ahead(cells), strict=True):
        merge.take(cell, raw, places[cell], question)
    return nbformat.from_dict(new | {"cells": list(merge.merged())})
