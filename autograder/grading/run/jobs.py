"""One submission as a runner sees it: no name, no path and no secret. Nothing here loads torch."""

import ast
import contextlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from autograder.checking.result import Result
from autograder.checking.seeds import hidden_seed
from autograder.masters import Master
from autograder.notebook import SETUP_TAG, variant_seed
from autograder.sandbox.settings import Preload
from autograder.spec.cell_test import CellTest
from autograder.spec.curriculum import curriculum
from autograder.work import Reading, SavedScore, Snippet, Work


@dataclass(frozen=True)
class Job:
    lesson: str
    exercises: tuple[str, ...]
    program: tuple[Snippet, ...]
    syntax_errors: tuple[tuple[str, str], ...] = ()  # exercise id and message
    hidden_seeds: tuple[int, ...] = ()  # one an exercise, or none for the visible inputs only
    readings: tuple[Reading, ...] = ()
    saved_scores: tuple[tuple[str, SavedScore], ...] = ()
    newer_syntax: tuple[tuple[str, str], ...] = ()  # exercise id and the Python that it needs
    seals: tuple[tuple[str, str], ...] = ()  # the id and the seal of each instructor's exercise
    tests: tuple[CellTest, ...] = ()  # these are not among the exercises
    test_program: tuple[Snippet, ...] = ()
    variants: tuple[tuple[str, str], ...] = ()  # the id and the seed of each individual problem
    problems_shown: tuple[tuple[str, str], ...] = ()  # the id and the digest of each

    def tests_alone(self) -> "Job":
        return Job(self.lesson, (), (), tests=self.tests, test_program=self.test_program)


@dataclass(frozen=True)
class Outcome:
    """With a `failure`, which is a fault of the grader, there are no results.

    Pass the work through `as_graded` before showing it: another reading may have earned these.
    """

    results: tuple[Result, ...] = ()
    notes: tuple[str, ...] = ()  # for the instructor
    needs_attention: bool = False
    failure: str = ""
    # Exercises that get no score until a person has looked: id -> the cause and the remedy.
    held: dict[str, str] = field(default_factory=dict)
    readings: tuple[Reading, ...] = ()  # those that earned more than the program; see `as_graded`


def make_job(work: Work, master: Master, secret: str | None) -> Job:
    exercises = tuple(master.without_tests().exercises)
    seeds = () if secret is None else tuple(hidden_seed(secret, each) for each in exercises)
    return Job(
        work.lesson,
        exercises,
        tuple(each for each in work.program if each.exercise not in master.tests),
        tuple(work.syntax_errors.items()),
        seeds,
        work.readings,
        tuple(work.saved_scores.items()),
        tuple(work.newer_syntax.items()),
        tuple(master.seals.items()),
        tuple(CellTest(key, master.exercises[key], text) for key, text in master.tests.items()),
        tuple(each for each in work.program if master.tests and each.exercise not in exercises),
        tuple(
            (each, variant_seed(master.problem_key, work.learner_id)) for each in master.individual
        ),
        tuple(each for each in work.problems_shown.items() if each[0] in master.individual),
    )


def as_graded(work: Work, outcome: Outcome) -> Work:
    """The work with the code that earned the points as its answers. Show and compare this one."""
    won = {reading.exercise: reading for reading in outcome.readings}
    if not won:
        return work
    program = [snippet for snippet in work.program if snippet.exercise not in won]
    repairs = [repair for repair in work.repairs if repair.partition(":")[0] not in won]
    for exercise, reading in won.items():
        program += reading.snippets
        repairs.append(f"{exercise}: graded {reading.origin}, the version that earns the most.")
    return replace(
        work,
        program=tuple(program),
        answers=work.answers | {exercise: reading.code for exercise, reading in won.items()},
        syntax_errors={key: error for key, error in work.syntax_errors.items() if key not in won},
        repairs=tuple(repairs),
    )


def preload_for(masters: Iterable[Master]) -> Preload:
    """The fork server's share of these lessons. It comes from the course, never a submission."""
    lessons, imports = set(), set()
    for master in masters:
        lessons.add(master.stem)
        for cell in master.cells:
            if SETUP_TAG in cell.tags:
                with contextlib.suppress(SyntaxError):  # an instructor may have added a magic
                    imports |= {
                        ast.unparse(statement)
                        for statement in ast.parse(cell.source).body
                        if isinstance(statement, ast.Import | ast.ImportFrom)
                    }
    return Preload(frozenset(lessons), frozenset(imports), curriculum().package)
