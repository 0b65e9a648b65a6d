"""A mark or a comment stays with the answer that it was given for."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from autograder.errors import UserError
from autograder.grading import assess
from autograder.grading.records.entries import Manual
from autograder.grading.records.grades import read_grades
from autograder.grading.records.term import open_term
from autograder.grading.run import standard
from autograder.integrations.nbgrader.formgrader import Formgrader
from tests.grading.terms import ONE, TWO, Instructor, attention, notebook

WHY = "why-twice"


def sent(**changes):
    work = {"quarters": 2, "essay": "Nothing changes.", "picture": "AAAA"} | changes
    return {"a/work.ipynb": notebook(**work), "b/work.ipynb": notebook(ONE, 4, "It is zero.")}


@pytest.fixture
def marked(instructor):
    instructor.grade(sent())
    instructor.mark("a", WHY, 1.5, comment="Say why.")
    return instructor


@pytest.mark.parametrize("change", [{"essay": "It doubles."}, {"picture": "BBBB"}])
def test_a_mark_waits_with_its_answer_and_comes_back(marked, change):
    (notice,) = attention(marked.grade(sent(**change)))
    assert "mark of 1.5 and comment stayed with attempt 1" in notice
    assert marked.item("a", WHY) == (None, "pending") and "Say why." not in marked.feedback("a")
    assert marked.in_formgrader("a", WHY) == (None, True)
    marked.decide("pick", 1)
    assert marked.item("a", WHY) == (1.5, "marked") and "Say why." in marked.feedback("a")
    assert marked.in_formgrader("a", WHY) == (1.5, False)


def test_a_mark_follows_its_answer_into_a_new_attempt(marked):
    assert not attention(marked.grade(sent(quarters=4, essay="Nothing\nchanges. ")))
    assert marked.scores()["a"] == 5.5


def test_extra_credit_is_not_added_to_a_right_answer(marked):
    marked.mark("a", "centre", extra=1)
    assert "extra credit of 1" in attention(marked.grade(sent(quarters=4)))[0]
    assert marked.item("a", "centre") == (4, "passed")


@pytest.mark.parametrize("verb", ["keep-marks", "drop-marks"])
def test_a_comment_alone_is_flagged_until_it_is_kept_or_dropped(marked, verb):
    marked.mark("a", "centre", comment="Look at the axis.")
    assert "your comment stayed" in attention(marked.grade(sent(quarters=3)))[0]
    marked.decide(verb, 3)
    assert not attention(marked.grade())
    assert ("Look at the axis." in marked.feedback("a")) == (verb == "keep-marks")


def test_a_mark_that_is_taken_back_stays_gone(marked):
    marked.grade()
    marked.mark("a", WHY, None, comment="")
    assert not attention(marked.grade(sent()))
    assert marked.item("a", WHY) == (None, "pending")


def test_export_sees_the_latest_mark_and_the_next_run_tells_of_it(marked):
    assert read_grades(marked.out, None, Formgrader()).learners[0].score == 3.5
    (move,) = marked.grade().moves
    assert (move.before, move.after, move.why) == (2, 3.5, "manual marks changed")


def test_a_mark_that_is_set_from_code_reaches_the_formgrader(marked):
    with open_term(marked.out, None, Formgrader()) as term:
        answers = [e for each in term.learners for e in term.answers(each, ONE) if e.item == WHY]
        assert [each.manual for each in answers] == [Manual(1.5, comment="Say why."), None]
        for each in answers:
            term.set_mark(each.student, each.attempt, WHY, each.digest, Manual(0.5))
    marked.grade()
    assert [marked.in_formgrader(each, WHY) for each in "ab"] == [(0.5, False)] * 2


def test_a_second_output_folder_or_an_old_copy_loses_no_mark(marked, tmp_path):
    backup = shutil.copytree(marked.out, tmp_path / "old" / "out")
    marked.grade()
    (tmp_path / "new").mkdir()
    for folder in (tmp_path / "new", backup.parent):
        other = Instructor(folder, marked.course)
        other.grade(sent())
        assert other.item("a", WHY) == (1.5, "marked")


def test_a_new_gradebook_gets_the_marks_back(marked, toy_course):
    marked.grade()
    shutil.copy(toy_course / "gradebook.db", marked.course)
    marked.grade()
    assert marked.in_formgrader("a", WHY) == (1.5, False)


def test_marks_survive_a_lesson_that_is_reworded_loses_an_item_and_regains_it(marked):
    path = marked.course / f"source/{ONE}/{ONE}.ipynb"
    original = path.read_text(encoding="utf-8")
    path.write_text(original.replace("centring a row twice", "a second centring"), "utf-8")
    assert not attention(marked.grade()) and marked.scores()["a"] == 3.5
    master = json.loads(original)
    master["cells"] = [cell for cell in master["cells"] if cell["id"] != WHY]
    path.write_text(json.dumps(master), encoding="utf-8")
    assert "disagree" in attention(marked.grade())[0] and marked.scores()["a"] == 2
    path.write_text(original, encoding="utf-8")
    assert not attention(marked.grade()) and marked.scores()["a"] == 3.5


def test_a_question_that_is_added_after_marking_is_held(marked):
    path = marked.course / f"source/{ONE}/{ONE}.ipynb"
    master = json.loads(path.read_text(encoding="utf-8"))
    (old,) = (cell for cell in master["cells"] if cell["id"] == WHY)
    prompt = {"cell_type": "markdown", "id": "new", "metadata": {}, "source": "And three times?"}
    master["cells"] += [prompt, json.loads(json.dumps(old).replace(WHY, "why-thrice"))]
    path.write_text(json.dumps(master), encoding="utf-8")
    assert "earlier edition" in attention(marked.grade(), "a")[0]
    assert marked.item("a", "why-thrice") == (None, "needs_attention")
    assert marked.item("a", WHY) == (1.5, "marked")


def test_a_stray_in_another_output_folder_leaves_the_gradebooks_lesson_alone(marked, tmp_path):
    (tmp_path / "week 2").mkdir()
    files = {f"{user}/2.ipynb": notebook(TWO, 1) for user in "ab"} | {"a/1.ipynb": notebook(ONE, 1)}
    Instructor(tmp_path / "week 2", marked.course).grade(files)
    assert marked.in_formgrader("a", WHY) == (1.5, False)


def test_a_mark_stands_flagged_if_a_later_release_reads_its_notebook_differently(
    marked, monkeypatch
):
    marked.grade()
    real = assess.answer_digests
    monkeypatch.setattr(assess, "answer_digests", lambda *given: real(*given) | {WHY: "other"})
    monkeypatch.setattr(standard, "checks_fingerprint", lambda: "a later release")
    assert "Your mark stands" in attention(marked.grade())[0]
    assert marked.item("a", WHY) == (1.5, "marked")
    marked.mark("a", WHY, 1.5)
    assert not attention(marked.grade())


# Grades with the made-up runner, and has the system kill it just after a chosen step.
KILLED = """
import os, pkgutil, signal, sys
from pathlib import Path
from autograder.spec.curriculum import CURRICULUM_VARIABLE
toy = os.environ.pop(CURRICULUM_VARIABLE)  # the tests' helpers load the built-in lessons
from tests.grading.terms import Instructor
from tests.grading.test_marks import sent
os.environ[CURRICULUM_VARIABLE] = toy

