import random
from copy import deepcopy

from nbformat.v4 import new_markdown_cell

from autograder.course_folder.merge import as_given, merge
from autograder.notebook import cell_digest


def cells(*texts):
    return [new_markdown_cell(t, id=f"text-{cell_digest(t)}") for t in texts]


def merged(base, edited, new):
    result = merge(as_given(base), edited, new)
    return [cell.source for cell in result.cells], result.conflicts


def test_an_edit_stays_an_edit_through_two_rewordings():
    base = cells("one", "the old way to say it", "three")
    edited = deepcopy(base)
    edited[1].source = "my way to say it"
    second = cells("one", "a preface", "the new way to say it", "three")
    first = merge(as_given(base), edited, second)
    assert [c.source for c in first.cells] == ["one", "a preface", "my way to say it", "three"]
    assert len(first.conflicts) == 1
    assert merged(second, first.cells, second)[1] == []
    third = cells("one", "a preface", "something else entirely", "three")
    assert merged(second, first.cells, third)[0] == [c.source for c in first.cells]


def test_a_removed_cell_stays_out_when_it_is_reworded():
    base = cells("one", "an aside on history", "three")
    new = cells("one", "an aside on the history", "more", "three")
    texts, conflicts = merged(base, [base[0], base[2]], new)
    assert texts == ["one", "more", "three"] and "stays out" in conflicts[0]


def test_a_section_that_is_written_afresh_still_conflicts_with_an_edit():
    base = cells("opening", "## Why\nold words stood here at some length", "end")
    edited = deepcopy(base)
    edited[0].source, edited[1].source = "my start", "my reasons"
    new = cells("beginning", "more", "## Why\nnothing like it now remains", "further", "finish")
    texts, conflicts = merged(base, edited, new)
    assert texts == ["my start", "more", "my reasons", "further", "finish"] and len(conflicts) == 2


def test_cells_that_lost_their_ids_are_known_by_their_text():
    base = cells("one", "two")
    edited = [new_markdown_cell("one"), new_markdown_cell("mine"), new_markdown_cell("two")]
    del edited[1]["id"]
    assert merged(base, edited, cells("one", "zwei")) == (["one", "mine", "zwei"], [])


def test_nothing_typed_is_ever_lost_and_a_second_merge_changes_nothing():
    def changed(original, rng, who):
        result = deepcopy(original)
        for step in range(rng.randrange(5)):
            at, text = rng.randrange(len(result)), f"{who} {step}"
            match rng.choice(["add", "remove", "move", "edit"]):
                case "add":
                    result.insert(at, *cells(text))
                case "remove":
                    del result[at]
                case "move":
                    result.insert(0, result.pop(at))
                case "edit" if who == "ours":
                    result[at] = cells(f"{result[at].source} {text}")[0]
                case "edit":
                    result[at].source += f" {text}"
        return result

    base = cells(*(f"cell{n} word{n}" for n in range(8)))
    for seed in range(300):
        rng = random.Random(seed)
        edited, new = changed(base, rng, "theirs"), changed(base, rng, "ours")
        result = merge(as_given(base), edited, new)
        texts = [cell.source for cell in result.cells]
        assert {c.source for c in edited if "theirs" in c.source} <= set(texts)
        assert len({cell.id for cell in result.cells}) == len(texts)
        assert merged(new, result.cells, new) == (texts, [])
        assert merged(base, base, new) == ([c.source for c in new], [])
        assert merged(base, edited, base) == ([c.source for c in edited], [])
