"""Writing solutions/ and notebooks/, and telling when they are out of date."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode

from autograder.authoring import colab
from autograder.authoring.compose import compose, is_in_order, write_order
from autograder.authoring.leaks import leaks
from autograder.errors import UserError
from autograder.integrations.nbgrader.release import release
from autograder.notebook import METADATA_KEY, checked_exercise
from autograder.spec.curriculum import curriculum
from autograder.storage import replace_file

# Marks outputs that came from shortened experiments, which must never be published.
_DRAFT = "draft"
QUICK_VARIABLE = "TRANSFORMER_COURSE_QUICK"


def stems(wanted: list[str]) -> list[str]:
    """The lessons whose names start with any of `wanted`, or all of them."""
    known = sorted(path.stem for path in curriculum().solutions.glob("[0-9]*.md"))
    if not known:
        raise UserError("building needs a clone of the repository: the lessons' text is not here")
    for prefix in wanted:
        if not any(stem.startswith(prefix) for stem in known):
            raise UserError(f"no lesson starts with {prefix!r}; there are {', '.join(known)}")
    return [stem for stem in known if not wanted or stem.startswith(tuple(wanted))]


def build(stem: str, rerun: bool = False) -> bool:
    """Write both notebooks. Returns whether it ran the cells: it need not if no code changed."""
    solution = compose(stem, colab.repository())
    write_order(stem)
    must_run = rerun or not _reuse_outputs(solution, _read(curriculum().solutions, stem))
    if must_run:
        with _handing_out(stem, release(solution)):
            _execute(stem, solution)
    released = release(solution)
    if leaked := list(leaks(solution, released)):
        raise UserError("\n".join(f"notebooks/{stem}.ipynb would show {leak}" for leak in leaked))
    for folder, notebook in (
        (curriculum().solutions, solution),
        (curriculum().notebooks, released),
    ):
        text = nbformat.writes(notebook) + "\n"
        (folder / f"{stem}.ipynb").write_text(text, encoding="utf-8", newline="\n")
    return must_run


def problems(stem: str) -> Iterator[str]:
    """Why the stored notebooks are not what `build` would write. nbval checks the outputs."""
    solution = compose(stem, colab.repository())
    stored, released = _read(curriculum().solutions, stem), _read(curriculum().notebooks, stem)
    if not _reuse_outputs(solution, stored) or solution != stored:
        yield f"solutions/{stem}.ipynb is stale"
    if not is_in_order(stem):
        yield f"l{stem}/order.py is stale"
    if released != release(solution):
        yield f"notebooks/{stem}.ipynb is stale"
    if released:
        yield from (f"notebooks/{stem}.ipynb shows {leak}" for leak in leaks(solution, released))


def link_readme(write: bool) -> bool:
    """Whether the README's Colab links were up to date."""
    readme = curriculum().root / "README.md"
    text = readme.read_text(encoding="utf-8")
    linked = colab.with_links(text, colab.repository())
    if write and linked != text:
        readme.write_text(linked, encoding="utf-8", newline="\n")
    return linked == text


def _read(folder: Path, stem: str) -> NotebookNode | None:
    path = folder / f"{stem}.ipynb"
    return nbformat.read(path, as_version=4) if path.exists() else None


def _code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def _reuse_outputs(fresh: NotebookNode, stored: NotebookNode | None) -> bool:
    if stored is None or _DRAFT in stored.metadata[METADATA_KEY]:
        return False
    new, old = _code_cells(fresh), _code_cells(stored)
    if [cell.source for cell in new] != [cell.source for cell in old]:
        return False
    for cell, before in zip(new, old, strict=True):
        cell.outputs, cell.execution_count = before.outputs, before.execution_count
    return all(cell.execution_count for cell in new)


@contextmanager
def _handing_out(stem: str, released: NotebookNode) -> Iterator[None]:
    """Put a lesson in notebooks/ while it runs: `progress` reads the page's numbers there."""
    path = curriculum().notebooks / f"{stem}.ipynb"
    before = path.read_bytes() if path.exists() else None
    replace_file(path, nbformat.writes(released))
    try:
        yield
    finally:
        path.unlink() if before is None else replace_file(path, before)


def _execute(stem: str, notebook: NotebookNode) -> None:
    metadata = nbformat.from_dict(notebook.metadata)
    client = NotebookClient(notebook, timeout=None, record_timing=False, coalesce_streams=True)
    with tempfile.TemporaryDirectory() as folder:
        try:
            client.execute(cwd=folder)
        except CellExecutionError as error:
            raise UserError(f"{stem} failed to run.\n{error}") from error
    notebook.metadata = metadata  # the kernel adds its Python's version, which would only churn
    if os.environ.get(QUICK_VARIABLE):
        notebook.metadata[METADATA_KEY][_DRAFT] = True
    for cell in _code_cells(notebook):
        if checked_exercise(cell.id) and (text := cell.outputs[0].data["text/plain"])[0] != "✓":
            raise UserError(f"{stem}: a model answer fails its own check.\n{text}")
