"""What must hold of a refreshed lesson before it is handed out."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing

from nbformat import NotebookNode

from autograder.grading.run.jobs import make_job, preload_for
from autograder.grading.run.pool import LocalRunner
from autograder.masters import Master
from autograder.notebook import MARKING_GUIDE, MODEL_ANSWER, check_id, grade_id
from autograder.repair import read_work
from autograder.sandbox import confinement
from autograder.sandbox.settings import SandboxSettings
from autograder.source.parsing import parse_code


def _failed_tests(master: Master) -> Iterator[str]:
    """As grading would run them. A test that the model answers fail would give everyone 0."""
    work = read_work(master.path, {master.stem: master}, master.stem)
    settings = SandboxSettings("none" if confinement.unavailable("landlock") else "landlock")
    with closing(LocalRunner(settings, preload_for([master]), 1)) as runner:
        outcome = runner.submit(make_job(work, master, None).tests_alone()).result()
    if outcome.failure:
        yield f"its test cells could not be run: {outcome.failure}"
    for result in outcome.results:
        if result.started and not result.score:
            why = " ".join([result.headline, *result.evidence, *outcome.notes])
            yield f"the model answers fail the test {result.exercise}. A learner would read: {why}"


def problems(master: Master, released: NotebookNode, known: Collection[str]) -> Iterator[str]:
    """Why a lesson cannot be handed out. `known` are the curriculum's exercises."""
    sources = {cell.grade_id: cell.source for cell in master.cells}
    names = Counter(name.casefold() for name in (*master.exercises, *master.questions))
    yield from (f"two things are called {name}." for name, count in names.items() if count > 1)
    for name in (each for each in master.exercises if each not in master.tests):
        if name not in known and name not in master.seals:
            yield f"it checks `{name}`, which nothing sets. Remove {check_id(name)} in source/."
        elif name not in sources:
            yield f"it checks `{name}`, and has lost the cell for the answer."
        elif len(parse_code(sources[check_id(name)])) > 1:
            yield f"only the check is run in {check_id(name)}. Give your tests a cell of their own."
    for cell in released.cells:
        if MODEL_ANSWER in cell.source or MARKING_GUIDE in cell.source:
            yield f'learners would see the model answer in "{cell.source[:50]}…".'
        if (
            grade_id(cell) in master.tests
            and cell.source.split() != sources[grade_id(cell)].split()
        ):
            yield f"feedback would show the hidden tests of {grade_id(cell)}. Use the usual marks."
    if master.tests:
        yield from _failed_tests(master)
