"""A three-way merge of cells: a lesson as it was given, as it was edited, and as it is now."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import NamedTuple

from nbformat import NotebookNode

from autograder.notebook import grade_id

_OPENING = 80  # characters
_ALIKE = 0.5  # the share of their words that two versions of one cell have in common, at least


class Given(NamedTuple):
    """A cell as the course was given it. It is stored, and tells nothing of a model answer."""

    key: str
    digest: str
    opening: str


class Merged(NamedTuple):
    cells: list[NotebookNode]
    conflicts: list[str]  # a sentence for each


def key_of(cell: NotebookNode) -> str:
    return grade_id(cell) or cell.get("id", "")


def _digest(cell: NotebookNode) -> str:
    """Of what an author sets. Running a notebook and saving it changes none of this."""
    marking = cell.metadata.get("nbgrader", {})
    flags = [bool(marking.get(name)) for name in ("grade", "solution", "locked", "task")]
    parts = [cell.cell_type, cell.source.strip(), sorted(cell.metadata.get("tags", ())), flags]
    parts += [float(marking.get("points") or 0), sorted(cell.get("attachments", ()))]
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:10]


def as_given(cells: Sequence[NotebookNode]) -> list[Given]:
    """What a later merge needs to know of these cells."""
    return [Given(key_of(c), _digest(c), "" if grade_id(c) else c.source[:_OPENING]) for c in cells]


def _by_key(cells: Sequence[NotebookNode], known: Sequence[Given]) -> dict[str, NotebookNode]:
    """Some editors drop or renew the cells' ids, so an unchanged cell is also known by its text."""
    present, known_keys = set(map(key_of, cells)), {each.key for each in known}
    lost = {each.digest: each.key for each in known if each.key not in present}
    found: dict[str, NotebookNode] = {}
    for place, cell in enumerate(cells):
        key = key_of(cell)
        if key not in known_keys and not grade_id(cell):
            key = lost.pop(_digest(cell), key)
        if not key or key in found:
            key = f"cell-{place}-{_digest(cell)}"
        found[key] = cell
    return found


def _likeness(first: str, second: str) -> float:
    left, right = (set(re.findall(r"\w+", text.casefold())) for text in (first, second))
    return 2 * len(left & right) / (len(left) + len(right) or 1)


def _neighbours(keys: Sequence[str]) -> dict[str, tuple[str, str]]:
    padded = ["", *keys, ""]
    return {key: (padded[place], padded[place + 2]) for place, key in enumerate(keys)}


def _successors(
    given: dict[str, Given], edited: dict[str, NotebookNode], new: dict[str, NotebookNode]
) -> dict[str, str]:
    """The key that each given cell has now. An id comes from the text, so rewording changes it."""
    before, after = _neighbours([*given]), _neighbours([*new])

    def likeness(old: str, key: str) -> float:
        if before[old] == after[key]:
            return 2
        if before[old][1] == after[key][1] and grade_id(new.get(after[key][1])):
            return 1  # both state the same exercise or question
        heading = given[old].opening.partition("\n")[0]
        is_same_section = heading.startswith("#") and new[key].source.startswith(f"{heading}\n")
        if is_same_section or before[old][0] == after[key][0] == "":
            return 0.9  # both open the same section, or the lesson
        whole = _likeness(edited[old].source, new[key].source) if old in edited else 0
        return max(whole, _likeness(given[old].opening, new[key].source[:_OPENING]))

    pairs = [
        (likeness(old, key), old, key)
        for old in given
        if old not in new and given[old].opening
        for key in new
        if key not in given and key.partition("-")[0] == old.partition("-")[0]
    ]
    found = {key: key for key in given if key in new}
    for score, old, key in sorted(pairs, reverse=True):
        if score >= _ALIKE and old not in found and key not in found.values():
            found[old] = key
    return found


def _weave(leading: Sequence[str], other: Sequence[str]) -> list[str]:
    """`leading`, with each key that only `other` has after the key that it follows there."""
    woven, place = list(leading), 0
    for key in other:
        if key not in woven:
            woven.insert(place, key)
        place = woven.index(key) + 1
    return woven


def _named(key: str, text: str) -> str:
    return f'the cell "{" ".join(text.split())[:50]}…"' if text else f"the cell {key}"


def merge(
    given: Sequence[Given], edited: Sequence[NotebookNode], new: Sequence[NotebookNode]
) -> Merged:
    """The new cells with the edits made in them. Where both changed a cell, the edit stands."""
    base, ours = {each.key: each for each in given}, {key_of(cell): cell for cell in new}
    theirs = _by_key(edited, given)
    successors = _successors(base, theirs, ours)
    cells, conflicts = dict(ours), []
    for old in (key for key in successors if key not in theirs):
        if _digest(cells.pop(successors[old])) != base[old].digest:
            name = _named(old, base[old].opening)
            conflicts.append(f"You removed {name}, which has since changed. It stays out.")
    for old, cell in theirs.items():
        key, was = successors.get(old, old), base[old].digest if old in base else None
        now = _digest(ours[key]) if key in ours else None
        if _digest(cell) == was != now:
            continue
        # Under the new key, it counts as an edit of the new cell when the next upgrade comes.
        cells[key] = deepcopy(cell)
        if not grade_id(cell) or "id" not in cell:
            cells[key].id = key
        if now not in (was, _digest(cell)):
            name = _named(old, "" if grade_id(cell) else cell.source)
            fate = "changed" if now else "been removed"
            conflicts.append(f"You edited {name}, which has since {fate}. Yours is kept.")
    their_order = [successors.get(key, key) for key in theirs]
    have_moved = [key for key in theirs if key in base] != [key for key in base if key in theirs]
    order = _weave(their_order, [*ours]) if have_moved else _weave([*ours], their_order)
    return Merged(list(_with_own_ids([cells[key] for key in order if key in cells])), conflicts)


def _with_own_ids(cells: Sequence[NotebookNode]) -> Iterator[NotebookNode]:
    seen = set()
    for place, cell in enumerate(cells):
        if cell.id in seen:
            cell.id = f"cell-{place}-{_digest(cell)}"
        seen.add(cell.id)
        yield cell
