"""Bringing every stored notebook up to today's checks, so that one standard grades them all."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from uuid import uuid4

from autograder.errors import UserError
from autograder.grading.records.answers import absent_items, answer_digests, code_digests
from autograder.grading.records.entries import Assessment, Attempt, RunSettings
from autograder.grading.records.store import CACHE_FOLDER
from autograder.grading.records.term import Term
from autograder.grading.run import standard
from autograder.grading.run.cache import Cache
from autograder.grading.run.jobs import Outcome, as_graded, make_job, preload_for
from autograder.grading.run.pool import QueuedJob, Runner, run_all
from autograder.repair import read_work
from autograder.repair.saved_notebook import load_notebook
from autograder.sandbox.settings import Confinement, Limits, Preload, SandboxSettings
from autograder.storage import digest, replace_file
from autograder.work import Work

OpenRunner = Callable[[SandboxSettings, Preload], Runner]
_SECONDS_BETWEEN_COMMITS = 2


@dataclass(frozen=True)
class _Due:
    attempt: Attempt
    standard: str


def _read(term: Term, attempt: Attempt) -> Assessment:
    """With the work, and as yet no results."""
    masters, lesson = term.course.masters, attempt.lesson
    try:
        notebook = load_notebook(term.store.notebook_path(attempt.notebook))
        work = read_work(notebook, masters, lesson)
        digests = answer_digests(notebook, work, masters[lesson])
        absent = attempt.lacks + absent_items(notebook, work, masters[lesson])
        return Assessment(work, Outcome(), digests, absent)
    except Exception as error:  # one notebook must not stop the class
        cause = str(error) if isinstance(error, UserError) else repr(error)
        failure = Outcome(failure=f"it could not be read ({cause})")
        return Assessment(Work(lesson, (), {}, {}), failure)


def _cache_token(term: Term) -> str:
    """It is new once the cache has been deleted, which is how to have everything run afresh."""
    path = term.store.out / CACHE_FOLDER / "token"
    if not path.exists():
        replace_file(path, uuid4().hex)
    return path.read_text(encoding="utf-8", errors="replace")


def _due(term: Term) -> dict[Limits, list[_Due]]:
    """The notebooks that have no lasting result by today's standard, by their lesson's limits."""
    checks, course = (standard.checks_fingerprint(), _cache_token(term)), term.course
    settings = defaultdict(RunSettings, term.store.settings.all())
    standards = {
        stem: digest(checks, course.secret, master.edition, settings[stem])
        for stem, master in course.masters.items()
    }
    met, due = term.store.standards.all(), defaultdict(list)
    notebooks = {each.assessment: each for each in term.attempts.values() if not each.problem}
    for key, each in notebooks.items():
        if each.regradable and met.get(key) != standards.get(each.lesson, met.get(key)):
            due[settings[each.lesson].limits].append(_Due(each, standards[each.lesson]))
    return due


def _assess(
    term: Term, due: Sequence[_Due], runner: Runner, cache: Cache, meanwhile: Callable[[], None]
) -> Iterator[tuple[_Due, Assessment, bool]]:
    unreadable = []

    def queue() -> Iterator[QueuedJob[tuple[_Due, Assessment]]]:
        for each in due:
            read = _read(term, each.attempt)
            if read.outcome.failure:
                unreadable.append((each, read, False))
                continue
            job = make_job(read.work, term.course.masters[each.attempt.lesson], term.course.secret)
            yield QueuedJob(each.attempt.assessment, job, (each, read))
        meanwhile()

    for (each, read), outcome, cached in run_all(queue(), runner, cache):
        work = as_graded(read.work, outcome)
        digests = read.digests | code_digests(work, term.course.masters[each.attempt.lesson])
        yield each, Assessment(work, outcome, digests, read.absent), cached
    yield from unreadable


def assess_all(
    term: Term, open_runner: OpenRunner, confinement: Confinement, meanwhile: Callable[[], None]
) -> set[str]:
    """Returns the keys of the assessments for which a notebook had to be run.

    `meanwhile` is called once the runner has every notebook, which is often before it is ready.
    """
    store, ran, committed = term.store, set(), time.monotonic()
    for limits, due in _due(term).items():
        from tqdm import tqdm  # slow to load, and often nothing is due

        settings = SandboxSettings(confinement, limits)
        lessons = {each.attempt.lesson for each in due}
        preload = preload_for(term.course.masters[lesson] for lesson in lessons)
        with closing(open_runner(settings, preload)) as runner:
            results = _assess(
                term, due, runner, Cache(store.out / CACHE_FOLDER, settings), meanwhile
            )
            for each, assessment, cached in tqdm(results, "Grading", len(due), unit=" notebooks"):
                key, outcome = each.attempt.assessment, assessment.outcome
                store.assessments.put(key, assessment)
                # What failed or is held may go otherwise once the machine is put right.
                store.standards.put(key, "" if outcome.failure or outcome.held else each.standard)
                if not cached:
                    ran.add(key)
                if time.monotonic() > committed + _SECONDS_BETWEEN_COMMITS:
                    store.commit()
                    committed = time.monotonic()
    store.commit()
    return ran
