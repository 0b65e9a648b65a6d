import io
import os
import stat
import zipfile
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from autograder.errors import UserError
from autograder.grading.intake import files
from autograder.grading.intake.download import open_download
from autograder.grading.intake.roster import read_roster
from autograder.grading.intake.senders import Sender
from tests.grading.notebooks import (
    FILE,
    LESSON,
    MASTERS,
    encoded,
    solved,
    stripped,
    typed,
    write_folder,
    write_zip,
)
from tests.grading.terms import notebook

WORK = encoded(solved())
OTHER = encoded(solved(softmax="def softmax(x):\n    return x"))


def readable(intake):
    """Each sender's notebooks, the latest last."""
    uploads = (each for each in intake.uploads if not each.problem)
    return sorted(uploads, key=lambda e: (e.sender.label, e.serial, e.submitted_at))


def take(path, roster=None, **options):
    with open_download(path, MASTERS, read_roster(roster) if roster else (), **options) as intake:
        return intake, {each.sender.label: each.path.read_bytes() for each in readable(intake)}


def labels(intake):
    return sorted(each.label for each in intake.senders)


def notices(intake):
    theirs = (replace(n, student=e.sender.label) for e in intake.uploads for n in e.notices)
    return [*intake.notices, *theirs]


def urgent(intake):
    return {each.file: each for each in notices(intake) if each.needs_attention}


@pytest.fixture(params=["folder", "zip", "wrapped zip"])
def given(request, tmp_path):
    def make(named, **options):
        if request.param == "folder":
            return take(write_folder(tmp_path / "class", named), **options)
        if request.param == "wrapped zip":
            named = {f"Week 1/{name}": content for name, content in named.items()}
            named |= {f"__MACOSX/Week 1/._{FILE}": b"\0", ".DS_Store": b"\0"}
        return take(write_zip(tmp_path / "class.zip", named), **options)

    return make


def test_a_folder_for_each_learner(given):
    inner = write_zip(io.BytesIO(), {f"hw/{FILE}": WORK, f"__MACOSX/hw/._{FILE}": b"\0"}).getvalue()
    intake, contents = given(
        {
            f"learner a/{FILE}": WORK,
            f"learner a/.ipynb_checkpoints/{LESSON}-checkpoint.ipynb": OTHER,
            "Lernende-ü/deep/down/final.IPYNB": OTHER,
            "c/work.zip": inner,
            "d/work.ipynb.txt": b"\xef\xbb\xbf" + WORK,
            "e/hw_1_2027_final.ipynb": stripped(solved()),
        }
    )
    assert labels(intake) == ["Lernende-ü", "c", "d", "e", "learner a"]
    assert {each.lesson for each in readable(intake)} == {LESSON}
    assert (contents["learner a"], contents["Lernende-ü"], contents["c"]) == (WORK, OTHER, WORK)
    assert len(contents) == 5 and not urgent(intake)
    assert all(each.submitted_at is None for each in readable(intake))


def test_a_class_of_one(given):
    assert list(given({f"a/{FILE}": WORK})[1]) == ["a"]


@pytest.mark.parametrize("prefix", ["", "submitted/"])
def test_nbgraders_layout(given, prefix):
    course = {f"source/{LESSON}/{FILE}": WORK, "nbgrader_config.py": ""} if prefix else {}
    stamps = {"a": "2027-01-05 22:35:00.5 UTC\n", "b": "2027-01-05 22:35:00", "c": "soon"}
    named = {f"{prefix}{who}/{LESSON}/{FILE}": WORK for who in stamps}
    named |= {f"{prefix}{who}/{LESSON}/timestamp.txt": text for who, text in stamps.items()}
    intake, _ = given(named | course)
    assert [(each.sender.label, each.submitted_at) for each in readable(intake)] == [
        ("a", datetime(2027, 1, 5, 22, 35, 0, 500000, UTC)),
        ("b", datetime(2027, 1, 5, 22, 35, tzinfo=UTC)),
        ("c", None),
    ]
    (notice,) = urgent(intake).values()
    assert notice.student == "c" and "'soon'" in notice.message


def test_one_learner_in_nbgraders_layout(given):
    assert list(given({f"a/{LESSON}/{FILE}": WORK})[1]) == ["a"]


def test_loose_notebooks(given, tmp_path):
    assert given({"a.ipynb": WORK, "b.ipynb": OTHER})[1] == {"a": WORK, "b": OTHER}
    assert take(write_folder(tmp_path, {"mine.ipynb": WORK}) / "mine.ipynb")[1] == {"mine": WORK}


def test_a_notebook_with_the_lessons_name_belongs_to_its_folder(tmp_path):
    write_folder(tmp_path, {f"a/{LESSON}/{FILE}": WORK})
    for path in (f"a/{LESSON}/{FILE}", f"a/{LESSON}"):
        assert take(tmp_path / path)[1] == {"a": WORK}


