"""The checks, measured. benchmarks/checks.py does the same on many more seeds."""

import ast
import math
import random
import re
import sys
from dataclasses import replace
from itertools import combinations
from types import CodeType

import numpy as np
import pytest

from autograder.authoring import proof
from autograder.checking.drills import Practice
from autograder.exercises import CURRICULUM
from autograder.spec.exercise import CodeExercise
from autograder.spec.local_names import local_names, with_local_names
from autograder.spec.paper import written
from tests.answers import SLOW, equivalent_mutants, right_answers

EXERCISES = list(CURRICULUM.exercises())
CODE = [exercise for exercise in EXERCISES if isinstance(exercise, CodeExercise)]
PAPER = [exercise for exercise in EXERCISES if exercise not in CODE]
DRILLS = [drill for lesson in CURRICULUM.lessons() for drill in lesson.drills]


def each(exercises):
    ids = [f"lesson{CURRICULUM.lesson_of(e).stem[:2]}-{e.id}" for e in exercises]
    return pytest.mark.parametrize("exercise", exercises, ids=ids)


@each(CODE)
def test_right_answers_pass(exercise):
    sources = right_answers(exercise)
    assert len(set(sources)) >= 3
    assert list(proof.rejections(exercise, [exercise.source, *sources], range(6))) == []


@each(EXERCISES)
def test_known_mistakes_are_named(exercise):
    assert list(proof.misdiagnoses(exercise, range(3))) == []


def variables(code):
    """The names of all local variables and parameters, as Python's compiler sees them."""
    inner = [variables(each) for each in code.co_consts if isinstance(each, CodeType)]
    return {*code.co_varnames, *code.co_cellvars}.union(*inner) - {".0", "__class__"}


@each(CODE)
def test_renaming_every_local_variable_changes_no_mistake(exercise):
    names = local_names(exercise.source)
    assert len(exercise.local_names.split()) == len(names), f'local_names="{" ".join(names)}"'
    source = with_local_names(exercise.source, [f"renamed_{i}" for i in range(len(names))])
    tree = ast.parse(source)
    outermost = [tree.body[0], *(tree.body[0].body * isinstance(tree.body[0], ast.ClassDef))]
    signatures = [each.args for each in outermost if isinstance(each, ast.FunctionDef)]
    interface = {n.arg for each in signatures for n in ast.walk(each) if isinstance(n, ast.arg)}
    kept = variables(compile(tree, "<renamed>", "exec")) - interface
    assert all(re.fullmatch(r"renamed_\d+", name) for name in kept)
    assert proof.verdict(exercise, exercise.define(source)).passed

    renamed = replace(exercise)
    vars(renamed)["source"] = source
    for mistake in exercise.mistakes:
        assert renamed.source_with(mistake) == exercise.source_with(mistake)


@each(CODE)
def test_mistakes_that_can_combine_make_valid_python(exercise):
    pairs = [pair for pair in combinations(exercise.mistakes, 2) if exercise.can_combine(*pair)]
    for pair in random.Random(0).sample(pairs, min(len(pairs), 40)):
        ast.parse(exercise.source_with(*pair))


@each(CODE)
@pytest.mark.skipif(sys.platform == "win32", reason="needs interval timers")
def test_only_equivalent_mutants_survive(exercise):
    listed = equivalent_mutants(exercise)
    slow = {label for label, reason in listed.items() if reason == SLOW}
    assert set(proof.survivors(exercise)) | slow == set(listed)


@each(CODE)
def test_handing_the_job_to_the_reference_earns_nothing(exercise):
    result = proof.verdict(exercise, exercise.reference)
    assert (result.score, result.mistake) == (0, "off_limits")


@each(PAPER)
def test_the_model_answer_passes_and_the_blank_is_not_started(exercise):
    for source, status in [(exercise.source, "passed"), (exercise.filled({}), "not_started")]:
        namespace = {}
        exec(f"import math\n{source}", namespace)
        assert proof.verdict(exercise, namespace[exercise.id]).status == status


@each(PAPER)
def test_a_page_of_zeros_earns_only_the_lines_that_are_zero(exercise):
    truth = exercise.problem.solve()
    zeros = {name: np.zeros_like(line) for name, line in truth.items() if not isinstance(line, str)}
    earned = [mark.name for mark in proof.verdict(exercise, zeros).marks if mark.passed]
    assert earned == [name for name in zeros if not truth[name].any()]


@pytest.mark.parametrize("drill", DRILLS, ids=lambda drill: drill.id)
def test_drills_vary_and_accept_their_own_rounded_answer(drill):
    problems = [Practice(drill, seed) for seed in random.Random(0).sample(range(10**6), 60)]
    assert len({practice.problem.statement for practice in problems}) > 30
    for practice in problems:
        lines = practice.problem.solve()
        typed = {name: eval(written(line), {"math": math}) for name, line in lines.items()}
        assert practice.check(**typed).passed


def test_ids_are_unique_and_points_add_up_exactly():
    assert len({exercise.id for exercise in EXERCISES}) == len(EXERCISES)
    assert all((exercise.points * 4).is_integer() for exercise in EXERCISES)
