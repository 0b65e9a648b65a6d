"""A class with individual problems, withheld answers and quizzes, from handout to grades."""

import csv
import json
import re
import shutil
import subprocess
import sys
import zipfile

import nbformat
import pytest

from tests.course_folder.folders import FIRST, SECOND, editing, handed, run, wheel_files
from tests.kernel.learner import Learner, kernel, report_of

ROSTER = "id,name,email,group\n" + "".join(
    f"0{number},{name},{name.lower()}@school.test,{group}\n"
    for number, (name, group) in enumerate(
        [("Ann", "A"), ("Ben", "A"), ("Cy", "B"), ("Di", "B"), ("Ed", ""), ("Flo", "")], start=1001
    )
)
ITEM = "mean_by_hand"


@pytest.fixture(scope="module")
def individual(toy_module, tmp_path_factory):
    folder = tmp_path_factory.mktemp("individual") / "course"
    run("new-course", folder, "--individual")
    run("quiz", folder, "--lessons", "1")
    (folder.parent / "roster.csv").write_text(ROSTER, encoding="utf-8")
    return folder


@pytest.fixture(scope="module")
def client(individual):
    with kernel(individual.parent) as started:
        yield started


def cell_with(learner, words):
    return next(cell for cell in learner.notebook.cells if words in cell.source)


def shown(cell):
    return report_of(cell).data["text/plain"]


def worked(client, path, typed_id, item=ITEM, lines=None):
    """As a learner does it: give the id, read the problem, and type its answer."""
    learner = Learner(client, FIRST)
    learner.notebook = nbformat.read(path, 4)
    asking = cell_with(learner.begin(), "use_id(")
    learner.type(asking.id, asking.source.replace('""', json.dumps(typed_id)))
    if lines is None:
        numbers = re.findall(r"\d+", shown(learner.run(cell_with(learner, 'problem("'))))
        lines = {"total": (total := sum(map(int, numbers))), "mean": total / 4}
    learner.type(item, f"{item} = {lines}")
    learner.lines, learner.verdict = lines, shown(learner.check(item))
    return learner


def hand_in(folder, student, learner):
    (folder / student).mkdir(parents=True)
    nbformat.write(learner.notebook, folder / student / "work.ipynb")


def scores(out, item=ITEM):
    rows = csv.DictReader((out / "scores.csv").read_text(encoding="utf-8").splitlines())
    return {r["student"]: (r["score"], r["status"]) for r in rows if r["exercise"] == item}


@pytest.mark.confined
def test_only_a_learners_own_answers_earn(individual, client, tmp_path):
    path, sent, out = handed(individual), tmp_path / "sent", tmp_path / "out"
    ann = worked(client, path, " 1001")
    assert ann.verdict.startswith("✓")
    assert "not released" in shown(ann.add(f'solution("{ITEM}")', None))
    learners = {
        "01001": ann,
        "01002": worked(client, path, "01002", lines=ann.lines),
        "01003": ann,
        "01004": worked(client, path, "01040"),
        "01005": worked(client, path, "", lines=ann.lines),
        "01006": worked(client, path, "Flo@School.test"),
    }
    assert "Fill in `my_id`" in learners["01005"].verdict
    for student, learner in learners.items():
        hand_in(sent, student, learner)
    roster = individual.parent / "roster.csv"
    run("grade", sent, "--course", individual, "--out", out, "--roster", roster)
    assert list(scores(out).values()) == [
        *[("1", "passed"), ("0", "failed"), ("0", "failed")],
        *[("", "needs_attention"), ("", "needs_attention"), ("1", "passed")],
    ]
    report = (out / "report.html").read_text(encoding="utf-8")
    assert "bears the id of 01001" in report
    feedback = (out / "feedback" / "01002.html").read_text(encoding="utf-8")
    problem = shown(cell_with(worked(client, path, "01002"), 'problem("'))
    assert problem in feedback and "Run the next cell" not in feedback
    mistyped = re.search(r"only mistyped, run <code>decide allow-id (\d+)", report)[1]
    run("decide", "allow-id", mistyped, "--out", out)
    assert scores(out)["01004"] == ("1", "passed")
    run("decide", "undo", "--out", out)
    assert scores(out)["01004"] == ("", "needs_attention")
    copied = re.search(r"decide pick (\d+)", report)[1]
    run("decide", "whose", copied, "01001", "01003", "--out", out)  # they were a pair
    assert scores(out)["01003"] == ("1", "passed")


@pytest.mark.confined
def test_a_group_may_use_any_members_id_and_no_other_groups(individual, client, tmp_path):
    course, sent = shutil.copytree(individual, tmp_path / "course"), tmp_path / "sent"
    ben = worked(client, handed(course), "01002")
    for folder in ("A_1_assignsubmission_file", "B_2_assignsubmission_file"):
        hand_in(sent, folder, ben)
    roster = individual.parent / "roster.csv"
    run("grade", sent, "--course", course, "--out", tmp_path / "out", "--roster", roster)
    assert [score for score, _ in scores(tmp_path / "out").values()][:4] == ["1", "1", "0", "0"]


