import random
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from autograder.errors import UserError
from autograder.grading.policy import Policy
from autograder.grading.policy_file import read_policy
from autograder.masters import Master

ONE = Master("01_first", (), {"softmax": 2, "LayerNorm": 4}, {"why-scale": 2}, Path())
TWO = Master("02_second", (), {"heads": 5}, {}, Path())
MASTERS = {master.stem: master for master in (ONE, TWO)}
FULL = {"softmax": 2, "LayerNorm": 4, "why-scale": 2}
DATED = """
time_zone = "Europe/London"
[late]
percent_per_day = 10
max_percent = 35
[lessons.01]
due = 2030-06-01 17:00:00
"""


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "policy.toml").write_bytes(text.encode())
        return read_policy(tmp_path / "policy.toml", MASTERS)

    return read


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


def test_without_a_policy_everything_counts_and_an_unmarked_answer_is_pending():
    total = Policy().total(ONE, "a", {"softmax": 1, "LayerNorm": 4}, utc(2099, 1, 1))
    assert (total.score, total.max_score, total.pending, total.penalty) == (5, 8, 2, 0)
    assert total.scores["why-scale"] is None


def test_points_reweigh_an_exercise_and_total_scales_the_lesson(read):
    policy = read("[lessons.01]\ntotal = 100\npoints = { softmax = 6, why-scale = 0 }")
    total = policy.total(ONE, "a", {"softmax": 1, "LayerNorm": 4})
    assert total.points == {"softmax": 60, "LayerNorm": 40, "why-scale": 0}
    assert (total.score, total.pending) == (70, 0)


def test_a_lesson_that_does_not_count_is_worth_nothing(read):
    policy = read("[lessons.01]\ncounts = false")
    assert policy.total(ONE, "a", FULL).max_score == 0
    assert policy.total(TWO, "a", {"heads": 5}).score == 5


@pytest.mark.parametrize(
    ("time", "score"),
    [
        (None, 8),
        (utc(2030, 6, 1, 16), 8),  # 17:00 in London's summer
        (utc(2030, 6, 1, 16, 0, 1), 7.2),
        (utc(2030, 6, 2, 16), 7.2),
        (utc(2030, 6, 2, 16, 1), 6.4),
        (utc(2031, 1, 1), 5.2),
        (datetime(2030, 6, 1, 16, 30), 8),  # with no zone, so on the course's clock
        (datetime(2030, 6, 1, 17, 30), 7.2),
    ],
)
def test_each_day_begun_costs_its_share_up_to_the_limit(read, time, score):
    assert read(DATED).total(ONE, "a", FULL, time).score == score


def test_a_day_is_24_hours_when_the_clocks_change(read):
    policy = read(DATED.replace("2030-06-01", "2030-03-30"))
    assert policy.days_late("a", ONE.stem, datetime(2030, 3, 31, 17, 30)) == 1


def test_grace_and_the_end_of_a_day(read):
    policy = read(DATED.replace(" 17:00:00", "").replace("[late]", "[late]\ngrace_minutes = 15"))
    days = [policy.days_late("a", ONE.stem, utc(2030, 6, 1, 23, minute)) for minute in (14, 16)]
    assert days == [0, 1]


def test_extensions_and_given_times(read):
    policy = read(
        DATED + '[extensions]\na = 2\n"b.c".01 = 1\nd.01_first = 2030-06-10\n'
        "[handed_in]\ne.01 = 2030-06-01 18:00:00"
    )
    time = utc(2030, 6, 4, 12)
    days = {who: policy.days_late(who, ONE.stem, time) for who in ("a", "b.c", "d", "e", "f")}
    assert days == {"a": 1, "b.c": 2, "d": 0, "e": 1, "f": 3}
    assert policy.days_late("e", ONE.stem, None) == 1


@pytest.mark.parametrize("lines", ["a.all = 1\na.01 = 3", "a.01 = 3\na.ALL = 1"])
def test_one_lessons_extension_takes_the_place_of_a_general_one(read, lines):
    policy = read(f"{DATED}[lessons.02]\ndue = 2030-06-01 17:00:00\n[extensions]\n{lines}")
    assert [policy.due("a", stem).day for stem in sorted(policy.lessons)] == [4, 2]


