"""One learner's own numbers for a paper exercise."""

import random
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import combinations

import numpy as np

from autograder.spec.paper import PaperExercise, Problem

_MOST_DRAWS = 2_000
_OTHERS = 40


def flaws(problem: Problem) -> Iterator[str]:
    """What would make these numbers easier than others, or hide which slip was made."""
    with np.errstate(all="ignore"):
        truth = problem.solve()
        slipped = {slip: slip.work(truth) for step in problem.steps for slip in step.slips}
    for step in problem.steps:
        line = truth[step.name]
        if not step.choices and not line.any():
            yield f"`{step.name}` is all zeros"
        for slip in step.slips:
            if step.is_near(slipped[slip], line, line, margin=2):
                yield f"the slip {slip.id} gives the right `{step.name}`"
        for first, second in combinations(step.slips, 2):
            if first.id != second.id and step.is_near(slipped[first], slipped[second], line):
                yield f"the slips {first.id} and {second.id} give the same `{step.name}`"


def _fair_problem(vary: Callable[[random.Random], Problem], seed: str) -> Problem:
    rng = random.Random(seed)
    for _ in range(_MOST_DRAWS):
        if not (flaw := next(flaws(problem := vary(rng)), "")):
            return problem
    raise ValueError(f"No fair problem came of {_MOST_DRAWS} draws. In the last, {flaw}.")


@cache
def _others(vary: Callable[[random.Random], Problem]) -> tuple[Problem, ...]:
    return tuple(_fair_problem(vary, f"other {number}") for number in range(_OTHERS))


@lru_cache(maxsize=256)
def variant(exercise: PaperExercise, seed: str) -> PaperExercise:
    """The exercise with the numbers of this seed, or as it is if it cannot vary."""
    if exercise.vary is None:
        return exercise
    problem = _fair_problem(exercise.vary, f"{seed} {exercise.id}")
    return replace(exercise, problem=replace(problem, others=partial(_others, exercise.vary)))
