"""The output folder, from made-up results. test_course_cycle.py has the real ones."""

import csv
import json
import math
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest

from autograder.checking.result import Comparison, Mark, Result
from autograder.errors import UserError
from autograder.grading.course import Course, open_course
from autograder.grading.model import Graded, Learner, Notice, Submission
from autograder.grading.policy import Late, LessonRules, Policy
from autograder.grading.records import open_records, read_grades
from autograder.grading.records.archive import read_index, read_record
from autograder.masters import Master
from autograder.work import Work

ONE = Master("01_first", (), {"softmax": 2}, {"why-scale": 1}, Path())
TWO = Master("02_second", (), {"softmax": 2}, {}, Path())
COURSE = Course(None, "the-secret", Policy(), {master.stem: master for master in (ONE, TWO)})
HOSTILE = "<script>document.title='ran'</script><img src=x>"


def graded(student, score=2, lesson=ONE.stem, written="", mistake=None, failure="", **sent):
    marks = (Mark("shape", 1, score > 0), Mark("values", 1, score > 1))
    result = Result("softmax", marks, mistake=mistake, headline=f"Headline of {mistake}.")
    work = Work(lesson, (), {"softmax": f"x = {score}"}, {"why-scale": written} if written else {})
    learner = student if isinstance(student, Learner) else Learner(student)
    submission = Submission(learner, lesson, "work.ipynb", Path(), **sent)
    return Graded(submission, work, () if failure else (result,), failure=failure)


def record(out, *results, learners=(), notices=(), source="in", course=COURSE):
    with open_records(out, course, learners, notices, out / source) as records:
        for each in results:
            records.add(each)
    return records.summary


def lines(out, name):
    return (out / name).read_text(encoding="utf-8-sig").splitlines()


def totals(out):
    return {row["student"]: row["total"] for row in csv.DictReader(lines(out, "grades.csv"))}


def test_only_a_real_zero_is_written_as_zero(tmp_path):
    record(
        tmp_path,
        graded("c", failure="disk full"),
        graded("b", 1, written="Because."),
        graded("a"),
        learners=[Learner("d"), Learner("e")],
        notices=[Notice("Not JSON.", "e", file="e.ipynb", needs_attention=True)],
    )
    assert lines(tmp_path, "scores.csv") == [
        "student,notebook,exercise,score,max_score,status",
        "a,01_first,softmax,2,2,passed",
        "a,01_first,why-scale,0,1,not_started",
        "b,01_first,softmax,1,2,partial",
        "b,01_first,why-scale,,1,pending",
        "c,01_first,softmax,,2,grader_failed",
        "c,01_first,why-scale,,1,pending",
        "d,01_first,softmax,0,2,not_submitted",
        "d,01_first,why-scale,0,1,not_submitted",
        "e,01_first,softmax,,2,needs_attention",
        "e,01_first,why-scale,,1,needs_attention",
    ]
    assert lines(tmp_path, "grades.csv") == [
        "student,name,01_first,total,max_total,pending,late_penalty,status",
        "a,,2,2,3,0,0,complete",
        "b,,1,1,3,1,0,pending",
        "c,,,,3,3,0,grader_failed",
        "d,,0,0,3,0,0,not_submitted",
        "e,,,,3,3,0,needs_attention",
    ]
    assert "disk full" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "disk full" not in (tmp_path / "feedback/c.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1"])
def test_a_name_is_never_a_formula(tmp_path, name):
    record(tmp_path, graded(Learner("=a", name)))
    assert list(csv.reader(lines(tmp_path, "grades.csv")))[1][:2] == ["'=a", f"'{name}"]
    assert lines(tmp_path, "scores.csv")[1].startswith("'=a,")


def test_commas_quotes_and_accents_survive(tmp_path):
    name = 'Élève, "Zéro" 学生'
    record(tmp_path, graded(Learner("élève", name)))
    assert list(csv.reader(lines(tmp_path, "grades.csv")))[1][:2] == ["élève", name]


@pytest.mark.parametrize("source", ["in", "other"])
def test_a_run_for_another_lesson_loses_nothing(tmp_path, source):
    record(tmp_path, graded("a"), graded("b", 1), notices=[Notice("Kept.", "a", ONE.stem)])
    summary = record(tmp_path, graded("a", 1, TWO.stem), graded("c", 2, TWO.stem), source=source)
    assert totals(tmp_path) == {"a": "3", "b": "1", "c": "2"}
    assert [notice.message for notice in summary.notices] == ["Kept."]
    page = (tmp_path / "feedback/a.html").read_text(encoding="utf-8")
    assert "x = 2" in page and "x = 1" in page


def test_work_that_is_gone_leaves_no_feedback_and_is_reported(tmp_path):
    record(tmp_path, graded("a"), graded("b"))
    (tmp_path / "feedback/notes.html").write_text("mine", encoding="utf-8")
    summary = record(tmp_path, graded("a", 1))
    assert totals(tmp_path) == {"a": "1"}
    assert {path.name for path in (tmp_path / "feedback").iterdir()} == {"a.html", "notes.html"}
    assert [notice.student for notice in summary.attention] == ["b"]


