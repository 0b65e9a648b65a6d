"""`nbgrader autograde` and the formgrader's button, with the confined run in place of a kernel."""

from contextlib import closing
from pathlib import Path
from typing import Any, NoReturn

import nbformat
from nbconvert.exporters import NotebookExporter
from nbconvert.exporters.exporter import ResourcesDict
from nbformat import NotebookNode
from nbgrader.converters import Autograde, NbGraderException
from nbgrader.preprocessors import Execute, SaveAutoGrades
from traitlets import Bool, Float, List, Unicode

from autograder.checking.result import Result
from autograder.errors import UserError
from autograder.grading.course import course_masters, read_secret
from autograder.grading.known_learners import KnownLearner, read_learners
from autograder.grading.records.answers import code_digest
from autograder.grading.run.jobs import Outcome, make_job, preload_for
from autograder.grading.run.own_ids import unless_among
from autograder.grading.run.pool import LocalRunner
from autograder.integrations.nbgrader.autograded import Json, scored_outputs, unscored_outputs
from autograder.integrations.nbgrader.preprocessors import Processed
from autograder.masters import Master
from autograder.notebook import METADATA_KEY, grade_id
from autograder.repair import read_work
from autograder.sandbox import confinement
from autograder.sandbox.settings import MB, Limits, SandboxSettings

# Keys of nbgrader's resources, by which one step tells the next.
_UNSCORED, _FAILURE = "transformer_course_unscored", "transformer_course_failure"


class ConfinedRun(NotebookExporter):
    """One run of autograde. nbgrader makes it first, so a refusal comes before any change."""

    no_confinement = Bool(False, help="Run submitted code with all of your rights.", config=True)
    kernel_assignments = List(
        Unicode(),
        help="Your own assignments, which nbgrader's kernel may run with all of your rights.",
        config=True,
    )
    time_limit = Float(Limits.seconds, min=0.001, help="As for `grade`, in seconds.", config=True)
    memory_limit = Float(Limits.memory / MB, min=1, help="As for `grade`, in MB.", config=True)

    def __init__(self, parent: Autograde, **options: Any) -> None:
        super().__init__(parent=parent, **options)
        self._folders = parent.coursedir
        try:
            self._plan(Path(self._folders.root), parent.assignments)
        except UserError as error:
            self._refuse(str(error))

    def _plan(self, course: Path, submitted: dict[str, list[str]]) -> None:
        self.masters = course_masters(course)
        lessons = set()
        for folder, notebooks in submitted.items():
            assignment = Path(folder).name
            source = self._folders.format_path(self._folders.source_directory, ".", assignment)
            for path in map(Path, notebooks):
                if path.stem in self.masters:
                    lessons.add(path.stem)
                elif Path(source, path.name).exists():  # nbgrader skips any other
                    self.allow_kernel(assignment, path.stem)
        if not lessons:
            return
        if self.no_confinement:
            self.log.warning("Submitted code runs with all of your rights.")
        else:
            way_out = "add `c.ConfinedRun.no_confinement = True` to nbgrader_config.py"
            confinement.require([course], way_out)
        limits = Limits(self.time_limit, int(self.memory_limit * MB))
        self._settings = SandboxSettings("none" if self.no_confinement else "landlock", limits)
        self._secret, self._learners = read_secret(course), read_learners(course)
        self._preload = preload_for(self.masters[lesson] for lesson in lessons)

    def _refuse(self, reason: str) -> NoReturn:
        self.log.error(reason)
        raise NbGraderException(reason) from None

    def allow_kernel(self, assignment: str, notebook: str) -> None:
        """Raises unless the instructor has agreed that a kernel may run this assignment."""
        if not self.no_confinement and assignment not in self.kernel_assignments:
            self._refuse(
                f"{assignment}/{notebook}.ipynb is not one of the lessons, so only nbgrader's own "
                "kernel can run it. Submitted code would have all of your rights, and could read "
                "the course's secret. To allow that, add this to nbgrader_config.py: "
                f"c.ConfinedRun.kernel_assignments = {[*self.kernel_assignments, assignment]}"
            )

    def outcome(self, master: Master, student: str, assignment: str) -> Outcome:
        """From the file as it was handed in: nbgrader's copy has lost its saved outputs."""
        folder = self._folders.format_path(self._folders.submitted_directory, student, assignment)
        work = read_work(Path(folder, f"{master.stem}.ipynb"), self.masters)
        with closing(LocalRunner(self._settings, self._preload, 1)) as runner:
            outcome = runner.submit(make_job(work, master, self._secret)).result()
        ids = [student, *self._learners.get(student, KnownLearner()).aliases]
        return unless_among(ids, outcome, work, master, "`grade --roster` knows more ids.")