@pytest.mark.parametrize("lines", ["a = 1\na.01 = 3", "a.01 = 3\na = 1"])
def test_two_extensions_that_toml_forbids_are_told_the_right_form(read, lines):
    with pytest.raises(UserError, match=r"\.all = 2"):
        read(f"{DATED}[extensions]\n{lines}")


@pytest.mark.parametrize("zone", ["Europe/London", "America/Los_Angeles", "Asia/Tokyo"])
def test_the_ends_of_the_calendar_are_dates_like_any_other(read, zone):
    text = DATED.replace("2030-06-01 17:00:00", "9999-12-31").replace("Europe/London", zone)
    policy = read(f"{text}[extensions]\na = 2\n[handed_in]\nb.01 = 0001-01-01 00:00:00")
    assert [policy.days_late(who, ONE.stem, utc(2030, 1, 1)) for who in "abc"] == [0, 0, 0]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + DATED.replace("\n", "\r\n"),
        DATED.replace(" =", "\N{NO-BREAK SPACE}="),
        DATED.replace("lessons.01", "Lessons.01_First").replace("due", "Due"),
        DATED.replace("lessons.01", "lessons.1").replace("Europe/London", "europe/london"),
        DATED.replace("2030-06-01 17:00:00", '"2030-06-01 17:00"'),
        DATED.replace("2030-06-01 17:00:00", "2030-06-01T16:00:00Z"),
    ],
)
def test_other_spellings_mean_the_same(read, text):
    assert read(text) == read(DATED)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[lesson.01]", "lesson: there is no such setting. Did you mean lessons?"),
        ("[lessons.03]", "lessons.03: there is no such lesson. Use 01_first, 02_second."),
        ("[lessons.01]\n[lessons.01_first]", "lessons.01_first: 01_first is given twice"),
        ("lessons = ['01']", "lessons: should be a table"),
        ("lessons.01.points.sofmax = 1", "points.sofmax: there is no such exercise. Did you mean"),
        ("lessons.01.points.softmax = -1", "points.softmax: should be from 0"),
        ("lessons.01.points.softmax = nan", "points.softmax: should be from 0"),
        ("lessons.01.points.softmax = '2'", "points.softmax: should be a number"),
        ("lessons.01.points = 20", "lessons.01.points: write points.NAME"),
        ("lessons.01.counts = 'no'", "lessons.01.counts: should be true or false"),
        ("lessons.02 = {total = 5, points.heads = 0}", "lessons.02.total: every exercise"),
        ("lessons.01.due = 2030-06-01", "lessons.01.due: this time has no zone"),
        ("lessons.01.due = '01/06/2030'", "lessons.01.due: '01/06/2030' is not a date"),
        ("\nlessons.01.due = 2030-02-30\n", "lessons.01.due = 2030-02-30"),
        ("time_zone = 'London'", "time_zone: 'London' is not a time zone"),
        ("late.percent_per_day = 110", "late.percent_per_day: should be from 0 to 100"),
        ("late.max_percent = 50", "late: percent_per_day is missing"),
        (DATED + "[extensions]\na.02 = 1", "extensions.a.02: 02_second has no due date"),
        (DATED + "[extensions]\na.01 = 2029-06-03", "extensions.a.01: this is before"),
        (DATED + "[extensions]\na.b = 1", "needs quotes if it has a dot"),
        (DATED + "[handed_in]\na = 2030-06-03", "handed_in.a: say which lesson"),
        ("format = 2", "format: this file is for a later release"),
    ],
)
def test_a_mistake_is_reported_with_its_key_and_cause(read, text, message):
    with pytest.raises(UserError, match=rf"(?s)policy\.toml: .*{re.escape(message)}"):
        read(text)


def test_a_score_stays_in_range_and_never_rises_with_lateness(read):
    rng = random.Random(0)
    for _ in range(20):
        policy = read(f"{DATED}total = {rng.uniform(1, 200)}\npoints.softmax = {rng.randrange(9)}")
        marks = {item: rng.choice([0, points / 3, points]) for item, points in FULL.items()}
        times = sorted(utc(2030, 5, 31) + timedelta(rng.uniform(0, 8)) for _ in range(6))
        totals = [policy.total(ONE, "a", marks, time) for time in times]
        scores = [total.score for total in totals]
        assert scores == sorted(scores, reverse=True)
        assert 0 <= scores[-1] <= scores[0] <= totals[0].max_score
        assert policy.total(ONE, "a", FULL).score == totals[0].max_score
