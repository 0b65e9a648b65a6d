"""The half of a check that runs the learner's code. It returns plain data and decides nothing."""

import operator
import reprlib
import traceback
from collections.abc import Mapping
from typing import Any

import torch

from autograder.checking.cpu_watch import CpuWatch
from autograder.checking.kernel_state import standard_state
from autograder.checking.learner_code import LearnerCode, quote_line
from autograder.checking.other_names import renames
from autograder.checking.renamed import Caller, right_naming, under
from autograder.checking.seeds import VISIBLE_SEED
from autograder.checking.watch import Watch
from autograder.spec.arrays import pack
from autograder.spec.curriculum import curriculum
from autograder.spec.evidence import Evidence, Fault, FaultKind, Observation
from autograder.spec.exercise import CodeExercise, Criterion
from autograder.spec.faults import TrialFault
from autograder.spec.lesson import Exercise
from autograder.spec.paper import PaperExercise, Problem
from autograder.spec.trial import OnRecord, Trial

PAPER = "lines"
INPUTS_CHANGED = "Your code changes a tensor that its caller passed in."
MAX_MESSAGE = 400


def probe(
    exercise: Exercise,
    answer: Any,
    seed: int,
    substitute: tuple[str, ...] = (),
    left_out: tuple[str, ...] = (),
    watching: type[Watch] = CpuWatch,
) -> Evidence:
    """Try an answer. The earlier exercises named in `substitute` use their references.

    The criteria named in `left_out` are not tried, and so they fail.
    """
    if isinstance(exercise, PaperExercise):
        return Evidence({PAPER: read_lines(exercise.problem, answer)})
    if not callable(answer):
        message = f"Pass `{exercise.id}` itself to the check, not a {type(answer).__name__}."
        return Evidence(fault=Fault("wrong_signature", message))
    if isinstance(answer, torch.nn.Module) and isinstance(exercise.reference, type):
        answer = type(answer)
    code = LearnerCode(answer)
    blocks = curriculum().earlier_references(exercise)
    names = code.global_names()
    uses = tuple(n for n in blocks if n in names and code.namespace.get(n) is not blocks[n])
    watch, naming = watching(exercise, code), None

    def run(tried: Any, criterion: Criterion, caller: Caller) -> tuple[Observation, Trial]:
        # This process never has a private reference's records on another seed.
        known = VISIBLE_SEED if exercise.seal else seed
        return observe(exercise, tried, criterion, known, caller=caller)

    with standard_state() as printed, code.replacing({name: blocks[name] for name in substitute}):
        observations = _observe_all(exercise, answer, seed, left_out, watch.call)
        faults = [seen.fault.kind for seen in observations.values() if seen.fault]
        if "misnamed_submodule" in faults and (naming := right_naming(exercise, answer, run)):
            renaming = under(naming, answer, watch.call)
            observations = _observe_all(exercise, answer, seed, left_out, renaming)
    return Evidence(observations, None, uses, printed.getvalue(), renames(naming or {}))


def _observe_all(
    exercise: CodeExercise, answer: Any, seed: int, left_out: tuple[str, ...], caller: Caller
) -> dict[str, Observation]:
    observations, changed = {}, False
    for criterion in (each for each in exercise.criteria if each.name not in left_out):
        seen, trial = observe(exercise, answer, criterion, seed, changed, caller)
        observations[criterion.name], changed = seen, trial.changed_input
    return observations


def observe(
    exercise: CodeExercise,
    answer: Any,
    criterion: Criterion,
    seed: int,
    changed_before: bool = False,
    caller: Caller = operator.call,
    on_record: OnRecord | None = None,
) -> tuple[Observation, Trial]:
    """Run one criterion's trial, under `standard_state`."""
    trial = Trial(exercise.reference, f"{seed} {exercise.id} {criterion.name}", caller, on_record)
    torch.default_generator.manual_seed(trial.generator.initial_seed() + 1)
    trial.changed_input, fault = changed_before, None
    try:
        criterion.trial(answer, trial)
    except (Exception, SystemExit, TrialFault) as error:
        fault = _fault(error, trial, LearnerCode(answer))
    if criterion is exercise.criteria[-1] and not exercise.may_change_inputs:
        # Every call is watched for this, but it is charged once, to the last criterion.
        trial.same(INPUTS_CHANGED, trial.changed_input, False)
    return Observation(trial.values, fault, tuple(trial.advice)), trial


def _fault(error: BaseException, trial: Trial, code: LearnerCode) -> Fault:
    frames = [place for place in traceback.walk_tb(error.__traceback__) if code.owns(place[0])]
    line = quote_line(*frames[-1]) if frames else ""
    text = traceback.format_exception_only(error)[0].strip()[:MAX_MESSAGE]
    kind: FaultKind = "error"
    if isinstance(error, TrialFault):
        kind, text = error.kind, str(error)[:MAX_MESSAGE]
    elif isinstance(error, NotImplementedError) and not error.args:
        kind = "not_started"
    elif "before Module.__init__() call" in text or "attribute '_modules'" in text:
        kind, text = "missing_super_init", "Your module was never set up by `nn.Module`."
    elif not frames and not trial.in_call:
        kind, text = "wrong_return", f"The check could not use what your code returned. {text}"
    elif not frames and isinstance(error, TypeError) and "argument" in text:
        kind, text = "wrong_signature", f"Your code does not take the check's arguments: {error}."
    return Fault(kind, text, line, trial.inputs if trial.in_call else "")


def read_lines(problem: Problem, answer: Any) -> Observation:
    """The lines of a paper answer that have been filled in."""
    if not isinstance(answer, Mapping):
        message = f"Give a dictionary with one entry a line, not a {type(answer).__name__}."
        return Observation(fault=Fault("wrong_return", message))
    typed = {str(name).strip().lower(): line for name, line in answer.items()}
    values = {}
    for step in problem.steps:
        line = typed.get(step.name.lower())
        if line is not None and line is not ...:
            try:
                values[step.name] = pack(line)
            except (TypeError, ValueError, OverflowError, RecursionError):
                values[step.name] = pack(reprlib.repr(line))
    return Observation(values)
