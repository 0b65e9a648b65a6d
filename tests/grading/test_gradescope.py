"""The exported zip, set up and run in Gradescope's layout."""

import json
import os
import shutil
import site
import subprocess
import sys
import time
import zipfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from autograder.errors import UserError
from autograder.exercises import CURRICULUM
from autograder.grading.course import SECRET_FILE, make_secret
from autograder.grading.pipeline import Request, grade
from autograder.grading.policy_file import POLICY_FILE
from autograder.grading.sample_class import write_notebook
from autograder.integrations.gradescope import run as gradescope_run
from autograder.integrations.gradescope.bundle import export_gradescope
from autograder.integrations.nbgrader.formgrader import Formgrader
from autograder.masters import builtin_masters
from autograder.sandbox import confinement

pytestmark = pytest.mark.confined
MASTER = builtin_masters()[CURRICULUM.core_stems[0]]
LESSON = MASTER.stem
ANSWERS = {exercise.id: exercise.source for exercise in CURRICULUM.lesson(LESSON).exercises}
POINTS = sum(MASTER.exercises.values())
POLICY = """
late.percent_per_day = 10
extensions.learner-b = 5
[lessons.01]
due = 2030-01-10 12:00:00+00:00
"""


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    course = tmp_path_factory.mktemp("course")
    (course / "source" / LESSON).mkdir(parents=True)
    shutil.copy(MASTER.path, course / "source" / LESSON)
    (course / POLICY_FILE).write_text(POLICY, encoding="utf-8")
    make_secret(course)
    return export_gradescope(course, "1", course / "autograder.zip")


@pytest.fixture
def root(exported, tmp_path):
    with zipfile.ZipFile(exported) as archive:
        for entry in archive.infolist():
            path = Path(archive.extract(entry, tmp_path / "autograder" / "source"))
            path.chmod(entry.external_attr >> 16)
    (tmp_path / "autograder" / "submission").mkdir()
    return tmp_path / "autograder"


def upload(root, name="work.ipynb", **answers):
    write_notebook(root / "submission" / name, LESSON, ANSWERS | answers)


def results(root):
    return json.loads((root / "results" / "results.json").read_text(encoding="utf-8"))


def run(root):
    assert gradescope_run.main(root) == 0
    return results(root)


def peak_megabytes(process):
    peak = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(True)]
            peak = max(peak, sum(each.memory_full_info().pss for each in family))
        time.sleep(0.1)
    return peak / 2**20


def test_the_zips_scripts_give_grades_scores_within_the_memory(root, tmp_path):
    # setup.sh keeps an environment that exists. This one sees our libraries, so pip fetches none.
    venv = tmp_path / "prefix" / "venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (packages,) = venv.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()), encoding="utf-8")
    places = {"AUTOGRADER_PREFIX": str(venv.parent), "AUTOGRADER_ROOT": str(root)}
    options = {"env": {**os.environ, **places, "PIP_NO_INDEX": "1", "PIP_QUIET": "1"}, "cwd": root}
    subprocess.run(["bash", root / "source" / "setup.sh"], check=True, **options)
    assert (packages / "autograder" / "__init__.py").exists()

    attention = CURRICULUM.find("attention")
    greedy = "def attention_loops(q, k, v):\n    return [bytearray(1 << 20) for _ in range(999)]"
    upload(root, attention=attention.source_with(attention.mistakes[0]), attention_loops=greedy)
    with subprocess.Popen([root / "source" / "run_autograder"], **options) as process:
        assert 100 < peak_megabytes(process) < 768
    assert process.returncode == 0

    tests = {test["name"]: test for test in results(root)["tests"]}
    assert attention.mistakes[0].headline in tests["attention"]["output"]
    (tmp_path / "out").mkdir()
    shutil.copy(root / "source" / "course" / SECRET_FILE, tmp_path / "out")
    memory = gradescope_run.LIMITS.memory
    request = Request(root / "submission" / "work.ipynb", tmp_path / "out", memory_limit=memory)
    grade(request, Formgrader())
    rows = (tmp_path / "out" / "scores.csv").read_text(encoding="utf-8").splitlines()[1:]
    ours = {
        row[2]: float(row[3]) for row in (each.split(",") for each in rows) if row[2] in ANSWERS
    }
    assert {name: test["score"] for name, test in tests.items()} == ours
    assert 0 < results(root)["score"] == sum(ours.values()) < POINTS


@pytest.mark.parametrize(("email", "share"), [("learner-a", 0.8), ("Learner-B", 1)])
def test_the_policy_applies(root, email, share):
    upload(root)
    user = {"email": f"{email}@example.com", "id": 1, "name": "Placeholder", "sid": None}
    about = {"created_at": "2030-01-11T14:22:32.365935-07:00", "users": [user]}
    (root / "submission_metadata.json").write_text(json.dumps(about), encoding="utf-8")
    assert run(root)["score"] == pytest.approx(POINTS * share)


def test_an_answer_that_cannot_be_run_here_has_no_score_and_says_why(root):
    upload(root, softmax="import absent\ndef softmax(scores):\n    return absent.weigh(scores)")
    said = run(root)
    (unscored,) = (test for test in said["tests"] if "score" not in test)
    assert unscored["name"] == "softmax" and "`absent`" in unscored["output"]
    assert "Needs attention: `softmax`" in said["output"]
    assert said["score"] == POINTS - unscored["max_score"]


def test_a_wrong_upload_is_explained(root):
    (root / "submission" / "notes.txt").write_text("placeholder", encoding="utf-8")
    assert "Upload its .ipynb" in run(root)["output"]
    upload(root)
    upload(root, "copy.ipynb")
    assert run(root)["score"] == POINTS
    upload(root, "copy.ipynb", softmax="def softmax(scores):\n    return scores")
    assert "Upload only one" in run(root)["output"]


@pytest.mark.skipif(bool(confinement.unavailable("account")), reason="it needs root")
def test_without_landlock_the_secret_is_still_out_of_reach(root, monkeypatch):
    real = confinement.unavailable
    monkeypatch.setattr(
        confinement, "unavailable", lambda k: "none" if k == "landlock" else real(k)
    )
    secret = root / "source" / "course" / SECRET_FILE
    secret.chmod(0o644)
    upload(root, attention_loops=f"def attention_loops(q, k, v):\n    open({str(secret)!r})")
    tests = run(root)["tests"]
    (failed,) = [test for test in tests if test["status"] == "failed"]
    assert failed["name"] == "attention_loops" and "PermissionError" in failed["output"]


def test_with_no_confinement_at_all_there_is_no_score(root, monkeypatch, capsys):
    upload(root)
    run(root)
    monkeypatch.setattr(confinement, "unavailable", lambda _: "a placeholder reason")
    assert gradescope_run.main(root) == 1
    assert not (root / "results" / "results.json").exists()
    assert "a placeholder reason" in capsys.readouterr().err


def test_export_refuses_an_unknown_lesson_and_keeps_other_files(tmp_path):
    with pytest.raises(UserError, match=LESSON):
        export_gradescope(None, "99", tmp_path / "a.zip")
    (tmp_path / "grades.csv").write_text("kept", encoding="utf-8")
    with pytest.raises(UserError, match="not a zip"):
        export_gradescope(None, "01", tmp_path / "grades.csv")
