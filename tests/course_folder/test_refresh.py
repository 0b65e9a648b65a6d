import json
import shutil
import subprocess
import sys
import tomllib
from datetime import date, datetime
from pathlib import Path

import nbformat
import pytest

from autograder.course_folder.merge import as_given
from autograder.grading.course import read_course, read_secret
from tests.course_folder.folders import (
    FIRST,
    SECOND,
    editing,
    gradebook,
    handed,
    marked_cell,
    place,
    run,
    snapshot,
    source,
    texts,
    wheel_files,
)

QUESTION = marked_cell("Since it is linear.", "why-linear", "markdown", 3, solution=True)


def mark(course):
    with gradebook(course) as book:
        book.add_student("ann")
        book.add_submission(FIRST, "ann")
        book.find_grade("why-twice", FIRST, FIRST, "ann").manual_score = 1.5
        book.find_comment("why-twice", FIRST, FIRST, "ann").manual_comment = "Say why."
        book.db.commit()


def marks(course):
    with gradebook(course) as book:
        work = book.find_submission_notebook(FIRST, FIRST, "ann")
        comments = [each.manual_comment for each in work.comments if each.manual_comment]
        return work.score, work.max_score, comments


def reword(path, old, new):
    with editing(path) as cells:
        cell = cells[place(cells, old)]
        cell.source = cell.source.replace(old, new)
        if "installed" in path.parts and "nbgrader" not in cell.metadata:
            cell.id += "0"


def test_a_refresh_with_nothing_to_do_changes_nothing(course, capsys):
    before = snapshot(course)
    run("refresh", course)
    assert snapshot(course) == before and "is unchanged" in capsys.readouterr().out


@pytest.mark.parametrize("command", ["refresh", "generate_assignment"])
def test_an_edit_after_marking_reaches_the_handout_and_keeps_the_marks(course, command):
    mark(course)
    score, out_of, comments = marks(course)
    reword(source(course), "What does centring", "What would centring")
    with editing(source(course)) as cells:
        cells.append(QUESTION)
    if command == "refresh":
        run("refresh", course)
    else:
        words = [sys.executable, "-m", "nbgrader", command, FIRST, "--force"]
        subprocess.run(words, cwd=course, check=True, capture_output=True)
    assert marks(course) == (score, out_of + 3, comments) == (1.5, out_of + 3, ["Say why."])
    with gradebook(course) as book:
        assert book.find_grade("why-linear", FIRST, FIRST, "ann").needs_manual_grade
    text = handed(course).read_bytes()
    assert b"What would centring" in text and b"Since it is" not in text and b"unedited" not in text
    assert text == (course / "release" / FIRST / f"{FIRST}.ipynb").read_bytes()
    assert text == wheel_files(course)[f"autograder/_materials/notebooks/{FIRST}.ipynb"]


def test_the_marks_of_a_removed_question_return_with_it(course, capsys):
    mark(course)
    before, kept = marks(course), source(course).read_bytes()
    with editing(source(course)) as cells:
        del cells[place(cells, "why-twice")]
    run("refresh", course)
    assert marks(course) == (0, before[1] - 2, []) and "lost why-twice" in capsys.readouterr().out
    source(course).write_bytes(kept)
    run("refresh", course)
    assert marks(course) == before


@pytest.mark.parametrize("from_the_first_release", [False, True])
def test_an_upgrade_keeps_edits_and_tells_of_conflicts(
    course, installed, capsys, from_the_first_release
):
    lesson = installed / f"{FIRST}.ipynb"
    if from_the_first_release:
        (course / "contents.json").unlink()
        shutil.copy(lesson, source(course))
        known = {FIRST: as_given(nbformat.read(lesson, 4).cells), SECOND: []}
        (installed / "first_release.json").write_text(json.dumps(known))
    reword(source(course), "on paper", "in class")
    reword(source(course), "Move each row", "Push each row")
    with editing(source(course)) as cells:
        cells.insert(place(cells, "check-row_mean") + 1, nbformat.v4.new_markdown_cell("A break."))
    reword(lesson, "Move each row", "Shift each row")
    reword(lesson, "Now let torch", "Have torch")
    reword(lesson, "One point for the reason", "One point for the cause")
    run("refresh", course)
    cells = texts(source(course))
    for words in ("in class", "Push each row", "Have torch", "for the cause"):
        assert sum(words in cell for cell in cells) == 1
    assert not any("Shift each" in cell or "Now let" in cell for cell in cells)
    assert cells[cells.index("A break.") - 1].startswith('check("row_mean"')
    assert capsys.readouterr().out.count("Conflict") == 1
    assert "Shift each" in (course / "conflicts" / f"{FIRST}.ipynb").read_text()
    before = snapshot(course)
    run("refresh", course)
    assert snapshot(course) == before


