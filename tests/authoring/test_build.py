"""What `build` makes, and that `build --check` notices when it is wrong."""

import re
import shutil
import subprocess
import sys
from dataclasses import replace

import nbformat
import pytest

from autograder.authoring import build, colab
from autograder.authoring.compose import compose
from autograder.authoring.leaks import leaks
from autograder.exercises import CURRICULUM
from autograder.integrations.nbgrader.release import release
from autograder.notebook import CELL_WIDTH

STEM = "01_averages"


@pytest.fixture
def copies(toy, tmp_path, monkeypatch):
    for folder in (toy.solutions, toy.notebooks):
        shutil.copytree(folder, tmp_path / folder.name)
    monkeypatch.setattr("toy_exercises.CURRICULUM", replace(toy, root=tmp_path))
    return tmp_path


def edit(path, cell_id, source):
    notebook = nbformat.read(path, 4)
    next(cell for cell in notebook.cells if cell.id == cell_id).source = source
    nbformat.write(notebook, path)


def test_a_stale_solution_is_noticed(copies):
    assert list(build.problems(STEM)) == []
    edit(copies / "solutions" / f"{STEM}.ipynb", "why-twice", "Another answer.")
    assert list(build.problems(STEM)) == [f"solutions/{STEM}.ipynb is stale"]
    assert build.build(STEM) is False  # no code changed, so nothing runs
    assert list(build.problems(STEM)) == []


@pytest.mark.parametrize("cell_id", ["row_mean", "why-twice"])
def test_a_leak_is_noticed(copies, cell_id):
    answer = next(cell.source for cell in compose(STEM, "").cells if cell.id == cell_id)
    edit(copies / "notebooks" / f"{STEM}.ipynb", "setup-1-1", answer)
    assert any(f"shows part of the answer to {cell_id}" in line for line in build.problems(STEM))


def test_a_leaked_line_of_a_paper_answer_is_noticed():
    solution = compose("01_attention_by_hand", "")
    released = release(solution)
    released.cells[0].source = CURRICULUM.find("attention_by_hand").source
    assert any("answer to attention_by_hand" in leak for leak in leaks(solution, released))


@pytest.mark.parametrize("stem", CURRICULUM.stems)
def test_every_lesson_has_its_parts(stem):
    text = (CURRICULUM.solutions / f"{stem}.ipynb").read_text(encoding="utf-8")
    notebook = nbformat.reads(text, 4)
    nbformat.validate(notebook)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    figures = [output for output in outputs if output.get("metadata", {}).get("image/png")]
    live = [each for each in outputs if each.get("data", {}).get("text/plain") == "<Live figure>"]
    assert len(figures) + len(live) >= 5
    assert all(figure.metadata["image/png"]["alt"] for figure in figures)
    assert 1 <= sum(cell.id.startswith("why-") for cell in notebook.cells) <= 2
    assert (
        not re.search(r"site-packages|/(tmp|root|home)/", text) and str(CURRICULUM.root) not in text
    )
    assert len(CURRICULUM.lesson(stem).exercises) >= 4


@pytest.mark.parametrize("stem", CURRICULUM.stems)
def test_no_code_cell_scrolls_sideways_in_a_narrow_window(stem):
    solution = compose(stem, "")
    for notebook in (solution, release(solution)):
        _folded_install, *code = (cell for cell in notebook.cells if cell.cell_type == "code")
        lines = [line for cell in code for line in cell.source.splitlines()]
        assert [line for line in lines if len(line) > CELL_WIDTH] == []


def test_one_setting_gives_the_install_source_and_the_links():
    url, stem = "https://github.com/OWNER/PROJECT.git", CURRICULUM.stems[1]
    opening, install = compose(stem, url).cells[:2]
    assert f"/github/OWNER/PROJECT/blob/main/notebooks/{stem}.ipynb" in opening.source
    assert f'"git+{url}"' in install.source
    assert "https://" not in "".join(cell.source for cell in compose(stem, "").cells[:2])
    readme = (CURRICULUM.root / "README.md").read_text(encoding="utf-8")
    linked = colab.with_links(readme, url)
    assert linked.count("[Open in Colab]") == len(CURRICULUM.stems)
    assert colab.with_links(linked, "") == colab.with_links(readme, "") != linked


def test_the_colab_cell_does_nothing_elsewhere(monkeypatch, capsys):
    monkeypatch.setattr(subprocess, "run", None)
    namespace = {}
    exec(colab.install_cell(""), namespace)
    assert set(namespace) == {"__builtins__", "sys"} and capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import autograder.cli", "torch nbformat numpy"),
        ("import course_lib", "autograder matplotlib"),
        ("from autograder import check, drill, hint", "autograder.grading nbgrader matplotlib"),
    ],
)
def test_heavy_libraries_load_only_where_they_are_needed(code, absent):
    command = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    loaded = subprocess.check_output(command, text=True).split()
    assert not set(absent.split()) & set(loaded)
