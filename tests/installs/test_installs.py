"""Each way of installing, in a new environment outside the checkout. Run with `-m installs`."""

import csv
import os
import shutil
import subprocess
import sys
import venv

import pytest

from autograder.exercises import CURRICULUM
from tests.workspace.lab import started

pytestmark = pytest.mark.installs
LESSON = "01_attention_by_hand.ipynb"


def run(*command, cwd):
    subprocess.run(list(map(str, command)), cwd=cwd, check=True)


@pytest.fixture
def home(tmp_path):
    """A folder with a space and an accent in its name, holding a clone of what is committed."""
    home = tmp_path / "Zoë's things"
    home.mkdir()
    run("git", "clone", "--quiet", CURRICULUM.root, "clone", cwd=home)
    return home


def pip_install(home, requirement):
    venv.create(home / "env", with_pip=True)
    python = home / "env" / ("Scripts" if os.name == "nt" else "bin") / "python"
    run(
        python,
        "-m",
        "pip",
        "install",
        "-q",
        "-c",
        CURRICULUM.root / "constraints.txt",
        requirement,
        cwd=home,
    )
    shutil.rmtree(home / "clone")
    return [str(python.with_name("transformer-course"))]


def from_wheel(home):
    run(sys.executable, "-m", "build", "--outdir", home / "dist", "clone", cwd=home)
    return pip_install(home, f"{next(home.glob('dist/*.whl'))}[local]")


def from_git(home):
    url = (home / "clone").as_uri().replace("//", "//localhost", 1)  # older pips insist on a host
    return pip_install(home, f"transformer-course[local] @ git+{url}")


def from_conda(home):
    conda = next(filter(shutil.which, ["micromamba", "mamba", "conda"]), None)
    if conda is None:
        pytest.skip("needs conda, mamba or micromamba")
    prefix = home.parent / "conda"  # conda itself refuses some characters in a prefix
    run(conda, "env", "create", "-qy", "-p", prefix, "-f", "environment.yml", cwd=home / "clone")
    run(prefix / "bin" / "python", "-m", "pip", "install", "-qe", ".[local]", cwd=home / "clone")
    return [str(prefix / "bin" / "transformer-course")]


@pytest.mark.parametrize("install", [from_wheel, from_git, from_conda])
def test_start_new_course_and_grade(home, install):
    command = install(home)
    with started(home / "my work", home, command):
        assert sorted(path.stem for path in home.glob("my work/*.ipynb")) == CURRICULUM.stems

    run(*command, "new-course", "cours d'été", cwd=home)
    for learner, source in {"solved": CURRICULUM.solutions, "untouched": home / "my work"}.items():
        (home / "class" / learner).mkdir(parents=True)
        shutil.copy(source / LESSON, home / "class" / learner)
    run(*command, "grade", "class", "--out", "résultats", "--course", "cours d'été", cwd=home)

    with (home / "résultats" / "scores.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["exercise"] == "attention"]
    assert {row["student"]: float(row["score"]) for row in rows} == {"solved": 4, "untouched": 0}
