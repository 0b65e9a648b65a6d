"""The first release's lessons, as its course folders hold them, against today's."""

import subprocess

import nbformat
import pytest

from autograder.course_folder.sources import first_release, read_notebook, updated
from autograder.exercises import CURRICULUM

RELEASE = "46b99be"


@pytest.mark.parametrize("stem", first_release(CURRICULUM.solutions))
def test_a_lesson_becomes_todays_and_keeps_an_edit(stem):
    command = ["git", "show", f"{RELEASE}:solutions/{stem}.ipynb"]
    shown = subprocess.run(command, cwd=CURRICULUM.root, capture_output=True)
    if shown.returncode:
        pytest.skip("this copy has no history")
    old = nbformat.v4.reads(shown.stdout.decode())
    new = read_notebook(CURRICULUM.solutions / f"{stem}.ipynb")
    plain, conflicts = updated(stem, old, new)
    assert [c.source for c in plain.cells] == [c.source for c in new.cells] and not conflicts

    old.cells[0].source += "\n\nWelcome."
    old.cells.insert(9, nbformat.v4.new_markdown_cell("An aside."))
    texts = [cell.source for cell in updated(stem, old, new)[0].cells]
    assert texts[0] == old.cells[0].source and "An aside." in texts
    assert len(texts) == len(new.cells) + 1