def test_canvas(given):
    intake, contents = given(
        {
            f"onelearner_11_900_{FILE}": OTHER,
            f"onelearner_11_1000_{LESSON}-1.ipynb": WORK,
            f"onelearner_LATE_12_901_{FILE}": OTHER,
            "van_ütwo_13_902_10_20_work.ipynb": WORK,
            f"LATE_14_903_{FILE}": WORK,
            "stray.ipynb": WORK,
        }
    )
    assert [(e.sender, e.marked_late) for e in readable(intake)] == [
        (Sender("canvas", "14"), True),
        *[(Sender("canvas", "11", "onelearner"), False)] * 2,
        (Sender("canvas", "12", "onelearner"), True),
        (Sender("canvas", "13", "van_ütwo"), False),
    ]
    assert contents["onelearner_11"] == WORK
    (notice,) = urgent(intake).values()
    assert "stray.ipynb was not graded: its name does not follow Canvas's" in notice.message


@pytest.mark.parametrize("joint", ["/", "_/", "_"])
def test_moodle(given, joint):
    intake, contents = given(
        {
            f"Learner One_71_assignsubmission_file{joint}{FILE}": WORK,
            f"Learner One_72_assignsubmission_file{joint}{FILE}": OTHER,
            f"Participant_73_assignsubmission_file{joint}{FILE}": WORK,
            f"Learner Two_74_assignsubmission_onlinetext{joint}onlinetext.html": "<p>Sorry</p>",
        }
    )
    assert contents == {"Learner One_71": WORK, "Learner One_72": OTHER, "Participant_73": WORK}
    assert Sender("moodle", "74", "Learner Two") in intake.senders


@pytest.mark.parametrize("assignment", ["Week_1 work", LESSON])
def test_blackboard(given, assignment):
    first, second = "attempt_2027-01-05-09-00-00", "attempt_2027-01-05-22-35-00"
    intake, contents = given(
        {
            f"{assignment}_l_one_{first}_{FILE}": WORK,
            f"{assignment}_l_one_{second}_{FILE}": OTHER,
            f"{assignment}_l_one_{second}.txt": "Name: Learner One (l_one)\nAssignment: x\n",
            f"{assignment}_l_two_{first}_{FILE}": WORK,
        }
    )
    assert contents == {"l_one": OTHER, "l_two": WORK}
    assert readable(intake)[0].sender == Sender("blackboard", "l_one", "Learner One")
    assert readable(intake)[1].submitted_at == datetime(2027, 1, 5, 22, 35)
    assert not urgent(intake)


def test_brightspace(given):
    intake, contents = given(
        {
            f"51-9 - Learner One-Two - Sep 20, 2027 1035 PM/{FILE}": WORK,
            f"51-9 - Learner One-Two - Sep 20, 2027 935 PM/{FILE}": OTHER,
            f"51-9 - Learner One-Two - Sep 9, 2027 1159 PM/{FILE}": OTHER,
            f"52-9 - Learner One-Two - Oct 1, 2027 1205 AM/{FILE}": OTHER,
            "index.html": "<html>",
        }
    )
    assert contents == {"Learner One-Two_51": WORK, "Learner One-Two_52": OTHER}
    times = [each.submitted_at for each in readable(intake)]
    assert times[2:] == [datetime(2027, 9, 20, 22, 35), datetime(2027, 10, 1, 0, 5)]
    assert not urgent(intake)


def test_every_bad_file_is_listed_with_its_cause(given, monkeypatch):
    monkeypatch.setattr(files, "MAX_NOTEBOOK_BYTES", 1_000_000)
    bad = {
        f"a/{FILE}": (WORK[:500], "cut short"),
        "b/x.ipynb": (b"", "empty"),
        "c/x.ipynb": ("[1]", "no list of cells"),
        "d/x.ipynb": ({"cells": [typed("print(1)")]}, "none of the exercises"),
        "e/x.zip": (b"PK", "damaged"),
        "f/x.zip": (write_zip(io.BytesIO(), {f"../{FILE}": WORK}).getvalue(), "leads outside"),
        "g/x.ipynb": (WORK + b" " * 1_000_000, "the limit is 1 MB"),
        "h/x.ipynb": ("[" * 100_000, "JSON"),
        "stray.ipynb": (WORK, "not in a learner's folder"),
    }
    named = {name: content for name, (content, _) in bad.items()}
    intake, contents = given(named | {f"z/{FILE}": WORK, "z/notes.pdf": b"%PDF"})
    assert contents == {"z": WORK} and len(intake.senders) == 9
    listed = {file.removeprefix("Week 1/"): each for file, each in urgent(intake).items()}
    assert listed.keys() == bad.keys()
    for name, (_, cause) in bad.items():
        assert cause in listed[name].message
    assert (listed[f"a/{FILE}"].student, listed[f"a/{FILE}"].lesson) == ("a", LESSON)
    assert any(
        "notes.pdf was not graded: it is not a notebook" in n.message for n in notices(intake)
    )


@pytest.mark.parametrize("name", ["../x.ipynb", "/x.ipynb", "a/../../x", "C:/x", "a\\..\\..\\x"])
def test_an_escaping_path_is_refused(tmp_path, name):
    with pytest.raises(UserError, match="leads outside the archive"):
        take(write_zip(tmp_path / "class.zip", {f"a/{FILE}": WORK, name: WORK}))


