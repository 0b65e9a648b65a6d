"""nbgrader's own Autograde under our settings, called as the formgrader calls it."""

import json
import shutil
from concurrent.futures import Future
from dataclasses import replace

import nbformat
import pytest
from nbgrader.api import Gradebook
from nbgrader.apps import NbGraderAPI
from nbgrader.utils import determine_grade
from traitlets.config import Config

from autograder.grading.course import course_masters, make_secret, read_secret
from autograder.grading.nbgrader_plugins import configure
from autograder.grading.pipeline import Request, grade
from autograder.grading.run.jobs import Outcome
from autograder.grading.run.pool import LocalRunner
from autograder.grading.sample_class import write_notebook
from autograder.integrations.nbgrader.formgrader import Formgrader
from autograder.notebook import grade_id
from autograder.sandbox import confinement
from tests.grading.terms import Instructor, attention

LESSON = "01_averages"


def api(course, **settings):
    config = Config({"ConfinedRun": settings, "CourseDirectory": {"course_id": "toy"}})
    configure(config, course)
    return NbGraderAPI(config=config)


@pytest.fixture(scope="module")
def generated(toy_module, tmp_path_factory):
    """A lesson and an assignment of the instructor's own, each with one submission."""
    course = tmp_path_factory.mktemp("course")
    for name in (LESSON, "ps1"):
        (course / "source" / name).mkdir(parents=True)
    shutil.copy(toy_module.solutions / f"{LESSON}.ipynb", course / "source" / LESSON)
    marking = {"grade": True, "solution": False, "locked": True, "schema_version": 3}
    test = {"nbgrader": marking | {"grade_id": "sum", "points": 3}}
    own = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("1 + 1", metadata=test)])
    own.metadata.kernelspec = {"name": "python3", "display_name": "Python", "language": "python"}
    nbformat.write(own, course / "source/ps1/sums.ipynb")
    make_secret(course)
    for name in (LESSON, "ps1"):
        assert api(course).generate_assignment(name)["success"]
    shutil.copytree(course / "release/ps1", course / "submitted/ann/ps1")
    return course


@pytest.fixture
def course(generated, tmp_path):
    course = shutil.copytree(generated, tmp_path / "course")
    hand_in(course)
    return course


def master(course):
    return course_masters(course)[LESSON]


def hand_in(course, **answers):
    cells = master(course).cells
    right = {cell.grade_id: cell.source for cell in cells if cell.grade_id and cell.type == "code"}
    write_notebook(course / f"submitted/ann/{LESSON}/{LESSON}.ipynb", LESSON, right | answers)


def grades(course, assignment=LESSON):
    """Each test cell's automatic score, and whether it waits for a person."""
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as book:
        return {
            grade.name.removeprefix("check-"): (grade.auto_score, grade.needs_manual_grade)
            for submission in book.assignment_submissions(assignment)
            for grade in submission.notebooks[0].grades
            if not grade.name.startswith("why-")
        }


def full_marks(course):
    return {name: (points, False) for name, points in master(course).exercises.items()}


def autograded(course):
    return course / f"autograded/ann/{LESSON}/{LESSON}.ipynb"


def change_outcomes(monkeypatch, change):
    submit = LocalRunner.submit

    def changed(runner, job):
        future = Future()
        future.set_result(change(submit(runner, job).result()))
        return future

    monkeypatch.setattr(LocalRunner, "submit", changed)


@pytest.mark.confined
@pytest.mark.parametrize("no_confinement", [False, True])
def test_only_the_way_out_lets_submitted_code_write_to_the_course(course, no_confinement):
    name = list(master(course).exercises)[-1]
    write = f"open({str(course / 'left')!r}, 'w').write(repr(__import__('os').environ))"
    hand_in(course, **{name: f"def {name}(*arguments):\n    {write}"})
    assert api(course, no_confinement=no_confinement).autograde(LESSON, "ann")["success"]
    assert grades(course) == full_marks(course) | {
        name: (0, False) if no_confinement else (None, True)
    }
    assert (course / "left").exists() == no_confinement
    if no_confinement:
        assert read_secret(course) not in (course / "left").read_text(encoding="utf-8")


@pytest.mark.confined
def test_autograding_again_puts_no_mark_in_doubt(course, tmp_path):
    name = list(master(course).exercises)[-1]
    path = course / f"submitted/ann/{LESSON}/{LESSON}.ipynb"
    notebook = nbformat.read(path, 4)
    place = next(n for n, cell in enumerate(notebook.cells) if grade_id(cell) == name)
    # The last version is wrong, so the code that earns the points is another reading.
    notebook.cells.insert(place + 1, nbformat.v4.new_code_cell(f"def {name}(x):\n    return -x"))
    nbformat.write(notebook, path)
    us = Instructor(tmp_path)
    us.course = course
    request = Request(course / "submitted/ann" / LESSON / path.name, us.out, course)
    grade(request, Formgrader())
    for score in (0.25, 0.5):
        us.mark("ann", name, score)
        assert api(course).autograde(LESSON, "ann", force=True)["success"]
        assert not attention(grade(request, Formgrader()).published)
        assert us.item("ann", name) == (score, "marked")


def test_without_confinement_it_refuses_before_it_changes_anything(course, monkeypatch):
    monkeypatch.setattr(confinement, "unavailable", lambda _: "confinement needs Linux")
    assert "no_confinement = True" in api(course).autograde(LESSON, "ann")["log"]
    assert grades(course) == {}
    assert api(course, no_confinement=True).autograde(LESSON, "ann")["success"]
    assert not api(course).autograde(LESSON, "ann")["success"]
    assert grades(course) == full_marks(course) and autograded(course).exists()


@pytest.mark.confined
def test_a_held_exercise_waits_for_a_person_until_it_can_be_scored(course, monkeypatch):
    name = list(master(course).exercises)[-1]
    with monkeypatch.context() as patch:
        change_outcomes(patch, lambda outcome: replace(outcome, held={name: "Install a library."}))
        done = api(course).autograde(LESSON, "ann")
    assert done["success"] and "Install a library." in done["log"]
    assert grades(course) == full_marks(course) | {name: (None, True)}
    cells = nbformat.read(autograded(course), 4).cells
    (cell,) = (cell for cell in cells if grade_id(cell) == f"check-{name}")
    assert determine_grade(cell)[0] == 0 and "Install a library." in json.dumps(cell)
    assert api(course).autograde(LESSON, "ann")["success"]
    assert grades(course) == full_marks(course)


@pytest.mark.confined
def test_a_fault_of_the_grader_leaves_no_score_and_the_next_run_tries_again(course, monkeypatch):
    assert api(course).autograde(LESSON, "ann")["success"]
    with monkeypatch.context() as patch:
        change_outcomes(patch, lambda _: Outcome(failure="the disk is full"))
        done = api(course).autograde(LESSON, "ann")
    assert not done["success"] and "the disk is full" in done["log"]
    assert set(grades(course).values()) == {(None, True)}
    assert api(course).autograde(LESSON, "ann", force=False)["success"]
    assert grades(course) == full_marks(course)


def test_another_assignment_runs_in_nbgraders_kernel_once_that_is_allowed(course):
    assert "kernel_assignments = ['ps1']" in api(course).autograde("ps1", "ann")["log"]
    assert grades(course, "ps1") == {}
    assert api(course, kernel_assignments=["ps1"]).autograde("ps1", "ann")["success"]
    assert grades(course, "ps1") == {"sum": (2, False)}
