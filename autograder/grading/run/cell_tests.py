"""Scoring ordinary nbgrader test cells. Nothing that a hidden test says or raises is kept."""

from contextlib import closing, suppress
from dataclasses import replace

from autograder.checking.result import Mark, Result
from autograder.checking.seeds import VISIBLE_SEED
from autograder.grading.run.holds import reason_to_hold
from autograder.grading.run.jobs import Job, Outcome
from autograder.grading.run.program_run import ProgramRun, judging
from autograder.notebook import without_hidden
from autograder.sandbox.cell_tests import SCORE
from autograder.sandbox.settings import SandboxSettings
from autograder.spec.arrays import unpack
from autograder.spec.cell_test import CellTest
from autograder.spec.evidence import Evidence


def _share(test: CellTest, evidence: Evidence) -> float:
    """Of the test's points. nbgrader gives them all unless it shows a number from 0 up."""
    seen = evidence.of(SCORE)
    if evidence.fault or seen.fault:
        return 0.0
    with suppress(KeyError, ValueError, TypeError, OverflowError, ZeroDivisionError):
        if 0 <= (score := float(unpack(seen.values[SCORE]))) < test.points:
            return score / test.points
    return 1.0


def _result(test: CellTest, share: float, visible: Evidence | None) -> Result:
    points = test.points or 1.0
    marks = (Mark("passed", points * share, True), Mark("failed", points * (1 - share), False))
    result = Result(test.id, tuple(mark for mark in marks if mark.points))
    if visible is None:
        return result
    if (fault := visible.fault) is None:
        hidden = _share(test, visible) > share
        said = "passes the tests that you can see, but not all of the hidden ones"
        return replace(result, headline=f"Your code {said if hidden else 'earns this much'}.")
    if fault.kind == "not_started":
        return replace(result, started=False, headline=fault.message)
    evidence = (fault.message, *[f"At: {fault.line}"] * bool(fault.line))
    return replace(result, headline="Your code fails this test.", evidence=evidence)


def score_tests(job: Job, settings: SandboxSettings) -> Outcome:
    """The whole cells give the scores. Another process, without the hidden tests, gives reasons."""
    job = Job(job.lesson, (), job.test_program, tests=job.tests)
    with closing(ProgramRun(job, settings)) as run, judging:
        run.hide()
        shares = {test: _share(test, run.probe(test, VISIBLE_SEED, ())) for test in job.tests}
    results, held = [], {}
    with closing(ProgramRun(job, settings)) as shown, judging:
        for test, share in shares.items():
            visible = replace(test, source=without_hidden(test.source))
            evidence = shown.probe(visible, VISIBLE_SEED, ()) if share < 1 else None
            results.append(_result(test, share, evidence))
            if reason := reason_to_hold(results[-1], shown.errors(test.id, ()), None, ""):
                held[test.id] = reason
    notes = tuple(shown.troubles + shown.notes)
    return Outcome(tuple(results), notes, run.needs_attention or shown.needs_attention, held=held)
