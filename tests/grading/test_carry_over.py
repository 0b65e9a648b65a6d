import copy
import random

import nbformat
import pytest

from autograder.masters import read_master
from autograder.notebook import cell_digest
from autograder.repair import carry_over, read_work
from tests.grading.notebooks import (
    LESSON,
    MASTERS,
    QUESTION,
    RIGHT,
    WHY,
    as_colab_saves,
    cell_of,
    insert,
    place,
    solved,
    stripped,
    typed,
    untouched,
)


def updated(lesson=LESSON):
    """The lesson with all its text and demonstrations rewritten, and every stub changed."""
    notebook = untouched(lesson)
    for index, cell in enumerate(notebook["cells"]):
        kind = cell["id"].partition("-")[0]
        if kind in ("text", "demo"):
            cell["source"] = f"# New {kind} {index}."
            cell["id"] = f"{kind}-{cell_digest(cell['source'])}"
        elif cell["id"] in MASTERS[lesson].exercises:
            cell["source"] = "# A new hint.\n" + cell["source"]
    return notebook


def saved_by_colab(notebook):
    """It moves each cell's id, and keeps the metadata by which `start` knows the notebook."""
    metadata = notebook["metadata"]
    return as_colab_saves(notebook) | {"metadata": metadata}


def sources(notebook):
    return [cell["source"] for cell in notebook["cells"]]


@pytest.mark.parametrize("save", [copy.copy, saved_by_colab])
def test_answers_and_own_cells_move_and_old_text_does_not(save):
    old = insert(solved(), "softmax", 1, typed("EPS = 1", id="a1"), typed("Note", "markdown"))
    old["cells"].insert(0, typed("My name", "markdown", id="a2"))
    new = updated()
    carried = carry_over(save(old), new)
    nbformat.validate(carried)
    expected = [RIGHT.get(cell["id"], cell["source"]) for cell in updated()["cells"]]
    expected[place(new, QUESTION)] = WHY
    expected[place(new, "softmax") + 1 : place(new, "softmax") + 1] = ["EPS = 1", "Note"]
    assert sources(carried) == ["My name", *expected]
    assert new == updated()


@pytest.mark.parametrize("save", [copy.copy, saved_by_colab])
@pytest.mark.parametrize("lesson", MASTERS)
def test_an_untouched_notebook_becomes_the_new_one(save, lesson):
    assert carry_over(save(untouched(lesson)), updated(lesson)) == updated(lesson)


def test_the_first_editions_cells_are_known_though_it_listed_none():
    stub = (
        "def softmax(scores: Tensor) -> Tensor:\n"
        '    """Turn scores into weights that are positive and sum to one along the last axis.'
        '\n\n    scores: (..., n), of any size. Returns (..., n).\n    """'
        "\n    # YOUR CODE HERE\n    raise NotImplementedError()"
    )
    assert carry_over({"cells": [typed(stub, id="softmax")]}, updated()) == updated()


def test_work_that_is_only_begun_is_kept():
    stub = cell_of(untouched(), "softmax")["source"]
    for begun in (
        stub.replace("# YOUR CODE HERE", "top = scores.max()"),
        stub.replace("# YOUR CODE HERE", "# subtract the largest first?"),
        stub.replace("# YOUR CODE HERE", "# YOUR CODE HERE: largest first?"),
        stub + "  # ask about this",
        stub.replace('"""', '"""My note. ', 1),
        stub + "\ndef (",
    ):
        assert cell_of(carry_over(solved(softmax=begun), updated()), "softmax")["source"] == begun


def test_an_answer_to_an_exercise_that_is_gone_is_kept():
    new = updated()
    del new["cells"][place(new, "softmax") : place(new, "softmax") + 2]
    carried = sources(carry_over(solved(), new))
    assert RIGHT["softmax"] in carried
    assert 'check("softmax", softmax)' not in carried


def test_code_typed_into_the_lessons_cells_is_kept():
    old = untouched()
    cell_of(old, "setup-1-1")["source"] += "\nimport numpy as np"
    answer = "def softmax(x):\n    return np.exp(x)"
    cell_of(old, "check-softmax")["source"] = f'{answer}\ncheck("softmax", softmax)'
    carried = carry_over(old, updated())
    assert read_work(carried, MASTERS).answers["softmax"] == f"import numpy as np\n\n\n{answer}"
    assert sources(carried)[place(carried, "check-softmax") - 1] == answer


