"""Measuring the checks themselves. Each function yields the cases that a check gets wrong."""

import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from autograder.authoring.mutants import mutants
from autograder.checking.assess import assess
from autograder.checking.judge import judge
from autograder.checking.probe import probe
from autograder.checking.result import Result
from autograder.checking.seeds import VISIBLE_SEED
from autograder.spec.exercise import CodeExercise
from autograder.spec.lesson import Exercise
from autograder.spec.paper import PaperExercise, Slip, Step

ENDLESS_SECONDS = 1.0


def verdict(exercise: Exercise, answer: Any, seed: int = VISIBLE_SEED) -> Result:
    """What `check` would return, with nothing shown or remembered."""
    return assess(exercise, partial(probe, exercise, answer), seed)


def rejections(exercise: CodeExercise, sources: list[str], seeds: Iterable[int]) -> Iterator[str]:
    """Right answers that fail."""
    answers = [exercise.define(source) for source in sources]
    for seed in seeds:
        for index, answer in enumerate(answers):
            if not (result := verdict(exercise, answer, seed)).passed:
                yield f"right answer {index} on seed {seed}:\n{result}"


def misdiagnoses(exercise: Exercise, seeds: Iterable[int]) -> Iterator[str]:
    """Known mistakes that pass, get another name or none, or score by the luck of the seed."""
    if isinstance(exercise, PaperExercise):
        steps, seeds = exercise.problem.steps, [VISIBLE_SEED]
        wrong = [(slip.id, _slipped(exercise, step, slip)) for step in steps for slip in step.slips]
    else:
        wrong = [(m.id, exercise.define(exercise.source_with(m))) for m in exercise.mistakes]
    for name, answer in wrong:
        shown = verdict(exercise, answer)
        for seed in seeds:
            result = shown if seed == VISIBLE_SEED else verdict(exercise, answer, seed)
            if result.passed or result.mistake != name:
                yield f"{name} on seed {seed} was named {result.mistake}:\n{result}"
            elif any(a.passed > b.passed for a, b in zip(shown.marks, result.marks, strict=True)):
                yield f"{name} would lose a mark that `check` showed, on seed {seed}:\n{result}"


def _slipped(exercise: PaperExercise, step: Step, slip: Slip) -> dict[str, Any]:
    lines = exercise.problem.solve()
    return {**lines, step.name: slip.work(lines)}


def survivors(exercise: CodeExercise) -> Iterator[str]:
    """The labels of the mutants that pass. Each must be shown to behave as the reference does."""
    for mutant in mutants(exercise.editable_source):
        try:
            answer = exercise.define(mutant.source)
        except (SyntaxError, NameError, AttributeError):
            continue
        with interrupting_endless_loops():
            evidence = probe(exercise, answer, VISIBLE_SEED)
        if judge(exercise, evidence, VISIBLE_SEED, explain=False).passed:
            yield mutant.label


@contextmanager
def interrupting_endless_loops() -> Iterator[None]:
    def interrupt(*_: object) -> None:
        raise TimeoutError

    previous = signal.signal(signal.SIGPROF, interrupt)
    signal.setitimer(signal.ITIMER_PROF, ENDLESS_SECONDS, ENDLESS_SECONDS / 10)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)