def test_a_file_beside_a_lesson_is_handed_out_until_it_is_deleted(course):
    data = source(course).with_name("words.txt")
    data.write_text("a b")
    shutil.copy(source(course), source(course).with_name(f"{FIRST}-Copy1.ipynb"))
    run("refresh", course)
    assert (course / "handout" / "words.txt").exists() and not list(course.glob("[hr]*/**/*Copy1*"))
    data.unlink()
    run("refresh", course)
    assert not list(course.rglob("words.txt"))


def test_a_save_during_a_refresh_is_not_overwritten(course, monkeypatch):
    def save(*_):
        reword(source(course), "on paper", "in class")

    monkeypatch.setattr("autograder.course_folder.refresh.write_handout", save)
    run("refresh", course, status=2)
    assert "in class" in source(course).read_text()


def test_chosen_lessons_stay_chosen(toy_module, tmp_path, capsys):
    course = tmp_path / "course"
    run("new-course", course, "--lessons", "2-1", status=2)
    run("new-course", course, "--lessons", "9", status=2)
    assert "no lesson '9'" in capsys.readouterr().err and not course.exists()
    run("new-course", course, "--lessons", "2")
    run("refresh", course)
    assert [*read_course(course).masters] == [SECOND] and not handed(course).exists()
    assert not any(f"{FIRST}.ipynb" in name for name in wheel_files(course))
    run("refresh", course, "--add", "01")
    assert handed(course).exists()


def test_a_new_lesson_joins_a_whole_course_and_a_deleted_one_stays_out(course):
    shutil.rmtree(source(course, SECOND).parent)
    (course / "policy.toml").write_text("")
    run("refresh", course)
    assert not source(course, SECOND).exists() and not handed(course, SECOND).exists()
    contents = course / "contents.json"
    contents.write_text(contents.read_text().replace(f', "{SECOND}"]', "]"))
    run("refresh", course)
    assert handed(course, SECOND).exists()


@pytest.mark.parametrize(
    "cell, cause",
    [
        (marked_cell("### BEGIN SOLUTION\nx = 1", "mine", solution=True), "no end solution"),
        (nbformat.v4.new_code_cell("### BEGIN SOLUTION\n1\n### END SOLUTION"), "non-solution"),
        (marked_cell("Again.", "why-twice", "markdown", 1, solution=True), "why-twice"),
    ],
)
def test_a_notebook_that_cannot_be_released_changes_nothing(course, capsys, cell, cause):
    reword(source(course), "on paper", "in class")
    with editing(source(course, SECOND if "SOLUTION" in cell.source else FIRST)) as cells:
        cells.append(cell)
    before = snapshot(course)
    run("refresh", course, status=2)
    assert cause in capsys.readouterr().err and snapshot(course) == before


@pytest.mark.parametrize("moves", range(3))
def test_after_a_kill_grading_waits_and_a_refresh_finishes(course, monkeypatch, capsys, moves):
    mark(course)
    with editing(source(course)) as cells:
        cells.append(QUESTION)
    whole = shutil.copytree(course, course.with_name("whole"))
    run("refresh", whole)
    move, left = Path.replace, iter(range(moves))

    def move_or_die(path, target):
        if ".refresh-draft" not in target.parts and next(left, None) is None:
            raise KeyboardInterrupt
        return move(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", move_or_die)
        run("refresh", course, status=130)
    run("export", "gradescope", "01", "--course", course, "--to", course / "g.zip", status=2)
    assert "did not finish" in capsys.readouterr().err
    run("refresh", course)
    assert snapshot(course)[0] == snapshot(whole)[0] and marks(course) == marks(whole)


def test_next_years_course_has_the_edits_and_rules_and_no_learner(course, tmp_path):
    mark(course)
    reword(source(course), "on paper", "in class")
    (course / "policy.toml").write_text(
        'time_zone = "Europe/London"\n[late]\npercent_per_day = 10\n'
        '[extensions]\n"ann".01 = 3  # ann was ill\n'
        '[lessons.01]\ndue = "2030-01-31 17:00"\npoints.centre = 0\n'
        "[lessons.02]\ndue = 2030-02-07\ncounts = false\n"
    )
    for name, options in {"dated": ["--days-later", "364"], "undated": []}.items():
        later = tmp_path / name
        run("new-course", later, "--from", course, *options)
        assert read_secret(later) != read_secret(course)
        assert texts(handed(later)) != texts(handed(course))
        assert texts(source(later)) == texts(source(course))
        with gradebook(later) as book:
            assert book.students == []
        text = (later / "policy.toml").read_text()
        policy, rules = read_course(later).policy, tomllib.loads(text)["lessons"]
        assert "ann" not in text and policy.late.percent_per_day == 10
        assert rules[FIRST]["points"] == {"centre": 0} and rules[SECOND]["counts"] is False
        dates = [datetime(2031, 1, 30, 17), date(2031, 2, 6)] if options else [None, None]
        assert [each.get("due") for each in rules.values()] == dates
