"""Sections with their own deadlines and required exercises."""

import tomllib

import pytest

from autograder.cli import main
from autograder.course_folder.policy_text import policy_text
from autograder.errors import UserError
from autograder.grading.course import read_course
from tests.grading.terms import ONE, TWO, attention, notebook, table

ROSTER = "id,Section\n1,Day\n2,EVENING\n3,Lectures and Evening\n4,Evening\n"
POLICY = f"""
late.percent_per_day = 25
lessons.{ONE}.due = 2020-01-10
extensions.3 = 2
handed_in = {{1.01 = 2020-01-14, 2.01 = 2020-01-14, 3.01 = 2020-01-14, 4.01 = 2020-01-14}}
[sections.evening.lessons]
01.due = 2020-01-12
01.required = ["Centre"]
02.counts = false
[sections.resit]
learners = [4]
lessons.01.due = 2020-01-13
"""


@pytest.fixture
def sections(instructor):
    instructor.policy(POLICY)
    instructor.grade({f"{who}/1.ipynb": notebook(ONE, 4) for who in "1234"}, roster=ROSTER)
    return instructor


def test_each_section_has_its_own_due_date_and_points(sections):
    sections.grade({f"{who}/2.ipynb": notebook(TWO, 4) for who in "1234"}, roster="id\n1\n2\n3\n4")
    assert sections.scores() == {"1": 0, "2": 2, "3": 4, "4": 3}
    assert sections.scores(TWO) == {"1": 4, "2": None, "3": None, "4": 4}
    assert sections.scores("max_total")["2"] == 4 < sections.scores("max_total")["1"]
    policy = read_course(sections.course).policy  # as nbgrader and Gradescope read it
    assert [policy.due(who, ONE).day for who in "1234"] == [10, 12, 14, 13]


def test_an_export_scales_each_learner_from_their_own_points(sections):
    book, filled = sections.folder / "book.csv", sections.folder / "filled.csv"
    rows = "Student,ID,Section,Lesson 1 (7)\nPoints Possible,,,100\nB,2,E,\nC,3,E,\n"
    book.write_text(rows, encoding="utf-8")
    assert main(["export", "canvas", str(sections.out), str(book), "--to", str(filled)]) == 0
    assert [row["Lesson 1 (7)"] for row in table(filled)][-2:] == ["50.00", "100.00"]


def test_an_empty_section_and_a_learner_in_two_need_attention(sections):
    sections.policy("[sections.Day]\n[sections.Evening]\n[sections.Nihgt]\nlearners = ['9']")
    said = " ".join(attention(sections.grade(roster="id,section\n1,Day\n1,Evening\n2,Evening")))
    assert "'Nihgt', but no learner" in said and "in Day and Evening" in said and "'9'" in said


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sections.a.lessons.01.required = ['center']", "Did you mean centre"),
        ("sections.a.learners = 'x'", "should be a list"),
        ("sections.a.learners = ['x']\nsections.b.learners = ['x']", "also in a"),
        ("sections.a.lessons.01 = {required = [], total = 5}", "nothing to scale"),
    ],
)
def test_a_mistake_in_a_section_is_named(instructor, text, cause):
    instructor.policy(text)
    with pytest.raises(UserError, match=cause):
        read_course(instructor.course)


def test_next_years_policy_has_the_sections_without_their_learners(instructor):
    text = policy_text(read_course(instructor.course).masters, POLICY, days_later=7)
    sections = tomllib.loads(text)["sections"]
    assert sections["evening"]["lessons"][ONE]["required"] == ["Centre"]
    assert list(sections["resit"]) == ["lessons"]
    assert sections["resit"]["lessons"][ONE]["due"].day == 20
