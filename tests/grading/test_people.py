"""One learner keeps one id, whatever the downloads and rosters of a term call them."""

import pytest
from nbgrader.api import Gradebook
from nbgrader.apps import ExportApp
from nbgrader.coursedir import CourseDirectory

from autograder.cli import main
from autograder.grading.records.grades import read_grades
from autograder.integrations.nbgrader.export import PolicyExport
from autograder.integrations.nbgrader.formgrader import Formgrader
from tests.grading.terms import ONE, TWO, attention, notebook, table

WHY = "why-twice"
ROSTER = "id,name,user id\nalee,Ann Lee,501\nbkim,Bo Kim,502\n"


def canvas(lesson, *senders):
    return {
        f"{sender}_{int(lesson[:2]) * 100 + n}_work.ipynb": notebook(lesson, n, f"Essay {n}.")
        for n, sender in enumerate(senders, 1)
    }


def moodle(lesson, *senders):
    return {
        f"{sender}_assignsubmission_file/work.ipynb": notebook(lesson, n, f"Essay {n}.")
        for n, sender in enumerate(senders, 1)
    }


@pytest.mark.parametrize("again", [False, True])
def test_a_roster_after_marking_keeps_ids_and_marks(instructor, again):
    files = canvas(ONE, "leeann_501", "kimbo_502")
    instructor.grade(files)
    instructor.mark("leeann_501", WHY, 2)
    published = instructor.grade(files if again else None, roster=ROSTER + "cdoe,Cy Doe,503\n")
    assert instructor.scores() == {"leeann_501": 3, "kimbo_502": 2, "cdoe": 0}
    assert not attention(published)
    ann = read_grades(instructor.out, None, Formgrader()).learners[-1].learner
    assert ann.name == "Ann Lee" and {"alee", "501"} <= ann.aliases


def test_a_roster_that_gains_a_namesake_moves_no_work_and_guesses_at_none(instructor):
    roster = "id,name\nalee,Ann Lee\nbkim,Bo Kim\n"
    first = moodle(ONE, "Ann Lee_1", "Bo Kim_2")
    instructor.grade(first, roster=roster)
    instructor.mark("alee", WHY, 2)
    instructor.grade(first, roster=roster + "alee2,Ann Lee\n")
    assert instructor.scores() == {"alee": 3, "alee2": 0, "bkim": 2}
    published = instructor.grade(moodle(TWO, "Ann Lee_7", "Bo Kim_8"))
    assert instructor.scores(TWO) == {"Ann Lee_7": 1, "alee": None, "alee2": None, "bkim": 2}
    assert "more than one learner" in attention(published, "Ann Lee_7")[0]
    instructor.decide("same", "alee2", "Ann Lee_7")
    assert not attention(instructor.grade())
    assert instructor.scores(TWO) == {"alee": 0, "alee2": 1, "bkim": 2}


@pytest.mark.parametrize("roster", [None, ROSTER, ROSTER.replace("Ann Lee", "Ann Roy")])
def test_a_new_surname_is_the_same_learner(instructor, roster):
    instructor.grade(canvas(ONE, "leeann_501", "kimbo_502"))
    assert not attention(instructor.grade(canvas(TWO, "royann_501", "kimbo_502"), roster=roster))
    assert instructor.scores("total") == {"leeann_501": 2, "kimbo_502": 4}


def test_moodles_weeks_are_joined_by_name_and_a_new_name_is_listed(instructor):
    instructor.grade(moodle(ONE, "Ann Lee_1", "Bo Kim_2"))
    published = instructor.grade(moodle(TWO, "Ann Roy_7", "Bo Kim_8"))
    assert instructor.scores("total") == {"Ann Lee_1": 1, "Ann Roy_7": 1, "Bo Kim_2": 4}
    assert "decide same" in attention(published, "Ann Roy_7")[0]
    instructor.mark("Ann Roy_7", "why-sigmoid", 2)
    instructor.decide("same", "Ann Lee", "Ann Roy_7")
    assert instructor.scores("total") == {"Ann Lee_1": 4, "Bo Kim_2": 4}
    assert instructor.in_formgrader("Ann Lee_1", "why-sigmoid") == (2, False)
    assert not instructor.in_formgrader("Ann Roy_7", "why-sigmoid")
    ann = read_grades(instructor.out, None, Formgrader()).learners[0]
    assert [each.sender.system_id for each in ann.lessons.values()] == ["1", "7"]
    instructor.decide("undo")
    assert instructor.scores("total") == {"Ann Lee_1": 1, "Ann Roy_7": 3, "Bo Kim_2": 4}


def test_two_of_one_name_in_moodle_are_never_joined(instructor):
    instructor.grade(moodle(ONE, "Ann Lee_1", "Ann Lee_2"))
    instructor.grade(moodle(TWO, "Ann Lee_7", "Ann Lee_8"))
    assert len(instructor.scores()) == 4


def test_each_sections_roster_goes_on_counting(instructor):
    instructor.grade(canvas(ONE, "leeann_501"), roster=ROSTER)
    instructor.grade(canvas(ONE, "doecy_503"), roster="id,name,user id\ncdoe,Cy Doe,503\n")
    assert not attention(instructor.grade(canvas(TWO, "kimbo_502", "doecy_503")))
    assert instructor.scores(TWO) == {"alee": 0, "bkim": 1, "cdoe": 2}


def test_a_learner_with_a_number_for_an_id_goes_by_name_too(instructor, capsys):
    instructor.grade(canvas(ONE, "leeann_501"), roster='id,name\n501,"Lee, Ann"\n502,"Kim, Bo"\n')
    instructor.decide("whose", 1, "Bo Kim")
    assert "502 (Kim, Bo), 01_averages: 0 -> 1" in capsys.readouterr().out


