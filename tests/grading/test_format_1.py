"""Course and output folders that release 0.1.0 made: see format_1/make.py."""

import json
import tarfile
from pathlib import Path

import pytest

from autograder.cli import main
from autograder.grading.records import format_1
from autograder.grading.records.grades import read_grades
from autograder.integrations.nbgrader.formgrader import Formgrader
from autograder.sandbox import confinement
from tests.grading.terms import Instructor, table

confined = pytest.mark.skipif(
    bool(confinement.unavailable("landlock")), reason="this machine cannot confine code"
)
ONE, WHY = "01_attention_by_hand", "why-scaling"


@pytest.fixture
def old(tmp_path):
    with tarfile.open(Path(__file__).with_name("format_1") / "folders.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def as_released(out):
    """The release's own scores.csv, with the mark that was entered after it was written."""
    rows = table(out / "scores.csv")
    for row in rows:
        if (row["student"], row["exercise"]) == ("bkim", WHY):
            row |= {"score": "0.5", "status": "marked"}
    return rows


def worth_something(rows):
    return [row for row in rows if row["max_score"] != "0"]


def grade(*words):
    assert main(["grade", *map(str, words)]) == 0


@pytest.mark.parametrize("name", ["out", "plain"])
def test_export_finds_every_score_without_running_anything(old, name):
    expected = {
        (row["student"], row["exercise"]): (row["score"], row["status"])
        for row in as_released(old / name)
    }
    found = {
        (each.learner.id, item): ("" if score is None else f"{score:g}", lesson.statuses[item])
        for each in read_grades(old / name, None, Formgrader()).learners
        for lesson in each.lessons.values()
        for item, score in lesson.total.scores.items()
        if lesson.total.points[item]
    }
    assert found == expected
    assert json.loads((old / name / "records/index.json").read_bytes())["format"] == 2
    assert list((old / name / "records/format-1" / ONE).glob("*.json"))


@confined
def test_recovered_work_and_then_the_downloads_again_move_no_score(old, capsys):
    out, expected = old / "out", as_released(old / "out")
    totals = {row["student"]: row["late_penalty"] for row in table(out / "grades.csv")}
    for given in ([], [old / "week1.zip"], [old / "late.zip", "--roster", old / "roster.csv"]):
        grade(*given, "--out", out)
        assert table(out / "scores.csv") == expected
        said = capsys.readouterr().out
        assert "Scores that moved: 0" in said and "stayed with" not in said
        assert "cdoe: " in said and "may have changed after you marked it" in said
    assert float(table(out / "grades.csv")[1]["late_penalty"]) > float(totals["bkim"]) > 0
    instructor = Instructor(old)
    assert "Well put." in instructor.feedback("alee") and "Use exp." in instructor.feedback("bkim")
    shown = old / f"course/autograded/alee/{ONE}/{ONE}.ipynb"
    assert "data:image/png" in shown.read_text(encoding="utf-8")


@confined
def test_a_folder_with_no_course_takes_its_download_again(old):
    expected = as_released(old / "plain")
    grade(old / "moodle.zip", "--out", old / "plain")
    assert worth_something(table(old / "plain/scores.csv")) == expected


def test_work_that_cannot_be_recovered_keeps_its_results_and_is_listed(old):
    path = old / f"out/records/{ONE}/alee.json"
    record = json.loads(path.read_bytes())
    record["data"]["work"]["answers"]["softmax"] = "def another_name(x):\n    return x"
    path.write_text(json.dumps(record), encoding="utf-8")
    instructor = Instructor(old)
    before = instructor.scores(ONE)["alee"]
    published = instructor.grade()  # whose runner gives nothing for real answers
    assert instructor.scores(ONE)["alee"] == before
    assert any("cannot be run again" in each.message for each in published.attention)
    assert "another_name" in (old / f"course/autograded/alee/{ONE}/{ONE}.ipynb").read_text("utf-8")
    assert {each.student for each in published.moves} == {"alee", "bkim", "cdoe"}


@pytest.mark.parametrize("step", ["_add_notices", "put_away"])
def test_a_migration_that_is_stopped_is_done_once_by_the_next_run(old, monkeypatch, step):
    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(format_1, step, stop)
        assert main(["attempts", "--out", str(old / "out")]) == 130
    alee = read_grades(old / "out", None, Formgrader()).learners[0]
    assert alee.score == Instructor(old).scores("total")["alee"]


def test_a_question_that_an_upgrade_adds_to_a_built_in_lesson_is_worth_nothing(old):
    path = old / "plain/scores.csv"
    lines = path.read_text(encoding="utf-8").splitlines()
    path.write_text("\n".join(line for line in lines if WHY not in line), encoding="utf-8")
    ann = read_grades(old / "plain", None, Formgrader()).learners[0]
    assert (ann.score, ann.status, ann.sum_of("max_score")) == (6, "complete", 12.5)
