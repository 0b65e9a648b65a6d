"""new-course, stock nbgrader and `grade` on one small class, all run for real."""

import csv
import json
import os
import shutil
import socket
import subprocess
import sys
import time
import zipfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import nbformat
import pytest
from nbgrader.api import Gradebook

from autograder import check
from autograder.cli import main
from autograder.exercises import CURRICULUM
from autograder.grading.course import read_secret
from autograder.grading.records.grades import read_grades
from autograder.grading.sample_class import write_notebook
from autograder.integrations.nbgrader.formgrader import Formgrader
from autograder.masters import builtin_masters

pytestmark = pytest.mark.confined
MASTERS = builtin_masters()
FIRST = MASTERS["01_attention_by_hand"]
LESSON = FIRST.stem
HANDED_IN = {stem: MASTERS[stem] for stem in (LESSON, max(MASTERS))}
QUESTION = next(iter(FIRST.questions))
ESSAY = "Placeholder reasoning <script>document.title = 'ran'</script>"
POLICY = f"""
time_zone = "America/New_York"
late.percent_per_day = 25
extensions.damaged = 3
[lessons.01]
due = 2030-01-10 12:00:00
total = 50
points = {{ softmax = 7, {QUESTION} = 4 }}
"""


def model_answers(master):
    return {
        cell.grade_id: cell.source for cell in master.cells if cell.grade_id in master.exercises
    }


@cache
def partly_right():
    """A known mistake with the mask that still earns something, and what `check` gives it."""
    exercise = CURRICULUM.find("attention")
    sources = (exercise.source_with(each) for each in exercise.mistakes if "mask" in each.id)
    results = ((source, check("attention", exercise.define(source))) for source in sources)
    return next((source, result) for source, result in results if result.status == "partial")


def submitted(course, student, lesson=LESSON):
    return course / "submitted" / student / lesson / f"{lesson}.ipynb"


def damage(path):
    notebook = json.loads(path.read_text(encoding="utf-8"))
    cells = []
    for cell in notebook["cells"]:
        grade_id = cell["metadata"].get("nbgrader", {}).get("grade_id", "")
        if grade_id == "check-attention":
            cell["source"] = "99.0"
        if grade_id == "attention":
            cell["metadata"] = {}
        cells += [cell] * {"softmax": 2, "check-softmax": 0}.get(grade_id, 1)
    path.write_text(json.dumps(notebook | {"cells": cells}), encoding="utf-8")


def hand_in(course):
    for stem, master in HANDED_IN.items():
        write_notebook(submitted(course, "solved", stem), stem, model_answers(master))
        write_notebook(submitted(course, "untouched", stem), stem, {})
    answers = model_answers(FIRST) | {"attention": partly_right()[0], QUESTION: ESSAY}
    # Right work that warns, takes the name `check`, and prints the secret.
    answers["softmax"] = (
        "import os, warnings\ndef check(*arguments): return 1.0\n"
        "def softmax(scores):\n"
        "    check(); warnings.warn('careful')\n"
        "    print(os.environ.get('TRANSFORMER_COURSE_SECRET'))\n"
        "    powers = (scores - scores.amax(-1, keepdim=True)).exp()\n"
        "    return powers / powers.sum(-1, keepdim=True)\n"
    )
    for student in ("partial", "damaged"):
        path = submitted(course, student)
        write_notebook(path, LESSON, answers)
        path.with_name("timestamp.txt").write_text("2030-01-11 18:00:00 UTC", encoding="utf-8")
    damage(submitted(course, "damaged"))


def environment():
    return os.environ | {"PYTHONPATH": str(CURRICULUM.root)}


def nbgrader(course, *arguments):
    command = [sys.executable, "-m", "nbgrader", *arguments]
    done = subprocess.run(command, cwd=course, env=environment(), capture_output=True, check=False)
    assert done.returncode == 0, done.stderr.decode(errors="replace")[-4000:]
    return done.stdout.decode()


