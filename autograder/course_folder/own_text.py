"""Reading a Markdown file of own/, and finding where in a lesson it asks to go."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from nbformat import NotebookNode

from autograder.errors import UserError
from autograder.notebook import QUESTION_PREFIX, check_id, grade_id

_HEADER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_HEADING = re.compile(r"(#+) +(.+)")
_SETTINGS = ("lesson", "after", "before")


@dataclass(frozen=True)
class OwnText:
    path: Path
    body: str
    lesson: str = ""  # without one, it is a notebook of its own
    after: str = ""
    before: str = ""


def read_text(path: Path) -> OwnText:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    header, settings = _HEADER.match(text), {}
    if not header and re.match(rf"[\s-]*({'|'.join(_SETTINGS)}) *:", text, re.IGNORECASE):
        raise UserError(f"{path}: its settings go between two lines of `---`.")
    for line in filter(str.strip, header[1].splitlines() if header else ()):
        name, _, value = (part.strip() for part in line.partition(":"))
        if name.casefold() not in _SETTINGS or not value:
            raise UserError(f"{path}: {line!r} should be `lesson: …`, `after: …` or `before: …`.")
        settings[name.casefold()] = value.strip("\"'`")
    if settings and ("lesson" not in settings or len(settings) == len(_SETTINGS)):
        raise UserError(f"{path}: give `lesson`, and at most one of `after` and `before`.")
    return OwnText(path, text[header.end() if header else 0 :].strip() + "\n", **settings)


def _headings(cells: Sequence[NotebookNode]) -> dict[int, tuple[int, str]]:
    """The level and the words of each heading that opens a cell, by the cell's place."""
    texts = ((i, c.source) for i, c in enumerate(cells) if c.cell_type == "markdown")
    return {i: (len(h[1]), h[2].strip()) for i, text in texts if (h := _HEADING.match(text))}


def _span(name: str, cells: Sequence[NotebookNode]) -> tuple[int, int] | None:
    """Where an exercise, a question or a section starts, and the place after its end."""
    places = {grade_id(cell).casefold(): place for place, cell in enumerate(cells)}
    name = name.casefold().lstrip("# ")
    for key in (name, QUESTION_PREFIX + name):
        if name and key in places:
            return max(places[key] - 1, 0), places.get(check_id(key), places[key]) + 1
    headings = _headings(cells)
    for place, (level, words) in headings.items():
        if words.casefold() == name:
            later = (i for i, (other, _) in headings.items() if i > place and other <= level)
            return place, next(later, len(cells))
    return None


def place_in(cells: Sequence[NotebookNode], text: OwnText) -> int | None:
    """The place of the cell that the text goes before, or None if the lesson has no such thing."""
    if not (text.after or text.before):
        return len(cells)
    span = _span(text.after or text.before, cells)
    return span and span[bool(text.after)]


def landmarks(cells: Sequence[NotebookNode]) -> list[str]:
    """What `after` and `before` can name."""
    answers = [grade_id(c) for c in cells if c.metadata.get("nbgrader", {}).get("solution")]
    sections = [f'"{words}"' for level, words in _headings(cells).values() if level == 2]
    return [*(name.removeprefix(QUESTION_PREFIX) for name in answers), *sections]
