"""`export`, on made-up grades. Each expected file is the given one with only the scores put in."""

import csv
import io
import random

import openpyxl
import pytest

from autograder.cli import main
from autograder.grading.intake.senders import Sender
from autograder.grading.intake.table import read_table
from autograder.grading.model import Learner
from autograder.grading.policy import Policy
from autograder.grading.records import grades as records
from autograder.grading.records.lesson_grade import LessonGrade
from tests.grading.notebooks import LESSON, MASTERS

MASTER = MASTERS[LESSON]
POINTS = Policy().total(MASTER, "", {}).max_score
SECOND = "02_multi_head_attention"


def learner_grades(learner, status, score, lessons):
    total = Policy().total(MASTER, "", dict.fromkeys(MASTER.points, 0.0) | {"softmax": score})
    sender = Sender(learner.system, learner.system_id or learner.id, learner.name)
    sent = (LessonGrade(e, learner, status, total, {}, sender=sender) for e in lessons)
    return records.LearnerGrades(learner, {grade.lesson: grade for grade in sent})


@pytest.fixture
def export(tmp_path, monkeypatch, capsys):
    def run(system, text, *options, people=None, lessons=(LESSON,)):
        states = ["complete", "complete", "pending", "grader_failed", "not_submitted", "complete"]
        people = people or [Learner(f"twin_{n}", "Twin", system, str(n)) for n in range(1, 7)]
        scores = [1.5, 0, 1, 0, 0, 2]
        learners = [
            learner_grades(*each, lessons) for each in zip(people, states, scores, strict=False)
        ]
        grades = records.Grades(dict.fromkeys(lessons, POINTS), tuple(learners))
        monkeypatch.setattr(records, "read_grades", lambda *_: grades)
        given, filled = tmp_path / "book.csv", tmp_path / "book-filled.csv"
        content = text.encode() if isinstance(text, str) else text
        given.write_bytes(content)
        filled.unlink(missing_ok=True)
        status = main(["export", system, str(tmp_path), str(given), *options])
        assert given.read_bytes() == content
        assert filled.exists() == (status == 0)
        return filled.read_bytes().decode() if status == 0 else None, "".join(capsys.readouterr())

    return run


def canvas(*scores, heading="Lesson 1: Attention (77)", out_of=f"{POINTS:.2f}"):
    scores = [*scores, *[""] * 5]
    rows = [f'"Twin, Learner",{n},00{n},u{n},A,"9.0",{scores[n - 1]},=1+1' for n in range(1, 6)]
    header = f"\ufeffStudent,ID,SIS User ID,SIS Login ID,Section,Quiz (76),{heading},Current Score"
    return "\r\n".join(
        [
            header,
            ",,,,,,Manual Posting,",
            f"    Points Possible,,,,,10,{out_of},(read only)",
            *rows,
            "",
        ]
    )


def test_canvas_gets_settled_scores_and_nothing_else_changes(export):
    filled, said = export("canvas", canvas("1.00", "", "", "3"))
    assert filled == canvas("1.50", "0.00", "", "3")
    for line in (
        "Changed: twin_1: from 1.00 to 1.50",
        "twin_3: written answers are not marked yet",
        "twin_4: the grader failed",
        "line 8 (Twin, Learner): no graded work",
        "twin_6: no row has their id",
    ):
        assert line in said


def test_partial_scores_only_when_asked_and_excused_stays(export):
    assert export("canvas", canvas("EX"), "--partial")[0] == canvas("EX", "0.00", "1.00")


def test_ids_that_a_spreadsheet_turned_into_decimals(export):
    given, expected = (
        text.replace('",1,', '",1.0,') for text in (canvas(), canvas("1.50", "0.00"))
    )
    assert export("canvas", given)[0] == expected


def test_scores_are_scaled_to_the_column(export):
    double = {"out_of": f"{2 * POINTS}"}
    assert export("canvas", canvas(**double))[0] == canvas("3.00", "0.00", **double)
    assert export("canvas", canvas(**double), "--unscaled")[0] == canvas("1.50", "0.00", **double)
    assert "not clearly one number" in export("canvas", canvas(out_of='"1,000"'))[1]


