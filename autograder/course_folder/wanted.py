"""The notebooks that a course should have, before the edits that were made in source/."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from nbformat import NotebookNode

from autograder.authoring import colab
from autograder.course_folder.checks_cell import without_checks
from autograder.course_folder.choice import course_lessons, lessons_named
from autograder.course_folder.sources import read_notebook
from autograder.errors import UserError
from autograder.grading.contents import OWN_FOLDER, Contents, source_path
from autograder.grading.course import read_secret
from autograder.notebook import (
    DEMO_PREFIX,
    METADATA_KEY,
    OWN_TAG,
    UNEDITED_KEY,
    cell_digest,
    lookup,
)
from autograder.spec.curriculum import curriculum


def _own_files(folder: Path, notes: list[str]) -> list[Path]:
    found = []
    for path in sorted((folder / OWN_FOLDER).glob("[!._]*")):
        if path.is_file() and path.suffix.lower() in (".py", ".md"):
            found.append(path)
        elif not path.name.endswith("~"):
            notes.append(f"{path} is not read. Only the .py and .md files in {OWN_FOLDER}/ are.")
    return found


def _adopted(path: Path) -> NotebookNode:
    """A notebook that was made by hand, without what own/ has put in it."""
    notebook = read_notebook(path)
    cells = without_checks(notebook.cells)
    notebook.cells = [cell for cell in cells if OWN_TAG not in cell.metadata.get("tags", ())]
    for place, cell in enumerate(notebook.cells):
        cell.setdefault("id", f"cell-{place}")
    return notebook


def _add_individual(notebooks: dict[str, NotebookNode], contents: Contents, secret: str) -> None:
    if contents.individual or contents.quizzes:
        from autograder.course_folder import individual  # which loads torch

        for stem in notebooks.keys() & contents.individual:
            individual.make_individual(stem, notebooks[stem], secret)
        for quiz, names in contents.quizzes.items():
            notebooks[quiz] = individual.quiz_notebook(quiz, names, secret)


def _install_from_the_handout(notebook: NotebookNode) -> None:
    """On Colab a published lesson installs the repository, which has every answer."""
    asking = colab.install_cell("")
    for cell in notebook.cells:
        if cell.source.partition("\n")[0] == asking.partition("\n")[0]:
            cell.update(source=asking, id=DEMO_PREFIX + cell_digest(asking))


def wanted_notebooks(
    folder: Path, before: Contents, add: Sequence[str], notes: list[str]
) -> tuple[dict[str, NotebookNode], Contents]:
    """Each notebook by its stem, and the course's new contents."""
    stems = curriculum().stems
    others = {path.name for path in folder.glob("source/[!.]*/")} - set(stems)
    for name in others.intersection(add):
        if not source_path(folder, name).exists():
            raise UserError(f"To add {name}, save its notebook as {source_path(folder, name)}.")
    adopted = [name for name in sorted(others) if name in (*before.adopted, *add)]
    adopted = [name for name in adopted if source_path(folder, name).exists()]
    named = [word for word in add if word not in others]
    notebooks = {
        stem: read_notebook(curriculum().solutions / f"{stem}.ipynb")
        for stem in course_lessons(folder, before, lessons_named(named, stems), notes)
    }
    notebooks |= {name: _adopted(source_path(folder, name)) for name in adopted}
    contents, plain = replace(before, seals={}), set(notebooks)
    if paths := _own_files(folder, notes):
        from autograder.course_folder.own_lessons import add_own  # which loads torch

        notebooks, contents = add_own(paths, notebooks, before, read_secret(folder), notes)
    _add_individual(notebooks, before, read_secret(folder))
    for name in others & notebooks.keys() - plain:
        path = source_path(folder, name)
        if path.exists() and not lookup(read_notebook(path).metadata, METADATA_KEY, UNEDITED_KEY):
            raise UserError(f"{OWN_FOLDER}/{name}.md would replace {path}. Rename one of them.")
    for notebook in notebooks.values() if before.withholds_answers else ():
        _install_from_the_handout(notebook)
    for name in sorted(others - notebooks.keys()):
        notes.append(f"source/{name} is not handed out or graded. To take it in: --add {name}")
    return notebooks, replace(
        contents,
        offered=tuple(stems),
        own_notebooks=tuple(sorted(notebooks.keys() - set(stems))),
        adopted=tuple(adopted),
    )
