"""`mine`, `progress`, `hint` and `solution`, in real kernels that are stopped and started."""

import os
import shutil
from contextlib import contextmanager

import nbformat
import pytest

from autograder.spec.curriculum import curriculum
from tests.kernel.learner import Learner, cleared, kernel

LESSON = "01_averages"
ROW_MEAN = "def row_mean(x):\n    return x.sum(-1, keepdim=True) / x.shape[-1]"
CENTRE = "def centre(x):\n    return x - row_mean(x)"


def said(learner, source):
    cell = learner.run(nbformat.v4.new_code_cell(source))
    assert not [each for each in cell.outputs if each.output_type == "error"], cell.outputs
    return "\n".join(each.get("text") or each.data["text/plain"] for each in cell.outputs)


def solved(client):
    learner = Learner(client, LESSON).begin()
    for name, source in (("row_mean", ROW_MEAN), ("centre", CENTRE)):
        learner.type(name, source)
        learner.check(name)
    return learner


def test_mine_follows_edits_that_were_never_checked(client):
    learner = solved(client)
    learner.type("centre", CENTRE.replace("x - row_mean(x)", "-(row_mean(x) - x)"))
    assert said(learner, 'mine("centre") is centre') == "Using your `centre`.\nTrue"
    learner.type("centre", CENTRE.replace("-", "+"))
    text = said(learner, "mine(1.3) is centre")
    assert "reference" in text and "before you changed it" in text and text.endswith("False")
    assert "✗ Exercise 1.3, centre: 0 of 2" in said(learner, "progress()")
    learner.type("centre", CENTRE)
    assert said(learner, 'mine("centre") is centre').endswith("True")
    learner.type("row_mean", ROW_MEAN + ")")
    assert "defines `row_mean` runs without an error" in said(learner, 'mine("centre");')
    assert "reference" in said(learner, 'del centre\nmine("centre");')


@pytest.mark.parametrize(
    "edit",
    [
        ROW_MEAN.replace(" / x.shape[-1]", ""),
        "def row_mean(x):\n    return x.mean(-1, keepdim=True)",  # off limits there, but it works
        "row_mean.__code__ = (lambda x: x).__code__",
    ],
)
def test_mine_names_a_helper_that_has_since_failed(client, edit):
    learner = solved(client)
    learner.add(edit, "row_mean")
    assert "until your `row_mean` passes" in said(learner, 'mine("centre");')


def test_mine_follows_an_answer_under_another_name(client):
    learner = solved(client)
    learner.type("centre", CENTRE.replace("-", "+"))
    learner.add(CENTRE.replace("centre", "again") + '\ncheck("centre", again)', "centre")
    assert said(learner, 'mine("centre") is again').endswith("True")
    learner.add("def again(x):\n    return x", "centre")
    assert "reference" in said(learner, 'mine("centre");')


@contextmanager
def sitting(folder, name=None):
    """A new kernel. JupyterLab tells it the notebook's name, and other programs do not."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(folder.parent / "state"))
        if name:
            patch.setenv("JPY_SESSION_NAME", str(folder / name))
        with kernel(folder) as client:
            yield client


def test_progress_outlasts_a_restart_and_keeps_to_its_own_notebook(toy_module, tmp_path):
    folder = tmp_path / "ann"
    folder.mkdir()
    path, blank = folder / f"{LESSON}.ipynb", curriculum().notebooks / f"{LESSON}.ipynb"
    shutil.copy(blank, path)
    with sitting(folder) as client:
        first = solved(client)
        first.type("mean_by_hand", "mean_by_hand = {'total': 9, 'mean': ...}")
        first.check("mean_by_hand")
        assert "has no answer to Question 1.1" in said(first, 'solution("Question 1.1")')
    with sitting(folder, path.name) as client:
        learner = Learner(client, LESSON).begin()
        passes = "✓ Exercise 1.2, row_mean: 2 of 2 points"
        assert passes in (text := said(learner, "progress()"))  # though it was never saved
        assert "○ Question 1.1: not answered" in text and "Next: Exercise 1.1" in text

        def save(notebook):
            nbformat.write(notebook, path)
            os.utime(path, (later := path.stat().st_mtime + 5, later))

        first.cell("mean_by_hand").source = "mean_by_hand = {'total': 8, 'mean': 3}"
        first.cell("why-twice").source = "Nothing."
        first.cell("centre").source = CENTRE.replace("-", "+")
        save(cleared(first.notebook))
        assert passes in (text := said(learner, "progress()"))
        assert "centre: written, and not checked" in text and "✎ Question 1.1: answered" in text
        assert "mean_by_hand: written, and not checked" in text
        assert "**Marking guide.** One point" in said(learner, 'solution("q1.1")')

        save(nbformat.read(blank, 4))  # a fresh copy, or the next learner at this machine
        assert said(learner, "progress()").count("not started") == 3

        # A copy elsewhere has no journal, so only its own outputs count.
        nbformat.write(first.notebook, folder / "copy.ipynb")
        assert passes in said(learner, '__session__ = "copy.ipynb"\nprogress()')
        shutil.copy(blank, folder / "ben.ipynb")
        assert passes not in said(learner, '__session__ = "ben.ipynb"\nprogress()')
    assert {each.suffix for each in folder.iterdir()} == {".ipynb"}


def test_on_colab_progress_reads_the_notebook_from_drive(client, tmp_path):
    first, drive = solved(client), tmp_path / "Colab Notebooks"
    as_colab = f"""
import pathlib, sys, unittest.mock as mock
from autograder import progress
from autograder.checking import session
from autograder.workspace import saved
session._latest.clear()
with mock.patch.dict(sys.modules, {{"google.colab": None}}):
    with mock.patch.object(saved, "COLAB_FOLDER", pathlib.Path({str(drive)!r})):
        progress()"""
    learner = Learner(client, LESSON).begin()
    assert "drive.mount" in (text := said(learner, as_colab)) and "not started" not in text
    drive.mkdir()
    nbformat.write(first.notebook, drive / "Copy of my first lesson")
    assert "4 of 5 points. Next: Exercise 1.1" in said(learner, as_colab)
