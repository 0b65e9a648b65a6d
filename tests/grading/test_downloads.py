"""Who sent each file of a download, and which lesson the download is for."""

import json
import random

import pytest

from autograder.grading.intake.canvas_names import read_canvas_names
from autograder.grading.intake.download import open_download
from autograder.grading.intake.roster import read_roster
from autograder.grading.intake.senders import Sender
from tests.grading.notebooks import FILE, LESSON, MASTERS, solved, untouched, write_zip

SECOND, TENTH = "02_multi_head_attention", "10_real_weights"
WORK = json.dumps(solved())
CANVAS_GROUPS = """name,canvas_user_id,user_id,login_id,sections,group_name,canvas_group_id,group_id
"One, Learner",501,s1,u1,A,Team_1,7,
"Two, Learner",503,s3,u3,A,Team_1,7,
"Three, Learner",502,s2,u2,A,Team 1,8,
"Four, Learner",504,s4,u4,A,Team 1,8,
"Five, Learner",505,s5,u5,A,,,
"""
WORKSHEET = """Identifier,Full name,Email address,Status,Group,Grade
Participant 1,Learner One,u1@example.org,Submitted,Group A,
Participant 2,Learner Two,u2@example.org,Submitted,Group B,
Participant 3,Learner Three,u3@example.org,Submitted,Group A,
Participant 4,Learner Four,u4@example.org,Submitted,Default group,
"""


@pytest.fixture
def read(tmp_path):
    def read(files, roster="", name="submissions.zip"):
        files = files if isinstance(files, dict) else dict.fromkeys(files, WORK)
        (tmp_path / "roster.csv").write_text(roster, encoding="utf-8")
        enrolled = read_roster(tmp_path / "roster.csv") if roster else ()
        with open_download(write_zip(tmp_path / name, files), MASTERS, enrolled) as download:
            return download

    return read


def whose(download):
    return {s.label: [row.id for row in match.rows] for s, match in download.senders.items()}


def test_nothing_is_chosen_or_left_out(read):
    sent = {"a/1.ipynb": WORK, "a/2.ipynb": WORK, "a/3.ipynb": untouched(), f"b/{FILE}": WORK}
    sent |= {"a/4.ipynb": untouched(SECOND), f"c/{FILE}": WORK[:99], "c/notes.pdf": "%PDF"}
    download = read(sent)
    assert {e.file: (e.lesson, bool(e.problem), bool(e.path)) for e in download.uploads} == {
        **dict.fromkeys(sent, (LESSON, False, True)),
        "a/4.ipynb": (SECOND, False, True),
        f"c/{FILE}": (LESSON, True, True),
        "c/notes.pdf": ("", True, False),
    }
    assert download.lesson == LESSON


def test_with_no_clear_lead_only_the_downloads_name_tells_the_lesson(read):
    sent = {"a/x.ipynb": WORK, "b/x.ipynb": untouched(SECOND)}
    assert read(sent).lesson == ""
    assert read(sent, name=f"Class-{SECOND}-7.zip").lesson == SECOND


def test_anonymous_canvas(read):
    names = [f"anon_Ab3xZ_4567_{TENTH}.ipynb", f"LATE_anon_12345_4568_{FILE}"]
    download = read(names, "id,name\n4567,Learner One\n12345,Anon\n")
    assert {(e.sender, e.serial, e.marked_late) for e in download.uploads} == {
        (Sender("canvas", "Ab3xZ", "anon", anonymous=True), 4567, False),
        (Sender("canvas", "12345", "anon", anonymous=True), 4568, True),
    }
    for sender, match in download.senders.items():
        assert not sender.is_stable and not match.rows and "anonymous" in match.doubt


def test_a_canvas_group_is_all_of_its_members(read):
    names = [f"team_1_501_4567_{FILE}", f"team1_LATE_504_4568_{FILE}", f"learnerfive_505_9_{FILE}"]
    assert whose(read(names, CANVAS_GROUPS)) == {
        "team_1_501": ["501", "503"],
        "team1_504": ["502", "504"],
        "learnerfive_505": ["505"],
    }
    (match,) = read(names[:1], "id,name\n501,Learner One\n503,Learner Two\n").senders.values()
    assert "If it is a group's" in match.doubt


