"""`hint`, `solution` and drills, as learners type them."""

import pytest

from autograder import check, drill, hint, solution
from autograder.checking import hints
from autograder.checking.page import id_of
from autograder.exercises import CURRICULUM


@pytest.mark.parametrize(
    "typed", ["1.2", 1.2, "Exercise 1.2", "ex 01.2", " exercise 1,2: the mean", "ROW_MEAN", "E1.2"]
)
def test_an_exercise_is_found_by_its_number(toy, typed):
    assert id_of(typed) == "row_mean"


@pytest.mark.parametrize("typed", ["Question 1.1", "q1.1", "Q 1.1", "why-twice", "twice"])
def test_a_question_is_found_by_its_number(toy, typed):
    assert id_of(typed) == "why-twice"


def test_a_wrong_number_is_answered_with_the_right_ones(toy, capsys):
    hint("1.9")
    assert "Exercise 1.3, Question 1.1." in capsys.readouterr().out
    assert 'check("row_mean", row_mean)' in check("1.2", None).headline


def test_the_first_hint_is_not_the_one_on_the_page(toy, capsys):
    hints._given.clear()
    hint(1.2)
    said = capsys.readouterr().out
    assert "Sum over count." in said and "Add, then divide." not in said


def test_a_model_answer_stays_folded_where_the_notebook_cannot_be_read(toy, capsys):
    solution("Question 1.1")
    assert capsys.readouterr().out.startswith("<details><summary>Open this once you have written")


def test_a_drill_takes_lines_as_they_come():
    practice = drill("attention_row", 1)
    lines = practice.problem.solve()
    two = str(practice.check({"scores": lines["scores"]}, scaled=lines["scaled"]))
    assert "✗" not in two and "○ weights" in two and "fill in is `exponentials`" in two
    assert "Did you mean `scores`?" in str(practice.check(scoers=[1, 2, 3]))
    assert "[1, 0.0001, 7]" in practice.check(scores=[1, 0.0001, 7]).headline
    assert "Name each line" in practice.check([1, 2, 3]).headline
    assert "wrong line is `weights`" in practice.check(weights=[9, 9, 9]).headline
    circle = []
    circle.append(circle)
    assert "a list of 3 numbers" in practice.check(scores=circle).headline


def test_a_drills_answer_has_the_numbers_in_its_working(capsys):
    practice = drill("parameters", 1)
    practice.answer()
    up, down, total = (practice.problem.solve()[name] for name in ("up", "down", "total"))
    assert f"100 × ({up} + {down}) / {total}" in capsys.readouterr().out


def test_no_drill_hides_another_of_its_name():
    kinds = [each.id for lesson in CURRICULUM.lessons() for each in lesson.drills]
    assert len(set(kinds)) == len(kinds)
