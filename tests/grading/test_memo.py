"""Earlier weeks are not worked out again, and yet every change reaches them."""

import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from autograder.grading import memo
from autograder.grading.intake import files, uploads
from autograder.grading.pages import html
from autograder.grading.records.term import Term
from autograder.grading.run import standard
from tests.grading.terms import ONE, QUESTION, TWO, assert_nothing_is_stale, notebook, pages

SUBMITTED = "course/submitted"
POLICY = f"""
late.percent_per_day = 10
lessons.{ONE}.due = 2030-01-10 12:00:00
sections.evening.lessons.{ONE}.due = 2030-01-12 12:00:00
"""


def handed_in(lesson, **quarters):
    sent = {f"{e}/{lesson}/{lesson}.ipynb": notebook(lesson, quarters[e], e) for e in quarters}
    return sent | {f"{e}/{lesson}/timestamp.txt": "2030-01-11 09:00:00 UTC" for e in quarters}


@pytest.fixture
def term(instructor, monkeypatch):
    monkeypatch.setattr(files, "_CLOCK_TICK_SECONDS", -1)
    instructor.policy(POLICY)
    instructor.grade(handed_in(ONE, a=4, b=2), SUBMITTED, "id,name,section\na,Ann,day\nb,Bo,day")
    return instructor


def reword(us, _):
    path = us.course / f"source/{ONE}/{ONE}.ipynb"
    source = json.loads(path.read_bytes())
    place = next(n for n, cell in enumerate(source["cells"]) if cell["id"] == QUESTION[ONE])
    source["cells"][place - 1]["source"] = "".join(source["cells"][place - 1]["source"]) + " Why?"
    path.write_text(json.dumps(source), encoding="utf-8")


def new_checks(us, patch):
    us.runner.most = 3
    patch.setattr(standard, "checks_fingerprint", lambda: "later")


def new_pages(us, patch):
    patch.setattr(html, "_lesson_section", lambda *_: b"<p>A new look</p>")
    patch.setattr(memo, "engine_fingerprint", lambda: "later")


def other_zone(us, _):
    path = us.course / "policy.toml"
    text = path.read_text(encoding="utf-8").replace('"UTC"', '"Africa/Abidjan"')  # the same hours
    path.write_text(text, encoding="utf-8")


def policy(line):
    return lambda us, _: us.policy(POLICY + line)


CHANGES = {
    "points": policy(f"lessons.{ONE}.total = 100"),
    "required": policy(f'lessons.{ONE}.required = ["centre"]'),
    "grace": policy("late.grace_minutes = 2000"),
    "extension": policy("extensions.a = 3"),
    "arrival": policy(f"handed_in.a.{ONE} = 2030-01-09 12:00:00"),
    "listed section": policy('sections.evening.learners = ["a"]'),
    "time zone": other_zone,
    "roster's section": lambda us, _: us.grade(roster="id,name,section\na,Ann,evening\nb,Bo,day"),
    "name": lambda us, _: us.grade(roster="id,name\na,Anne\nb,Bo"),
    "mark": lambda us, _: us.mark("a", QUESTION[ONE], 0.5),
    "comment": lambda us, _: us.mark("a", QUESTION[ONE], comment="Say more."),
    "withdrawal": lambda us, _: us.decide("withdraw", 1),
    "owner": lambda us, _: us.decide("whose", 2, "a"),
    "lesson": reword,
    "checks": new_checks,
    "release": new_pages,
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_reaches_an_earlier_week(term, monkeypatch, change):
    before = pages(term)
    CHANGES[change](term, monkeypatch)
    term.grade()
    assert [
        name for name, page in pages(term).items() if "feedback" in name and page != before[name]
    ]
    assert_nothing_is_stale(term)


def test_a_new_week_opens_none_of_an_earlier_weeks_notebooks_or_results(term, monkeypatch):
    opened = []

    def watch(owner, name, what):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *a: opened.append(what(*a)) or real(*a))

    watch(files.Entry, "read", lambda entry, _: entry.parts[-1].removesuffix(".ipynb"))
    watch(Term, "assessment", lambda _, attempt: attempt.lesson)
    term.grade(handed_in(TWO, a=1, b=3), SUBMITTED, "id,name\na,Ann\nb,Bo\nc,Cy")
    assert (TWO in opened, ONE in opened) == (True, os.name != "posix")
    assert term.scores(TWO) == {"a": 1, "b": 3, "c": 0} and term.scores(ONE)["a"] == 3.6
    assert_nothing_is_stale(term)


def test_a_file_that_is_written_again_as_it_was_is_not_parsed_again(term, monkeypatch):
    monkeypatch.setattr(uploads, "decode_notebook", lambda _: pytest.fail("it was parsed"))
    term.grade(handed_in(ONE, a=4, b=2), SUBMITTED)
    assert term.tally.unchanged == 2


def test_a_changed_file_is_noticed_though_its_size_and_date_are_the_same(term):
    path = term.folder / SUBMITTED / f"b/{ONE}/{ONE}.ipynb"
    was = path.stat()
    path.write_bytes(notebook(ONE, 3, "b"))
    os.utime(path, ns=(was.st_atime_ns, was.st_mtime_ns))
    assert path.stat().st_size == was.st_size
    term.grade(handed_in(TWO, a=1, b=3), SUBMITTED)
    assert term.scores(ONE)["b"] == 2.7


def test_what_was_lost_or_spoilt_is_put_back(term):
    before = term.feedback("a"), term.feedback("b")
    (term.out / "feedback/a.html").unlink()
    (term.out / "feedback/b.html").write_text("Oops", encoding="utf-8")
    shutil.rmtree(term.out / "records/notebooks")
    shutil.rmtree(term.course / "autograded")
    term.grade({f"a/{ONE}/timestamp.txt": "2030-01-11 09:00:00 UTC"}, SUBMITTED)
    assert (term.feedback("a"), term.feedback("b")) == before
    assert len([*term.course.glob("autograded/*/*/*.ipynb")]) == 2


def test_a_memo_that_is_damaged_past_its_start_is_begun_afresh(term):
    path, before = term.out / ".cache/memo.db", term.feedback("a")
    path.write_bytes(path.read_bytes()[:4096].ljust(path.stat().st_size, b"x"))
    term.grade()
    assert term.feedback("a") == before


def test_records_without_briefs_open_whole(term):
    """Briefs are no part of the format."""
    term.mark("a", QUESTION[ONE], 0.5, comment="Say more.")
    term.grade()
    before = term.feedback("a"), term.feedback("b")
    with closing(sqlite3.connect(term.out / "records/term.db")) as records:
        records.executescript("DROP TRIGGER outdate_brief; DROP TABLE briefs")
    assert not term.grade().moves and (term.feedback("a"), term.feedback("b")) == before