def test_canvas_names_with_numbers_on_both_sides():
    who = ["ann", "van_berg", "team_1", "lab_12", "2_team", "7", "team_01", "grüße3"]
    what = [FILE, f"{TENTH}.ipynb", "1_attention.ipynb", "2027_01_05_x.ipynb", "x_3_4_y.ipynb"]
    for seed in range(300):
        rng, truth = random.Random(seed), {}
        users, uploads = rng.choice([(110, 900), (500, 4500), (80_000, 9_000_000), (3000, 700_000)])
        for n, name in enumerate(rng.sample(who, rng.randint(1, 6))):
            late = rng.choice(["", "", "_LATE"])
            file = f"{name}{late}_{users + n}_{uploads + n}_{rng.choice(what)}"
            truth[file] = [(name, (users + n, uploads + n), bool(late))]
        found = read_canvas_names(truth, MASTERS, ())
        read = {k: [(e.sender.name, e.numbers, e.late) for e in v] for k, v in found.items()}
        assert read == truth


def test_a_name_that_reads_two_ways_is_listed_until_a_roster_settles_it(read):
    names = [f"ann_500_600_{FILE}", "room_400_501_601_work.ipynb"]
    unsure = read(names).uploads[1]
    assert not unsure.sender.system_id
    assert any("user 400 or 501" in e.message and e.needs_attention for e in unsure.notices)
    roster = "id,name,group\n500,Ann,\n501,Learner One,Room 400\n"
    assert whose(read(names, roster))["room_400_501"] == ["501"]


@pytest.mark.parametrize(
    "stems",
    [
        ["ann_2027_1_attention"],
        ["ann_2027_1_attention", "bob_2027_1_attention"],
        ["ann_1_2027_attention", "bob_2_2026_attention"],
        ["ann_101_3_hw", "bob_101_4_hw"],
        ["ann_7001_1_hw", "bob_7002_1_hw"],
        [f"ann_7001_{TENTH}", f"bob_7002_{TENTH}"],
        ["2027_1_ann", "2027_1_bob"],
        ["7001_1_hw", "7002_2_hw"],
    ],
)
def test_loose_files_that_only_look_like_canvass(read, stems):
    download = read([f"{each}.ipynb" for each in stems])
    assert list(download.senders) == [Sender("", each) for each in stems]


def test_a_canvas_text_entry_has_a_sender(read):
    download = read({f"ann_500_600_{FILE}": WORK, "bob_501_text.html": "<p>Sorry</p>"})
    assert [each.label for each in download.senders] == ["ann_500", "bob_501"]


def moodle(*prefixes):
    return [f"{each}_assignsubmission_file/{FILE}" for each in prefixes]


def test_a_moodle_groups_number_is_no_participants(read):
    sent = moodle("Group A_2", "Group B_1", "Default group")
    assert whose(read(sent, WORKSHEET)) == {
        "Group A_2": ["u1@example.org", "u3@example.org"],
        "Group B_1": ["u2@example.org"],
        "Default group": ["u4@example.org"],
    }
    download = read(sent, WORKSHEET.replace(",Group,", ",Remark,"))
    assert all(not match.rows and match.doubt for match in download.senders.values())
    assert not any(sender.is_stable for sender in download.senders)


@pytest.mark.parametrize("word", ["Participant", "Teilnehmerin"])
def test_blind_moodle_is_matched_by_the_worksheets_numbers(read, word):
    download = read(moodle(f"{word}_2", f"{word}_9"), WORKSHEET)
    assert all(sender.anonymous for sender in download.senders)
    assert whose(download) == {f"{word}_2": ["u2@example.org"], f"{word}_9": []}


def test_a_folder_with_a_groups_name_is_its_members(read):
    assert whose(read([f"group a/{FILE}"], WORKSHEET)) == {
        "group a": ["u1@example.org", "u3@example.org"]
    }
