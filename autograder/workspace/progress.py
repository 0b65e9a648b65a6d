"""`progress`: a learner's own saved notebooks, on the visible inputs."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from autograder.checking.result import Mark, Result, as_text
from autograder.errors import UserError
from autograder.grading.run.cache import Cache
from autograder.grading.run.jobs import Outcome, make_job, preload_for
from autograder.grading.run.pool import LocalRunner, QueuedJob, run_all, usable_cores
from autograder.masters import Master, handed_masters
from autograder.repair import read_work
from autograder.sandbox import confinement
from autograder.sandbox.settings import SandboxSettings
from autograder.spec.curriculum import curriculum
from autograder.work import Work
from autograder.workspace.rows import exercise_row, question_row

_MOST_AT_ONCE = 4  # where there is no fork server, each process loads a torch of its own


@dataclass(frozen=True)
class LessonProgress:
    """One lesson. `path` is None if the folder has no notebook for it."""

    master: Master
    path: Path | None
    outcome: Outcome
    work: Work | None = None

    @property
    def unanswered(self) -> list[str]:
        """The written questions that the notebook has no answer to."""
        return [q for q in self.master.questions if self.work and q not in self.work.written]

    @property
    def is_begun(self) -> bool:
        has_typed = bool(self.outcome.held or (self.work and self.work.written))
        return has_typed or any(result.started for result in self.outcome.results)

    @property
    def is_optional(self) -> bool:
        return curriculum().is_preparation(self.master.stem)

    @property
    def unfinished(self) -> list[Result]:
        return [result for result in self.outcome.results if not result.passed]


def _notebooks(folder: Path, masters: dict[str, Master]) -> dict[str, tuple[Path, Work | str]]:
    """Each lesson's notebook, and its work or why it is unreadable."""
    found: dict[str, tuple[Path, Work | str]] = {}
    paths = [folder] if folder.is_file() else [*folder.glob("*.ipynb"), *folder.glob("*/*.ipynb")]
    shown = (path for path in paths if path.parent == folder or path.parent.name in masters)
    # The file with the lesson's own name counts; failing that, the one that was saved last.
    for path in sorted(
        paths if folder.is_file() else filter(Path.is_file, shown),
        key=lambda path: (path.stem in masters, path.stat().st_mtime),
    ):
        try:
            work = read_work(path, masters)
            found[work.lesson] = (path, work)
        except UserError as error:
            if path.stem in masters:
                found[path.stem] = (path, str(error))
    return found


def _untouched(master: Master) -> Outcome:
    marks = {name: (Mark(name, points, False),) for name, points in master.exercises.items()}
    return Outcome(tuple(Result(name, mark, started=False) for name, mark in marks.items()))


def survey(folder: Path) -> list[LessonProgress]:
    """Where the learner stands in each lesson. Only notebooks that have changed are run."""
    if not folder.exists():
        raise UserError(f"{folder} does not exist. `transformer-course start` makes your copy.")
    masters = handed_masters()
    notebooks = _notebooks(folder, masters)
    if not notebooks:
        raise UserError(
            f"{folder.resolve()} holds none of the course's notebooks. Name the folder that does, "
            "or make one with `transformer-course start`."
        )
    lessons = {
        stem: LessonProgress(master, None, _untouched(master)) for stem, master in masters.items()
    }
    queue = []
    for stem, (path, work) in notebooks.items():
        master = masters[stem]
        if isinstance(work, str):
            lessons[stem] = LessonProgress(master, path, Outcome(failure=work))
            continue
        lessons[stem] = LessonProgress(master, path, _untouched(master), work)
        if work.started or work.saved_scores:
            queue.append(QueuedJob(str(path.resolve()), make_job(work, master, None), stem))
    # It is the learner's own code. Confining it where we can shows what a grader will see.
    settings = SandboxSettings(
        "none" if not queue or confinement.unavailable("landlock") else "landlock"
    )
    cache = Cache(platformdirs.user_cache_path("transformer-course") / "progress", settings)
    changed = (masters[each.about] for each in queue if not cache.get(each.owner, each.job))
    workers = min(usable_cores(), _MOST_AT_ONCE)
    with closing(LocalRunner(settings, preload_for(changed), workers)) as runner:
        for stem, outcome, _ in run_all(queue, runner, cache):
            before = lessons[stem]
            lessons[stem] = LessonProgress(before.master, before.path, outcome, before.work)
    return list(lessons.values())


def _rows(lesson: LessonProgress) -> Iterator[str]:
    master, results = lesson.master, {each.exercise: each for each in lesson.outcome.results}
    for item in master.in_order:
        if item in master.questions:
            yield question_row(master, item, lesson.work).text
        elif result := results.get(item):
            yield exercise_row(master, item, result.score if result.started else "not started").text


def _lines(lesson: LessonProgress, width: int) -> Iterator[str]:
    results, name = lesson.outcome.results, f"{lesson.master.stem:<{width}}"
    if lesson.outcome.failure:
        yield f"! {name}  could not be checked: {lesson.outcome.failure}"
    elif not lesson.is_begun:
        state = "not started" if lesson.path else "not in this folder"
        yield f"○ {name}  {state}{' (optional)' * lesson.is_optional}"
    else:
        passed = len(results) - len(lesson.unfinished)
        score, out_of = sum(r.score for r in results), sum(r.max_score for r in results)
        sign = "◐" if lesson.unfinished or lesson.unanswered else "✓"
        yield f"{sign} {name}  {passed} of {len(results)} exercises, {score:g} of {out_of:g} points"
        if lesson.unfinished or lesson.unanswered:
            yield from (f"    {row}" for row in _rows(lesson))
        for exercise, reason in lesson.outcome.held.items():
            yield f"    ! {exercise} would get no score until an instructor looks. {reason}"


def _next_step(lessons: Sequence[LessonProgress]) -> str:
    if any(lesson.is_begun and not lesson.is_optional for lesson in lessons):
        lessons = [lesson for lesson in lessons if not lesson.is_optional]  # they have moved on
    for lesson in lessons:
        if lesson.path and lesson.outcome.failure:
            return f"Next: open {lesson.path}, which could not be checked."
        if lesson.path and lesson.unfinished:
            first = lesson.unfinished[0]
            step = f"Next: {lesson.master.label(first.exercise)} in {lesson.path}"
            return f"{step}\n\n{as_text(first)}" if first.started else step
    for lesson in lessons:
        if lesson.unanswered:
            return f"Next: {lesson.master.label(lesson.unanswered[0])} in {lesson.path}"
    if missing := [lesson.master.stem for lesson in lessons if lesson.path is None]:
        return f"Next: {missing[0]}. `transformer-course start` brings the missing notebooks."
    return "Every exercise passes."


def report(lessons: Sequence[LessonProgress]) -> str:
    width = max(len(lesson.master.stem) for lesson in lessons)
    taken = [lesson for lesson in lessons if lesson.is_begun or not lesson.is_optional]
    results = [result for lesson in taken for result in lesson.outcome.results]
    exercises = [points for each in taken for points in each.master.exercises.values()]
    total = (
        f"{sum(result.passed for result in results)} of {len(exercises)} exercises pass, for "
        f"{sum(result.score for result in results):g} of {sum(exercises):g} points, as last saved."
    )
    lines = [line for lesson in lessons for line in _lines(lesson, width)]
    return "\n".join([*lines, "", total, _next_step(taken)])