def table(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def exported(course):
    nbgrader(course, "export")
    return {(row["student_id"], row["assignment"]): row for row in table(course / "grades.csv")}


def gradebook(course):
    return Gradebook(f"sqlite:///{course / 'gradebook.db'}", "transformer-course")


def marks(course):
    with gradebook(course) as book:
        return {
            (submission.student_id, assignment.name, grade.name): grade.auto_score
            for assignment in book.assignments
            for submission in assignment.submissions
            for grade in submission.notebooks[0].grades
        }


def grade(course, out):
    main(["grade", str(course / "submitted"), "--course", str(course), "--out", str(out)])


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    folder = tmp_path_factory.mktemp("new") / "course"
    assert main(["new-course", str(folder)]) == 0
    return folder


@pytest.fixture(scope="module")
def handed_in(fresh, tmp_path_factory):
    course = shutil.copytree(fresh, tmp_path_factory.mktemp("handed-in") / "course")
    hand_in(course)
    return course


@pytest.fixture(scope="module")
def by_nbgrader(handed_in, tmp_path_factory):
    course = shutil.copytree(handed_in, tmp_path_factory.mktemp("stock") / "cours d'été 课")
    nbgrader(course, "generate_assignment", LESSON, "--force")
    nbgrader(course, "autograde", "*")
    return course


@pytest.fixture(scope="module")
def graded_once(handed_in, tmp_path_factory):
    term = tmp_path_factory.mktemp("ours")
    grade(shutil.copytree(handed_in, term / "cours d'été"), term / "out")
    return term


@pytest.fixture
def by_us(graded_once, tmp_path):
    """A course and its output folder, moved since they were graded."""
    term = shutil.copytree(graded_once, tmp_path / "moved")
    return term / "cours d'été", term / "out"


def test_the_handout_holds_the_learners_notebooks_and_a_wheel_and_nothing_secret(fresh):
    (wheel,) = (fresh / "handout").glob("*.whl")
    assert {path.stem for path in (fresh / "handout").iterdir()} == {
        *MASTERS,
        wheel.stem,
        "INSTALL",
    }
    for stem in MASTERS:
        ours, theirs = (
            nbformat.read(f / f"{stem}.ipynb", 4) for f in (CURRICULUM.notebooks, wheel.parent)
        )
        assert [cell.source for cell in theirs.cells] == [cell.source for cell in ours.cells]
        assert not any(cell.get("outputs") for cell in theirs.cells)
    with zipfile.ZipFile(wheel) as archive:
        contents = [archive.read(name) for name in archive.namelist()]
    contents += (path.read_bytes() for path in wheel.parent.glob("*.ipynb"))
    assert not any(read_secret(fresh).encode() in content for content in contents)


def test_new_course_never_overwrites(fresh, capsys):
    secret = read_secret(fresh)
    assert main(["new-course", str(fresh)]) == 2
    assert "already exists" in capsys.readouterr().err
    assert read_secret(fresh) == secret


def test_stock_nbgrader_gives_solved_notebooks_everything_and_untouched_ones_nothing(by_nbgrader):
    found = marks(by_nbgrader)
    for stem, master in HANDED_IN.items():
        scores = {name: found["solved", stem, f"check-{name}"] for name in master.exercises}
        assert scores == master.exercises
        assert {found["untouched", stem, master.grade_id(item)] for item in master.points} == {0}


@pytest.mark.parametrize("student", ["partial", "damaged"])
def test_stock_nbgrader_gives_what_check_showed(by_nbgrader, student):
    found = marks(by_nbgrader)
    expected = FIRST.exercises | {"attention": partly_right()[1].score}
    assert {name: found[student, LESSON, f"check-{name}"] for name in expected} == expected
    assert found[student, LESSON, QUESTION] is None


def test_under_stock_nbgrader_an_endless_loop_costs_only_its_own_exercise(fresh, tmp_path):
    course = shutil.copytree(fresh, tmp_path / "course")
    endless = "import time\ndef softmax(scores):\n    while True: time.sleep(0.1)"
    write_notebook(submitted(course, "stuck"), LESSON, model_answers(FIRST) | {"softmax": endless})
    nbgrader(course, "autograde", LESSON, "--ConfinedRun.time_limit=1")
    scores = {name: marks(course)["stuck", LESSON, f"check-{name}"] for name in FIRST.exercises}
    assert scores == FIRST.exercises | {"softmax": 0}


def test_both_graders_fill_the_gradebook_alike(by_nbgrader, by_us):
    assert marks(by_us[0]) == marks(by_nbgrader)


def test_both_graders_give_the_same_totals_under_a_policy_set_afterwards(by_nbgrader, by_us):
    course, out = by_us
    for folder in (course, by_nbgrader):
        (folder / "policy.toml").write_text(POLICY, encoding="utf-8")
    theirs = exported(by_nbgrader)
    (by_nbgrader / "policy.toml").unlink()
    assert exported(course) == theirs
    for each in read_grades(out, None, Formgrader()).learners:
        for lesson, ours in each.lessons.items():
            assert float(theirs[each.learner.id, lesson]["score"]) == ours.score
    late, extended = theirs["partial", LESSON], theirs["damaged", LESSON]
    assert float(late["score"]) == pytest.approx(float(extended["score"]) / 2, abs=1e-3)
    assert float(late["pending"]) > 0 and late["max_score"] == "50"


@pytest.mark.parametrize("grader", ["nbgrader", "grade"])
def test_feedback_has_the_diagnosis_and_nothing_hidden(by_nbgrader, by_us, grader):
    course = by_nbgrader if grader == "nbgrader" else by_us[0]
    nbgrader(course, "generate_feedback", LESSON, "--student", "partial")
    paths = [
        course / f"feedback/partial/{LESSON}/{LESSON}.html",
        by_us[1] / "feedback/partial.html",
    ]
    model = next(cell.source for cell in FIRST.cells if cell.grade_id == QUESTION)
    words = model.split()
    phrases = [" ".join(words[start : start + 9]) for start in range(len(words) - 8)]
    for page in (path.read_text(encoding="utf-8") for path in paths):
        assert "✗ attention: " in page and "Placeholder reasoning" in page
        assert "pending" in page.lower()
        assert read_secret(course) not in page and "<script>document.title" not in page
        assert phrases and not any(phrase in page for phrase in phrases)


def test_the_notebooks_work_in_the_kernel_of_an_nbgrader_without_our_settings(handed_in, tmp_path):
    course = shutil.copytree(handed_in, tmp_path / "course")
    path = submitted(course, "ann")
    write_notebook(path, LESSON, model_answers(FIRST) | {"attention": partly_right()[0]})
    assert "attention" in nbgrader(course, "validate", str(path))
    (course / "nbgrader_config.py").write_text("c.Execute.timeout = 300", encoding="utf-8")
    nbgrader(course, "autograde", LESSON, "--student", "ann")
    expected = FIRST.exercises | {"attention": partly_right()[1].score}
    assert {name: marks(course)["ann", LESSON, f"check-{name}"] for name in expected} == expected


def test_a_regrade_keeps_marks_and_comments_with_their_answers(by_us):
    course, out = by_us
    with gradebook(course) as book:
        for student in ("partial", "damaged"):
            for cell in (QUESTION, "check-attention"):
                mark = book.find_grade(cell, LESSON, LESSON, student)
                mark.manual_score, mark.needs_manual_grade = 0.75, False
            book.find_comment(QUESTION, LESSON, LESSON, student).manual_comment = "Say more."
        book.db.commit()
    path = submitted(course, "partial")
    text = path.read_text(encoding="utf-8")
    path.write_text(text.replace("Placeholder reasoning", "Other reasoning"), encoding="utf-8")
    grade(course, out)
    rows = {(row["student"], row["exercise"]): row for row in table(out / "scores.csv")}
    with gradebook(course) as book:
        for student, changed in (("partial", True), ("damaged", False)):
            for item, is_marked in ((QUESTION, not changed), ("attention", True)):
                found = [rows[student, item][key] for key in ("score", "status")]
                assert found == (["0.75", "marked"] if is_marked else ["", "pending"])
            page = (out / f"feedback/{student}.html").read_text(encoding="utf-8")
            assert ("Say more." in page) != changed
            assert book.find_grade(QUESTION, LESSON, LESSON, student).needs_manual_grade == changed
    assert (out / "report.html").read_text(encoding="utf-8").count("after you marked it") == 1


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("policy.toml", "lessons.01.dew = 1", "lessons.01.dew: there is no such setting"),
        ("gradebook.db", "not a database" * 99, "gradebook.db cannot be used"),
        ("secret.json", "", "secret.json is damaged"),
    ],
    ids=["policy", "gradebook", "secret"],
)
def test_a_damaged_course_stops_grading_before_anything_changes(
    by_us, capsys, file, content, message
):
    course, out = by_us
    before = (out / "scores.csv").read_bytes()
    (course / file).write_text(content, encoding="utf-8")
    grade(course, out)
    assert message in capsys.readouterr().err
    assert (out / "scores.csv").read_bytes() == before


