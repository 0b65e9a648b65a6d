"""A lesson before the first core one changes nothing for those who skip it."""

import subprocess
import sys

import platformdirs

from autograder import drill
from autograder.cli import main
from autograder.exercises import CURRICULUM
from autograder.grading.sample_class import make_class, write_notebook
from autograder.workspace import lab

BEFORE, FIRST = "00_before_you_start", "01_attention_by_hand"


def test_the_defaults_are_the_first_core_lessons(tmp_path, monkeypatch, capsys):
    assert drill().kind.id == "attention_row"
    assert drill("broadcasting").kind.id == "broadcasting"
    assert [each.lesson for each in make_class(tmp_path / "class", 1)] == [FIRST]
    opened = []
    monkeypatch.setattr(lab, "open_lab", lambda folder, lesson, *_: opened.append(lesson))
    main(["start", str(tmp_path / "own")])
    assert f"begin with {BEFORE}.ipynb" in capsys.readouterr().out
    (tmp_path / "own" / f"{BEFORE}.ipynb").unlink()
    main(["start", str(tmp_path / "own")])
    assert opened == [FIRST, ""]


def test_progress_sends_only_those_who_are_in_it_there(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: tmp_path / ".cache")

    def said_after(lesson, *names):
        answers = {name: CURRICULUM.find(name).source for name in names}
        write_notebook(tmp_path / f"{lesson}.ipynb", lesson, answers)
        main(["progress", str(tmp_path)])
        return capsys.readouterr().out

    said_after(FIRST)
    said, core = said_after(BEFORE), map(CURRICULUM.lesson, CURRICULUM.core_stems)
    assert "Next: Exercise 1.1" in said and "not started (optional)" in said
    assert f"0 of {sum(len(lesson.exercises) for lesson in core)} exercises pass" in said
    assert "Next: Exercise 0.2" in said_after(BEFORE, "shapes_on_paper")
    assert "Next: Exercise 1.1" in said_after(FIRST, "softmax")


def test_its_references_stand_in_for_nothing_later_and_are_not_even_loaded():
    code = (
        "import sys; from autograder import check; check('gelu', lambda x: x); "
        "sys.exit(any('l00_' in name for name in sys.modules))"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
    loop, later = CURRICULUM.find("fit_letter_pairs"), CURRICULUM.find("training_loop")
    assert "LetterPairModel" in CURRICULUM.earlier_references(loop)
    assert "LetterPairModel" not in CURRICULUM.earlier_references(later)
    assert CURRICULUM.earlier_references(CURRICULUM.find("BlankPageGPT")) == {}