def test_a_column_is_named_or_asked_for(export):
    for heading in ("Homework (77)", "Lesson 10 (77)"):
        filled, said = export("canvas", canvas(heading=heading))
        assert filled is None and f"'Quiz (76)', '{heading}'" in said
    named = {"heading": "Homework (77)"}
    assert export("canvas", canvas(**named), "--column", "homework")[0] == canvas(
        "1.50", "0.00", **named
    )


def test_several_lessons(export):
    both = {"lessons": (LESSON, SECOND)}
    filled, said = export("canvas", canvas(), **both)
    assert filled == canvas("1.50", "0.00") and f"Not exported: {SECOND}" in said
    out_of = {"out_of": f"{2 * POINTS}"}
    filled, _ = export("canvas", canvas(**out_of), "--column", "total=Lesson 1: Attention", **both)
    assert filled == canvas("3.00", "0.00", **out_of)


def test_folders_are_matched_by_any_id_but_never_by_name(export):
    people = [Learner("U2"), Learner("Twin, Learner")]
    assert export("canvas", canvas(), people=people)[0] == canvas("", "1.50")
    filled, said = export("canvas", canvas(), people=[Learner("u2"), Learner("002")])
    assert filled is None and "also matches another learner" in said


ENGLISH = (
    'Identifier,"Full name","Email address",Status,Grade,"Maximum Grade","Grade can be changed",'
    '"Last modified (submission)","Last modified (grade)","Feedback comments"',
    '"Participant {n}",Twin,u{n}@example.org,Submitted,{score},{points:.2f},Yes,-,-,"A\n""B"""',
)
GERMAN = (
    "ID;Name;ID-Nummer;Status;Bewertung;Bestwertung;Änderbar;Abgabe geändert;Bewertung geändert",
    "Teilnehmer/in{n};Twin;100{n};Abgegeben;{score};{points:.0f},00;Ja;-;-",
)


def moodle(language, *scores):
    header, row = language
    scores = [*scores, *[""] * 5]
    rows = [row.format(n=n, score=scores[n - 1], points=2 * POINTS) for n in range(1, 6)]
    return "\n".join([header, *rows])


@pytest.mark.parametrize("title", ["", "Week 1\n\n"])
def test_moodle_in_any_language(export, title):
    assert export("moodle", title + moodle(ENGLISH))[0] == moodle(ENGLISH, "3.00", "0.00")
    filled, _ = export("moodle", title + moodle(GERMAN, "", "", "", "7,50"))
    assert filled == moodle(GERMAN, "3,00", "0,00", "", "7,50")


def test_moodle_matches_folders_by_email_or_id_number(export):
    people = [Learner("u3@example.org"), Learner("Twin")]
    assert export("moodle", moodle(ENGLISH), people=people)[0] == moodle(ENGLISH, "", "", "3.00")
    assert export("moodle", moodle(GERMAN), people=[Learner("1002")])[0] == moodle(
        GERMAN, "", "3,00"
    )


def test_moodle_after_a_change_of_name(export):
    people = [Learner("a", "Twin Before", "moodle", "1"), Learner("b", "Group A", "moodle", "2")]
    filled, said = export("moodle", moodle(ENGLISH), people=people)
    assert filled == moodle(ENGLISH, "3.00") and "b: no row has their id or name" in said


def test_moodle_asks_which_lesson(export):
    both = {"lessons": (LESSON, SECOND)}
    assert "--lesson" in export("moodle", moodle(ENGLISH), **both)[1]
    assert export("moodle", moodle(ENGLISH), "--lesson", "2", **both)[0] == moodle(
        ENGLISH, "3.00", "0.00"
    )


def test_a_cell_that_canvas_would_refuse_is_left(export):
    filled, said = export("canvas", canvas("N/A"))
    assert filled == canvas("N/A", "0.00") and "twin_1: their cell says N/A" in said


def cells(text):
    return list(csv.reader(io.StringIO(text.removeprefix("\ufeff"))))


