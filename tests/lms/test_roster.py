import pytest

from autograder.errors import UserError
from autograder.grading.intake.roster import read_roster


def read(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "roster.csv"
    path.write_bytes(text.encode(encoding))
    return [(each.id, each.name) for each in read_roster(path)]


@pytest.mark.parametrize(
    "text",
    [
        "id,name\n007,Learner Ü\nb,Learner B\n",
        "\ufeffID;Name\r\n007;Learner Ü\r\n;\r\nb;Learner B",
        'Class list, spring\n\n Full Name \t Student_ID\n"Learner Ü"\t007\nLearner  B\t b \n\n',
        "sep=;\nfirst name;last name;username\nLearner;Ü;#007\nLearner;B;#b\n",
        "student,name\n007,Learner Ü\nb,Learner B\nb,Learner B\n",
        "Student,ID,Section\n    Points Possible,,\nLearner Ü,007,A\nLearner B,b,A\n",
    ],
)
def test_as_spreadsheets_save_it(tmp_path, text):
    assert read(tmp_path, text) == [("007", "Learner Ü"), ("b", "Learner B")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,Learner A\n", "no header row"),
        ("id,name\n", "no learners"),
        ("id,name\na,Learner A\n,Learner B\n", "line 3: 'Learner B' has no id"),
        ("id,name\na,Learner A\nA,Learner B\n", "lines 2 and 3"),
        ("name\nLearner A\nLearner A\n", "lines 2 and 3"),
    ],
)
def test_a_doubtful_roster_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause):
        read(tmp_path, text)


def test_another_encoding_is_refused(tmp_path):
    with pytest.raises(UserError, match="CSV UTF-8"):
        read(tmp_path, "id,name\na,Learner Ü\n", "cp1252")
