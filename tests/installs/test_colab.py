"""The lessons under Colab's versions, from the first cell on. This is not Colab itself.

Make a Python 3.13 environment from colab.txt, and name its python in COLAB_LIKE_PYTHON.
"""

import csv
import json
import os
import subprocess

import nbformat
import pytest
from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpec
from nbclient import NotebookClient

from autograder.authoring import colab
from autograder.cli import main
from autograder.distribution import build_wheel
from autograder.exercises import CURRICULUM

PYTHON = os.environ.get("COLAB_LIKE_PYTHON", "")
pytestmark = [pytest.mark.installs, pytest.mark.skipif(not PYTHON, reason=__doc__)]

# Colab's upload dialogue, with a learner who picks a wheel that their browser has renamed.
STAND_IN = """
import pathlib, sys, types
def upload():
    wheel = pathlib.Path({wheel!r})
    copy = pathlib.Path(wheel.stem + " (1).whl")
    copy.write_bytes(wheel.read_bytes())
    return {{copy.name: b""}}
sys.modules.setdefault("google", types.ModuleType("google"))
sys.modules["google.colab"] = types.ModuleType("google.colab")
sys.modules["google.colab"].files = types.SimpleNamespace(upload=upload)
"""


def pip(*arguments):
    return subprocess.check_output([PYTHON, "-m", "pip", *arguments], text=True, cwd="/")


def run_alone(notebook, folder):
    wheel = build_wheel(folder / "handout")
    notebook.cells.insert(0, nbformat.v4.new_code_cell(STAND_IN.format(wheel=str(wheel))))
    manager = AsyncKernelManager()
    manager._kernel_spec = KernelSpec(argv=[PYTHON, "-m", "ipykernel", "-f", "{connection_file}"])
    settings = {**os.environ, "TRANSFORMER_COURSE_QUICK": "1"}
    NotebookClient(notebook, km=manager).execute(cwd=folder, env=settings, cleanup_kc=True)
    del notebook.cells[0]
    return notebook


def reports(notebook):
    tests = [cell for cell in notebook.cells if cell.id.startswith("check-")]
    return [cell.outputs[0].data["text/plain"] for cell in tests]


@pytest.mark.parametrize("repository", [CURRICULUM.root.as_uri(), ""], ids=["git", "wheel"])
def test_the_first_cell_installs_and_replaces_nothing(repository, tmp_path):
    pip("uninstall", "-qy", "transformer-course")
    before = set(pip("freeze").splitlines())
    notebook = nbformat.read(CURRICULUM.notebooks / "01_attention_by_hand.ipynb", 4)
    notebook.cells[1].source = colab.install_cell(repository)
    assert all("not started" in report for report in reports(run_alone(notebook, tmp_path)))
    after = pip("freeze")
    assert before < set(after.splitlines()) and "nbgrader" not in after


@pytest.mark.parametrize("stem", CURRICULUM.stems)
def test_a_solved_lesson_passes_there_and_is_graded_as_colab_saves_it(stem, tmp_path):
    notebook = run_alone(nbformat.read(CURRICULUM.solutions / f"{stem}.ipynb", 4), tmp_path)
    assert all(report.startswith("✓") for report in reports(notebook))

    for cell in notebook.cells:
        cell.metadata = {"id": str(abs(hash(cell.pop("id"))))}
    notebook.update(nbformat_minor=0, metadata={"colab": {"provenance": []}})
    saved = tmp_path / "Copy of Untitled0.ipynb"
    saved.write_text(json.dumps(notebook), encoding="utf-8")
    assert main(["grade", str(saved), "--out", str(tmp_path / "out")]) == 0
    with (tmp_path / "out" / "scores.csv").open(encoding="utf-8-sig", newline="") as file:
        scores = {row["exercise"]: row["score"] for row in csv.DictReader(file)}
    assert all(float(scores[e.id]) == e.points for e in CURRICULUM.lesson(stem).exercises)
