"""Answers that match the published ones. These count however many learners give them."""

import ast
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum

from autograder.grading.similarity import fingerprints
from autograder.masters import Cell
from autograder.notebook import BEGIN_SOLUTION, END_SOLUTION, MARKING_GUIDE

_MARKER = re.compile(rf"^.*(?:{BEGIN_SOLUTION}|{END_SOLUTION}).*\n?", re.MULTILINE)
_SOLUTION = re.compile(f"{BEGIN_SOLUTION}(.*?){END_SOLUTION}", re.DOTALL)
_COMMENT = re.compile(r"# .*")
_TELLING_COMMENTS = 30  # characters. Fewer are a shape, which anyone might note.
_MIN_SHARE = 0.85  # of the published answer's fingerprints
# With fewer fingerprints an answer is a line or two, which anyone might write just so.
_TELLING_SIZE = 20
_MIN_EVIDENCE = 40  # fingerprints, over a lesson's answers


def published_text(cell: Cell) -> str:
    return _MARKER.sub("", cell.source).partition(MARKING_GUIDE)[0].strip()


def _own_names(code: str) -> set[str]:
    """The local variables, which an author chooses freely."""
    with suppress(SyntaxError, ValueError, RecursionError):
        names = (node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name))
        return {node.id for node in names if isinstance(node.ctx, ast.Store)}
    return set()


class Closeness(Enum):
    """Each value is how the report words it."""

    WORDING = "The published wording"
    COMMENTS = "The published code, with its comments"
    NAMES = "The published code, with its names for the variables"
    STRUCTURE = "The published code's structure, which the lesson's formula may lead to"
    SHORT = "Also alike, but too short to tell anything"


@dataclass(frozen=True)
class Match:
    item: str
    shared: int  # fingerprints
    size: int  # of the published answer
    closeness: Closeness

    @property
    def is_telling(self) -> bool:
        return self.closeness is not Closeness.SHORT


class Published:
    """One published answer, to compare a class's with."""

    def __init__(self, cell: Cell) -> None:
        self.item, self.text = cell.grade_id, published_text(cell)
        self._is_prose = cell.type != "code"
        self._take = fingerprints.of_prose if self._is_prose else fingerprints.of_code
        given = frozenset() if self._is_prose else fingerprints.of_stub(cell.source)
        self._fingerprints = self._take(self.text) - given
        self._comments = _COMMENT.findall("".join(_SOLUTION.findall(cell.source)))
        self._names = set() if self._is_prose else _own_names(self.text)
        self._seen: dict[str, Match | None] = {}

    def _closeness(self, text: str) -> Closeness:
        has_comments = all(each in text for each in self._comments)
        if has_comments and len("".join(self._comments)) >= _TELLING_COMMENTS:
            return Closeness.COMMENTS
        if len(self._fingerprints) < _TELLING_SIZE:
            return Closeness.SHORT
        if self._is_prose:
            return Closeness.WORDING
        names = self._names
        return (
            Closeness.NAMES if len(names) > 1 and names <= _own_names(text) else Closeness.STRUCTURE
        )

    def match(self, text: str) -> Match | None:
        if text not in self._seen:
            size, shared = len(self._fingerprints), len(self._fingerprints & self._take(text))
            is_match = shared and shared >= _MIN_SHARE * size
            self._seen[text] = (
                Match(self.item, shared, size, self._closeness(text)) if is_match else None
            )
        return self._seen[text]


def matches_in(answers: Mapping[str, str], published: Sequence[Published]) -> list[Match]:
    """One learner's matches, if they are more than working from the lesson would give."""
    found = [match for each in published if (match := each.match(answers.get(each.item, "")))]
    has_words = any(each.closeness in (Closeness.WORDING, Closeness.COMMENTS) for each in found)
    is_enough = sum(each.shared for each in found if each.is_telling) >= _MIN_EVIDENCE
    return found if has_words or is_enough else []


def in_words(matches: Sequence[Match]) -> str:
    """What the evidence is, and what is not evidence."""
    items = {kind: [each.item for each in matches if each.closeness is kind] for kind in Closeness}
    return " ".join(f"{kind.value}: {', '.join(of)}." for kind, of in items.items() if of)
