"""Telling a lesson's own cells from the learner's, and which lesson a notebook is."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from autograder.masters import Master
from autograder.notebook import SETUP_TAG, check_id
from autograder.repair.saved_notebook import Notebook, stated_lesson, typed_cells
from autograder.source.code import TypedCell
from autograder.source.parsing import parse_code, parse_text
from autograder.source.statements import Statement

_OPENING = 60  # this many characters are enough to know a cell that was edited further down
_MENTIONS = re.compile(
    r"""^[ \t]*(?:def|class)[ ]+(\w+) | ^(\w+)[ ]*=[ ]*(?:\{|dict\() | ^check\(["'](\w+)""",
    re.MULTILINE | re.VERBOSE,
)


def squash(text: str) -> str:
    """The text without any white space."""
    return "".join(text.split())


@dataclass(frozen=True)
class Outline:
    """A master, indexed for matching. The indexes are places in `master.cells`."""

    by_id: dict[str, int]
    by_text: dict[str, int]
    by_opening: dict[str, int]
    setup: tuple[Statement, ...]
    given: frozenset[str]  # the text of every statement outside the answer cells

    def place_of(self, cell: TypedCell) -> int | None:
        """Which of the lesson's cells this is, or None if it is the learner's own."""
        text = squash(cell.source[:20_000])
        for index, key in (
            (self.by_id, cell.grade_id),
            (self.by_text, text),
            (self.by_id, cell.id),
            (self.by_opening, text[:_OPENING]),
        ):
            if key in index:
                return index[key]
        return None


def _unique(keys: Mapping[int, str]) -> dict[str, int]:
    counts = Counter(keys.values())
    return {key: place for place, key in keys.items() if key and counts[key] == 1}


def _to_fill(master: Master) -> frozenset[str]:
    return frozenset([*master.points.keys() - master.tests.keys(), *master.other_answers])


def _texts(master: Master) -> dict[int, str]:
    cells, to_fill = enumerate(master.cells), _to_fill(master)
    return {place: squash(cell.source) for place, cell in cells if cell.grade_id not in to_fill}


@lru_cache(maxsize=64)
def outline_of(master: Master) -> Outline:
    cells, texts = master.cells, _texts(master)
    fixed = [cells[place] for place in texts]
    code = (cell.source for cell in fixed if cell.type == "code")
    examples = (cell.source for cell in fixed if cell.type != "code" and "```" in cell.source)
    return Outline(
        by_id={key: i for i, cell in enumerate(cells) for key in (cell.id, cell.grade_id) if key},
        by_text={text: place for place, text in texts.items() if text},
        by_opening=_unique({i: t[:_OPENING] for i, t in texts.items() if len(t) >= _OPENING}),
        setup=tuple(each for c in fixed if SETUP_TAG in c.tags for each in parse_code(c.source)),
        given=frozenset(
            each.text
            for statements in (*map(parse_code, code), *map(parse_text, examples))
            for each in statements
        ),
    )


@lru_cache(maxsize=1024)  # a class's files and folders have much the same names
def _spelt_out(part: str, stems: tuple[str, ...]) -> str:
    letters = re.sub(r"[\W_]+", "", part).casefold()
    return next((stem for stem in stems if stem.replace("_", "").casefold() in letters), "")


def lesson_named(file: str, stems: Iterable[str]) -> str:
    """The lesson that a file's name or its folders spell out, if there is one."""
    known = tuple(stems)
    return next(filter(None, (_spelt_out(part, known) for part in file.split("/")[::-1])), "")


@lru_cache(maxsize=64)
def _signs(master: Master) -> tuple[list[str], list[tuple[str, str]]]:
    """What a lesson is known by: its longer texts, and the ids of each answer and its check."""
    prose = [text for text in _texts(master).values() if len(text) >= _OPENING]
    return prose, [(key, check_id(key)) for key in _to_fill(master)]


def recognise(notebook: Notebook, masters: Mapping[str, Master], file: str = "") -> str:
    """The lesson that a notebook is, or "". Its content counts for more than its labels."""
    cells = typed_cells(notebook)
    texts = {squash(cell.source) for cell in cells if cell.type != "code"}
    ids = {key for cell in cells for key in (cell.id, cell.grade_id)}
    ids |= {"".join(groups) for cell in cells for groups in _MENTIONS.findall(cell.source)}
    stated, named = stated_lesson(notebook), lesson_named(file, masters)

    def evidence(master: Master) -> int:
        prose, answers = _signs(master)
        return sum(map(texts.__contains__, prose)) + sum(not ids.isdisjoint(e) for e in answers)

    scores = {stem: evidence(master) for stem, master in masters.items()}
    best = max(scores, key=lambda stem: (scores[stem], stem == stated, stem == named), default="")
    if not best or not scores[best]:
        return stated if stated in masters else ""
    # A lesson that is not being graded may share a paragraph or a helper with one that is.
    if stated and stated not in masters and scores[best] < len(masters[best].exercises):
        return ""
    return best
