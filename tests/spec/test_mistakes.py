"""Mistakes as edits and as code, and the least that an exercise needs."""

import pytest
import torch
from torch import nn

from autograder.authoring import proof
from autograder.authoring.cells import exercise_cells
from autograder.spec.edits import EditError, Everywhere, Occurrence
from autograder.spec.exercise import CodeExercise, Criterion, Mistake
from autograder.spec.local_names import local_names, with_local_names


def spread(x, x_scale=1.0):
    """Takes x.amax(dim=-1) - x.amin(dim=-1)."""
    high = x.amax(dim=-1)  # not x.amin(dim=-1)
    low = x.amin(dim=-1)
    return (high - low) * x_scale * 1.0


def _sum_of_ends(x, x_scale=1.0):
    if x.ndim > 1:
        return torch.stack([_sum_of_ends(row) for row in x])
    return x.max() + x.min()


class _Doubling(nn.Module):
    def forward(self, x):
        return 2 * x


def _values(answer, trial):
    trial.record("result", trial.call(answer, trial.normal(*trial.sizes(2))))


def exercise_with(*mistakes, **more):
    criteria = (Criterion("values", 1, _values),)
    return CodeExercise(
        reference=spread, title="spread", criteria=criteria, mistakes=mistakes, **more
    )


def wrong(edits=(), **more):
    return Mistake("wrong", "It is wrong.", "Look again.", dict(edits), **more)


def changed_lines(*mistakes):
    exercise = exercise_with()
    lines = exercise.source_with(*mistakes).splitlines()
    return [line.strip() for line in lines if line not in exercise.source.splitlines()]


@pytest.mark.parametrize(
    ("edits", "lines"),
    [
        ({"x.amin( dim = -1 )": "0"}, ["low = 0"]),
        ({" * 1.0": ""}, ["return (high - low) * x_scale"]),
        ({"(high": "(low", "low)": "high)"}, ["return (low - high) * x_scale * 1.0"]),
        ({Occurrence(2, "dim=-1"): "0"}, ["low = x.amin(0)"]),
        (
            {Everywhere("dim=-1"): "0"},
            ["high = x.amax(0)  # not x.amin(dim=-1)", "low = x.amin(0)"],
        ),
    ],
)
def test_edits_change_code_and_no_docstring_or_comment(edits, lines):
    assert changed_lines(wrong(edits)) == lines


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ({"scale": "1"}, "has no 'scale'"),
        ({"* 1": ""}, "has no '\\* 1'"),
        ({"high - low": "middle", "middle": "0"}, "has no 'middle'"),
        ({"dim=-1": "0"}, "in 2 places.*Everywhere"),
        ({Occurrence(3, "dim=-1"): "0"}, "no occurrence 3"),
        ({Occurrence(0, "dim=-1"): "0"}, "no occurrence 0"),
        ({Everywhere("dim=0"): "1"}, "has no 'dim=0'"),
        ({"# not": ""}, "no code to look for"),
        ({"high - low": "high", "low)": "0)"}, "same code"),
    ],
)
def test_an_edit_that_does_not_fit_names_itself_and_the_cause(edits, message):
    with pytest.raises(EditError, match=f"spread, wrong: .*{message}"):
        changed_lines(wrong(edits))


def test_two_mistakes_combine_unless_they_change_the_same_code():
    added, halved = wrong({"high - low": "high + low"}), wrong({"* 1.0": "* 0.5"})
    assert changed_lines(added, halved) == ["return (high + low) * x_scale * 0.5"]
    exercise = exercise_with()
    assert exercise.can_combine(added, wrong({**added.edits, **halved.edits}))
    assert not exercise.can_combine(added, wrong({"- low": ""}))
    assert not exercise.can_combine(added, wrong(code=_sum_of_ends))


def test_a_mistake_in_ordinary_code_is_named_and_has_a_source():
    exercise = exercise_with(mistake := wrong(code=_sum_of_ends))
    answer = exercise.define("def spread(x, x_scale=1.0): return x.amax(-1) + x.amin(-1)")
    assert proof.verdict(exercise, answer).mistake == "wrong"
    assert "_sum_of_ends" not in exercise.source_with(mistake)
    assert exercise.source_with(wrong(code=_Doubling)).startswith("class spread(nn.Module):")


@pytest.mark.parametrize("both", [False, True])
def test_a_mistake_is_edits_or_code(both):
    with pytest.raises(ValueError, match="either edits or code"):
        wrong({"low": "0"}, code=_sum_of_ends) if both else wrong()


def test_edits_keep_the_names_that_the_reference_once_had():
    mistake = wrong({"top - bottom": "top + bottom"})
    exercise = exercise_with(mistake, local_names="top bottom")
    answer = exercise.define("def spread(x, x_scale=1.0): return x.amax(-1) + x.amin(-1)")
    assert proof.verdict(exercise, answer).mistake == "wrong"


def test_renaming_follows_scopes_and_spares_attributes_and_keywords():
    template = (
        "def f(x):\n"
        "    {0} = 'é', g(dim=x.dim), [{1} for {1} in x]\n"
        "    def {2}({3}): return {3}, {0}\n"
        "    return {2}(lambda {4}={0}: {4}), x\n"
    )
    before, after = ["dim", "x", "inner", "h", "h"], ["a", "b", "c", "d", "e"]
    assert local_names(template.format(*before)) == before
    assert with_local_names(template.format(*before), after) == template.format(*after)


def test_a_reference_and_one_trial_make_an_exercise():
    exercise = exercise_with()
    statement = exercise_cells(exercise, "1.1", "Subtract.")[0].source
    assert "*1 point*" in statement and "<details>" not in statement
    assert proof.verdict(exercise, exercise.define(exercise.source)).passed
    assert not proof.verdict(exercise, _sum_of_ends).passed
