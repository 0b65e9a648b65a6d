"""`grade` from files to scores: reruns, a killed run, refusals, and a Dask cluster."""

import csv
import json
import runpy
import shutil
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import filelock
import psutil
import pytest

from autograder.cli import main
from autograder.exercises import CURRICULUM
from autograder.grading import pipeline
from autograder.grading.course import SECRET_FILE, make_secret
from autograder.grading.pipeline import Request
from autograder.grading.records.store import CACHE_FOLDER
from autograder.grading.run import scoring, standard
from autograder.grading.sample_class import BLANK, RIGHT, make_class, write_notebook
from autograder.integrations import dask as cluster
from autograder.integrations.nbgrader.formgrader import Formgrader
from autograder.sandbox import confinement

pytestmark = pytest.mark.confined
LESSON = CURRICULUM.core_stems[0]
SIZE = 16
ANSWERS = Path(__file__).parents[1] / "answers"


def grade(request):
    return pipeline.grade(request, Formgrader())


def scores(out):
    with (out / "scores.csv").open(encoding="utf-8", newline="") as file:
        return {(row["student"], row["exercise"]): row for row in csv.DictReader(file)}


def cached(out):
    return len(list((out / CACHE_FOLDER).glob("*.msgpack")))


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a class é")
    samples = make_class(folder / "class", SIZE, damaged=0.4)
    tally = grade(Request(folder / "class", folder / "out"))
    assert (tally.graded, tally.published.failed, tally.unchanged) == (SIZE, 0, 0)
    return folder, samples


@pytest.fixture
def small(tmp_path):
    make_class(tmp_path / "class", 2)
    return Request(tmp_path / "class", tmp_path / "out")


def with_the_same_secret(graded, out):
    out.mkdir()
    shutil.copy(graded[0] / "out" / SECRET_FILE, out)
    return out


def test_the_made_up_class_gets_what_it_deserves(graded):
    folder, samples = graded
    rows = scores(folder / "out")
    statuses = set()
    for sample in samples:
        for exercise, kind in sample.answers.items():
            status = rows[sample.student, exercise]["status"]
            expected = {RIGHT: {"passed"}, BLANK: {"not_started"}}.get(kind, {"partial", "failed"})
            assert status in expected, (sample, exercise)
            statuses.add(status)
    assert statuses == {"passed", "not_started", "partial", "failed"}


def test_the_made_up_class_is_seeded_and_all_different(graded, tmp_path):
    first = [sample.path.read_bytes() for sample in graded[1]]
    assert [each.path.read_bytes() for each in make_class(tmp_path, SIZE, damaged=0.4)] == first
    assert len(set(first)) == SIZE


@pytest.fixture(scope="module")
def right_answers(tmp_path_factory):
    """Each lesson four times: with its model answers, and with others written differently."""
    folder = tmp_path_factory.mktemp("right")
    for stem in CURRICULUM.stems:
        variants = runpy.run_path(str(ANSWERS / f"lesson{stem[:2]}.py"))["RIGHT"]
        for number in range(4):
            answers = {
                each.id: [each.source, *variants.get(each.id, [each.source] * 3)][number]
                for each in CURRICULUM.lesson(stem).exercises
            }
            write_notebook(folder / "class" / f"learner-{number}" / f"{stem}.ipynb", stem, answers)
    grade(Request(folder / "class", folder / "out"))
    with (folder / "out" / "scores.csv").open(encoding="utf-8", newline="") as file:
        return [row for row in csv.DictReader(file) if not row["exercise"].startswith("why-")]


@pytest.mark.parametrize("lesson", CURRICULUM.stems)
def test_variants_and_model_answers_pass_under_confinement(lesson, right_answers):
    rows = [row for row in right_answers if row["notebook"] == lesson]
    assert len(rows) == 4 * len(CURRICULUM.lesson(lesson).exercises)
    assert [row for row in rows if row["status"] != "passed"] == []


def test_a_rerun_grades_only_what_changed(small, monkeypatch):
    assert grade(small).unchanged == 0
    before = (small.out / "scores.csv").read_bytes()
    assert grade(small).unchanged == 2
    assert (small.out / "scores.csv").read_bytes() == before
    write_notebook(
        next(small.path.glob("learner-0001/*/*.ipynb")), LESSON, {"softmax": "softmax = 1"}
    )
    assert grade(small).unchanged == 1
    assert scores(small.out)["learner-0001", "softmax"]["status"] == "failed"
    shutil.rmtree(small.out / CACHE_FOLDER)
    assert grade(small).unchanged == 0
    make_secret(small.out)
    assert grade(small).unchanged == 0
    monkeypatch.setattr(standard, "checks_fingerprint", lambda: "another release")
    assert grade(small).unchanged == 0
    assert cached(small.out) == 3


def test_a_fault_of_the_grader_is_no_zero_and_is_tried_again(small, monkeypatch, capsys):
    arguments = ["grade", str(small.path), "--out", str(small.out)]
    with monkeypatch.context() as patch:
        patch.setattr(scoring, "assess", lambda *arguments: 1 / 0)
        assert main(arguments) == 1
    assert "fault of the grader: 2" in capsys.readouterr().out
    row = scores(small.out)["learner-0001", "softmax"]
    assert (row["score"], row["status"]) == ("", "grader_failed")
    assert main(arguments) == 0
    assert scores(small.out)["learner-0001", "softmax"]["score"] != ""


