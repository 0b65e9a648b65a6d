"""Answers that a model wrote from the learner's notebooks alone, without seeing the checks."""

from importlib import import_module
from pathlib import Path

import nbformat
import pytest

from autograder.authoring.proof import verdict
from autograder.exercises import CURRICULUM
from autograder.notebook import SETUP_TAG

MODULES = sorted(path.stem for path in Path(__file__).parents[1].glob("answers/cold/lesson*.py"))


@pytest.mark.parametrize("module", MODULES)
def test_each_attempt_gets_its_verdict(module):
    """ATTEMPTS are (exercise, cell, verdict), run in order in one namespace, as in a notebook.

    A verdict is "right", "wrong", or the id of the mistake that the check must name.
    """
    notebook = nbformat.read(
        CURRICULUM.notebooks / f"{CURRICULUM.lesson(module[-2:]).stem}.ipynb", 4
    )
    namespace = {"__name__": "__main__"}
    for cell in notebook.cells:
        if SETUP_TAG in cell.metadata.get("tags", []):
            exec(cell.source, namespace)
    for name, source, expected in import_module(f"tests.answers.cold.{module}").ATTEMPTS:
        exec(source, namespace)
        for seed in range(3 if expected == "right" else 1):
            result = verdict(CURRICULUM.find(name), namespace[name], seed)
            assert result.passed == (expected == "right"), f"{source}\n{result}"
            assert expected in ("right", "wrong", result.mistake), f"{source}\n{result}"
