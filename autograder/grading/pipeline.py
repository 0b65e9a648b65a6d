"""`grade`, from the instructor's files to the records: intake, repair, run and judge, record."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import filelock
from tqdm import tqdm

from autograder.errors import UserError
from autograder.grading.course import Course, open_course
from autograder.grading.intake import open_intake
from autograder.grading.model import Graded, Notice, Submission
from autograder.grading.records import open_records
from autograder.grading.run.cache import Cache
from autograder.grading.run.jobs import Outcome, as_graded, make_job, preload_for
from autograder.grading.run.pool import LocalRunner, QueuedJob, Runner, run_all
from autograder.repair import read_work
from autograder.sandbox import confinement
from autograder.sandbox.settings import Limits, Preload, SandboxSettings
from autograder.work import Work

CACHE_FOLDER = ".cache"


@dataclass(frozen=True)
class Request:
    path: Path
    out: Path
    course: Path | None = None
    roster: Path | None = None
    cluster: Callable[[SandboxSettings, Preload], Runner] | None = None  # to run on other machines
    confined: bool = True
    limits: Limits = field(default_factory=Limits)
    workers: int | None = None


@dataclass
class Tally:
    """How a run went. `failed` counts submissions that the grader left without a score."""

    learners: int = 0
    graded: int = 0
    unchanged: int = 0
    failed: int = 0
    attention: tuple[Notice, ...] = ()


def _settings(request: Request) -> SandboxSettings:
    if not request.confined:
        return SandboxSettings("none", request.limits)
    if request.cluster:  # each worker answers for itself
        return SandboxSettings("landlock", request.limits)
    if reason := confinement.unavailable("landlock"):
        raise UserError(
            f"Submitted code cannot be confined here: {reason}. Grade on Linux (a virtual machine "
            "or WSL 2 will do, with libseccomp installed), or send the work to Linux machines with "
            "--scheduler. To run it with all of your own rights, add --no-confinement."
        )
    given = (request.path, request.out, request.course, request.roster, Path(tempfile.gettempdir()))
    if reason := confinement.exposed(path for path in given if path):
        raise UserError(f"{reason}. Move it somewhere else.")
    return SandboxSettings("landlock", request.limits)


@contextmanager
def _sole_use(out: Path) -> Iterator[None]:
    (out / CACHE_FOLDER).mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(out / CACHE_FOLDER / "lock")
    try:
        lock.acquire(timeout=0)
    except filelock.Timeout:
        raise UserError(f"Another `grade` is writing to {out}. Wait for it to finish.") from None
    try:
        yield
    finally:
        lock.release()


def _graded(submission: Submission, work: Work, outcome: Outcome) -> Graded:
    about = Notice("", submission.learner.id, submission.lesson, submission.file)
    notices = [replace(about, message=repair) for repair in work.repairs]
    notices += [replace(about, message=note) for note in outcome.notes]
    if outcome.needs_attention:
        message = "Too much of this notebook had to be stopped. Look at it before returning it."
        notices.append(replace(about, message=message, needs_attention=True))
    return Graded(submission, work, outcome.results, tuple(notices), outcome.failure)


def _read(submission: Submission, course: Course) -> QueuedJob[tuple[Submission, Work]] | Graded:
    try:
        work = read_work(submission.path, course.masters, submission.lesson)
    except Exception as error:  # one notebook must not stop the class
        cause = str(error) if isinstance(error, UserError) else repr(error)
        nothing = Work(submission.lesson, (), {}, {})
        return Graded(submission, nothing, (), failure=f"it could not be read ({cause})")
    job = make_job(work, course.masters[submission.lesson], course.secret)
    return QueuedJob(submission.learner.id, job, (submission, work))


def grade(request: Request) -> Tally:
    if not request.path.exists():
        raise UserError(f"{request.path} does not exist.")
    settings, out, tally = _settings(request), request.out, Tally()
    open_runner = request.cluster or partial(LocalRunner, workers=request.workers)
    with _sole_use(out):
        course = open_course(request.course, out)
        with open_intake(request.path, course.masters, request.roster, skip=out) as intake:
            lessons = {submission.lesson for submission in intake.submissions}
            preload = preload_for(course.masters[lesson] for lesson in lessons)
            with (
                open_records(out, course, intake.learners, intake.notices, request.path) as records,
                closing(open_runner(settings, preload)) as runner,
                tqdm(total=len(intake.submissions), desc="Grading", unit=" notebooks") as bar,
            ):

                def record(graded: Graded) -> None:
                    records.add(graded)
                    tally.graded += 1
                    tally.failed += bool(graded.failure)
                    bar.update()

                def queue() -> Iterator[QueuedJob[tuple[Submission, Work]]]:
                    for submission in intake.submissions:
                        read = _read(submission, course)
                        if isinstance(read, Graded):
                            record(read)
                        else:
                            yield read

                cache = Cache(out / CACHE_FOLDER, settings)
                for (submission, work), outcome, cached in run_all(queue(), runner, cache):
                    record(_graded(submission, as_graded(work, outcome), outcome))
                    tally.unchanged += cached
            tally.learners = len(intake.learners)
    tally.attention = tuple(records.summary.attention)
    return tally