def test_a_retyped_answer_replaces_the_stub_and_a_copied_demonstration_stays():
    old = solved()
    old["cells"][place(old, "softmax")] = typed(RIGHT["softmax"], id="a1")
    demo = max((cell["source"] for cell in old["cells"] if "demo" in cell["id"]), key=len)
    old["cells"].append(typed(f"{demo}\nprint(1)", id="a2"))
    carried = carry_over(old, updated())
    assert cell_of(carried, "softmax")["source"] == RIGHT["softmax"]
    assert sources(carried)[len(updated()["cells"]) :] == [f"{demo}\nprint(1)"]


@pytest.mark.parametrize("new", [untouched, updated])
@pytest.mark.parametrize("lesson", MASTERS)
def test_whatever_is_typed_into_any_cell_survives_two_updates(lesson, new):
    rng, old, notes = random.Random(lesson), untouched(lesson), []
    for number, cell in enumerate(old["cells"]):
        lines = cell["source"].split("\n")
        for copy_number in range(rng.choice([0, 1, 1, 2])):
            notes.append(note := f"# note {number}.{copy_number};")
            if rng.random() < 0.3:
                lines[rng.randrange(len(lines))] += f"  {note}"
            else:
                lines.insert(rng.randrange(len(lines) + 1), note)
        cell["source"] = "\n".join(lines)
    carried = carry_over(carry_over(old, new(lesson)), updated(lesson))
    nbformat.validate(carried)
    text = "\n".join(sources(carried))
    assert [note for note in notes if text.count(note) != 1] == []


def test_additions_come_without_the_old_lessons_words():
    old = untouched()
    cell_of(old, "setup-1-1")["source"] += "\nimport numpy as np  # for later"
    cell_of(old, "check-softmax")["source"] += "\nsoftmax(torch.ones(3))"
    old["cells"][0]["source"] += " My note."
    old["cells"][place(old, QUESTION) - 1]["source"] += f"\n\n{WHY}"
    carried = carry_over(old, updated())
    assert [each for each in sources(carried) if each not in sources(updated())] == [
        "My note.",
        "import numpy as np  # for later",
        "softmax(torch.ones(3))",
        WHY,
    ]
    assert cell_of(carried, QUESTION)["source"] == WHY


@pytest.mark.parametrize("offset", [0, 1])
def test_a_written_answer_in_a_cell_of_its_own_is_still_one(offset):
    old = insert(untouched(), QUESTION, offset, typed(WHY, "markdown", id="a1"))
    carried = carry_over(old, updated())
    assert read_work(carried, MASTERS).written == {QUESTION: WHY}


def test_a_checks_saved_output_is_kept():
    old = solved()
    report = {"output_type": "display_data", "data": {"text/plain": "✓"}, "metadata": {"a": 1}}
    cell_of(old, "check-softmax")["outputs"] = [report]
    assert cell_of(carry_over(old, updated()), "check-softmax")["outputs"] == [report]


def test_an_earlier_editions_words_are_not_graded_as_a_written_answer(tmp_path):
    solution = nbformat.read(MASTERS[LESSON].path, 4)
    for cell, reworded in zip(solution.cells, updated()["cells"], strict=True):
        if not cell.metadata.get("nbgrader"):
            cell.update(id=reworded["id"], source=reworded["source"])
    nbformat.write(solution, tmp_path / f"{LESSON}.ipynb")
    masters = {LESSON: read_master(tmp_path / f"{LESSON}.ipynb")}
    assert read_work(untouched(), masters).written == {}
    assert read_work(solved(), masters).written == {QUESTION: WHY}
    old = untouched()
    old["cells"][place(old, QUESTION) - 1]["source"] += f"\n\n{WHY}"
    assert read_work(old, masters).written == {QUESTION: WHY}


def test_a_notebook_without_ids_is_matched_by_its_content():
    assert sources(carry_over(stripped(solved()), untouched())) == sources(solved())