@pytest.mark.parametrize("limits", [files.Limits(1, 10**9), files.Limits(9, 1000)])
def test_an_archive_past_a_limit_is_refused(tmp_path, monkeypatch, limits):
    monkeypatch.setattr(files, "CLASS_LIMITS", limits)
    with pytest.raises(UserError, match="the limit is"):
        take(write_zip(tmp_path / "class.zip", {f"a/{FILE}": WORK, f"b/{FILE}": WORK}))


@pytest.mark.skipif(os.name == "nt", reason="links need special rights on Windows")
def test_links_and_pipes_are_not_read(tmp_path):
    folder = write_folder(tmp_path / "class", {f"a/{FILE}": WORK, "b/x.txt": "", "d/x.txt": ""})
    (folder / "b" / FILE).symlink_to(folder / "a" / FILE)
    (folder / "c").symlink_to(folder / "a")
    os.mkfifo(folder / "d" / FILE)
    link = zipfile.ZipInfo(f"b/{FILE}")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    archive = write_zip(tmp_path / "class.zip", {f"a/{FILE}": WORK, link: f"../a/{FILE}"})
    for path, refused in ((folder, "bcd"), (archive, "b")):
        intake, contents = take(path)
        assert contents == {"a": WORK}
        assert [each.student for each in urgent(intake).values()] == list(refused)


def test_accents_are_spelt_one_way(tmp_path):
    assert list(take(write_zip(tmp_path / "class.zip", {f"u\u0308/{FILE}": WORK}))[1]) == ["ü"]


def test_a_zip_that_does_not_say_its_names_are_utf8(tmp_path):
    path = write_zip(tmp_path / "class.zip", {f"XX/{FILE}": WORK})
    path.write_bytes(path.read_bytes().replace(b"XX/01", "ü/01".encode()))
    assert list(take(path)[1]) == ["ü"]


def test_submissions_are_left_alone_and_the_output_is_no_learner(tmp_path):
    write_folder(tmp_path, {f"a/{FILE}": WORK, "out/scores.csv": ""})
    (tmp_path / "b").mkdir()
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    intake, _ = take(tmp_path, skip=tmp_path / "out")
    assert labels(intake) == ["a", "b"]
    assert before == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    assert not readable(intake)[0].path.exists()


def test_nothing_to_grade_is_an_error(tmp_path):
    with pytest.raises(UserError, match="No learner's folder or notebook"):
        take(tmp_path)
    with pytest.raises(UserError, match="There is no folder"):
        take(tmp_path / "missing")


def test_the_roster_names_learners_and_is_never_guessed_from(tmp_path):
    rows = ["u1,One,Lérner", "u2,Twin,Learner", "u3,Twin,Learner", "u4,Four,Learner"]
    write_folder(tmp_path, {"roster.csv": "\n".join(["Username,Surname,First name", *rows])})
    senders = ("Lerner One_71", "Learner Twin_72", "Learner Five_73")
    named = {f"{each}_assignsubmission_file/{FILE}": WORK for each in senders}
    intake, _ = take(write_folder(tmp_path / "in", named), roster=tmp_path / "roster.csv")
    five, twin, one = intake.senders.values()
    assert [(row.id, row.name) for row in one.rows] == [("u1", "Lérner One")]
    assert not five.rows and "no row" in five.doubt
    assert not twin.rows and "more than one" in twin.doubt
    assert [row.id for row in twin.possible] == ["u2", "u3"]


def test_a_number_that_the_name_contradicts_is_no_match(tmp_path):
    write_folder(tmp_path, {"roster.csv": "id,name\n11,Learner One\n12,Learner Two\n13,Other\n"})
    folder = write_folder(
        tmp_path / "in", {f"twolearner_11_5_{FILE}": WORK, f"x_13_6_{FILE}": WORK}
    )
    matches = take(folder, roster=tmp_path / "roster.csv")[0].senders.values()
    assert [[row.id for row in each.rows] for each in matches] == [[], ["13"]]


def test_a_folder_that_holds_only_the_download(tmp_path):
    write_zip(tmp_path / "submissions.zip", {f"a_1_5_{FILE}": WORK, f"b_2_6_{FILE}": OTHER})
    assert take(tmp_path)[1] == {"a_1": WORK, "b_2": OTHER}


def test_ids_are_safe_and_distinct_as_file_names(instructor):
    instructor.grade({f"{name}/x.ipynb": notebook() for name in ("Ab", "ab", "a:b", "a?b")})
    assert set(instructor.scores()) == {"Ab", "a_b", "a_b-2", "ab-2"}


def test_work_that_is_no_notebook_holds_the_grade_back(instructor):
    published = instructor.grade({"a/work.pdf": "%PDF", "b/x.ipynb": notebook()})
    assert instructor.scores()["a"] is None
    assert [each.file for each in published.attention if each.student == "a"] == ["a/work.pdf"]