def _scored(result: Result, points: float) -> list[Json]:
    return scored_outputs(result, min(points, result.score * points / (result.max_score or 1)))


class RunSubmission(Execute):
    """Give each check cell its report and score. Any other notebook goes to nbgrader's kernel."""

    def preprocess(self, nb: NotebookNode, resources: ResourcesDict) -> Processed:
        run, about = self.parent, resources["nbgrader"]
        if not (master := run.masters.get(about["notebook"])):
            run.allow_kernel(about["assignment"], about["notebook"])
            nb, resources = super().preprocess(nb, resources)
            return nb, resources
        outcome = run.outcome(master, about["student"], about["assignment"])
        held = dict.fromkeys(master.exercises, outcome.failure) if outcome.failure else outcome.held
        notes = [*outcome.notes, *(f"`{name}` needs a manual grade. {held[name]}" for name in held)]
        notes += (f"{each.exercise}: graded {each.origin} instead." for each in outcome.readings)
        if outcome.needs_attention:
            notes.append("Too much of this notebook had to be stopped. Look at it.")
        for note in notes:
            # What a learner's code raises must not steer the terminal.
            shown = "".join(each if each.isprintable() else " " for each in note)
            self.log.warning("%s: %s", about["student"], shown)
        cells = {grade_id(cell): cell for cell in nb.cells}
        for reading in outcome.readings:  # the marker sees the code that earned the points
            cells[reading.exercise].source = f"# Graded: {reading.origin}.\n{reading.code}"
            nb.metadata[METADATA_KEY]["answers"][reading.exercise] = code_digest(reading.code)
        results = {result.exercise: result for result in outcome.results}
        for name, points in master.exercises.items():
            outputs = (
                unscored_outputs(held[name]) if name in held else _scored(results[name], points)
            )
            cells[master.grade_id(name)].outputs = nbformat.from_dict(outputs)
        resources[_UNSCORED], resources[_FAILURE] = set(map(master.grade_id, held)), outcome.failure
        return nb, resources


class SaveGrades(SaveAutoGrades):
    """nbgrader reads every test cell as a number. One that has no score waits for a person."""

    def preprocess(self, nb: NotebookNode, resources: ResourcesDict) -> Processed:
        nb, resources = super().preprocess(nb, resources)
        if failure := resources.get(_FAILURE):  # nbgrader then fails, and tries again next time
            raise NbGraderException(f"A fault of the grader left this without a score: {failure}")
        return nb, resources

    def preprocess_cell(
        self, cell: NotebookNode, resources: ResourcesDict, cell_index: int
    ) -> Processed:
        if grade_id(cell) in resources.get(_UNSCORED, ()):
            names = (resources["nbgrader"][key] for key in ("notebook", "assignment", "student"))
            grade = self.gradebook.find_grade(grade_id(cell), *names)
            grade.auto_score, grade.needs_manual_grade = None, True
            self.gradebook.db.commit()
        else:
            cell, resources = super().preprocess_cell(cell, resources, cell_index)
        return cell, resources