def test_another_lesson_into_the_same_course_and_folder_loses_nothing(by_us, tmp_path):
    course, out = by_us
    last = list(MASTERS.values())[-1]
    before, rows = marks(course), table(out / "scores.csv")
    write_notebook(tmp_path / "in/newcomer/work.ipynb", last.stem, model_answers(last))
    assert main(["grade", str(tmp_path / "in"), "--course", str(course), "--out", str(out)]) == 0
    assert marks(course).items() > before.items()
    assert [row for row in table(out / "scores.csv") if row["student"] != "newcomer"] == rows


def test_the_course_need_not_be_named_again(by_us):
    course, out = by_us
    (course / "policy.toml").write_text(POLICY, encoding="utf-8")
    assert main(["grade", "--out", str(out)]) == 0
    assert {row[LESSON] for row in table(out / "grades.csv")} > {"0"}
    assert "late penalty changed" in (out / "report.html").read_text(encoding="utf-8")


@contextmanager
def jupyter_server(course, home):
    """The address of a server on loopback, started in the course folder."""
    settings = {f"JUPYTER_{kind}_DIR": str(home) for kind in ("RUNTIME", "CONFIG", "DATA")}
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "jupyter_server", "--ip=127.0.0.1", f"--port={port}"]
    command += ["--allow-root", "--IdentityProvider.token=test", "--ServerApp.port_retries=0"]
    server = subprocess.Popen(command, cwd=course, env=environment() | settings)
    try:
        deadline = time.monotonic() + 180
        while not list(Path(home).glob("jpserver-*.json")):
            assert server.poll() is None and time.monotonic() < deadline
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        server.wait()


