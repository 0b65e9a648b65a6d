"""Marking paper work as a teacher would: find the first wrong line, then follow through."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from difflib import get_close_matches
from itertools import islice
from typing import Any

import numpy as np

from autograder.checking.result import Mark, Result
from autograder.spec.arrays import unpack
from autograder.spec.evidence import Array, Observation
from autograder.spec.paper import Lines, Problem, Slip, Step, as_typed

_FITS_BY_CHANCE = 2  # of the other learners' problems
_NOT_OWN_NUMBERS = (
    "Nothing here is clearly from your own numbers, so a line earns nothing for following "
    "from a wrong one. Read your problem again."
)


def _marked(problem: Problem, observed: Observation) -> Iterator[tuple[Step, Any, bool, Lines]]:
    """Each step, the learner's line, whether it is right, and their lines above it."""
    truth = problem.solve()
    theirs = dict(truth)
    for step in problem.steps:
        line = _read(step, observed.values.get(step.name), truth[step.name])
        is_right = line is not None and any(
            _matches(line, step.work, lines, step, truth[step.name]) for lines in (truth, theirs)
        )
        yield step, line, is_right, dict(theirs)
        # Zeros follow from zeros in most formulas, and that is no work.
        if line is not None and (is_right or np.any(line != 0)):
            theirs[step.name] = line


def _has_one_wrong_entry(line: Any, step: Step, true_line: Any) -> bool:
    if step.choices or true_line.size < 3:
        return False
    entries = zip(line.flat, true_line.flat, strict=True)
    return sum(not step.is_near(theirs, true, true_line) for theirs, true in entries) == 1


def _accounted_for(problem: Problem, observed: Observation) -> set[str]:
    """The lines that are right for this problem, or nearly, or are one of its known slips."""
    truth = problem.solve()
    return {
        step.name
        for step, line, is_right, theirs in _marked(problem, observed)
        if line is not None
        if is_right
        or _slip_in(line, step, theirs, truth)
        or _has_one_wrong_entry(line, step, truth[step.name])
    }


def _uses_own_numbers(problem: Problem, observed: Observation) -> bool:
    """Whether the lines fit this problem as they fit hardly any other learner's."""
    if not problem.others():
        return True
    fitting = _accounted_for(problem, observed)
    as_well = (other for other in problem.others() if fitting <= _accounted_for(other, observed))
    return next(islice(as_well, _FITS_BY_CHANCE, None), None) is None


def judge_lines(name: str, problem: Problem, observed: Observation) -> Result:
    """A line is right if it is the true one, or follows from the learner's own lines above.

    Another learner's lines follow from one another too, so that alone earns nothing.
    """
    truth, marked = problem.solve(), list(_marked(problem, observed))
    carried = {
        step.name
        for step, line, is_right, _ in marked
        if is_right and not step.is_near(line, truth[step.name], truth[step.name])
    }
    wrong = [each for each in marked if not each[2] and each[0].name in observed.values]
    explanation = None
    if wrong:
        step, line, _, theirs = wrong[0]
        explanation = _explain(name, step, line, theirs, truth)
    is_unexplained = explanation and carried and not explanation.mistake
    if explanation and is_unexplained and not _uses_own_numbers(problem, observed):
        explanation = replace(explanation, advice=(_NOT_OWN_NUMBERS,))
    else:
        carried.clear()
    right = {step.name for step, _, is_right, _ in marked if is_right} - carried
    marks = [
        Mark(s.name, s.points, s.name in right, s.name in observed.values) for s in problem.steps
    ]
    if observed.fault:
        started = observed.fault.kind != "not_started"
        return Result(name, tuple(marks), started, headline=observed.fault.message)
    if not observed.values:
        return Result(name, tuple(marks), False, headline="Replace each `...` with your result.")
    if explanation is None and (to_do := [mark.name for mark in marks if not mark.tried]):
        headline = f"Right so far. The next line to fill in is `{to_do[0]}`."
        explanation = Result(name, (), headline=headline)
    return replace(explanation, marks=tuple(marks)) if explanation else Result(name, tuple(marks))


