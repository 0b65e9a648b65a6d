"""Recovering the answers to written questions."""

import re
from collections.abc import Iterator, Sequence
from itertools import count

from autograder.masters import Master
from autograder.notebook import WRITTEN_STUB
from autograder.repair.as_given import has_lesson_id, is_as_given, typed_into
from autograder.repair.outline import outline_of, squash
from autograder.source.code import TypedCell
from autograder.source.parsing import parse_code

_STUB = re.compile(rf"{WRITTEN_STUB}:?")
_MOST_COPIES = 3  # of a question's cell: searching an edited one is slow


def without_stub(text: str) -> str:
    return _STUB.sub("", text).strip()


def _is_prose(cell: TypedCell) -> bool:
    """Whether a cell is text, or a code cell that neither defines nor calls anything."""
    if cell.type != "code":
        return True
    if cell.source.lstrip().startswith(("!", "%")):
        return False
    return not any(each.names.binds or each.names.calls for each in parse_code(cell.source))


def _pieces(
    place: int, cells: Sequence[TypedCell], places: Sequence[int | None], master: Master
) -> Iterator[tuple[TypedCell, str]]:
    """The answer's own cells, and the learner's text between the question and what follows it."""
    inside, copies = False, count()
    for cell, found in zip(cells, places, strict=True):
        if found is not None:
            inside = found in (place - 1, place)
        if found == place:
            yield cell, cell.source
        elif found == place - 1:
            if next(copies) < _MOST_COPIES:
                yield cell, typed_into(cell, master.cells[place - 1].source)
        elif inside and _is_prose(cell):
            yield cell, cell.source


def _places(cells: Sequence[TypedCell], master: Master) -> list[int | None]:
    """Each cell's index in the lesson. It is -1 for a cell that only another edition has."""
    outline = outline_of(master)
    places = [outline.place_of(cell) for cell in cells]
    answers = {outline.by_id[question] for question in master.questions}
    above = None  # the last cell of the lesson's, if the present edition lacks it
    for index, cell in enumerate(cells):
        place = places[index]
        if place is None and (has_lesson_id(cell) or is_as_given(cell)):
            if without_stub(cell.source):
                places[index], above = -1, index
        elif place is not None:
            if place in answers and above is not None and cells[above].type != "code":
                places[above] = place - 1  # the question, in its earlier words
            above = None
    return places


def written_answers(cells: Sequence[TypedCell], master: Master) -> tuple[dict[str, str], list[str]]:
    """Each answered question's text, and the repairs that finding them took."""
    outline = outline_of(master)
    places = _places(cells, master)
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
