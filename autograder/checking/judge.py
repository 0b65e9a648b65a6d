"""The half of a check that decides. It reads plain data and never runs the learner's code."""

import inspect
from dataclasses import replace

from autograder.checking.causes import in_plain_words
from autograder.checking.diagnose import diagnose, expectations
from autograder.checking.findings import Expected, Finding, Rank, findings
from autograder.checking.judge_paper import judge_lines
from autograder.checking.probe import INPUTS_CHANGED, PAPER
from autograder.checking.result import Mark, Result
from autograder.spec.arrays import unpack
from autograder.spec.evidence import Evidence, Fault, FaultKind
from autograder.spec.exercise import CodeExercise, Criterion
from autograder.spec.lesson import Exercise
from autograder.spec.paper import PaperExercise
from autograder.spec.trial import CUTS_THE_GRAPH

MISNAMED: FaultKind = "misnamed_submodule"
NAMES_SHARE = 0.25
_NUDGES: dict[FaultKind, str] = {
    "missing_return": "Does every path through it end in `return`?",
    "misnamed_submodule": "The check sets your weights by name, so use the exercise's names.",
    "wrong_parameter_shape": "Check the sizes that you construct it with, and their order.",
    "missing_super_init": "Begin `__init__` with `super().__init__()`.",
    "not_a_parameter": "An optimiser only finds tensors that are wrapped in `nn.Parameter`.",
    "plain_list": "Which container tells `nn.Module` about the layers in it?",
    "shared_submodule": "Each needs weights of its own, so construct each one separately.",
    "off_limits": "Building that is the exercise. Plain operations and earlier blocks are fine.",
    "broken_backward": "Look for a change in place: `/=`, `x[...] =` or a method ending in `_`.",
}
_HEADLINES: dict[FaultKind, str] = {
    "error": "Your code raised an error.",
    "broken_backward": "Your code runs, but torch cannot take its gradients.",
}
_IN_PLACE_NUDGE = "`+=`, `x[...] =` and methods ending in `_` work in place. Make a new tensor."


def judge(exercise: Exercise, evidence: Evidence, seed: int, explain: bool = True) -> Result:
    """Mark each criterion and, if asked, explain the first thing that went wrong."""
    if not _is_readable(evidence):
        evidence = Evidence(fault=Fault("stopped", "What your code sent back was unreadable."))
    if isinstance(exercise, PaperExercise):
        problem = exercise.problem
        result = judge_lines(exercise.id, problem, evidence.of(PAPER))
        return replace(result, statement=problem.statement) if problem.is_individual else result
    expected = expectations(exercise, seed)
    found = {c: list(findings(evidence.of(c.name), expected[c.name])) for c in exercise.criteria}
    seen = [finding for each in found.values() for finding in each]
    barred = [f for f in seen if f.fault and f.fault.kind == "off_limits"]
    marks = tuple(Mark(c.name, c.points, not found[c] and not barred) for c in exercise.criteria)
    noted = (advice for c in exercise.criteria for advice in evidence.of(c.name).advice)
    # Advice waits until the answer is right, so that it never buries a diagnosis.
    advice = () if seen else (*_cut_gradient(evidence, expected), *noted)[:2]
    result = Result(exercise.id, marks, advice=advice, printed=evidence.printed)
    if evidence.renames:
        result = _misnamed(result, evidence.renames)
    if not seen or not explain:
        return result
    unwritten = [f for f in seen if f.fault and f.fault.kind == "not_started"]
    if unwritten and not result.score:
        return _not_started(result, unwritten[0])
    if barred:
        return _observed(exercise, result, barred)
    first = next(criterion for criterion in exercise.criteria if found[criterion])
    mistake, is_whole = diagnose(exercise, evidence, first, seed)
    if mistake is None:
        return _observed(exercise, result, seen)
    observed = _observed(exercise, result, found[first])
    lead = min(found[first], key=lambda finding: finding.rank)
    # For wrong numbers, the evidence says all that their headline would.
    is_told = lead.rank in (Rank.VALUE, Rank.GRADIENT) or lead.headline in observed.evidence
    shown = () if is_told else (lead.headline,)
    return replace(
        observed,
        mistake=mistake.id,
        headline=mistake.headline if is_whole else _hedged(mistake.headline, first.name),
        evidence=tuple(line for line in (*shown, *observed.evidence) if line != mistake.headline),
        nudge=mistake.nudge,
        is_accounted_for=is_whole,
    )


