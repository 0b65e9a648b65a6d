"""Week after week into one output folder: which attempt counts, and what the instructor is told."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from autograder.cli import main
from autograder.errors import UserError
from autograder.grading.run import standard
from tests.grading.notebooks import write_folder
from tests.grading.terms import ONE, TWO, attention, notebook

LATE = """
late.percent_per_day = 25
lessons.01_averages.due = 2030-01-10 12:00:00
"""


def canvas(user, upload, late=False):
    return f"{user}_{'LATE_' * late}{ord(user[0])}_{upload}_work.ipynb"


def blackboard(user, day, file="work"):
    return f"Week_{user}_attempt_2030-01-{day:02}-09-00-00_{file}.ipynb"


def week(lesson, **quarters):
    return {f"{user}/work.ipynb": notebook(lesson, each) for user, each in quarters.items()}


@pytest.fixture
def week_1(instructor):
    instructor.grade(week(ONE, a=4, b=3, c=2))
    return instructor


def test_a_wrong_upload_in_week_2_costs_nobody_week_1(week_1):
    files = week(TWO, a=1, b=2) | week(ONE, c=2)
    for _ in range(2):
        published = week_1.grade(files)
        assert week_1.scores(ONE) == {"a": 4, "b": 3, "c": 2}
        assert week_1.scores(TWO) == {"a": 1, "b": 2, "c": 0}
        assert not published.moves
        (notice,) = attention(published)
        assert f"no notebook of {TWO}" in notice


@pytest.mark.parametrize(("stray", "is_urgent"), [(None, False), (2, False), (4, True)])
def test_a_stray_changes_no_score(week_1, stray, is_urgent):
    published = week_1.grade(week(TWO, a=1, b=2, c=3) | {"c/old.ipynb": notebook(ONE, stray)})
    assert week_1.scores(ONE) == {"a": 4, "b": 3, "c": 2}
    assert bool(attention(published)) == is_urgent
    assert "c/old.ipynb, came with the work for 02_layers" in week_1.report()


def test_a_stray_is_accepted_and_that_is_undone(week_1, capsys):
    week_1.grade(week(TWO, a=1, b=2, c=3) | {"c/old.ipynb": notebook(ONE, 4)})
    assert main(["attempts", "C", "--out", str(week_1.out), "--lesson", "1"]) == 0
    listed = capsys.readouterr().out
    assert "COUNTS" in listed and "decide accept 6" in listed and "b/work" not in listed
    week_1.decide("accept", 6)
    assert "c, 01_averages: 2 -> 4: attempt 6" in capsys.readouterr().out
    week_1.decide("undo")
    assert week_1.scores()["c"] == 2
    assert "decide accept 6</code>: 1" in week_1.report()


def test_an_identical_copy_keeps_its_first_time(instructor):
    instructor.policy(LATE)
    instructor.grade({blackboard(user, 9): notebook(ONE, 4) for user in "abc"})
    again = {blackboard("a", 12): notebook(ONE, 4) + b"\n", blackboard("b", 12): notebook(ONE, 3)}
    instructor.grade(again)
    assert instructor.scores() == {"a": 4, "b": 1.5, "c": 4}
    files = {blackboard(user, 17): notebook(TWO, 4) for user in "abc"}
    instructor.grade(files | {blackboard("c", 17, "old"): notebook(ONE, 4)})
    assert instructor.scores() == {"a": 4, "b": 1.5, "c": 4}


@pytest.mark.parametrize("alone", [False, True])
def test_a_lesson_that_was_never_set_joins_no_total(week_1, alone):
    before = week_1.scores("max_total")
    published = week_1.grade(({} if alone else week(ONE, a=4, b=3)) | week(TWO, c=4))
    assert week_1.scores("max_total") == before and week_1.scores()["c"] == 2
    assert "decide accept" in attention(published, "c")[0]
    assert week_1.grade(week(TWO, c=4), lesson="2").new_lessons == (TWO,)


def test_zipped_workspaces_set_only_the_lesson_that_was_worked(instructor):
    instructor.grade(week(ONE, a=4, b=3) | {f"{user}/next.ipynb": notebook(TWO) for user in "ab"})
    assert TWO not in (instructor.out / "grades.csv").read_text(encoding="utf-8")


def test_a_plain_folder_may_gather_a_whole_term(instructor):
    files = week(ONE, a=4, b=3, c=2, d=1, e=1)
    instructor.grade(files | {f"{user}/2.ipynb": notebook(TWO, 1) for user in "ab"}, "class")
    assert instructor.scores("total") == {"a": 5, "b": 4, "c": 2, "d": 1, "e": 1}


def test_a_third_of_a_small_class_cannot_set_a_lesson_by_sending_it_instead(instructor):
    published = instructor.grade(week(ONE, a=4, b=3, c=2) | week(TWO, d=4, e=4))
    assert published.new_lessons == (ONE,)
    assert f"no notebook of {ONE}" in attention(published, "d")[0]


def test_a_few_corrections_in_a_later_weeks_folder_wait_to_be_accepted(instructor):
    instructor.grade(week(ONE, **dict.fromkeys("abcde", 2)))
    files = week(TWO, a=1, b=1, c=1, d=1) | {f"{u}/old.ipynb": notebook(ONE, 4) for u in "ab"}
    for late in ({}, week(TWO, e=1)):
        published = instructor.grade(files | late)
        assert set(instructor.scores().values()) == {2}
        assert "decide accept" in attention(published, "a")[0]


def test_a_folder_of_late_work_may_be_for_several_lessons(instructor):
    instructor.grade(week(ONE, a=4, b=4))
    instructor.grade(week(TWO, a=4, b=4))
    instructor.grade(week(ONE, c=1, d=1, e=1) | week(TWO, f=2, g=2), "late")
    assert list(instructor.scores("total").values()) == [8, 8, 1, 1, 1, 2, 2]


def test_a_download_that_has_gained_late_work_is_for_the_same_lesson(instructor):
    lessons = dict(zip("abcde", [ONE, ONE, TWO, TWO, TWO], strict=True))
    files = {canvas(user, ord(user)): notebook(lesson, 4) for user, lesson in lessons.items()}
    instructor.grade(files, lesson="1")
    published = instructor.grade(files | {canvas("f", 900, late=True): notebook(ONE, 3)})
    assert not published.new_lessons and instructor.scores()["f_102"] == 3


def test_an_unclear_download_asks_for_its_lesson_and_remembers_it(instructor):
    files = {canvas("ann", 1): notebook(ONE, 4), canvas("bo", 2): notebook(TWO, 3)}
    with pytest.raises(UserError, match="--lesson"):
        instructor.grade(files)
    instructor.grade(files, lesson="02")
    instructor.grade(files)
    assert instructor.scores("total") == {"ann_97": 0, "bo_98": 3}


@pytest.mark.parametrize("name", [canvas, blackboard])
@pytest.mark.parametrize("order", [1, -1])
def test_the_later_attempt_counts_in_either_order_of_runs(instructor, name, order):
    first = {name("ann", 3): notebook(ONE, 4), name("bo", 4): notebook(ONE, 1)}
    second = {name("ann", 8): notebook(ONE, 2), name("bo", 9): notebook(ONE)}
    for files in [first, second][::order]:
        instructor.grade(files)
    assert list(instructor.scores().values()) == [2, 1]  # and a blank never beats work


def test_with_no_times_the_first_download_again_undoes_no_resubmission(week_1):
    assert not attention(week_1.grade(week(ONE, c=4), "late.zip"))
    assert not week_1.grade(week(ONE, a=4, b=3, c=2)).moves
    assert week_1.scores() == {"a": 4, "b": 3, "c": 4}


def test_with_no_times_a_worse_attempt_is_flagged_until_one_is_picked(week_1):
    published = week_1.grade(week(ONE, a=1), "late.zip")
    assert [(each.student, each.before, each.after) for each in published.moves] == [("a", 4, 1)]
    assert "no time says" in attention(published)[0]
    week_1.decide("pick", 1)
    assert not attention(week_1.grade()) and week_1.scores()["a"] == 4
    assert "you picked attempt 1" in attention(week_1.grade(week(ONE, a=2), "later.zip"))[0]


def test_a_file_that_is_put_back_is_flagged(week_1):
    week_1.grade(week(ONE, a=4, b=3, c=3))
    assert "has come back" in attention(week_1.grade(week(ONE, a=4, b=3, c=2)))[0]


def test_a_withdrawn_attempt_stays_out_however_often_it_comes(week_1):
    week_1.decide("withdraw", 3)
    week_1.grade(week(ONE, a=4, b=3, c=2))
    assert week_1.scores() == {"a": 4, "b": 3}
    assert not (week_1.out / "feedback/c.html").exists()
    assert not week_1.in_formgrader("c", "centre")
    week_1.decide("undo", 1)
    assert week_1.scores()["c"] == 2 and week_1.in_formgrader("c", "centre")


def test_an_unreadable_file_is_no_zero_until_it_is_settled(instructor):
    files = week(ONE, a=4, b=3) | {"c/work.ipynb": b"{", "d/work.pdf": b"%PDF"}
    instructor.grade(files)
    assert instructor.scores() == {"a": 4, "b": 3, "c": None, "d": None}
    instructor.grade(week(ONE, c=1), "late.zip")
    instructor.decide("withdraw", 4)
    assert not attention(instructor.grade(files))
    assert instructor.scores() == {"a": 4, "b": 3, "c": 1}


def test_every_notebook_is_kept(week_1):
    week_1.grade(week(ONE, a=1))
    kept = {path.read_bytes() for path in (week_1.out / "records/notebooks").rglob("*.ipynb")}
    assert kept == {notebook(ONE, each) for each in (1, 2, 3, 4)}


def test_a_tightened_check_grades_all_stored_work_and_says_so(week_1, monkeypatch):
    monkeypatch.setattr(standard, "checks_fingerprint", lambda: "a later release")
    week_1.runner.most = 3
    moves = week_1.grade(week(ONE, d=4), "late.zip").moves
    assert week_1.scores() == {"a": 3, "b": 3, "c": 2, "d": 3}
    assert (moves[0].student, moves[0].before, moves[0].after) == ("a", 4, 3)
    week_1.grade()
    assert "the checks or the lesson changed" in week_1.report()


def test_a_limit_stays_with_the_lesson_that_it_was_given_for(instructor, monkeypatch):
    instructor.grade(week(ONE, a=4, b=3), time_limit=60)
    instructor.grade(week(TWO, a=4, b=3))
    assert len(instructor.runner.jobs) == 4
    monkeypatch.setattr(standard, "checks_fingerprint", lambda: "a later release")
    instructor.grade()
    assert [each.limits.seconds for each in instructor.runner.settings] == [60, 10, 60, 10]


def test_a_held_exercise_has_no_score_until_a_mark_or_a_later_run(instructor):
    instructor.runner.held = {"centre": "It needs scipy. Install it."}
    published = instructor.grade(week(ONE, a=4, b=3))
    assert instructor.scores() == {"a": None, "b": None}
    assert instructor.item("a", "centre") == (None, "needs_attention")
    assert "Install it" in attention(published, "a")[0]
    instructor.mark("a", "centre", 0)
    assert not attention(instructor.grade(), "a") and instructor.scores() == {"a": 0, "b": None}
    instructor.runner.held = {}
    assert not attention(instructor.grade()) and instructor.scores() == {"a": 0, "b": 3}


def test_a_question_that_the_learners_edition_lacks_is_no_quiet_zero(instructor):
    cells = [cell["id"] for cell in json.loads(notebook())["cells"]]
    place = cells.index("why-twice")
    older = notebook(ONE, 4, without=cells[place - 1 : place + 1])
    published = instructor.grade({"a/work.ipynb": older} | week(ONE, b=4))
    assert instructor.item("a", "why-twice") == (None, "needs_attention")
    assert instructor.item("b", "why-twice") == (0, "not_started")
    assert "earlier edition" in attention(published, "a")[0]


def test_an_extension_covers_work_that_canvas_marked_late(instructor):
    files = {
        canvas(user, n, late=True): notebook(ONE, 4) for n, user in enumerate(["ann", "bo"], 1)
    }
    instructor.policy(LATE + "extensions.ann_97 = 3")
    published = instructor.grade(files)
    assert '<td>Late</td><td class="figure">1<' in instructor.report()
    assert not attention(published, "ann_97") and "no time" in attention(published, "bo_98")[0]


def test_a_new_week_reads_draws_and_compares_only_that_week(week_1, monkeypatch):
    from autograder.grading import assess
    from autograder.grading.pages import html, summary

    seen = []

    def watch(owner, name, lesson_of):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a: seen.append(lesson_of(*a)) or real(*a))

    watch(assess, "read_work", lambda notebook, masters, lesson: lesson)
    watch(html, "_lesson_section", lambda grade, *_: grade.lesson)
    watch(summary.ClassSummary, "_compare", lambda _, lesson: lesson)
    shown = week_1.course / f"autograded/a/{ONE}/{ONE}.ipynb"
    written = shown.stat().st_mtime_ns
    week_1.grade(week(TWO, a=1, b=2, c=3))
    assert seen == [TWO] * 7 and shown.stat().st_mtime_ns == written
    week_1.grade(week(ONE, a=4, b=3, c=2))
    assert len(seen) == 7


def test_an_earlier_lessons_folder_is_a_stray_unless_nbgrader_timed_it(week_1):
    files = {f"{user}/{TWO}/{TWO}.ipynb": notebook(TWO, 1) for user in "abc"}
    files[f"c/{ONE}/{ONE}.ipynb"] = notebook(ONE, 4)
    assert "decide accept" in attention(week_1.grade(files))[0] and week_1.scores()["c"] == 2
    week_1.grade(files | {f"c/{ONE}/timestamp.txt": "2030-01-11 09:00:00 UTC"}, "submitted")
    assert week_1.scores()["c"] == 4


def test_nbgraders_exchange_can_address_the_feedback_of_each_new_submission(instructor):
    for day, secret in ((1, "first"), (2, "second")):
        sent = {f"{ONE}.ipynb": notebook(ONE, 4), "submission_secret.txt": secret}
        sent["timestamp.txt"] = f"2030-01-0{day} 09:00:00 UTC"
        instructor.grade({f"a/{ONE}/{name}": sent[name] for name in sent}, "course/submitted")
        kept = instructor.course / f"autograded/a/{ONE}/submission_secret.txt"
        assert kept.read_text(encoding="utf-8") == secret
        assert "submission_secret" not in instructor.report()


def test_only_files_that_can_decide_a_result_change_the_fingerprint(tmp_path):
    def fingerprint():
        return standard.files_fingerprint.__wrapped__((tmp_path,), (tmp_path / "pages",))

    seen = {fingerprint()}
    for name in ("pages/report.py", "new/place/check.py", "data.json"):
        write_folder(tmp_path, {name: "1"})
        seen.add(fingerprint())
    assert len(seen) == 3


def test_nothing_that_the_fingerprint_leaves_out_is_loaded_to_read_or_run_a_notebook():
    code = (
        "import sys, autograder.repair, autograder.grading.run.scoring, autograder.sandbox.child;"
        "print(*(getattr(each, '__file__', '') or '' for each in sys.modules.values()), sep='\\n')"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()
    assert any(each.endswith("scoring.py") for each in loaded)
    left_out = standard.DECIDES_NOTHING
    assert [each for each in loaded if any(map(Path(each).is_relative_to, left_out))] == []