def test_a_killed_run_leaves_no_process_and_resumes(graded, tmp_path):
    submissions = shutil.copytree(graded[0] / "class", tmp_path / "class")
    out = with_the_same_secret(graded, tmp_path / "out")
    # Started among the submissions, where a module of this name must not be imported.
    (submissions / "multiprocessing.py").write_text("raise SystemExit", encoding="utf-8")
    command = [sys.executable, "-P", "-m", "autograder", "grade", ".", "--out", out, "--jobs", "1"]
    with subprocess.Popen(command, cwd=submissions, stderr=subprocess.DEVNULL) as process:
        wait_until(lambda: cached(out) >= 2 or process.poll() is not None)
        descendants = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    wait_until(lambda: all(map(has_ended, descendants)))
    done = cached(out)
    assert 2 <= done < SIZE
    assert grade(Request(submissions, out)).unchanged == done
    assert scores(out) == scores(graded[0] / "out")


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_submitted_code_reads_neither_its_neighbour_nor_the_secret(small, monkeypatch):
    monkeypatch.chdir(small.path.parent)
    mine, neighbour = sorted(small.path.glob("*/*/*.ipynb"))
    right = CURRICULUM.find("softmax").source.replace("def softmax", "def right")
    targets = {"a": neighbour, "b": small.out / SECRET_FILE}
    for name, target in targets.items():
        answer = f"{right}\ndef softmax(x):\n    open({str(target)!r}).read()\n    return right(x)"
        write_notebook(small.path / name / mine.name, LESSON, {"softmax": answer})
    for confined, status in [(True, "needs_attention"), (False, "passed")]:
        grade(Request(small.path, small.out, confined=confined))
        assert [scores(small.out)[name, "softmax"]["status"] for name in targets] == [status] * 2


def test_without_confinement_it_refuses_until_told(small, monkeypatch, capsys):
    monkeypatch.setattr(confinement, "unavailable", lambda _: "confinement needs Linux")
    arguments = ["grade", str(small.path), "--out", str(small.out)]
    assert main(arguments) == 2
    assert "--no-confinement" in capsys.readouterr().err
    assert not small.out.exists()
    assert main([*arguments, "--no-confinement"]) == 0


def test_it_refuses_an_output_folder_that_submitted_code_could_read(small, capsys):
    out = Path(cluster.__file__).parent / "results"
    assert main(["grade", str(small.path), "--out", str(out)]) == 2
    assert "Move it somewhere else" in capsys.readouterr().err
    assert not out.exists()


def test_two_runs_do_not_share_an_output_folder(small, capsys):
    (small.out / CACHE_FOLDER).mkdir(parents=True)
    with filelock.FileLock(small.out / CACHE_FOLDER / "lock"):
        assert main(["grade", str(small.path), "--out", str(small.out)]) == 2
    assert "Another `grade`" in capsys.readouterr().err


@pytest.mark.parametrize("address", ["foo://127.0.0.1:1", "127.0.0.1", "tcp://127.0.0.1:port"])
def test_a_mistyped_scheduler_is_refused(small, address, capsys):
    pytest.importorskip("distributed")
    assert main(["grade", str(small.path), "--out", str(small.out), "--scheduler", address]) == 2
    assert "is not an address like" in capsys.readouterr().err


@pytest.fixture
def dask_cluster(tmp_path):
    pytest.importorskip("distributed")
    about = tmp_path / "scheduler.json"
    common = ["--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", about]
    common += ["--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *common]
            process = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL)
            stack.callback(end, psutil.Process(process.pid))
            return psutil.Process(process.pid)

        start("scheduler", "--port", "0")
        workers = [start("worker", "--nthreads", "1", how) for how in ("--no-nanny", "--nanny")]
        wait_until(lambda: about.exists() and about.read_text(encoding="utf-8").endswith("}"))
        yield json.loads(about.read_text(encoding="utf-8"))["address"], workers


def end(process):
    if not has_ended(process):
        for each in [process, *process.children(recursive=True)]:
            if not has_ended(each):
                each.terminate()


def test_a_cluster_gives_the_local_scores_though_a_worker_is_killed(
    graded, dask_cluster, tmp_path, monkeypatch, capsys
):
    from distributed import Client

    address, (victim, _) = dask_cluster
    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=180)
    out = with_the_same_secret(graded, tmp_path / "out")
    arguments = ["grade", str(graded[0] / "class"), "--out", str(out), "--scheduler", address]
    with monkeypatch.context() as patch:
        patch.setattr(cluster, "course_fingerprint", lambda: "another release")
        assert main(arguments) == 2
    assert "copy of the course differs" in capsys.readouterr().err
    done_by_then = []

    def kill_while_it_grades():
        # A grandchild is a learner's process, forked by the worker's fork server.
        wait_until(lambda: set(victim.children(recursive=True)) - set(victim.children()))
        victim.kill()
        done_by_then.append(cached(out))

    killer = threading.Thread(target=kill_while_it_grades, daemon=True)
    killer.start()
    assert main(arguments) == 0
    assert done_by_then and done_by_then[0] < SIZE
    assert scores(out) == scores(graded[0] / "out")
