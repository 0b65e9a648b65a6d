"""An instructor's own exercises, from their files to a learner's kernel and to the grades."""

import csv
import json
import re
import shutil
import subprocess
import sys
import zipfile

import nbformat
import pytest
import torch

from autograder import check, hint, mine, progress, solution
from autograder.grading.contents import read_contents
from autograder.integrations.gradescope.run import main
from autograder.masters import class_masters
from autograder.spec.seal import from_text, unpacked
from autograder.spec.unsealing import run_as_module
from tests.course_folder import own_files
from tests.course_folder.folders import (
    FIRST,
    SECOND,
    editing,
    gradebook,
    handed,
    marked_cell,
    place,
    run,
    snapshot,
    source,
    texts,
    wheel_files,
)
from tests.course_folder.own_files import EXTRA, RIGHT, RIGHT_SCALE, SIGNED

pytestmark = pytest.mark.confined
MEAN_TEST = """\
assert row_mean(torch.ones(2, 3)).numel() == 2
### BEGIN HIDDEN TESTS
assert row_mean(torch.full((1, 2), 31337.0)).item() == 31337
### END HIDDEN TESTS
0.75"""
# Right on the visible inputs alone.
FITTED = RIGHT.replace("    at =", "    assert (heads, length) == {}\n    at =")
# It passes only if it can find nothing private in its process, or in the course folder.
SEARCHING = f"""\
import gc, linecache, sys
def has_secret(thing):
    return isinstance(thing, str) and "secret" + "_gaps" in thing
{RIGHT.replace("def alibi", "def right")}
def alibi(scores):
    for thing in gc.get_objects():
        if type(thing).__name__ == "Seal":
            assert not thing.model_answer and [*thing.due] == [0] and not has_secret(thing.code)
    assert not any(has_secret(line) for entry in linecache.cache.values() for line in entry[-2])
    for name in ("own/alibi.py", "contents.json"):
        try:
            open(COURSE + "/" + name)
        except OSError:
            continue
        raise ValueError(name)
    return right(scores)
"""


@pytest.fixture(scope="module")
def own_course(made, tmp_path_factory):
    course = shutil.copytree(made, tmp_path_factory.mktemp("own") / "course")
    for name, text in own_files.FILES.items():
        (course / "own" / name).write_text(text)
    with editing(source(course)) as cells:
        cells.insert(place(cells, "check-centre") + 1, marked_cell(MEAN_TEST, "means", points=1))
    run("refresh", course)
    return course


@pytest.fixture
def course(own_course, tmp_path):
    return shutil.copytree(own_course, tmp_path / "course")


@pytest.fixture
def kernel(own_course, toy_module):
    """Defines an answer among the names of the handout's first cells."""
    names = {"__name__": "__main__"}
    for stem in (FIRST, EXTRA):
        for cell in nbformat.read(handed(own_course, stem), 4).cells:
            if {"setup", "own-checks"} & set(cell.metadata.get("tags", ())):
                exec(cell.source, names)

    def define(code, name="alibi"):
        exec(code, names)
        return names[name]

    yield define
    toy_module.added.clear()
    class_masters.clear()


def hand_in(course, folder, student, stem, **answers):
    notebook = nbformat.read(handed(course, stem), 4)
    for cell in notebook.cells:
        cell.source = answers.get(cell.id, cell.source)
    (folder / student / stem).mkdir(parents=True)
    nbformat.write(notebook, folder / student / stem / f"{stem}.ipynb")


def hand_in_class(course, folder):
    seal = from_text(read_contents(course).seals[FIRST]["alibi"])
    sizes = [due["values"]["scores"].value.shape[:2] for due in seal.due.values()]
    mean = "def row_mean(x): return x.mean(-1, keepdim=True)"
    searching = f"COURSE = {str(course)!r}\n{SEARCHING}"
    hand_in(course, folder, "ann", FIRST, alibi=searching, row_mean=mean)
    hand_in(course, folder, "bob", FIRST, alibi=SIGNED, row_mean=f"{mean}.clamp(max=9)")
    hand_in(course, folder, "cy", FIRST, alibi=FITTED.format(sizes[0]))
    hand_in(course, folder, "ann", EXTRA, Scale=RIGHT_SCALE, double="def double(x): return 2 * x")
    renamed, telling = (
        RIGHT_SCALE.replace("gain", "g"),
        "def double(x):\n  assert x < 9, x\n  return 4",
    )
    hand_in(course, folder, "bob", EXTRA, Scale=renamed, double=telling)
    return {
        **{("ann", "alibi"): 3, ("bob", "alibi"): 0, ("cy", "alibi"): 3 * (sizes[0] == sizes[1])},
        **{("ann", "means"): 0.75, ("bob", "means"): 0, ("cy", "means"): 0},
        **{("ann", "Scale"): 4, ("bob", "Scale"): 3, ("ann", "doubles"): 2, ("bob", "doubles"): 0},
    }