def about_criterion(
    exercise: CodeExercise, evidence: Evidence, seed: int, result: Result, criterion: Criterion
) -> Result:
    """The result, with a headline and evidence that are drawn from one failing criterion alone."""
    seen = findings(evidence.of(criterion.name), expectations(exercise, seed)[criterion.name])
    return _observed(exercise, replace(result, comparison=None), list(seen))


def _hedged(headline: str, criterion: str) -> str:
    """Two causes can agree on one criterion's inputs, as the counts of queries and of keys do."""
    return f"For “{criterion}”, your numbers are those of this slip: {headline}"


def _is_readable(evidence: Evidence) -> bool:
    try:
        for observation in evidence.observations.values():
            for array in observation.values.values():
                unpack(array)
    except (ValueError, OverflowError):
        return False
    return True


def _cut_gradient(evidence: Evidence, expected: dict[str, Expected]) -> tuple[str, ...]:
    """A note for an answer whose gradients no criterion asks about."""
    is_cut = any(
        array.has_gradient and not evidence.of(criterion).values[name].has_gradient
        for criterion, records in expected.items()
        for name, array in records.values.items()
    )
    note = f"No gradient flows back through your result, so it could not train. {CUTS_THE_GRAPH}"
    return (note,) if is_cut else ()


def _misnamed(result: Result, renames: tuple[tuple[str, str], ...]) -> Result:
    """The names take a share of each criterion's points, so the total stays as it is."""
    marks = [replace(mark, points=mark.points * (1 - NAMES_SHARE)) for mark in result.marks]
    marks.append(Mark("names", result.max_score * NAMES_SHARE, False))
    if not result.passed:
        return replace(result, marks=tuple(marks))
    return replace(
        result,
        marks=tuple(marks),
        mistake=MISNAMED,
        headline="Your module is right, except for its names.",
        evidence=tuple(f"Rename `{theirs}` to `{ours}`." for theirs, ours in renames[:20]),
        nudge="Weights are saved and loaded by name, so use the exercise's names.",
    )


def _not_started(result: Result, finding: Finding) -> Result:
    assert finding.fault
    place = finding.fault.line.partition(":")[0]
    headline = f"Replace `raise NotImplementedError()` ({place}) with your code."
    return replace(result, started=False, headline=headline if place else finding.headline)


def _observed(exercise: CodeExercise, result: Result, seen: list[Finding]) -> Result:
    """Say what was seen, and guess nothing."""
    lead = min(seen, key=lambda finding: finding.rank)
    if lead.fault and lead.fault.kind == "broken_backward":  # often only a symptom
        lead = next((finding for finding in seen if finding.headline == INPUTS_CHANGED), lead)
    if lead.fault:
        return _faulted(exercise, result, lead.fault)
    numbers = next((f for f in seen if f.rank == Rank.VALUE and lead.rank == Rank.PROPERTY), lead)
    result = replace(
        result,
        headline=lead.headline,
        evidence=(numbers.evidence,) if numbers.evidence else (),
        comparison=numbers.comparison,
        nudge=CUTS_THE_GRAPH if lead.rank == Rank.GRADIENT else "",
    )
    if lead.headline == INPUTS_CHANGED:
        return replace(result, mistake="changes_input", nudge=_IN_PLACE_NUDGE)
    return result


def _faulted(exercise: CodeExercise, result: Result, fault: Fault) -> Result:
    message, cause = in_plain_words(fault.message) if fault.kind == "error" else (fault.message, "")
    evidence = [message] if fault.kind in _HEADLINES else []
    if fault.line:
        evidence.append(f"At {fault.line}")
    if fault.inputs and fault.kind != "off_limits":
        evidence.append(f"It was called with: {fault.inputs}")
    nudge = _NUDGES.get(fault.kind, cause)
    if fault.kind == "wrong_signature":
        nudge = f"Keep the exercise's signature: {_signatures(exercise)}."
    return replace(
        result,
        mistake=None if fault.kind in ("error", "stopped", "not_started") else fault.kind,
        headline=_HEADLINES.get(fault.kind, fault.message),
        evidence=tuple(evidence),
        nudge=nudge,
    )


def _signatures(exercise: CodeExercise) -> str:
    members = vars(exercise.reference).values() if isinstance(exercise.reference, type) else []
    functions = list(filter(inspect.isfunction, members)) or [exercise.reference]
    return ", ".join(
        f"`{function.__name__}({', '.join(map(_parameter, parameters))})`"
        for function in functions
        for parameters in [inspect.signature(function).parameters.values()]
    )


def _parameter(parameter: inspect.Parameter) -> str:
    if parameter.default is parameter.empty:
        return parameter.name
    return f"{parameter.name}={getattr(parameter.default, '__name__', parameter.default)}"
