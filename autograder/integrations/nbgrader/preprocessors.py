"""Steps for `nbgrader autograde` and `generate_feedback`. Other assignments pass through them."""

import json
from functools import cache, cached_property
from pathlib import Path

import nbformat
from nbconvert.exporters.exporter import ResourcesDict
from nbformat import NotebookNode
from nbgrader.api import Gradebook
from nbgrader.preprocessors import Execute, NbGraderPreprocessor
from nbgrader.utils import setenv

from autograder.checking.seeds import SECRET_VARIABLE
from autograder.errors import UserError
from autograder.grading.course import course_masters, read_secret
from autograder.grading.policy_file import POLICY_FILE, read_policy
from autograder.grading.records.autograded import presentable, score_output
from autograder.integrations.nbgrader.totals import total_of
from autograder.masters import Master, builtin_masters
from autograder.notebook import check_id, grade_id
from autograder.repair import read_work

Processed = tuple[NotebookNode, ResourcesDict]
_TIMED_OUT = ("CellTimeoutError", "KeyboardInterrupt")
_released_masters = cache(builtin_masters)


class _LessonPreprocessor(NbGraderPreprocessor):
    @property
    def folder(self) -> Path:
        exporter = self.parent
        return Path(exporter.parent.coursedir.root)

    @cached_property
    def masters(self) -> dict[str, Master]:
        return course_masters(self.folder)

    def master(self, resources: ResourcesDict) -> Master | None:
        return self.masters.get(resources["nbgrader"]["notebook"])


class Repair(_LessonPreprocessor):
    """Replace the notebook by a well-formed one that holds the learner's work."""

    def preprocess(self, nb: NotebookNode, resources: ResourcesDict) -> Processed:
        if master := self.master(resources):
            path = Path(resources["metadata"]["path"], f"{master.stem}.ipynb")
            work = read_work(path, self.masters)
            if work.lesson != master.stem:
                raise UserError(f"{path} holds {work.lesson}. Move it to that assignment.")
            for repair in work.repairs:
                self.log.warning("%s: %s", resources["nbgrader"]["student"], repair)
            nb = nbformat.reads(json.dumps(presentable(path, work, master)), as_version=4)
        return nb, resources


class ExecuteWithSecret(_LessonPreprocessor, Execute):
    """Run the notebook with hidden inputs on, and with our `check` whatever took its name."""

    def preprocess(self, nb: NotebookNode, resources: ResourcesDict) -> Processed:
        master = self.master(resources)
        self._exercises = {check_id(name): name for name in (master.exercises if master else ())}
        self._stand_ins = ""
        with setenv(**({SECRET_VARIABLE: read_secret(self.folder)} if master else {})):
            nb, resources = super().preprocess(nb, resources)
        return nb, resources

    def preprocess_cell(
        self, cell: NotebookNode, resources: ResourcesDict, index: int
    ) -> Processed:
        exercise, source = self._exercises.get(grade_id(cell)), cell.source
        if exercise:
            ours = source.replace("check(", '__import__("autograder").check(', 1)
            cell.source = self._stand_ins + ours
        cell, resources = super().preprocess_cell(cell, resources, index)
        cell.source = source
        if exercise and any(output.get("ename") in _TIMED_OUT for output in cell.outputs):
            # Later checks use the reference for an answer that fails, but not for one that hangs.
            self._stand_ins += f"def {exercise}(*arguments, **named): raise TimeoutError\n"
        return cell, resources


class FailClosed(_LessonPreprocessor):
    """Leave each test cell one score that nbgrader reads rightly, and other cells no output.

    nbgrader gives full marks for output that it cannot read, and none after a warning. What the
    learner's own cells print could be the secret or the hidden inputs, and feedback would show it.
    """

    def preprocess(self, nb: NotebookNode, resources: ResourcesDict) -> Processed:
        if master := self.master(resources):
            exercises = {check_id(exercise): exercise for exercise in master.exercises}
            released = _released_masters().get(master.stem, master).exercises
            for cell in nb.cells:
                if exercise := exercises.get(grade_id(cell)):
                    points = master.exercises[exercise]
                    outputs = closed(cell.outputs, released.get(exercise, points), points)
                    text = json.dumps(outputs).replace(read_secret(self.folder), "[hidden]")
                    cell.outputs = nbformat.from_dict(json.loads(text))
                elif cell.cell_type == "code":
                    cell.outputs = []
        return nb, resources


def closed(outputs: list[NotebookNode], out_of: float, points: float) -> list[NotebookNode]:
    """A test cell's report or error, then its score: 0 unless `check` plainly gave one."""
    errors = [output for output in outputs if output.output_type == "error"]
    reports = [output for output in outputs if output.output_type == "display_data"]
    results = [output for output in outputs if output.output_type == "execute_result"]
    try:
        score = float(results[-1].data["text/plain"])
    except (IndexError, KeyError, ValueError):
        score = 0.0
    if errors or not 0 < score <= out_of:
        score = 0.0
    # An error's message can quote hidden inputs, so only its name is kept.
    names = (
        nbformat.v4.new_output("error", ename=error.ename, evalue="", traceback=[error.ename])
        for error in errors
    )
    earned = min(points, score * points / out_of) if score else 0.0
    return [*reports[-1:], *names, nbformat.from_dict(score_output(earned))]


class ApplyPolicy(_LessonPreprocessor):
    """Show the policy's points and late penalty in nbgrader's own feedback."""

    def preprocess(self, nb: NotebookNode, resources: ResourcesDict) -> Processed:
        if master := self.master(resources):
            about = resources["nbgrader"]
            with Gradebook(about["db_url"]) as gradebook:
                submitted = gradebook.find_submission_notebook(
                    master.stem, about["assignment"], about["student"]
                )
                total = total_of(
                    submitted, master, read_policy(self.folder / POLICY_FILE, self.masters)
                )
            about.update(score=total.score, max_score=total.max_score, late_penalty=total.penalty)
            items = {master.grade_id(item): item for item in master.points}
            for cell in nb.cells:
                if item := items.get(grade_id(cell)):
                    marking = cell.metadata.nbgrader
                    marking.update(score=total.scores[item] or 0.0, points=total.points[item])
                    if total.scores[item] is None and not marking.get("comment"):
                        marking["comment"] = "Pending: this has not been marked yet."
        return nb, resources
