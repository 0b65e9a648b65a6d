"""The engine serves any curriculum. Here it serves the toy one, with this course out of reach."""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import autograder
from autograder.exercises import CURRICULUM
from autograder.grading.run.standard import course_fingerprint

# Every command in one process, in which this course's packages cannot be imported.
TERM = """
import sys
sys.modules["course_lib"] = sys.modules["autograder.exercises"] = None
from pathlib import Path
from autograder.cli import main
from autograder.grading.sample_class import write_notebook
from autograder.spec.curriculum import curriculum

answers = {exercise.id: exercise.source for exercise in curriculum().exercises()}
wrong = curriculum().find("row_mean")
write_notebook(Path("class/ann/01.ipynb"), "01_averages", answers)
answers["row_mean"] = wrong.source_with(wrong.mistakes[0])
write_notebook(Path("class/bob/01.ipynb"), "01_averages", answers)
for command in [
    "build --check",
    "start own --copy-only",
    "progress own",
    "new-course course",
    "grade class --course course --out out",
]:
    assert main(command.split()) == 0, command
"""


def test_every_command_works_on_another_curriculum(toy, tmp_path):
    path = os.pathsep.join([os.environ["PYTHONPATH"], str(CURRICULUM.root)])
    settings = {**os.environ, "PYTHONPATH": path}
    subprocess.run([sys.executable, "-c", TERM], cwd=tmp_path, env=settings, check=True)
    assert sorted(path.stem for path in tmp_path.glob("course/handout/*.ipynb")) == toy.stems
    with (tmp_path / "out" / "scores.csv").open(encoding="utf-8", newline="") as file:
        rows = {(row["student"], row["exercise"]): row for row in csv.DictReader(file)}
    scores = {key: float(row["score"]) for key, row in rows.items()}
    assert scores["ann", "row_mean"] == 2 and scores["bob", "row_mean"] == 0
    assert scores["bob", "centre"] == 2  # the reference stood in for his `row_mean`


def test_the_engine_names_nothing_of_this_course():
    engine = Path(autograder.__file__).parent
    names = re.compile("|".join([*CURRICULUM.reference_packages, *CURRICULUM.stems]))
    files = [
        path
        for path in engine.rglob("*.*")
        if path.suffix in (".py", ".html", ".js", ".sh")
        and engine / "exercises" not in path.parents
    ]
    assert len(files) > 50
    assert [path.name for path in files if names.search(path.read_text(encoding="utf-8"))] == []


def test_each_curriculum_has_its_own_fingerprint(request):
    built_in = course_fingerprint()
    request.getfixturevalue("toy")
    assert course_fingerprint() != built_in
