"""Telling the lesson's words from the learner's, in any edition of the lesson.

No old edition is kept. A text or demonstration cell's id is a digest of its source, and the
notebook's metadata has the digests of its other cells.
"""

from collections.abc import Collection, Iterator
from functools import cache
from importlib import resources

from autograder.notebook import (
    DEMO_PREFIX,
    GIVEN_KEY,
    METADATA_KEY,
    TEXT_PREFIX,
    cell_digest,
    lookup,
)
from autograder.repair.saved_notebook import Notebook, text_of
from autograder.source.code import TypedCell
from autograder.spec.curriculum import curriculum

# In the curriculum's package: the digests of cells published before notebooks listed their own.
UNLISTED_FILE = "first_edition.txt"
_MOST_COPIES = 3  # of one source in a lesson
_LONGEST_SEARCH = 20_000  # characters
_MOST_LINES = 120


@cache
def _unlisted(package: str) -> frozenset[str]:
    path = resources.files(package) / UNLISTED_FILE
    return frozenset(path.read_text(encoding="utf-8").split() if path.is_file() else ())


def listed_digests(notebook: Notebook) -> list[str]:
    return text_of(lookup(notebook, "metadata", METADATA_KEY, GIVEN_KEY)).split()


def has_lesson_id(cell: TypedCell) -> bool:
    """Whether it began as a text or demonstration cell of some edition."""
    return cell.id.startswith((TEXT_PREFIX, DEMO_PREFIX))


def _is_named_by(source: str, cell: TypedCell) -> bool:
    digest = cell.id.partition("-")[2]
    return any(cell_digest(source, copy) == digest for copy in range(1, _MOST_COPIES + 1))


def is_as_given(cell: TypedCell, listed: Collection[str] = ()) -> bool:
    """Whether the cell is known to be exactly as some edition had it."""
    digest = cell_digest(cell.source)
    known = digest in listed or digest in _unlisted(curriculum().package)
    return known or (has_lesson_id(cell) and _is_named_by(cell.source, cell))


def _splits(source: str) -> Iterator[tuple[str, str]]:
    """The source less one insertion, and that insertion: whole lines, or anything at the end."""
    lines = source.split("\n")
    if len(lines) <= _MOST_LINES:
        for stop in range(len(lines), 0, -1):
            for start in range(stop):
                yield "\n".join(lines[:start] + lines[stop:]), "\n".join(lines[start:stop])
    for end in range(len(source), 0, -1):
        if not source[end - 1].isspace():
            yield source[:end], source[end:]


def typed_into(cell: TypedCell, original: str = "") -> str:
    """What the learner added to a text cell of the lesson's; all of it, if that cannot be told.

    `original` is the cell in the present edition, if it has one.
    """
    if (original := original.strip()) and original in cell.source:
        return cell.source.replace(original, "\n\n", 1).strip()
    if is_as_given(cell):
        return ""
    if has_lesson_id(cell) and len(cell.source) <= _LONGEST_SEARCH:
        for rest, added in _splits(cell.source):
            if cell_digest(rest) == cell.id.removeprefix(TEXT_PREFIX):
                return added.strip()
    return cell.source.strip()