def test_a_separate_resubmission_counts_even_after_the_first_download_is_graded_again(tmp_path):
    unreadable = Notice("Not JSON.", "c", file="c.ipynb", needs_attention=True)
    first = (graded("a", 0), graded("b", 1))
    record(tmp_path, *first, learners=[Learner("c")], notices=[unreadable])
    assert not record(tmp_path, graded("a"), graded("c"), source="late").attention
    assert totals(tmp_path) == {"a": "2", "b": "1", "c": "2"}
    record(tmp_path, *first, learners=[Learner("c")], notices=[unreadable])
    assert totals(tmp_path) == {"a": "2", "b": "1", "c": "2"}


def test_of_two_timed_submissions_the_later_counts(tmp_path):
    record(tmp_path, graded("a", 1, submitted_at=datetime(2030, 1, 2)), source="late")
    record(tmp_path, graded("a", 2, submitted_at=datetime(2030, 1, 1)))
    assert totals(tmp_path) == {"a": "1"}


def test_an_interrupted_run_leaves_the_last_tables_whole(tmp_path):
    record(tmp_path, graded("a"))
    with pytest.raises(KeyboardInterrupt), open_records(tmp_path, COURSE, (), ()) as records:
        records.add(graded("b"))
        raise KeyboardInterrupt
    assert totals(tmp_path) == {"a": "2"}
    assert not list(tmp_path.rglob("*.part"))


def test_the_report_counts_mistakes_and_says_what_lateness_is_unknown(tmp_path):
    due = datetime(2030, 1, 1, tzinfo=UTC)
    rules = {ONE.stem: LessonRules(due=due)}
    policy = Policy(UTC, Late(50), rules, extended={("nobody", ONE.stem): due})
    summary = record(
        tmp_path,
        graded("a", 1, mistake="rare", marked_late=True),
        graded("b", 0, mistake="common"),
        graded("c", 1, mistake="common", submitted_at=datetime(2030, 1, 1, 9)),
        graded("d", 2, written="Because."),
        course=replace(COURSE, policy=policy),
    )
    assert [(m.id, m.students) for m in summary.mistakes] == [
        ("common", ["b", "c"]),
        ("rare", ["a"]),
    ]
    assert summary.hardest[0].mean == 0.5
    assert summary.lessons[ONE.stem].bands == [1, 0, 0, 2, 0, 0, 0, 0, 0, 1]
    assert totals(tmp_path) == {"a": "1", "b": "0", "c": "0.5", "d": "2"}
    attention = " ".join(notice.message for notice in summary.attention)
    assert "'nobody'" in attention and "gives no time" in attention and "to mark" in attention


def test_a_learners_text_stays_text_in_both_pages(tmp_path, browser):
    each = graded(Learner("a#b c", HOSTILE), 1, written=HOSTILE, mistake=HOSTILE)
    work = replace(each.work, answers={"softmax": HOSTILE}, repairs=(HOSTILE,))
    record(tmp_path, replace(each, work=work), notices=[Notice(HOSTILE, file=HOSTILE)])
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    for name in ("Class report", f"Feedback for {HOSTILE}"):
        if name != "Class report":
            page.locator("td > a", has_text="a#b c").click()
        assert page.title() == name
        assert page.locator("script, img, link").count() == 0
        assert page.locator("body").text_content().count(HOSTILE) >= 3
    page.close()


def test_values_that_json_has_no_word_for_are_stored(tmp_path):
    each = graded("a", 1, written="half a pair: \ud800")
    odd = Comparison(("rows", "columns"), ((1.0, 0.0),), ((math.nan, -math.inf),))
    record(tmp_path, replace(each, results=(replace(each.results[0], comparison=odd),)))
    ((first, second),) = read_record(tmp_path, "a", ONE.stem).results[0].comparison.theirs
    assert math.isnan(first) and second == -math.inf


def write(path, data, version=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"format": version, "data": data}), encoding="utf-8")


def test_a_folder_in_format_1_opens(tmp_path):
    """Folders like this one exist, so a release that fails here needs a migration."""
    lesson = "01_attention_by_hand"
    learner = {"id": "a", "name": "Learner A", "system": "canvas", "system_id": "7"}
    run = {"source": "../in", "lessons": [lesson], "learners": [learner], "notices": []}
    marks = [{"name": "values", "points": 1, "passed": True}]
    stored = {
        "learner": learner,
        "work": {"lesson": lesson, "program": [], "answers": {"softmax": "x"}, "written": {}},
        "results": [{"exercise": "softmax", "marks": marks}],
        "submitted_at": "2030-01-01T09:00:00Z",
    }
    write(tmp_path / "secret.json", {"secret": "abc"})
    write(tmp_path / "records/index.json", {"runs": [run], "course": []})
    write(tmp_path / f"records/{lesson}/a.json", stored)
    assert open_course(None, tmp_path).secret == "abc"
    (grades,) = read_grades(tmp_path).learners
    total = grades.lessons[lesson].total
    assert grades.learner.system_id == "7"
    assert total.scores["softmax"] == total.points["softmax"] > 0


@pytest.mark.parametrize(("version", "message"), [(2, "later release"), (1, "is damaged")])
def test_a_later_or_damaged_folder_is_refused(tmp_path, version, message):
    write(tmp_path / "records/index.json", {"runs": 3}, version)
    with pytest.raises(UserError, match=message):
        read_index(tmp_path)


def test_each_output_folder_keeps_its_own_secret(tmp_path):
    first, again, other = (open_course(None, tmp_path / name).secret for name in "aab")
    assert first == again != other
