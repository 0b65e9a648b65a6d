"""Adding to a report where the answer goes wrong, and a small input that shows it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from autograder.checking.explaining.attempts import MAX_WORK, Attempts
from autograder.checking.explaining.cases import prepared
from autograder.checking.explaining.example_text import example_lines, how_to_try
from autograder.checking.explaining.limits import Exceeded
from autograder.checking.explaining.locating import MEMBER_FAULTS, Location, locate
from autograder.checking.explaining.program import Program, read_program, read_reference
from autograder.checking.explaining.repairs import Goal, Reach
from autograder.checking.explaining.shrinking import Example, find_example
from autograder.checking.explaining.two_slips import find_two_slips
from autograder.checking.judge import about_criterion, judge
from autograder.checking.kernel_state import standard_state
from autograder.checking.probe import probe
from autograder.checking.result import Result
from autograder.checking.watch import Watch
from autograder.spec.curriculum import curriculum
from autograder.spec.evidence import Evidence
from autograder.spec.exercise import CodeExercise, Criterion
from autograder.spec.faults import TrialFault
from autograder.spec.lesson import Exercise

_SECOND_SLIP = "Your numbers are those of this slip and one more. Mend this one, and check again."
# These reports already say all that there is to say.
_COMPLETE = ("off_limits", "misnamed_submodule", "missing_super_init", "wrong_signature")
_PRAISE = re.compile(r"\b(right|rightly|correctly)\b")
_examples: dict[str, Example] = {}


def explain(exercise: Exercise, answer: Any, result: Result, seed: int) -> Result:
    """The result with an explanation, where it needs one. Its marks stay as they are."""
    if not isinstance(exercise, CodeExercise) or result.passed or not result.started:
        return result
    _examples.pop(exercise.id, None)
    if exercise.is_unaided or result.is_accounted_for or result.mistake in _COMPLETE:
        return result
    # An explanation is an extra. No oddity of an answer may cost the learner the report.
    with suppress(Exception, Exceeded, TrialFault), standard_state():
        for fuller in _explanations(exercise, answer, result, seed):
            result = fuller
    return result


def _explanations(
    exercise: CodeExercise, answer: Any, result: Result, seed: int
) -> Iterator[Result]:
    """The result after each step that adds to it."""
    blocks = curriculum().earlier_references(exercise)
    model = read_reference(exercise.reference)
    program = model and read_program(answer, {n: blocks[n] for n in result.substituted}, model)
    if program is None or model is None:
        return
    attempts = Attempts(exercise, seed, program.meter)
    program.meter.allow(MAX_WORK * len(exercise.criteria))
    evidence = probe(exercise, program.build(), seed, watching=Watch)
    if judge(exercise, evidence, seed, explain=False).marks != result.marks:
        return  # the copy is not the answer, so nothing that is learnt from it would hold
    met = [c for c, mark in zip(exercise.criteria, result.marks, strict=True) if mark.passed]
    criterion = _criterion_to_explain(attempts, program, evidence, result, met)
    cost = max(attempts.cost(each, criterion) for each in (program.build(), exercise.reference))
    if named := _with_two_slips(exercise, evidence, result, seed, cost):
        yield named
        return
    goal, location = Goal(criterion, met, cost), Location()
    with suppress(Exceeded):
        location = locate(attempts, program, model, goal)
    if location.repair and location.repair.reach < Reach.CHECK and not result.mistake:
        # There is a second slip, and the headline may have been about that one.
        result = about_criterion(exercise, evidence, seed, result, criterion)
    yield (result := replace(result, line=location.line, location=location.sentences))
    # Only the reference could say what a smaller input should give, and weights must fit.
    if exercise.seal or result.mistake in MEMBER_FAULTS:
        return
    if found := find_example(attempts, program.build(), goal, location.repair):
        _examples[exercise.id] = found
        lines, how = example_lines(exercise.id, found), how_to_try(exercise.id, found)
        yield replace(result, example=lines, how_to_try=how)


def _criterion_to_explain(
    attempts: Attempts, program: Program, evidence: Evidence, result: Result, met: list[Criterion]
) -> Criterion:
    """The first to fail, unless the headline is about a later one's exception or changed input."""
    criteria = attempts.exercise.criteria
    if result.mistake == "changes_input":  # charged to the last, wherever it happened
        return next(each for each in criteria if attempts.failure(program.build(), each))
    unmet = [each for each in criteria if each not in met]
    raising = (c for c in unmet if (fault := evidence.of(c.name).fault) and fault.kind == "error")
    return unmet[0] if result.mistake else next(raising, unmet[0])


def _with_two_slips(
    exercise: CodeExercise, evidence: Evidence, result: Result, seed: int, cost: int
) -> Result | None:
    told = (
        m for m in exercise.mistakes if m.id == result.mistake and m.headline in result.headline
    )
    pair = find_two_slips(exercise, evidence, seed, next(told, None), cost)
    if pair is None:
        return None
    # A headline is written for its slip alone, and the other slip may undo what it calls right.
    first, second = sorted(pair, key=lambda slip: bool(_PRAISE.search(slip.headline)))
    if _PRAISE.search(first.headline):
        return None
    result = replace(result, second_mistake=second.id, location=(_SECOND_SLIP,))
    if result.mistake == first.id:
        return replace(result, headline=first.headline)
    if first is not pair[0]:  # what was seen may be the other slip's doing
        result = replace(result, evidence=(), comparison=None)
    elif not result.evidence:
        result = replace(result, evidence=(result.headline,))
    return replace(result, mistake=first.id, headline=first.headline, nudge=first.nudge)


def latest_example(exercise_id: str) -> Example | None:
    return _examples.get(exercise_id)


def example(exercise_id: str, answer: Any = None) -> Any:
    """The small input that the latest report on an exercise showed, as arguments to call with.

    For a module, pass your class too. An instance with the example's weights then comes first.
    """
    found = latest_example(exercise_id)
    if found is None:
        raise ValueError(f"The latest check of `{exercise_id}` in this kernel showed no input.")
    if found.case.is_module and not isinstance(answer, type):
        raise ValueError(f'Pass your class too: `example("{exercise_id}", {exercise_id})`.')
    subject, arguments = prepared(answer, found.case, found.weights)
    values = [subject] * found.case.is_module + arguments
    return values[0] if len(values) == 1 else tuple(values)
