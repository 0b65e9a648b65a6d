"""Moving a learner's work into a newer version of the lesson."""

import copy
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import count, pairwise
from pathlib import Path
from typing import Any

from autograder.masters import Cell, Master
from autograder.notebook import (
    CHECK_PREFIX,
    CODE_STUB,
    DEMO_PREFIX,
    SETUP_PREFIX,
    TEXT_PREFIX,
    check_id,
    lookup,
)
from autograder.repair.found import Found, as_code, find_answers
from autograder.repair.notebook_code import code_of
from autograder.repair.outline import outline_of
from autograder.repair.rebuild import new_cell
from autograder.repair.saved_notebook import Notebook, load_notebook, typed_cells
from autograder.repair.written import added_to, without_stub
from autograder.source.code import TypedCell
from autograder.source.parsing import parse_code

_OURS = (TEXT_PREFIX, DEMO_PREFIX, SETUP_PREFIX, CHECK_PREFIX)
_OWN_COMMENT = re.compile(rf"^\s*(?!{CODE_STUB})#", re.MULTILINE)


def _as_master(notebook: Notebook) -> Master:
    cells = tuple(
        replace(cell, tags=tuple(lookup(raw, "metadata", "tags") or ()))
        for cell, raw in zip(typed_cells(notebook), notebook["cells"], strict=True)
    )
    to_fill = [c for c in cells if c.grade_id and not c.grade_id.startswith(_OURS)]
    exercises = {cell.grade_id: 0.0 for cell in to_fill if cell.type == "code"}
    questions = {cell.grade_id: 0.0 for cell in to_fill if cell.type != "code"}
    return Master("", cells, exercises, questions, Path())


def _is_untouched(cell: TypedCell) -> bool:
    """An answer cell with nothing of the learner's, which the newer stub may replace."""
    statements = parse_code(cell.source)
    bare = bool(statements) and all(each.is_bare for each in statements)
    return bare and not _OWN_COMMENT.search(cell.source)


def _typed_into_ours(found: Mapping[str, Found]) -> dict[int, str]:
    """By cell, what answers need of the code that the lesson itself does not have."""
    needed = {each for one in found.values() for each in (*one.statements, one.answer.definition)}
    by_cell = defaultdict(list)
    for placed in sorted(needed, key=lambda each: each.position):
        if not placed.given:
            by_cell[placed.cell.number].append(placed)
    return {number: as_code(statements) for number, statements in by_cell.items()}


def _places(
    cells: list[TypedCell], master: Master, found: Mapping[str, Found]
) -> dict[TypedCell, int | None]:
    """Where each old cell stands in the new lesson."""
    outline = outline_of(master)
    if any(cell.id.startswith(_OURS) for cell in cells):
        # A learner's altered copy of a demonstration is theirs, however like ours it reads.
        places = {cell: outline.by_id.get(cell.grade_id or cell.id) for cell in cells}
    else:
        places = {cell: outline.place_of(cell) for cell in cells}
    # An answer that was retyped takes the stub's place, or the stub would override it.
    answers = {outline.by_id[key]: each.answer.definition.cell for key, each in found.items()}
    questions = {outline.by_id[key] - 1: outline.by_id[key] for key in master.questions}
    for above, cell in pairwise(cells):
        if (asked := places[above]) is not None and asked in questions and cell.type != "code":
            answers[questions[asked]] = cell
    for place, cell in answers.items():
        if place not in places.values() and places[cell] is None and not cell.id.startswith(_OURS):
            places[cell] = place
    return places


def _addition(cell: TypedCell, ours: Cell | None, code: str) -> tuple[str, str]:
    """The type and text of what the learner added to one of the lesson's cells."""
    if ours and "code" not in (ours.type, cell.type):
        return "markdown", added_to(ours.source, cell).strip()
    return "code", code


def carry_over(old_notebook: Path | Notebook, new_notebook: Path | Notebook) -> Any:
    """The new lesson, as an nbformat node, with the old one's answers and own cells in place."""
    import nbformat  # slow to import, and grading has no other use for it

    old, new = load_notebook(old_notebook), copy.deepcopy(dict(load_notebook(new_notebook)))
    master, cells = _as_master(new), typed_cells(old)
    found = find_answers(cells, code_of(cells, master), master)
    places, rescued = _places(cells, master, found), _typed_into_ours(found)
    to_fill = {outline_of(master).by_id[key] for key in master.exercises | master.questions}
    taken = {cell.id for cell in master.cells}
    ids = (f"own-{number}" for number in count(1) if f"own-{number}" not in taken)
    below: dict[int, list[dict[str, Any]]] = defaultdict(list)
    anchor, filled = -1, set()
    for cell, raw in zip(cells, old["cells"], strict=True):
        place = places[cell]
        anchor = anchor if place is None else place
        if place not in to_fill and (place is not None or cell.id.startswith(_OURS)):
            ours = None if place is None else master.cells[place]
            kind, added = _addition(cell, ours, rescued.get(cell.number, ""))
            if added:  # it goes above a check, so that the check sees it
                is_check = bool(ours and ours.grade_id.startswith(check_id("")))
                below[anchor - is_check].append(new_cell(next(ids), kind, added))
            continue
        is_a_slot = cell.grade_id or place is not None
        if not without_stub(cell.source) or (is_a_slot and _is_untouched(cell)):
            continue
        if place is None or place in filled:
            kind = cell.type if cell.type in ("code", "raw") else "markdown"
            below[anchor].append(kept := new_cell(next(ids), kind, cell.source))
        else:
            filled.add(place)
            kept = new["cells"][place]
            kept["source"] = cell.source
        if kept["cell_type"] != "code" and isinstance(lookup(raw, "attachments"), dict):
            kept["attachments"] = copy.deepcopy(raw["attachments"])
    new["cells"] = below[-1] + [
        each for place, cell in enumerate(new["cells"]) for each in (cell, *below[place])
    ]
    for each in new["cells"]:
        each["source"] = "".join(each["source"])
    return nbformat.from_dict(new)
