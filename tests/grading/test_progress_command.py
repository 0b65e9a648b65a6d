"""`progress` on a learner's own folder."""

import platformdirs
import pytest

from autograder.cli import main
from autograder.exercises import CURRICULUM
from autograder.grading.run import pool
from autograder.grading.sample_class import write_notebook
from autograder.sandbox import confinement

LESSON = CURRICULUM.core_stems[0]
ANSWERS = {exercise.id: exercise.source for exercise in CURRICULUM.lesson(LESSON).exercises}


@pytest.fixture
def progress(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: tmp_path / ".cache")
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        assert main(["progress", *arguments]) == status
        return "".join(capsys.readouterr())

    return run


def run_nothing(monkeypatch):
    monkeypatch.setattr(pool.LocalRunner, "submit", lambda *_: pytest.fail("it ran a notebook"))


@pytest.mark.parametrize("can_confine", [True, False])
def test_it_says_what_passes_and_what_to_mend(progress, tmp_path, monkeypatch, can_confine):
    if not can_confine:
        monkeypatch.setattr(confinement, "unavailable", lambda _: "confinement needs Linux")
    attention = CURRICULUM.find("attention")
    mistake = attention.mistakes[0]
    path = tmp_path / "my-course" / f"{LESSON}.ipynb"
    write_notebook(path, LESSON, ANSWERS | {"attention": attention.source_with(mistake)})
    said = progress()
    assert f"{len(ANSWERS) - 1} of {len(ANSWERS)} exercises" in said
    assert (
        "✓ Exercise 1.2, softmax" in said
        and "Next: Exercise 1.4" in said
        and mistake.headline in said
    )
    write_notebook(path, LESSON, ANSWERS)
    said = progress()
    assert "○ Question 1.1: not answered" in said and "Next: Question 1.1" in said
    run_nothing(monkeypatch)
    assert progress("my-course") == progress(str(path.relative_to(tmp_path))) == said
    assert list(path.parent.iterdir()) == [path]


def test_it_says_what_a_grader_would_hold(progress, tmp_path):
    answer = "import absent\ndef softmax(scores):\n    return absent.weigh(scores)"
    write_notebook(tmp_path / "my-course" / f"{LESSON}.ipynb", LESSON, {"softmax": answer})
    assert (
        "! softmax would get no score until an instructor looks. It imports `absent`" in progress()
    )


def test_untouched_notebooks_are_not_run(progress, tmp_path, monkeypatch):
    for stem in CURRICULUM.stems:
        write_notebook(tmp_path / f"{stem}.ipynb", stem, {})
    run_nothing(monkeypatch)
    said = progress()
    assert said.count("not started") == len(CURRICULUM.stems)
    assert f"Next: Exercise 1.1 in {LESSON}.ipynb" in said


def test_a_renamed_notebook_counts_unless_the_lessons_own_is_there(progress, tmp_path):
    write_notebook(tmp_path / "first try.ipynb", LESSON, ANSWERS)
    (tmp_path / "Untitled.ipynb").write_text("{}", encoding="utf-8")
    assert f"◐ {LESSON}" in progress()
    write_notebook(tmp_path / f"{LESSON}.ipynb", LESSON, {})
    assert f"○ {LESSON}" in progress()


def test_bad_input_is_explained(progress, tmp_path):
    assert "does not exist" in progress("elsewhere", status=2)
    assert "none of the course's notebooks" in progress(status=2)
    (tmp_path / f"{LESSON}.ipynb").write_text('{"cel', encoding="utf-8")
    assert "could not be checked" in progress(status=1)