def lines_as_read(problem: Problem, observed: Observation) -> Iterator[str]:
    """What each line is taken to be, or why it cannot be marked. Nothing says if it is right."""
    truth = problem.solve()
    for step in problem.steps:
        line = _read(step, observed.values.get(step.name), truth[step.name])
        if line is not None:
            yield f"`{step.name}` is `{as_typed(line)}`."
        elif step.name in observed.values:
            yield f"`{step.name}` should be {_form(step, truth[step.name])}."
        else:
            yield f"`{step.name}` is not filled in."


def stray_lines(problem: Problem, answer: Any) -> tuple[str, ...]:
    """A note on each entry of an answer that is no line of the problem."""
    names = {step.name.lower(): step.name for step in problem.steps}
    notes = []
    for typed in map(str, answer if isinstance(answer, Mapping) else ()):
        if typed.strip().lower() not in names:
            near = get_close_matches(typed.lower(), names, n=1)
            lines = ", ".join(f"`{name}`" for name in names.values())
            guess = f"Did you mean `{names[near[0]]}`?" if near else f"The lines are {lines}."
            notes.append(f"There is no line called `{typed[:40]}`, so it was not marked. {guess}")
    return tuple(notes[: len(names)])


def _read(step: Step, array: Array | None, true_line: Any) -> Any:
    """The learner's line in the true line's form, or None if it has another."""
    if array is None or (array.kind == "text") != bool(step.choices):
        return None
    line = unpack(array)
    if step.choices:
        spellings = {_letters(choice): choice for choice in step.choices}
        return spellings.get(_letters(str(line)))
    if line.shape != true_line.shape and line.squeeze().shape != true_line.shape:
        return None
    return line.reshape(true_line.shape)


def _letters(word: str) -> str:
    return re.sub(r"[\W_]", "", word).casefold()


def _matches(line: Any, work: Any, lines: Lines, step: Step, true_line: Any) -> bool:
    with np.errstate(all="ignore"):
        try:
            target = work(lines)
        except (ArithmeticError, LookupError, TypeError, ValueError):
            return False  # the learner's earlier lines can be anything
        return step.is_near(line, target, true_line)


def _slip_in(line: Any, step: Step, theirs: Lines, truth: Lines) -> Slip | None:
    for slip in step.slips:
        if any(_matches(line, slip.work, each, step, truth[step.name]) for each in (truth, theirs)):
            return slip
    return None


def _explain(name: str, step: Step, line: Any, theirs: Lines, truth: Lines) -> Result:
    true_line = truth[step.name]
    if line is None:
        return Result(name, (), headline=f"`{step.name}` should be {_form(step, true_line)}.")
    first = f"The first wrong line is `{step.name}`, where you have {as_typed(line)}."
    if slip := _slip_in(line, step, theirs, truth):
        return Result(name, (), True, slip.id, slip.headline, (first,), slip.nudge)
    evidence = []
    if not step.choices and true_line.size > 1:
        tolerance = step.tolerance if true_line.dtype.kind == "f" else 0
        wrong = ~np.isclose(line, true_line, rtol=0, atol=tolerance)
        marked = np.where(wrong, "✗", "✓").tolist()
        evidence.append(f"Entry by entry: {marked}".replace("'", ""))
    nudge = f"This line is: {step.prompt}."
    if not step.choices and true_line.dtype.kind == "f":
        nudge += " Keep three decimals as you go."
    return Result(name, (), headline=first, evidence=tuple(evidence), nudge=nudge)


def _form(step: Step, true_line: Any) -> str:
    if step.choices:
        return "one of " + ", ".join(f'"{choice}"' for choice in step.choices)
    if true_line.ndim == 0:
        return "one number"
    if true_line.ndim == 1:
        return f"a list of {len(true_line)} numbers"
    return f"a list of {len(true_line)} lists of {true_line.shape[1]} numbers"
