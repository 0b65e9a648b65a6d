"""The tables and pages, from made-up results. test_course_cycle.py has the real ones."""

import math
from dataclasses import replace

import pytest
from nbconvert import HTMLExporter
from traitlets.config import Config

from autograder.checking.result import Comparison
from autograder.errors import UserError
from autograder.grading.course import open_course
from autograder.grading.nbgrader_plugins import configure
from autograder.grading.records.term import open_term
from autograder.integrations.nbgrader.formgrader import Formgrader
from tests.grading.terms import ONE, TWO, attention, notebook, table

HOSTILE = "<script>document.title='ran'</script><img src=x>"


def lines(instructor, name):
    return (instructor.out / name).read_text(encoding="utf-8-sig").splitlines()


def test_only_a_real_zero_is_written_as_zero(instructor):
    instructor.policy(
        "lessons.01_averages.points.mean_by_hand = 0\nlessons.01_averages.points.row_mean = 0"
    )
    files = {"a/1.ipynb": notebook(ONE, 4), "b/1.ipynb": notebook(ONE, 1, "Because.")}
    instructor.grade(files | {"e/1.ipynb": b"{"}, roster="id\na\nb\nc\nd\ne\n")
    instructor.runner.failure = "disk full"
    assert instructor.grade({"c/1.ipynb": notebook(ONE, 2)}).failed == 1
    assert [line for line in lines(instructor, "scores.csv") if "mean" not in line] == [
        "student,notebook,exercise,score,max_score,status",
        "a,01_averages,centre,4,4,passed",
        "a,01_averages,why-twice,0,2,not_started",
        "b,01_averages,centre,1,4,partial",
        "b,01_averages,why-twice,,2,pending",
        "c,01_averages,centre,,4,grader_failed",
        "c,01_averages,why-twice,,2,pending",
        "d,01_averages,centre,0,4,not_submitted",
        "d,01_averages,why-twice,0,2,not_submitted",
        "e,01_averages,centre,,4,needs_attention",
        "e,01_averages,why-twice,,2,needs_attention",
    ]
    assert lines(instructor, "grades.csv") == [
        "student,name,01_averages,total,max_total,pending,late_penalty,status",
        "a,,4,4,6,0,0,complete",
        "b,,1,1,6,2,0,pending",
        "c,,,,6,6,0,grader_failed",
        "d,,0,0,6,0,0,not_submitted",
        "e,,,,6,6,0,needs_attention",
    ]
    assert "disk full" in instructor.report() and "disk full" not in instructor.feedback("c")


def test_a_name_is_never_a_formula_and_keeps_its_commas_quotes_and_accents(instructor):
    names = ["=1+1", "+1", "-1", "@SUM(A1)"]
    roster = "id,name\n" + "".join(f"={n},{name}\n" for n, name in enumerate(names))
    instructor.grade({"élève/1.ipynb": notebook()}, roster=roster + 'élève,"Élève, ""Zéro"" 学生"')
    found = [(row["student"], row["name"]) for row in table(instructor.out / "grades.csv")]
    assert found[:4] == [(f"'={n}", f"'{name}") for n, name in enumerate(names)]
    assert found[4] == ("élève", 'Élève, "Zéro" 学生')
    assert lines(instructor, "scores.csv")[1].startswith("'=0,")


def test_feedback_has_every_lesson_even_after_the_cache_is_damaged(instructor):
    instructor.grade({"a/1.ipynb": notebook(ONE, 1)})
    (instructor.out / ".cache/memo.db").write_bytes(b"damaged" * 999)
    instructor.grade({"a/2.ipynb": notebook(TWO, 2)})
    assert "quarters = 1" in instructor.feedback("a") and "quarters = 2" in instructor.feedback("a")


