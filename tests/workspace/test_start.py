"""`start` brings new lessons and never loses what a learner wrote."""

import nbformat
import pytest

from autograder.cli import main
from autograder.exercises import CURRICULUM
from autograder.notebook import METADATA_KEY, cell_digest

NAME = "01_attention_by_hand.ipynb"
OLDER = "An older opening."
ANSWER = "def softmax(scores):\n    return scores  # Zoë's try"


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "mein Kurs für später"
    start(folder)
    return folder


def start(folder):
    assert main(["start", str(folder), "--copy-only"]) == 0


def test_missing_lessons_are_copied(folder):
    (folder / NAME).unlink()
    start(folder)
    assert sorted(path.stem for path in folder.iterdir()) == CURRICULUM.stems
    assert (folder / NAME).read_bytes() == (CURRICULUM.notebooks / NAME).read_bytes()


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"not JSON \xff",
        b"[]",
        (CURRICULUM.notebooks / NAME).read_bytes().replace(b"YOUR CODE", b"mine"),
    ],
    ids=["empty", "binary", "list", "worked"],
)
def test_existing_files_are_left_alone(folder, content):
    (folder / NAME).write_bytes(content)
    start(folder)
    assert (folder / NAME).read_bytes() == content


def test_an_updated_lesson_keeps_the_answers_and_the_old_file(folder, capsys):
    for number in (1, 2):
        notebook = nbformat.read(CURRICULUM.notebooks / NAME, 4)
        notebook.metadata[METADATA_KEY]["edition"] = "older"
        notebook.cells[0].update(id=f"text-{cell_digest(OLDER)}", source=OLDER)
        cells = {cell.id: cell for cell in notebook.cells}
        cells["softmax"].source, cells["why-scaling"].source = ANSWER, f"Reason {number}."
        notebook.cells.append(nbformat.v4.new_code_cell("my_notes = 1"))
        nbformat.write(notebook, folder / NAME)
        old = (folder / NAME).read_bytes()

        start(folder)
        start(folder)

        assert capsys.readouterr().out.count("Carried over 2 answers and 1 other cell.") == 1
        sources = [cell.source for cell in nbformat.read(folder / NAME, 4).cells]
        assert {ANSWER, f"Reason {number}.", "my_notes = 1"} <= set(sources)
        assert sources[0].startswith("# 1. Attention") and OLDER not in sources
        kept = sorted((folder / "previous").iterdir())
        assert len(kept) == number and kept[-1].read_bytes() == old


def test_it_says_when_there_was_nothing_to_carry_or_it_could_not(folder, capsys):
    notebook = nbformat.read(CURRICULUM.notebooks / NAME, 4)
    notebook.metadata[METADATA_KEY]["edition"] = "older"
    nbformat.write(notebook, folder / NAME)
    start(folder)
    assert "You had typed nothing in it." in capsys.readouterr().out
    notebook.cells.append(nbformat.v4.new_code_cell("x = 1\n" * 20_000))
    nbformat.write(notebook, folder / NAME)
    old = (folder / NAME).read_bytes()
    start(folder)
    assert "was left alone: it has more than 10,000 lines" in capsys.readouterr().out
    assert (folder / NAME).read_bytes() == old


def test_a_file_in_the_folders_place_is_a_plain_error(tmp_path, capsys):
    (tmp_path / "taken").write_text("mine", encoding="utf-8")
    assert main(["start", str(tmp_path / "taken"), "--copy-only"]) == 2
    assert "taken" in capsys.readouterr().err