def as_excel_saves(text, kind):
    rows, saved = [["Spring"], [], *cells(text), ["Total: 5"]], io.StringIO()
    if kind != "xlsx":
        csv.writer(saved, delimiter="\t" if kind == "utf-16" else ",").writerows(rows)
        return saved.getvalue().encode(kind)
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append([int(c) if c in list("12345") else c or None for c in row])
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize("kind", ["cp1252", "utf-16", "xlsx"])
def test_whatever_excel_saved_comes_back_as_plain_utf8_csv(export, kind):
    for system, given, expected in (
        ("canvas", canvas(), canvas("1.50", "0.00")),
        ("moodle", moodle(ENGLISH), moodle(ENGLISH, "3.00", "0.00")),
    ):
        given, expected = (e.replace("A,", "Søren,").replace("=1+", "") for e in (given, expected))
        assert cells(export(system, as_excel_saves(given, kind))[0]) == cells(expected)


def blackboard(*scores):
    header = ["Last Name", "First Name", "Username", "Student ID", "Availability"]
    header += [
        "Lesson 1 total [Total Pts: up to 9 Score] |8",
        "Lesson 1 note [Total Pts: 0 Text] |7",
    ]
    header += [f"Lesson 1 [Total Pts: {2 * POINTS:g} Score] |9"]
    rows = [["Zoë", "L", f"u{n}", f"0{n}", "Yes", "", "", e] for n, e in enumerate(scores, 1)]
    return "".join(",".join(row) + "\r\n" for row in [header, *rows])


def test_blackboard(export):
    people = [Learner(each, "", "blackboard", each) for each in ("u2", "U1", "u3")]
    given = blackboard("Needs Grading", "1.00", "Needs Grading")
    filled, said = export("blackboard", given.replace(",", "\t").encode("utf-16"), people=people)
    assert filled == blackboard("0.00", "3.00", "Needs Grading")
    assert said.count("Changed") == 1


def brightspace(*scores):
    header = "OrgDefinedId,Username,Last Name,First Name,Quiz Points Grade <Numeric MaxPoints:5>,"
    header += f"Lesson 1 Points Grade <Numeric MaxPoints:{2 * POINTS:g} Weight:5>"
    names = ["One", "Two", "Twin", "Twin"]
    rows = [f"#0{n},#u{n},{names[n - 1]},Learner,4,{e},#" for n, e in enumerate(scores, 1)]
    return "\r\n".join([f"{header},End-of-Line Indicator", *rows, ""])


def test_brightspace_has_no_id_in_common_with_its_downloads(export):
    people = [
        Learner(f"Learner {e}_2", f"Learner {e}", "brightspace", "2") for e in ("One", "Twin")
    ]
    filled, said = export("brightspace", brightspace(*[""] * 4), people=people)
    assert filled == brightspace("3.00", "", "", "") and "lines 4, 5 all have their name" in said
    filled, _ = export("brightspace", brightspace(*[""] * 4), people=[Learner("u4")])
    assert filled == brightspace("", "", "", "3.00")


def test_the_wrong_file_is_refused(export, tmp_path):
    assert "no header row" in export("canvas", moodle(ENGLISH))[1]
    assert "no header row" in export("moodle", canvas())[1]
    assert "would overwrite" in export("canvas", canvas(), "--to", str(tmp_path / "book.csv"))[1]
    assert "on a scale" in export("moodle", moodle(ENGLISH).replace("Maximum Grade", "Scale"))[1]


def test_tables_are_read_as_the_csv_module_reads_them_and_written_back_unchanged(tmp_path):
    for seed in range(50):
        rng, text = random.Random(seed), io.StringIO()
        cell = lambda: "x" + "".join(rng.sample('a,;"\n\tü ', k=4)) + "x"  # noqa: B023, E731
        rows = [["id", "b", "c", "d"], *([cell(), "", "", cell()] for _ in range(4))]
        style = {"delimiter": rng.choice(",;\t"), "quoting": rng.choice([0, 1])}
        csv.writer(text, **style).writerows(rows)
        path = tmp_path / "table.csv"
        path.write_bytes(text.getvalue().encode())
        table = read_table(path, lambda rows: 0 if rows[0][0] == "id" else None, "id")
        assert [row.cells for row in table.rows] == rows[1:]
        assert table.text(",;\t") == text.getvalue()
