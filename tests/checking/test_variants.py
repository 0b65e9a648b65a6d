"""Individual problems are alike in all but their numbers, and another learner's earn little."""

import math
import random

import pytest

from autograder.checking.judge_paper import judge_lines
from autograder.checking.probe import read_lines
from autograder.exercises import CURRICULUM
from autograder.spec.bugs import bug_hunt
from autograder.spec.paper import PaperExercise, Problem, Slip, Step
from autograder.spec.variants import flaws, variant
from benchmarks.variants import carried, individual_exercises, marked, measure

EXERCISES = individual_exercises()
each_exercise = pytest.mark.parametrize("exercise", EXERCISES, ids=lambda each: each.id)


@each_exercise
def test_variants_have_the_same_lines_and_accept_their_own_rounded_answer(exercise):
    variants = [variant(exercise, str(number)) for number in range(12)]
    assert len({each.filled({}) for each in variants}) == 1
    for each in variants:
        lines = [(step.name, step.points) for step in each.problem.steps]
        assert lines == [(step.name, step.points) for step in exercise.problem.steps]
        typed = {"math": math}
        exec(each.source, typed)
        assert marked(each.problem, typed[exercise.id]).passed
        assert all(f"`{name}`" in each.problem.worked() for name, _ in lines)


@each_exercise
def test_each_slip_is_named_and_charged_once(exercise):
    problem = variant(exercise, "a learner").problem
    for step in problem.steps:
        for slip in step.slips:
            lines = carried(problem, step.name, slip.work)
            result = marked(problem, lines)
            assert result.mistake == slip.id
            assert result.score == exercise.points - step.points or "nan" in repr(lines)


@each_exercise
def test_a_neighbours_answers_earn_little(exercise):
    figures = measure(exercise, size=20)
    if not all(step.choices for step in exercise.problem.steps):  # which can always be guessed
        assert figures.copied < 0.25 and figures.twins <= 2


def test_lines_that_follow_from_a_neighbours_earn_nothing_and_from_ones_own_slip_do():
    exercise = CURRICULUM.find("attention_by_hand")
    own, other = (variant(exercise, name).problem for name in ("ann", "ben"))
    copied = other.solve()
    assert judge_lines("", exercise.problem, read_lines(own, copied)).score == 1.5
    assert marked(own, copied).score == 0
    miscounted = own.solve()["scores"] + [1, 0, 0]
    assert marked(own, carried(own, "scores", lambda _: miscounted)).score == 2


def test_numbers_on_which_a_slip_is_right_are_drawn_again():
    def square(n):
        doubled = Slip("doubled", "", "", lambda _: 2 * n)
        return Problem(str(n), (Step("square", "", lambda _: n * n, (doubled,)),))

    assert list(flaws(square(2))) == ["the slip doubled gives the right `square`"]
    exercise = PaperExercise(
        id="square", title="", problem=square(3), vary=lambda rng: square(rng.randrange(4))
    )
    assert {variant(exercise, str(n)).problem.statement for n in range(30)} == {"1", "3"}


def test_a_listing_has_one_wrong_line_and_it_is_the_answer():
    lesson = CURRICULUM.lesson("1")
    right = {
        line for e in lesson.exercises for line in getattr(e, "editable_source", "").split("\n")
    }
    for seed in range(10):
        problem = bug_hunt(lesson).vary(random.Random(seed))
        listings = [part.partition("\n~~~")[0] for part in problem.statement.split("~~~python\n")]
        for name, listing in zip("ab", listings[1:], strict=True):
            wrong = [int(row[:3]) for row in listing.split("\n") if row[5:] not in right]
            assert wrong == [problem.solve()[f"line_{name}"]]


def test_a_learners_numbers_do_not_change_with_a_release_of_python_or_of_the_course():
    problem = variant(CURRICULUM.find("layer_norm_by_hand"), "key ann").problem
    assert problem.statement.startswith(
        "The token is (5, 0, 1, 10). The gain is (-1, 3, 4, -2), the "
    )