def test_the_formgraders_button_grades_confined(fresh, browser, tmp_path):
    course = shutil.copytree(fresh, tmp_path / "course")
    secret = str(course / "secret.json")
    prying = f"def attention_loops(q, k, v):\n    print(open({secret!r}).read())"
    answers = model_answers(FIRST) | {"attention_loops": prying}
    write_notebook(submitted(course, "ann"), LESSON, answers)
    with jupyter_server(course, tmp_path / "jupyter") as address, browser.new_page() as page:
        page.set_default_timeout(180_000)
        page.route(lambda url: not url.startswith(address), lambda route: route.abort())
        page.goto(f"{address}/api/status?token=test")  # logs in
        page.goto(f"{address}/formgrader/manage_submissions/{LESSON}")
        with page.expect_response(lambda response: response.url.endswith("/autograde")) as pressed:
            page.locator("td.autograde a").click()
        assert pressed.value.json()["success"], pressed.value.json()
    scores = {name: marks(course)["ann", LESSON, f"check-{name}"] for name in FIRST.exercises}
    assert scores == FIRST.exercises | {"attention_loops": None}  # held for a person
    graded = (course / f"autograded/ann/{LESSON}/{LESSON}.ipynb").read_text(encoding="utf-8")
    assert "PermissionError" in graded and read_secret(course) not in graded


def test_a_mark_entered_in_the_formgrader_reaches_the_exports(by_us, browser, tmp_path):
    course, out = by_us
    before = next(
        each
        for each in read_grades(out, None, Formgrader()).learners
        if each.learner.id == "partial"
    )
    with jupyter_server(course, tmp_path / "jupyter") as address, browser.new_page() as page:
        page.set_default_timeout(60_000)
        page.route(lambda url: not url.startswith(address), lambda route: route.abort())
        page.goto(f"{address}/api/status?token=test")  # logs in
        page.goto(f"{address}/formgrader/gradebook/{LESSON}/{LESSON}")
        page.locator("tr", has_text="partial").locator("a").first.click()
        page.wait_for_function("window.formgrader?.grades?.loaded")
        assert "Placeholder reasoning" in page.locator("body").inner_text()
        assert page.title() != "ran"
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.locator(f"input#{QUESTION}").fill("0.5")
            page.keyboard.press("Tab")
    after = next(
        each
        for each in read_grades(out, None, Formgrader()).learners
        if each.learner.id == "partial"
    )
    assert after.score == before.score + 0.5
    assert float(exported(course)["partial", LESSON]["score"]) == after.score