def test_the_report_counts_mistakes_and_names_an_unknown_learner(instructor):
    instructor.policy("lessons.01_averages.due = 2030-01-01\nextensions.nobody = 1")
    files = {f"{user}/1.ipynb": notebook(ONE, n) for user, n in zip("abc", (3, 1, 1), strict=True)}
    assert "'nobody'" in attention(instructor.grade(files))[0]
    report = instructor.report()
    assert report.index("short-by-3") < report.index("short-by-1")


def test_a_mistake_is_not_worded_as_one_learner_was_told_it(instructor, monkeypatch):
    plain, told = instructor.runner.result, iter(range(99))
    monkeypatch.setattr(
        instructor.runner, "result", lambda *e: replace(plain(*e), headline=f"Line {next(told)}.")
    )
    instructor.grade({f"{who}/1.ipynb": notebook(ONE, 1, note=who) for who in "abc"})
    instructor.mark("c", "centre", 4)
    instructor.grade()
    assert "<code>short-by-3</code>, in 2 wordings</summary>" in instructor.report()


def test_only_the_formgrader_shows_the_guide_and_it_comes_first(instructor):
    instructor.grade({"a/1.ipynb": notebook(ONE, 1, "My answer.")})
    path, config = instructor.course / f"autograded/a/{ONE}/{ONE}.ipynb", Config()
    configure(config, instructor.course)
    exporter = HTMLExporter(config=config, template_name="basic")
    shown, _ = exporter.from_filename(path, {"notebook_id": ONE, "submission_id": "1"})
    parts = ("a row twice do?", "One point for the reason", "My answer.", "Exercise 1.1")
    assert sorted(parts, key=shown.index) == list(parts)
    assert "One point" not in exporter.from_filename(path)[0] + path.read_text("utf-8")


def test_a_learners_text_stays_text_in_both_pages(instructor, browser):
    files = {f"a#b c/{HOSTILE.replace('/', '')}.ipynb": notebook(ONE, 1, HOSTILE, note=HOSTILE)}
    instructor.grade(files, roster=f"id,name\na#b c,{HOSTILE}\n")
    with browser.new_page() as page:
        page.goto((instructor.out / "report.html").as_uri())
        for name in ("Class report", f"Feedback for {HOSTILE}"):
            if name != "Class report":
                page.locator("#roll a").click()
            assert page.title() == name
            assert page.locator("img, link").count() == 0
            assert page.locator("script").count() == (name == "Class report")
            assert "<img src=x>" in page.locator("body").text_content()


def test_values_that_json_has_no_word_for_are_stored(instructor, monkeypatch):
    odd = Comparison(("rows", "columns"), ((1.0, 0.0),), ((math.nan, -math.inf),))
    plain = instructor.runner.result
    monkeypatch.setattr(
        instructor.runner,
        "result",
        lambda *given: replace(plain(*given), comparison=odd, printed="half a pair: \ud800"),
    )
    instructor.grade({"a/1.ipynb": notebook(ONE, 1)})
    with open_term(instructor.out, None, Formgrader()) as term:
        ((first, second),) = term.assessment(term.attempts[1]).result("centre").comparison.theirs
    assert math.isnan(first) and second == -math.inf


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("index.json", '{"format": 3, "data": {}}', "later release"),
        ("index.json", '{"format": 1, "data": {"runs": 3}}', "is damaged"),
        ("term.db", "not a database" * 99, "is damaged"),
        ("term.db", None, "is missing"),
    ],
    ids=["later", "index", "database", "no database"],
)
def test_a_later_or_damaged_folder_is_refused(instructor, file, content, message):
    instructor.grade({"a/1.ipynb": notebook(ONE, 1)})
    path = instructor.out / "records" / file
    path.write_text(content, encoding="utf-8") if content else path.unlink()
    with pytest.raises(UserError, match=message):
        instructor.grade()
    assert instructor.scores() == {"a": 1}


def test_each_output_folder_keeps_its_own_secret(tmp_path):
    first, again, other = (open_course(None, tmp_path / name).secret for name in "aab")
    assert first == again != other
