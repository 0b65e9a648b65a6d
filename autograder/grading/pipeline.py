"""`grade`: a download becomes attempts, which are run, and the grades and pages follow."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from autograder.errors import UserError
from autograder.grading.assess import OpenRunner, assess_all
from autograder.grading.intake.download import open_download
from autograder.grading.intake.roster import read_roster
from autograder.grading.intake.seen import SeenNotebooks
from autograder.grading.pages.publish import Published, load_libraries, publish
from autograder.grading.records import rosters
from autograder.grading.records.entries import Run, RunSettings
from autograder.grading.records.history import start_history
from autograder.grading.records.receive import receive
from autograder.grading.records.store import ways_to
from autograder.grading.records.term import Desk, Term, open_term
from autograder.grading.run.judge_process import runner_for_a_class
from autograder.notebook import find_lesson
from autograder.sandbox import confinement
from autograder.sandbox.settings import Confinement


@dataclass(frozen=True)
class Request:
    path: Path | None  # None brings what is stored up to date
    out: Path
    course: Path | None = None
    roster: Path | None = None
    cluster: OpenRunner | None = None  # to run on other machines
    confined: bool = True
    time_limit: float | None = None  # these two stay with the lessons that they are given for
    memory_limit: int | None = None
    workers: int | None = None
    lesson: str = ""  # as it was typed


@dataclass(frozen=True)
class Tally:
    """How a run went, counted over the download's notebooks and any others that had to be run."""

    graded: int
    unchanged: int
    published: Published


def _confinement(request: Request) -> Confinement:
    if not request.confined:
        return "none"
    if not request.cluster:  # or else each worker answers for itself
        given = (request.path, request.out, request.course, request.roster)
        confinement.require(filter(None, given), "add --no-confinement")
    return "landlock"


def _take_in(term: Term, request: Request, confined_by: Confinement) -> Run:
    """Store the download, the roster and the settings: all of them, or after a kill none."""
    store, masters, path = term.store, term.course.masters, request.path
    lesson = request.lesson and find_lesson(request.lesson, masters)
    roster = read_roster(request.roster) if request.roster else []
    start_history(term)
    run = store.begin_run(f"grade {path.resolve().name}" if path else "grade")
    if request.roster:
        rosters.keep_roster(store, roster, run.number)
    if path:
        enrolled = [row for each in rosters.standing_rosters(store) for row in each]
        seen = SeenNotebooks(store.memo, masters, store.has_notebook)
        with open_download(path, masters, enrolled, request.out, seen) as download:
            source = ways_to(path, request.out)[0]
            run = receive(store, download, masters, replace(run, source=source), lesson)
    asked = [lesson] if lesson else list(run.lessons)
    rosters.match_signatures(store, regroup=asked if request.roster else ())
    for stem in asked if path or lesson else masters:
        old = (store.settings.get(stem) or RunSettings()).limits
        seconds, memory = request.time_limit or old.seconds, request.memory_limit or old.memory
        limits = replace(old, seconds=seconds, memory=memory)
        store.settings.put(stem, RunSettings(confined_by, limits))
    term.reload()
    store.commit()
    return run


def grade(request: Request, desk: Desk) -> Tally:
    if request.path and not request.path.exists():
        raise UserError(f"{request.path} does not exist.")
    confined_by = _confinement(request)
    open_runner = request.cluster or partial(runner_for_a_class, workers=request.workers)
    with open_term(request.out, request.course, desk, create=bool(request.path)) as term:
        run = _take_in(term, request, confined_by)
        ran = assess_all(term, open_runner, confined_by, load_libraries)
        term.fix_items()
        seen = [
            each.assessment in ran
            for each in term.attempts.values()
            if not each.problem
            and (each.last_run == run.number or not request.path or each.assessment in ran)
        ]
        return Tally(len(seen), seen.count(False), publish(term, desk))
