"""This course's content: a module an exercise, in the order of the lesson's text."""

import re
import sys
from importlib import import_module
from pathlib import Path

import pytest

from autograder.exercises import CURRICULUM
from autograder.spec.lesson import lesson_in

PAPER = """
from autograder.spec.paper import PaperExercise, Problem
EXERCISE = PaperExercise(id="{}", title="", problem=Problem("", ()))
"""


@pytest.mark.parametrize("stem", CURRICULUM.stems)
def test_modules_are_named_after_their_exercises_and_import_no_other_lesson(stem):
    package = import_module(f"{CURRICULUM.package}.l{stem}")
    for path in Path(package.__path__[0]).glob("[!_]*.py"):
        if exercise := getattr(import_module(f"{package.__name__}.{path.stem}"), "EXERCISE", None):
            assert path.stem.replace("_", "") == exercise.id.replace("_", "").lower()
        assert set(re.findall(r"exercises\.l(\d\d_\w+)", path.read_text("utf-8"))) <= {stem}


def test_an_exercise_that_is_not_yet_built_comes_last(tmp_path, monkeypatch):
    folder = tmp_path / "l01_letters"
    folder.mkdir()
    for name in "abc":
        (folder / f"{name}.py").write_text(PAPER.format(name))
    (folder / "order.py").write_text('ORDER = ["c", "removed", "b"]')
    monkeypatch.syspath_prepend(tmp_path)
    try:
        lesson = lesson_in(folder.name)
    finally:
        for name in [name for name in sys.modules if name.startswith(folder.name)]:
            del sys.modules[name]
    assert lesson.stem == "01_letters"
    assert [exercise.id for exercise in lesson.exercises] == ["c", "b", "a"]