owner, name = pkgutil.resolve_name(sys.argv[2]), sys.argv[3]
real = getattr(owner, name)
setattr(owner, name, lambda *given: (real(*given), os.kill(os.getpid(), signal.SIGKILL)))
Instructor(Path(sys.argv[1]), Path(sys.argv[1], "course")).grade(sent(essay="It doubles."))
"""


@pytest.mark.skipif(os.name == "nt", reason="there is no SIGKILL")
@pytest.mark.parametrize(
    ("owner", "step"),
    [
        ("autograder.grading.pipeline", "receive"),
        ("autograder.grading.pipeline", "assess_all"),
        ("autograder.integrations.nbgrader.gradebook:Gradebook", "enter"),
        ("autograder.integrations.nbgrader.autograded", "write_autograded"),
        ("autograder.grading.pages.publish", "write_report"),
    ],
)
def test_a_kill_never_leaves_the_old_mark_beside_the_new_answer(marked, owner, step):
    command = [sys.executable, "-c", KILLED, marked.folder, owner, step]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, check=False)
    assert done.returncode == -signal.SIGKILL, done.stderr
    shown = marked.course / f"autograded/a/{ONE}/{ONE}.ipynb"
    if shown.exists():
        is_new = "It doubles." in shown.read_text(encoding="utf-8")
        assert marked.in_formgrader("a", WHY)[0] == (None if is_new else 1.5)
    if step != "receive":  # which is all saved or, as here, not at all
        with pytest.raises(UserError, match="did not finish"):
            read_grades(marked.out, None, Formgrader())
    assert "1.5 and comment stayed" in attention(marked.grade(sent(essay="It doubles.")))[0]
    assert marked.item("a", WHY) == (None, "pending")
    marked.decide("pick", 1)
    assert marked.item("a", WHY) == (1.5, "marked")
