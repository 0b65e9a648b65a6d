"""One notebook of source/, brought up to date without losing what the instructor did to it."""

import json
from collections.abc import Sequence
from copy import deepcopy
from functools import cache
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from autograder.course_folder.checks_cell import without_checks
from autograder.course_folder.merge import Given, as_given, key_of, merge
from autograder.errors import UserError
from autograder.notebook import METADATA_KEY, UNEDITED_KEY, lookup
from autograder.spec.curriculum import curriculum

# In solutions/. By lesson: the first release's cells, of which its course folders kept no account.
_FIRST_RELEASE = "first_release.json"


def read_notebook(path: Path) -> NotebookNode:
    try:
        notebook: NotebookNode = nbformat.v4.reads(path.read_text(encoding="utf-8-sig"))
        as_given(notebook.cells)
    except (ValueError, AttributeError, KeyError, TypeError) as error:
        raise UserError(f"{path} is not a notebook ({error}). Restore it from a copy.") from None
    return notebook


@cache
def first_release(solutions: Path) -> dict[str, list[list[str]]]:
    path = solutions / _FIRST_RELEASE
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def _given(stem: str, edited: NotebookNode, new: Sequence[NotebookNode]) -> list[Given]:
    """The notebook's own account. Failing that, whichever known edition it has more cells of."""
    if (stored := lookup(edited, "metadata", METADATA_KEY, UNEDITED_KEY)) is not None:
        return [Given(*row) for row in json.loads(stored)]
    first = [Given(*row) for row in first_release(curriculum().solutions).get(stem, ())]
    present = {each.digest for each in as_given(edited.cells)}
    keys = set(map(key_of, edited.cells))
    shared = [each for each in as_given(new) if each.key in keys or each.digest in present]
    return max(first, shared, key=lambda cells: sum(each.digest in present for each in cells))


def updated(
    stem: str, edited: NotebookNode | None, new: NotebookNode
) -> tuple[NotebookNode, list[str]]:
    """`new` with the instructor's edits, and a sentence on each conflict."""
    notebook, conflicts = deepcopy(new), list[str]()
    if edited is not None:
        given = _given(stem, edited, new.cells)
        notebook.cells, conflicts = merge(given, without_checks(edited.cells), new.cells)
        notebook.metadata.update({k: v for k, v in edited.metadata.items() if k != METADATA_KEY})
    # In the notebook, so that it stays true of a copy, a backup or a tab that was left open.
    account = json.dumps(as_given(new.cells), ensure_ascii=False)
    notebook.metadata[METADATA_KEY] = {
        **new.metadata.get(METADATA_KEY, {}),
        "lesson": stem,
        UNEDITED_KEY: account,
    }
    notebook.nbformat_minor = max(5, notebook.nbformat_minor)  # the first with cell ids
    return notebook, conflicts
