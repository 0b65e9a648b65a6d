"""From a job to its results. The probes run in a confined process, and the judge runs here."""

import threading
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cache, partial

from autograder.checking.assess import assess, confirm, to_confirm
from autograder.checking.result import Result
from autograder.grading.run.cell_tests import score_tests
from autograder.grading.run.holds import OTHER_NUMBERS, reason_to_hold
from autograder.grading.run.jobs import Job, Outcome
from autograder.grading.run.program_run import ProgramRun, judging
from autograder.notebook import cell_digest
from autograder.sandbox.process import Probe
from autograder.sandbox.settings import GraderFault, SandboxSettings
from autograder.spec.curriculum import curriculum
from autograder.spec.lesson import Exercise
from autograder.spec.paper import PaperExercise
from autograder.spec.unsealing import unseal_text
from autograder.spec.variants import variant
from autograder.work import Reading, Snippet

# So that a notebook full of endless loops cannot hold up a class.
_STOPS_FOR_OTHER_READINGS = 4


@dataclass(frozen=True)
class _Tried:
    """How one version of an answer did."""

    visible: Result
    final: Result  # with the hidden inputs too
    errors: list[str]  # on the visible inputs
    reading: Reading | None = None


@dataclass
class _Round:
    """One program's run."""

    tried: dict[str, _Tried] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    needs_attention: bool = False
    stops: int = 0


def _exercise(name: str, job: Job) -> Exercise:
    if text := dict(job.seals).get(name):
        own = unseal_text(text)
        seeds = dict(zip(job.exercises, job.hidden_seeds, strict=False))
        if own.seal and seeds and seeds[name] not in own.seal.due:
            raise GraderFault(f"`{name}` was recorded under another secret, so run `refresh`")
        return own
    usual = curriculum().lesson(job.lesson).exercises if job.lesson in curriculum().stems else ()
    if found := next((each for each in usual if each.id == name), None) or curriculum().find(name):
        seed = dict(job.variants).get(name)
        return variant(found, seed) if seed and isinstance(found, PaperExercise) else found
    raise GraderFault(f"this release of the course has no exercise `{name}`")


def _exercises(job: Job) -> list[Exercise]:
    return [_exercise(name, job) for name in job.exercises]


def _with_troubles(result: Result, troubles: list[str]) -> Result:
    """A skipped statement may be why an answer failed, so its report mentions them."""
    if result.passed or not result.started:
        return result
    said = " ".join([result.headline, *result.evidence])
    new = [text for text in troubles if text.removesuffix(", so it was skipped.") not in said]
    return replace(result, advice=(*result.advice, *new[:2]))


def _setup(job: Job) -> tuple[Snippet, ...]:
    return tuple(snippet for snippet in job.program if not snippet.exercise)


def _hidden_probes(
    exercises: list[Exercise], visible: list[Result], seeds: tuple[int, ...]
) -> list[Probe]:
    each = zip(exercises, seeds, map(to_confirm, exercises, visible), strict=False)
    return [Probe(exercise, seed, *how) for exercise, seed, how in each if how]


def _run(job: Job, settings: SandboxSettings, stops: int = 0) -> _Round:
    with closing(ProgramRun(job, settings, stops)) as run, judging:
        exercises = _exercises(job)
        probers = [partial(run.probe, exercise) for exercise in exercises]
        run.fetch([Probe(exercise) for exercise in exercises])
        final = visible = list(map(assess, exercises, probers))
        run.hide()
        if job.hidden_seeds:
            run.fetch(_hidden_probes(exercises, visible, job.hidden_seeds))
            final = list(map(confirm, exercises, visible, probers, job.hidden_seeds))
    tried = {
        key: _Tried(seen, _with_troubles(last, run.troubles), run.errors(key, seen.substituted))
        for key, seen, last in zip(job.exercises, visible, final, strict=True)
    }
    notes = tuple(dict.fromkeys(run.troubles + run.notes))
    return _Round(tried, notes, run.needs_attention, run.stops)


def _job_for(readings: Mapping[str, Reading], job: Job) -> Job:
    """A job for one reading each of some exercises."""
    seeds = dict(zip(job.exercises, job.hidden_seeds, strict=False))
    program = (*_setup(job), *(each for one in readings.values() for each in one.snippets))
    hidden_seeds = tuple(seeds[exercise] for exercise in readings if seeds)
    return Job(
        job.lesson,
        tuple(readings),
        program,
        hidden_seeds=hidden_seeds,
        seals=job.seals,
        variants=job.variants,
    )