@pytest.mark.confined
def test_a_quiz_shows_no_verdict_and_is_marked_by_grade(individual, client, tmp_path):
    path, item = individual / "release/quiz_1/quiz_1.ipynb", f"quiz_1_{ITEM}"
    assert "check(" not in path.read_text(encoding="utf-8")
    assert not [name for name in wheel_files(individual) if "quiz_1" in name]
    assert not list(individual.glob("handout/quiz*"))
    homework = worked(client, handed(individual), "ben").lines
    ann = worked(client, path, "ann", item)
    assert f"`total` is `{ann.lines['total']}`" in ann.verdict and "✓" not in ann.verdict
    assert "handed in" in shown(
        ann.add(f'import autograder\nautograder.check("{item}", {item})', None)
    )
    assert "not released" in shown(ann.add(f'autograder.solution("{item}")', None))
    hand_in(tmp_path / "sent", "ann", ann)
    hand_in(tmp_path / "sent", "ben", worked(client, path, "ben", item, homework))
    lines = worked(client, path, "cy", item).lines
    slipped = worked(client, path, "cy", item, lines | {"mean": lines["total"]})
    hand_in(tmp_path / "sent", "cy", slipped)
    last_years = tmp_path / "last year.ipynb"
    last_years.write_text(re.sub(r'key=\\"', r'key=\\"0', path.read_text("utf-8")), "utf-8")
    hand_in(tmp_path / "sent", "di", worked(client, last_years, "di", item))
    run("grade", tmp_path / "sent", "--course", individual, "--out", tmp_path / "out")
    assert [score for score, _ in scores(tmp_path / "out", item).values()] == ["1", "0", "0.5", ""]
    assert "That is the sum." in (tmp_path / "out/feedback/cy.html").read_text(encoding="utf-8")


def test_printed_pages_differ_and_the_key_works_each(individual, browser):
    roster = individual.parent / "roster.csv"
    run("quiz", individual, "--lessons", "1-2", "--print", roster, "--number", 7)
    page = browser.new_page()
    page.goto((individual / "quizzes/quiz_7.html").as_uri())
    papers = page.locator("article").all_inner_texts()
    assert page.pdf().count(b"/Type /Page\n") == len(papers) == 6
    page.goto((individual / "quizzes/quiz_7_key.html").as_uri())
    totals = []
    for paper, key in zip(papers, page.locator("article").all(), strict=True):
        totals.append(sum(json.loads(re.search(r"\[.*\]", paper)[0])))
        assert key.locator("td b").first.inner_text() == str(totals[-1])
    assert len(set(totals)) == 6
    page.close()


def test_bad_requests_change_nothing(individual, capsys):
    run("quiz", individual, "--lessons", "2", status=2)
    assert f"Nothing in {SECOND} can be given other numbers" in capsys.readouterr().err
    run("quiz", individual, "--lessons", "1", "--number", "1", status=2)
    run("release-answers", individual, "9", status=2)
    assert sorted(path.name for path in individual.glob("source/*")) == [FIRST, SECOND, "quiz_1"]


def test_next_years_course_has_other_numbers_and_no_quiz(individual, tmp_path):
    run("new-course", tmp_path / "next", "--from", individual)
    keys = [re.findall(r"key=\S+", handed(c).read_text()) for c in (individual, tmp_path / "next")]
    assert len(keys[0]) == len(keys[1]) == 1 and keys[0] != keys[1]
    assert not list(tmp_path.glob("next/*/quiz*"))


def test_an_update_keeps_the_id(individual, tmp_path):
    from autograder.repair import carry_over

    nbformat.write(nbformat.read(handed(individual), 4), own := tmp_path / "own.ipynb")
    with editing(own) as cells:
        for cell in cells:
            cell.source = cell.source.replace('my_id = ""', 'my_id = "ann"')
    merged = "\n".join(cell.source for cell in carry_over(own, handed(individual)).cells)
    assert re.findall("my_id = .*", merged) == ['my_id = "ann"']


ASK = """
from autograder import hint, solution
for name in ("1.2", "Question 1.1", "2.3"):
    solution(name)
"""


def test_answers_are_withheld_from_the_wheel_until_released(tmp_path, monkeypatch):
    monkeypatch.delenv("TRANSFORMER_COURSE_CURRICULUM", raising=False)
    course = tmp_path / "course"

    def asked(site):
        with zipfile.ZipFile(next(course.glob("handout/*.whl"))) as wheel:
            wheel.extractall(site)
        monkeypatch.setenv("PYTHONPATH", str(site))
        command = [sys.executable, "-c", ASK]
        return subprocess.run(command, cwd=site, capture_output=True, text=True, check=True).stdout

    run("new-course", course, "--lessons", "1-2", "--individual")
    model = b"One point for"
    handout = {path.name: path.read_bytes() for path in course.glob("handout/*")}
    assert not [name for name, data in (wheel_files(course) | handout).items() if model in data]
    assert next(course.glob("handout/*.whl")).name.encode() in handout["INSTALL.txt"]
    assert asked(tmp_path / "before").count("has not released") == 3
    run("release-answers", course, "1")
    said = asked(tmp_path / "after")
    assert "def softmax" in said and "Marking guide" in said
    assert said.count("has not released") == 1