def test_a_corrected_roster_corrects_earlier_weeks(instructor):
    swapped = "id,user id\nalee,502\nbkim,501\n"
    instructor.grade(canvas(ONE, "leeann_501", "kimbo_502"), roster=swapped)
    instructor.mark("bkim", WHY, 2)
    instructor.grade(roster=ROSTER)
    assert instructor.scores() == {"alee": 3, "bkim": 2}


def test_late_work_in_a_folder_named_by_any_id_is_that_learners(instructor):
    instructor.grade(canvas(ONE, "leeann_501", "kimbo_502"))
    instructor.grade({"LeeAnn_501/work.ipynb": notebook(ONE, 4)}, "late")
    instructor.grade({"bkim/work.ipynb": notebook(ONE, 3)}, "later", roster=ROSTER)
    assert instructor.scores() == {"leeann_501": 4, "kimbo_502": 3}


@pytest.mark.parametrize(
    ("system", "teams"), [(moodle, ["Team A_2", "Team B_1"]), (canvas, ["teama_501", "teamb_503"])]
)
@pytest.mark.parametrize("late", [False, True])
def test_group_work_and_its_mark_reach_every_member(instructor, system, teams, late):
    files = system(ONE, *teams)
    roster = "id,user id,group\na,501,Team A\nb,502,Team A\nc,503,Team B\n"
    instructor.grade(files, roster=None if late else roster)
    instructor.mark(min(instructor.scores()), WHY, 2)
    instructor.grade(roster=roster)
    assert instructor.scores() == {"a": 3, "b": 3, "c": 2}
    assert "No answers are unusually alike" in instructor.report()
    instructor.mark("b", WHY, 0)
    instructor.grade(roster=roster.replace("502,Team A", "502,Team B"))
    assert instructor.scores() == {"a": 3, "b": 1, "c": 2}


def test_anonymous_marks_reach_the_learner_once_the_names_are_shown(instructor):
    instructor.grade(canvas(ONE, "anon_Ab3xZ", "anon_Qq7Lm"))
    instructor.mark("anon_Ab3xZ", WHY, 2)
    assert not attention(instructor.grade(canvas(ONE, "leeann_501", "kimbo_502")))
    assert instructor.scores() == {"leeann_501": 3, "kimbo_502": 2}


def test_nobody_has_a_zero_while_their_work_may_be_among_the_anonymous(instructor):
    def worksheet(*people):
        rows = (f"Participant {n},{person},Open\n" for n, person in enumerate(people, 7))
        return "Identifier,Full name,Email address,Status\n" + "".join(rows)

    instructor.grade(moodle(ONE, "Ann Lee_1", "Bo Kim_2", "Cy Doe_3"))
    blind = moodle(TWO, "Participant_7", "Participant_8")
    (notice,) = attention(instructor.grade(blind, roster=worksheet(*[","] * 3)))
    assert "is anonymous" in notice
    assert [instructor.scores(TWO)[each] for each in ("Ann Lee_1", "Cy Doe_3")] == [None, None]
    named = worksheet("Ann Lee,a@u.example", "Bo Kim,b@u.example", "Cy Doe,c@u.example")
    assert not attention(instructor.grade(roster=named))
    assert instructor.scores(TWO) == {"Ann Lee_1": 1, "Bo Kim_2": 2, "Cy Doe_3": 0}


def test_nbgraders_export_knows_aliases_and_gives_no_zero_for_an_unread_file(instructor):
    instructor.policy(
        "late.percent_per_day = 25\nlessons.01_averages.due = 2030-01-10\n"
        "extensions.ALee = 1\nhanded_in.501.01 = 2030-01-12 09:00:00"
    )
    instructor.grade(canvas(ONE, "leeann_501") | {"kimbo_502_77_work.ipynb": "{"})
    assert not [e for e in attention(instructor.grade(roster=ROSTER)) if "policy.toml" in e]
    export = PolicyExport(to=str(instructor.folder / "nbgrader.csv"))
    export.parent = ExportApp(coursedir=CourseDirectory(root=str(instructor.course)))
    with Gradebook(f"sqlite:///{instructor.course}/gradebook.db") as gradebook:
        export.export(gradebook)
    rows = [row for row in table(instructor.folder / "nbgrader.csv") if row["assignment"] == ONE]
    assert instructor.scores() == {"leeann_501": 0.75, "kimbo_502": None}
    assert {row["last_name"]: row["score"] for row in rows} == {"Lee": "0.75", "Kim": ""}


def test_a_total_waits_while_work_under_an_unknown_name_may_belong_to_it(instructor, capsys):
    instructor.grade(moodle(ONE, "Ann Lee_1", "Bo Kim_2"))
    instructor.grade(moodle(TWO, "Ann Roy_7", "Bo Kim_8"))
    instructor.mark("Ann Lee_1", WHY, 2)
    sheet = instructor.folder / "total.csv"
    rows = "Participant 20,Ann Lee,,100\nParticipant 21,Bo Kim,,100\n"
    sheet.write_text(f"Identifier,Full name,Grade,Maximum grade\n{rows}", encoding="utf-8")
    main(["export", "moodle", str(instructor.out), str(sheet), "--lesson", "total"])
    assert f"Ann Lee_1: work for {TWO} that matches no row" in capsys.readouterr().out


def test_an_unmatched_file_is_given_to_its_owners(instructor):
    files = {"mystery/work.ipynb": notebook(ONE, 3)}
    assert "no row has" in attention(instructor.grade(files, roster=ROSTER), "mystery")[0]
    instructor.decide("whose", 1, "alee", "Bo Kim")
    assert instructor.scores() == {"alee": 3, "bkim": 3}
