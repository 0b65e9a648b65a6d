import openpyxl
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
        ('id,name\na,"A\nb,B\nc,C\n', "line 2: a quotation mark"),
        ('id,name\na,"A\nb,B\nc,"C, D"\n', "line 2: a quotation mark"),
        ('id,name\na,A\nb,"B\nc,C\nd,D"\n', "line 3: a quotation mark"),
        ('id,name\na,"A, B\nc,C"\n', "line 2: a quotation mark"),
        ('id,name,note\na,A,"x\nb,B,y"\n', "line 2: a quotation mark"),
        ("name,id\nA, Learner,a\n", "line 2: it has more cells"),
        ("\0\1\2", "is not text"),
        ("name\nLearner A\nLearner A\n", "lines 2 and 3"),
    ],
)
def test_a_doubtful_roster_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause):
        read(tmp_path, text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8"])
@pytest.mark.parametrize("name", ["José", "Zoë", "Müller", "Søren", "Šimon O’Ængus"])
def test_short_files_in_excels_encodings(tmp_path, encoding, name):
    assert read(tmp_path, f"id\tname\r\na\t{name}\r\n", encoding) == [("a", name)]


def test_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet()
    for row in (["Spring"], [], ["ID", "Name"], [7, 'Zoë "Z", A'], [123456789012], ["Total", 2]):
        sheet.append(row)
    sheet["A4"].number_format = "000"
    book.save(path := tmp_path / "roster.xlsx")
    assert [(e.id, e.name) for e in read_roster(path)] == [
        ("007", 'Zoë "Z", A'),
        ("123456789012", ""),
    ]
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(UserError, match="cannot be read as an"):
        read_roster(path)


@pytest.mark.parametrize(
    "footer",
    ["Total: 2", "Total,2", ",TOTAL", "Count:,2", "2 students", "End of list", "Total: 2\nBy: me,"],
)
def test_a_footer_is_no_learner(tmp_path, footer):
    assert read(tmp_path, f"id,name\na,A\nb\n\n{footer}\n") == [("a", "A"), ("b", "")]


def test_another_code_page_is_refused_and_not_guessed(tmp_path):
    with pytest.raises(UserError, match="Save it as UTF-8"):
        read(tmp_path, "id,name\na,山田　太郎\n", "shift_jis")