def _try_readings(job: Job, settings: SandboxSettings, first: _Round) -> dict[str, list[_Tried]]:
    """Every version that was tried, by exercise. Each round takes the next one that might gain.

    A round has a process of its own, since the last one knows the hidden seeds.
    """
    tried = {exercise: [each] for exercise, each in first.tried.items()}
    waiting, stops = list(job.readings), first.stops
    while stops < first.stops + _STOPS_FOR_OTHER_READINGS:
        chosen: dict[str, Reading] = {}
        for reading in waiting:
            best = _best(tried[reading.exercise]).final
            if reading.promise > best.score / best.max_score + 1e-6:
                chosen.setdefault(reading.exercise, reading)
        if not chosen:
            break
        waiting = [each for each in waiting if each is not chosen.get(each.exercise)]
        latest = _run(_job_for(chosen, job), settings, stops)
        for exercise, each in latest.tried.items():
            tried[exercise].append(replace(each, reading=chosen[exercise]))
        stops = latest.stops
    return tried


def _best(versions: list[_Tried]) -> _Tried:
    """The first of those that earn the most."""
    return max(versions, key=lambda each: each.final.score)


def _without_stale_blame(result: Result, passed: set[str]) -> Result:
    """An earlier answer that passed in another reading is not one to go back and fix."""
    if not result.substituted or not passed.issuperset(result.substituted):
        return result
    advice = tuple(each for each in result.advice if each != result.substitution_note)
    return replace(result, substituted=(), substitution_note="", advice=advice)


def _was_another_problem(name: str, job: Job) -> bool:
    if not (shown := dict(job.problems_shown).get(name)):
        return False
    exercise = _exercise(name, job)
    return isinstance(exercise, PaperExercise) and cell_digest(exercise.problem.statement) != shown


def _outcome(job: Job, first: _Round, tried: Mapping[str, list[_Tried]]) -> Outcome:
    best = [_best(versions) for versions in tried.values()]
    passed = {each.final.exercise for each in best if each.final.passed and each.reading}
    saved, newer_syntax, held = dict(job.saved_scores), dict(job.newer_syntax), {}
    for exercise, versions in tried.items():
        visible = max((each.visible for each in versions), key=lambda result: result.score)
        errors = [error for each in versions for error in each.errors]
        python = newer_syntax.get(exercise, "")
        if reason := reason_to_hold(visible, errors, saved.get(exercise), python):
            held[exercise] = reason
        if visible.started and not visible.passed and _was_another_problem(exercise, job):
            held[exercise] = OTHER_NUMBERS
    return Outcome(
        tuple(_without_stale_blame(each.final, passed) for each in best),
        first.notes,
        first.needs_attention,
        held=held,
        readings=tuple(each.reading for each in best if each.reading),
    )


_controlling = threading.Lock()


@cache
def _control(blank: Job, settings: SandboxSettings) -> None:
    """If the model answers fail here, the machine is at fault and no score can be trusted."""
    with judging:
        sources = {e.id: e.seal.model_answer if e.seal else e.source for e in _exercises(blank)}
    models = [Snippet(text, "the model answer", name) for name, text in sources.items()]
    control = _run(replace(blank, program=(*blank.program, *models)), settings)
    for result in (each.final for each in control.tried.values()):
        if not result.passed and sources[result.exercise]:  # a learner's seal has no answer
            why = " ".join([result.headline, *result.evidence, *control.notes])
            raise GraderFault(f"the model answer to `{result.exercise}` fails here too: {why}")


def _run_and_control(job: Job, settings: SandboxSettings) -> Outcome:
    first = _run(job, settings)
    if not all(each.final.passed for each in first.tried.values()):
        blank = Job(job.lesson, job.exercises, _setup(job), (), job.hidden_seeds, seals=job.seals)
        with _controlling:
            _control(blank, settings)
    return _outcome(job, first, _try_readings(job, settings, first))


def _with_tests(outcome: Outcome, job: Job, settings: SandboxSettings) -> Outcome:
    if not job.tests:
        return outcome
    tested = score_tests(job, settings)
    return replace(
        outcome,
        results=outcome.results + tested.results,
        notes=tuple(dict.fromkeys(outcome.notes + tested.notes)),
        needs_attention=outcome.needs_attention or tested.needs_attention,
        held=outcome.held | tested.held,
    )


def run_job(job: Job, settings: SandboxSettings) -> Outcome:
    """Grade one submission. It never raises, and may be called from many threads at once."""
    failure = ""
    for _ in range(2):  # a fault such as a killed process seldom comes twice
        try:
            return _with_tests(_run_and_control(job, settings), job, settings)
        except GraderFault as fault:
            failure = str(fault)
        except Exception as error:
            failure = f"the grader raised {error!r}"
    return Outcome(failure=failure)