def scores(out):
    with (out / "scores.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = csv.DictReader(file)
        return {(r["student"], r["exercise"]): r["score"] and float(r["score"]) for r in rows}


def test_the_handout_holds_nothing_of_the_answers(own_course):
    files = [path.read_bytes() for path in own_course.glob("handout/*.ipynb")]
    words = [word.decode() for file in files for word in re.findall(rb"[\w+/=]{200,}", file)]
    seals = [from_text(word) for word in words if "cells" not in unpacked(word)]
    assert sorted(seal.id for seal in seals) == ["Scale", "alibi"]
    assert all([*seal.inputs] == [*seal.due] == [0] for seal in seals)
    wheel = wheel_files(own_course)
    assert not any(name.endswith(".pyc") for name in wheel)
    for content in (*files, *wheel.values(), *(repr(unpacked(w)).encode() for w in words)):
        assert not re.search(rb"secret_(sauce|gaps|gain|nothing)|31337|\b_slopes\(n", content)
    assert not list(own_course.rglob("*.pyc"))


def test_it_stands_where_the_author_put_it_through_an_upgrade(course, installed, capsys):
    def order():
        ids = [cell.id for cell in nbformat.read(handed(course), 4).cells]
        return [each for each in ids if each.startswith(("check-", "why-"))][1:]

    expected = ["check-row_mean", "check-alibi", "why-far", "check-centre", "why-twice"]
    assert order() == expected and any("Exercise 1.A: ALiBi" in t for t in texts(handed(course)))
    (course / "own" / f"{EXTRA}.md").unlink()
    (course / "own" / "scale.py").unlink()
    text = course / "own" / "alibi.md"
    with editing(source(course)) as cells:
        del cells[place(cells, "### BEGIN HIDDEN")]
    with editing(installed / f"{FIRST}.ipynb") as cells:
        title = cells[place(cells, "check-centre") - 2].source.split("\n")[0].lstrip("# ")
    text.write_text(text.read_text().replace("after: row_mean", f"Before: {title}"))
    run("refresh", course)
    said = capsys.readouterr().out
    assert "alibi, exercise 1.A" in said and not handed(course, EXTRA).exists()
    with editing(installed / f"{FIRST}.ipynb") as cells:
        for cell in (each for each in cells if each.id.startswith("text-")):
            cell.source, cell.id = cell.source.replace("Exercise", "Task"), cell.id + "0"
    run("refresh", course)
    assert order() == expected and "no longer has" in capsys.readouterr().out


def test_the_author_is_told_which_mutants_pass(made, tmp_path, capsys):
    course = shutil.copytree(made, tmp_path / "course")
    fixed = own_files.ALIBI.replace("trial.sizes(2)", "2, 2")
    weak = fixed.replace("trial.normal(", "torch.zeros(")
    (course / "own" / "alibi.py").write_text(weak)
    (course / "own" / "alibi.md").write_text(own_files.ALIBI_TEXT)
    run("refresh", course)
    said = capsys.readouterr().out
    assert "    secret_places = torch.arange(scores.shape[1])" in said
    assert "hidden inputs give the same" in said


def test_check_diagnoses_from_the_records_alone(kernel, capsys):
    assert check("alibi", kernel(RIGHT)).passed
    assert check("alibi", kernel(SIGNED)).mistake == "signed"
    assert "one more" in check("alibi", kernel(SIGNED.replace("scores -", "scores +"))).nudge
    assert check("alibi", kernel("def alibi(x): pass")).mistake == "missing_return"
    assert "alibi(scores)" in check("alibi", kernel("def alibi(): pass")).nudge
    assert "one seed only" in check("alibi", kernel(RIGHT), seed=5).headline
    assert check("Scale", kernel(RIGHT_SCALE, "Scale")).passed
    assert "Rename `g` to `gain`" in str(
        check("Scale", kernel(RIGHT_SCALE.replace("gain", "g"), "Scale"))
    )


def test_an_unlisted_slip_is_located_without_the_reference(kernel):
    slip = run_as_module("import torch\n" + RIGHT.replace("(8 *", "(8 /"), "cell.py").alibi
    assert "One small change would make the whole check pass" in str(check("alibi", slip))
    code = "from torch import nn\n" + RIGHT_SCALE.replace("(x) * self", "(x) + self")
    assert "One small change" in str(check("Scale", run_as_module(code, "class.py").Scale))


def test_check_holds_when_the_seed_gives_other_numbers(kernel, monkeypatch):
    usual = torch.randn
    monkeypatch.setattr(torch, "randn", lambda *a, generator, **k: usual(*a, **k))
    assert check("Scale", kernel(RIGHT_SCALE, "Scale")).passed
    assert check("alibi", kernel(SIGNED)).mistake == "signed"


def test_the_learners_other_calls_keep_the_answer_private(kernel, capsys):
    wrong = kernel(SIGNED)
    check("alibi", wrong)
    capsys.readouterr()
    assert mine("alibi") is wrong
    for call in (solution, hint, hint):
        call("1.A")
    solution("Question 1.A")
    progress()
    said = capsys.readouterr().out
    assert "private" in said and "Three lines." in said and "1.A, alibi: 0 of 3" in said
    assert "solution(" not in said and "secret_" not in said


def test_an_older_package_is_told_what_to_install(own_course, monkeypatch):
    monkeypatch.setitem(sys.modules, "autograder", type(sys)("autograder"))
    (loader,) = [text for text in texts(handed(own_course)) if "load_checks" in text]
    with pytest.raises(SystemExit, match="pip install"):
        exec(loader, {})


def test_start_leaves_a_class_notebook_alone(own_course, tmp_path):
    own = shutil.copy(handed(own_course), tmp_path / f"{FIRST}.ipynb")
    run("start", tmp_path, "--copy-only")
    assert own.read_bytes() == handed(own_course).read_bytes()


def test_grade_scores_it_all_and_shows_no_hidden_test(course, tmp_path):
    expected, out = hand_in_class(course, tmp_path / "in"), tmp_path / "out"
    run("grade", tmp_path / "in", "--course", course, "--out", out)
    assert scores(out).items() >= expected.items()
    pages = "".join(path.read_text() for path in out.glob("feedback/**/*.html"))
    assert "Later keys get a bonus" in pages and "not all of the hidden ones" in pages
    shown = pages + "".join(path.read_text() for path in course.glob("autograded/*/*/*.ipynb"))
    assert "31337" not in shown and "secret_" not in shown

    with gradebook(course) as book:
        book.find_grade("check-alibi", FIRST, FIRST, "cy").manual_score = 1
        book.db.commit()
    file = course / "own" / "alibi.py"
    file.write_text(file.read_text().replace('"values", 3', '"values", 5'))
    (course / "own" / "late.md").write_text(own_files.LATE_TEXT)
    run("refresh", course)
    run("grade", tmp_path / "in", "--course", course, "--out", out)
    again = scores(out)
    assert (again["ann", "alibi"], again["cy", "alibi"], again["ann", "later"]) == (5, 1, "")


def test_stock_nbgrader_gives_the_same(course):
    expected = hand_in_class(course, course / "submitted")
    for command in ("autograde", "generate_feedback"):
        words = [sys.executable, "-m", "nbgrader", command, "*"]
        subprocess.run(words, cwd=course, check=True, capture_output=True)
    with gradebook(course) as book:
        for (student, item), score in expected.items():
            stem = FIRST if item in ("alibi", "means") else EXTRA
            cell = item if item in ("means", "doubles") else f"check-{item}"
            assert book.find_grade(cell, stem, stem, student).score == score
    pages = [path.read_text() for path in course.glob("feedback/*/*/*.html")]
    assert len(pages) == 5 and not any("31337" in page or "secret_" in page for page in pages)


def test_gradescope_needs_only_its_zip(course, tmp_path):
    hand_in(
        course, tmp_path / "root", "submission", EXTRA, Scale=RIGHT_SCALE, double="double = abs"
    )
    run("export", "gradescope", "20", "--course", course, "--to", tmp_path / "bundle.zip")
    shutil.rmtree(course)
    with zipfile.ZipFile(tmp_path / "bundle.zip") as bundle:
        bundle.extractall(tmp_path / "root" / "source")
    assert main(tmp_path / "root") == 0
    results = json.loads((tmp_path / "root" / "results" / "results.json").read_text())
    assert {test["name"]: test["score"] for test in results["tests"]} == {"Scale": 4, "doubles": 0}


def test_a_notebook_made_by_hand_joins_when_asked(made, tmp_path, capsys):
    course = shutil.copytree(made, tmp_path / "course")
    question = marked_cell("secret_sauce", "essay", "markdown", 2, solution=True)
    source(course, "ps1").parent.mkdir()
    nbformat.write(nbformat.v4.new_notebook(cells=[question]), source(course, "ps1"))
    run("refresh", course)
    assert "--add ps1" in capsys.readouterr().out and not handed(course, "ps1").exists()
    (course / "own" / "alibi.py").write_text(own_files.ALIBI)
    text = own_files.ALIBI_TEXT.replace("lesson: 1\nafter: row_mean", "lesson: ps1")
    (course / "own" / "alibi.md").write_text(text)
    run("refresh", course, "--add", "ps1")
    before = snapshot(course)
    run("refresh", course)
    assert snapshot(course) == before and "secret_" not in handed(course, "ps1").read_text()
    assert texts(handed(course, "ps1"))[0] == "YOUR ANSWER HERE"


@pytest.mark.parametrize(
    "file, old, new, cause",
    [
        ("alibi.py", "def values(", "def values((", "alibi.py, line 24: SyntaxError"),
        ("alibi.py", "import torch\n", "import torch, nope\n", "line 3: ModuleNotFoundError"),
        ("alibi.py", "EXERCISE =", "exit()\nEXERCISE =", "SystemExit"),
        ("alibi.py", "import Tensor", "import Tensor\nfrom math import *", "`import *`"),
        ("alibi.py", "EXERCISE = ", "", "has no exercise"),
        ("alibi.py", "[:, None, None]", ".view(99)", "fails its own trial"),
        ("alibi.py", "return scores - _", "return scores / 0 * 0 - _", "NaN"),
        ("alibi.py", "trial.call(answer, scores)", "alibi(scores)", "give an answer away"),
        ("alibi.py", "trial.normal(heads,", "_slopes(1) * trial.normal(heads,", "`_slopes`"),
        ("alibi.py", "trial.call(answer, scores)", "scores", "unwritten answer earns"),
        ("alibi.py", "    trial.record(", "    (", "cannot fail"),
        ("alibi.py", '".abs()"', '".sign()"', "signed: the reference has no"),
        ("alibi.py", "alibi", "centre", "01_averages has an exercise of that name"),
        ("alibi.md", '"alibi"', '"alibis"', "nothing sets `alibis`"),
        ("alibi.md", "lesson: 1", "lesson: 7", "no lesson '7'"),
        ("alibi.md", "after: row_mean", "after: nothing", "It has: mean_by_hand, row_mean"),
        ("alibi.md", "question=", "questoin=", "not understood"),
        ("alibi.md", '"far"', '"twice"', "already has a cell called why-twice"),
        ("alibi.md", "points=3", "points=-3", "from 0 up"),
        ("alibi.md", "nothing.\n<!-- #endregion -->", "", "needs its"),
        ("alibi.md", "Penalise distance.", "**Model answer.** No.", "would see the model answer"),
        ("alibi.md", "## Distance", '```python test="t"\nassert 0\n```', "model answers fail"),
        ("alibi.md", "---\nlesson: 1\nafter: row_mean\n---", "lesson: 1", "between two lines"),
        (f"{SECOND}.md", "", "# Mine", "name or number of 02_layers"),
        ("copy.py", "", own_files.ALIBI, "both set `alibi`"),
        ("scale.py", "", own_files.SCALE, "no .md file"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_named_and_changes_nothing(made, tmp_path, capsys, file, old, new, cause):
    course = shutil.copytree(made, tmp_path / "course")
    files = {name: own_files.FILES[name] for name in ("alibi.py", "alibi.md")}
    assert old in files.get(file, "")
    files[file] = files.get(file, "").replace(old, new)
    for name, text in files.items():
        (course / "own" / name).write_text(text)
    before = snapshot(course)
    run("refresh", course, status=2)
    assert cause in capsys.readouterr().err and snapshot(course) == before


def test_a_test_cell_that_was_never_refreshed_stops_nothing(made, tmp_path):
    course = shutil.copytree(made, tmp_path / "course")
    mean = "def row_mean(x): return x.mean(-1, keepdim=True)"
    hand_in(course, tmp_path / "in", "ann", FIRST, row_mean=mean)
    with editing(source(course)) as cells:
        cells.append(marked_cell(MEAN_TEST, "means", points=1))
    run("grade", tmp_path / "in", "--course", course, "--out", tmp_path / "out")
    assert scores(tmp_path / "out")["ann", "means"] == 0.75
