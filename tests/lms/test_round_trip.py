"""From a download, through `grade`, to what Canvas and Moodle take back."""

import csv
import io
import json
import re
from zipfile import ZipFile

import nbformat
import pytest
from bs4 import BeautifulSoup

from autograder.cli import main
from autograder.grading.intake.senders import Sender
from autograder.grading.markdown import safe_html
from autograder.grading.records.entries import Manual
from autograder.grading.records.term import open_term
from autograder.integrations.feedback_files import Address, feedback_file
from autograder.integrations.nbgrader.formgrader import Formgrader
from autograder.masters import builtin_masters
from tests.grading.notebooks import cell_of, write_zip

FIRST, SECOND = "01_averages", "02_layers"
NAMES = ["Ann Lee", "Bo Berg", "Cy Dahl", "Di Eng"]


@pytest.fixture
def run(toy, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        assert main(list(arguments)) == status
        return "".join(capsys.readouterr())

    return run


@pytest.fixture
def grade(toy, run, tmp_path):
    def work(lesson, tag, solved):
        """A notebook with its first `solved` exercises done, and a `tag` that shows in feedback."""
        notebook = json.loads((toy.notebooks / f"{lesson}.ipynb").read_text("utf-8"))
        master = builtin_masters()[lesson]
        for cell in [each for each in master.cells if each.grade_id in master.exercises][:solved]:
            source = re.sub(r".* SOLUTION\n?", "", cell.source)
            cell_of(notebook, cell.grade_id)["source"] = source.replace("\n", f"  # by {tag}\n", 1)
        return notebook

    def grade(lesson, sent, *options):
        files = {name: work(lesson, *how) for name, how in sent.items()}
        write_zip(tmp_path / "submissions.zip", files)
        return run("grade", "submissions.zip", "--out", "out", *options)

    return grade


def unzipped(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def tags(text):
    return set(re.findall(r"# by (\w+)", text))


def column(path, heading):
    with path.open(encoding="utf-8", newline="") as file:
        return [row[heading] for row in csv.DictReader(file)]


def as_canvas_reads(name):
    """The user and the attachment that Re-Upload Submissions takes a file to be for."""
    parts = [each for each in name.split("_") if each != "LATE"]
    return tuple(parts[1:3] if parts[0] == "anon" else [e for e in parts if e.isdigit()][:2])


def as_moodle_reads(name):
    _, number, *plugin, rest = name.partition("/")[0].split("_", 4)
    assert plugin == ["assignsubmission", "file"] and not rest
    return number


def worksheet(path, first, groups=None, named=True):
    rows = [
        {"Identifier": f"Participant {first + n}"}
        | ({"Full name": name, "Email address": f"u{n}@example.org"} if named else {})
        | {"Status": "Submitted"}
        | ({"Group": groups[n]} if groups else {})
        | {"Grade": "", "Maximum Grade": "100.00"}
        for n, name in enumerate(NAMES)
    ]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def moodle(**sent):
    return {f"{who}_assignsubmission_file/x.ipynb": how for who, how in sent.items()}


def test_canvas_groups_then_anonymous_work(grade, run, tmp_path):
    people = [(n, 501 + i, g) for i, (n, g) in enumerate(zip(NAMES, "1122", strict=True))]
    lines = [f"{name},{user},Team_{group}" for name, user, group in people]
    (tmp_path / "groups.csv").write_text("\n".join(["name,canvas_user_id,group_name", *lines]))
    book = ["Student,ID,Lesson 1 (7),Lesson 2 (8)", "Points Possible,,100,100"]
    (tmp_path / "book.csv").write_text("\n".join(book + [f"{n},{u},," for n, u, _ in people]))
    sent = {"team_1_501_4567_x.ipynb": ("one", 9), "team_2_LATE_504_4568_x.ipynb": ("two", 2)}
    grade(FIRST, sent, "--roster", "groups.csv")
    grade(SECOND, {"anon_Ab3xZ_4570_x.ipynb": ("a", 9), "LATE_anon_Cd4yW_4571_x.ipynb": ("b", 9)})

    said = run("export", "canvas", "out", "book.csv")
    _, a, b, c, d = map(float, column(tmp_path / "book-filled.csv", "Lesson 1 (7)"))
    assert a == b > c == d > 0
    assert column(tmp_path / "book-filled.csv", "Lesson 2 (8)") == ["100", *[""] * 4]
    assert "anon_Ab3xZ: Canvas has not said whose" in said
    said = run("export", "canvas", "out", "book.csv", "--column", "total=Lesson 2", status=2)
    assert "501: their work has no score yet" in said

    for lesson, expected in (
        (FIRST, {("501", "4567"): {"one"}, ("504", "4568"): {"two"}}),
        (SECOND, {("Ab3xZ", "4570"): {"a"}, ("Cd4yW", "4571"): {"b"}}),
    ):
        run("export", "feedback", "out", lesson[:2])
        files = unzipped(tmp_path / f"feedback-{lesson}.zip")
        assert {as_canvas_reads(name): tags(text) for name, text in files.items()} == expected
        for text in files.values():
            nbformat.validate(nbformat.reads(text, 4))
            assert not any(name in text for name in NAMES)

    # Once names are shown, the same attachments come with them. One learner has sent a blank since.
    named = {"leeann_501_4570_x.ipynb": ("a", 9), "bergbo_LATE_502_4571_x.ipynb": ("b", 9)}
    grade(SECOND, named)
    grade(SECOND, {"leeann_501_4599_x.ipynb": ("", 0)})
    run("export", "canvas", "out", "book.csv")
    scores = column(tmp_path / "book-filled.csv", "Lesson 2 (8)")
    assert list(map(bool, scores[1:])) == [True, True, False, False]
    run("export", "feedback", "out", "2", "--to", "again.zip")
    files = unzipped(tmp_path / "again.zip")
    assert {as_canvas_reads(name): tags(text) for name, text in files.items()} == {
        ("501", "4599"): {"a"},
        ("502", "4571"): {"b"},
    }


@pytest.mark.parametrize("roster", [(), ("--roster", "sheet.csv")])
def test_moodle_groups(grade, run, tmp_path, roster):
    worksheet(tmp_path / "sheet.csv", 1, ["Group A", "Group B", "Group A", "Default group"])
    sent = {"Group A_2": ("a", 9), "Group B_1": ("b", 2), "Default group": ("c", 1)}
    grade(FIRST, moodle(**sent), *roster)
    run("export", "moodle", "out", "sheet.csv")
    a, b, c, d = map(float, column(tmp_path / "sheet-filled.csv", "Grade"))
    assert a == c > b > d > 0
    assert "has no number for them" in run("export", "feedback", "out", FIRST)
    files = unzipped(tmp_path / f"feedback-{FIRST}.zip")
    assert {as_moodle_reads(n): tags(text) for n, text in files.items()} == {"2": {"a"}, "1": {"b"}}


def test_a_moodle_term_into_a_separate_assignment(grade, run, tmp_path):
    worksheet(tmp_path / "one.csv", 1)
    grade(FIRST, moodle(**{"Ann Lee_1": ("a", 9), "Bo Berg_2": ("b", 2)}), "--roster", "one.csv")
    worksheet(tmp_path / "total.csv", 21)
    assert "--lesson" in run("export", "moodle", "out", "total.csv", status=2)

    worksheet(tmp_path / "two.csv", 11, named=False)
    blind = moodle(Participant_11=("c", 9), Participant_13=("d", 9))
    grade(SECOND, blind)
    run("export", "moodle", "out", "two.csv")
    filled = column(tmp_path / "two-filled.csv", "Grade")
    assert list(map(bool, filled)) == [True, False, True, False]
    run("export", "feedback", "out", SECOND)
    files = unzipped(tmp_path / f"feedback-{SECOND}.zip")
    assert {as_moodle_reads(n): tags(e) for n, e in files.items()} == {"11": {"c"}, "13": {"d"}}

    worksheet(tmp_path / "two.csv", 11)
    grade(SECOND, blind, "--roster", "two.csv")
    run("export", "moodle", "out", "total.csv", "--lesson", "total")
    ann, bo, cy, di = column(tmp_path / "total-filled.csv", "Grade")
    assert float(ann) > max(float(bo), float(cy)) and min(float(bo), float(cy)) > 0 and not di


def test_one_members_comment_is_not_shown_to_the_group(grade, run, tmp_path):
    worksheet(tmp_path / "sheet.csv", 1, ["Group A", "Group B", "Group A", "Group B"])
    sent = moodle(**{"Group A_2": ("a", 9), "Group B_1": ("b", 9)})
    grade(FIRST, sent, "--roster", "sheet.csv")
    with open_term(tmp_path / "out", None, Formgrader()) as term:
        answer = next(term.answers(term.learners[0], FIRST))
        about = answer.attempt, answer.item, answer.digest
        term.set_mark("u0@example.org", *about, Manual(comment="For Ann alone."))
        term.set_mark("u2@example.org", *about, Manual(comment="For Cy alone."))
        term.store.commit()
    assert "Group A_2: its members' feedback differs" in run("export", "feedback", "out", FIRST)
    assert list(map(as_moodle_reads, unzipped(tmp_path / f"feedback-{FIRST}.zip"))) == ["1"]
    said = run("export", "feedback", "out", FIRST, "--to", "submissions.zip", status=2)
    assert "would overwrite" in said


def test_a_file_for_canvas_is_of_the_kind_that_its_name_will_say():
    page, sender = f"<body>{safe_html('$a<b$')}</body>", Sender("canvas", "501", "7")
    name, content = feedback_file(Address(sender, 9, "7_501_9_hw.ZIP/x.ipynb"), FIRST, page)
    assert as_canvas_reads(name) == ("501", "9")
    assert list(unzipped(io.BytesIO(content)).values()) == [page]
    _, content = feedback_file(Address(sender, 9, "all.zip/7_501_9_x.ipynb"), FIRST, page)
    assert nbformat.reads(content.decode(), 4).cells[0].outputs[0].data["text/plain"] == "$a<b$\n"


def test_only_formulas_are_changed_in_a_feedback_notebook():
    typed = '![<math alttext="x">](attachment:a) `<math>` $\\text{</math>}$ and $$x>"y"$$'
    page = f"<body>{safe_html(typed, {'a': {'image/png': 'AAAA'}})}</body>"
    _, content = feedback_file(Address(Sender("canvas", "501", "ann"), 9, "a.ipynb"), FIRST, page)
    shown = BeautifulSoup(
        nbformat.reads(content, 4).cells[0].outputs[0].data["text/html"], "html.parser"
    )
    assert shown.img["alt"] == '<math alttext="x">' and not shown.math
    assert shown.get_text().split() == ["<math>", "$\\text{</math>}$", "and", '$$x>"y"$$']
