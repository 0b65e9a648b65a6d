"""Changing source code by its tokens, so that spacing, comments and docstrings play no part."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any

# An edit is a fragment, with brackets left open, which Python's own tokenizer refuses.
_TOKEN = re.compile(
    r"""
    \#.*
    | [rbfRBF]{0,2}(?P<quote>"{3}|'{3}|"|')(?s:\\.|.)*?(?P=quote)
    | (?:\d[\d_]*\.?\d*|\.\d+)(?:[eE][-+]?\d+)?
    | \w+
    | -> | (?:\*\*|//|<<|>>|[-+*/%@&|^<>=!:])=? | \S
    """,
    re.VERBOSE,
)


class EditError(ValueError):
    """An edit does not fit the source that it is meant for."""


@dataclass(frozen=True)
class Everywhere:
    """As the key of an edit: every place where this code stands."""

    code: str


@dataclass(frozen=True)
class Occurrence:
    """As the key of an edit: one of the places where this code stands, counted from 1."""

    number: int
    code: str


Target = str | Everywhere | Occurrence
# Each Target, and the code that replaces it. A plain string must stand in exactly one place.
Edits = Mapping[Any, str]  # keys are invariant, so Target here would refuse a dict[str, str]


@dataclass(frozen=True, order=True)
class Replacement:
    """New text for the characters from `start` up to `end`."""

    start: int
    end: int
    text: str


def replacements(source: str, edits: Edits) -> Iterator[Replacement]:
    """Where each edit falls. All are looked for in `source`, so none can edit another."""
    for target, text in edits.items():
        code = target if isinstance(target, str) else target.code
        for start, end in _chosen(target, code, _places(source, code)):
            # Spaces around the code go with it, as they would from a plain `str.replace`.
            before = source[:start].rstrip(" ")
            if code.startswith(" ") and not before.endswith("\n"):
                start = len(before)
            if code.endswith(" "):
                end = len(source) - len(source[end:].lstrip(" "))
            yield Replacement(start, end, text)


def overlap(changes: Iterable[Replacement]) -> bool:
    """Whether two different replacements want the same characters."""
    return any(first.end > second.start for first, second in pairwise(sorted(set(changes))))


def replaced(source: str, changes: Iterable[Replacement]) -> str:
    """The source with all of the replacements made at once."""
    ordered = sorted(set(changes), reverse=True)
    if overlap(ordered):
        raise EditError("two edits change the same code")
    for change in ordered:
        source = source[: change.start] + change.text + source[change.end :]
    return source


def _chosen(target: Target, code: str, places: list[tuple[int, int]]) -> list[tuple[int, int]]:
    if not places:
        raise EditError(f"the reference has no {code!r}")
    has = f"the reference has {code!r} in {len(places)} place{'s' * (len(places) > 1)}"
    if isinstance(target, Occurrence):
        if not 1 <= target.number <= len(places):
            raise EditError(f"{has}, so there is no occurrence {target.number}")
        return [places[target.number - 1]]
    if isinstance(target, str) and len(places) > 1:
        raise EditError(f"{has}. Quote more of it, or use Everywhere(...) or Occurrence(n, ...)")
    return places


def _places(source: str, code: str) -> list[tuple[int, int]]:
    """The first and past-the-last character of each run of the code's tokens."""
    (words, spans), (wanted, _) = _tokens(source), _tokens(code)
    if not wanted:
        raise EditError(f"{code!r} holds no code to look for")
    return [
        (spans[index][0], spans[index + len(wanted) - 1][1])
        for index, word in enumerate(words)
        if word == wanted[0] and words[index : index + len(wanted)] == wanted
    ]


@lru_cache(maxsize=256)
def _tokens(code: str) -> tuple[list[str], list[tuple[int, int]]]:
    found = [match for match in _TOKEN.finditer(code) if not match[0].startswith("#")]
    return [match[0] for match in found], [match.span() for match in found]
