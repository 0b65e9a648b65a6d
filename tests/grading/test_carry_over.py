import copy

import nbformat
import pytest

from autograder.repair import carry_over, read_work
from tests.grading.notebooks import (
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


def updated():
    """The lesson with all its text rewritten and a new docstring."""
    notebook = untouched()
    for index, cell in enumerate(notebook["cells"]):
        if cell["id"].startswith("text-"):
            cell.update(id=f"text-new-{index}", source=f"New text {index}.")
    stub = cell_of(notebook, "softmax")
    stub["source"] = stub["source"].replace("Turn scores", "Turn any scores")
    return notebook


def sources(notebook):
    return [cell["source"] for cell in notebook["cells"]]


@pytest.mark.parametrize("save", [copy.copy, as_colab_saves])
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


@pytest.mark.parametrize("save", [copy.copy, as_colab_saves])
def test_an_untouched_notebook_becomes_the_new_one(save):
    assert carry_over(save(untouched()), updated()) == updated()


def test_work_that_is_only_begun_is_kept():
    stub = cell_of(untouched(), "softmax")["source"]
    for begun in (
        stub.replace("# YOUR CODE HERE", "top = scores.max()"),
        stub.replace("# YOUR CODE HERE", "# subtract the largest first?"),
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


def test_a_notebook_without_ids_is_matched_by_its_content():
    assert sources(carry_over(stripped(solved()), untouched())) == sources(solved())
