"""Recovering the answers to written questions."""

import re
from collections.abc import Iterator, Sequence

from autograder.masters import Master
from autograder.notebook import WRITTEN_STUB
from autograder.repair.outline import outline_of, squash
from autograder.source.code import TypedCell
from autograder.source.parsing import parse_code

_STUB = re.compile(rf"{WRITTEN_STUB}:?")


def without_stub(text: str) -> str:
    return _STUB.sub("", text).strip()


def _is_prose(cell: TypedCell) -> bool:
    """Whether a cell is text, or a code cell that neither defines nor calls anything."""
    if cell.type != "code":
        return True
    if cell.source.lstrip().startswith(("!", "%")):
        return False
    return not any(each.names.binds or each.names.calls for each in parse_code(cell.source))


def added_to(prompt: str, cell: TypedCell) -> str:
    """What the learner typed under the question, in the question's own cell."""
    prompt = prompt.strip()
    return cell.source.partition(prompt)[2] if prompt else ""


def _pieces(
    place: int, cells: Sequence[TypedCell], places: Sequence[int | None], master: Master
) -> Iterator[tuple[TypedCell, str]]:
    """The answer's own cells, and the learner's text between the question and what follows it."""
    inside = False
    for cell, found in zip(cells, places, strict=True):
        if found is not None:
            inside = found in (place - 1, place)
        if found == place:
            yield cell, cell.source
        elif found == place - 1:
            yield cell, added_to(master.cells[place - 1].source, cell)
        elif inside and _is_prose(cell):
            yield cell, cell.source


def written_answers(cells: Sequence[TypedCell], master: Master) -> tuple[dict[str, str], list[str]]:
    """Each answered question's text, and the repairs that finding them took."""
    outline = outline_of(master)
    places = [outline.place_of(cell) for cell in cells]
    written, repairs = {}, []
    for question in master.questions:
        place = outline.by_id[question]
        pieces = {
            squash(text): (cell, text)
            for cell, typed in _pieces(place, cells, places, master)
            if (text := without_stub(typed))
        }.values()
        if pieces:
            written[question] = "\n\n".join(text for _, text in pieces)
            if len(pieces) > 1 or any(question not in (c.grade_id, c.id) for c, _ in pieces):
                labels = ", ".join(cell.label for cell, _ in pieces)
                repairs.append(f"{question}: the written answer was taken from {labels}.")
        elif place not in places and place - 1 not in places:
            repairs.append(f"{question}: the question is missing, so no answer could be found.")
    return written, repairs
