"""Steps for `nbgrader autograde` and `generate_feedback`. Other assignments pass through them."""

import json
from functools import cached_property
from pathlib import Path

import nbformat
from nbconvert.exporters.exporter import ResourcesDict
from nbformat import NotebookNode
from nbgrader.api import Gradebook
from nbgrader.preprocessors import NbGraderPreprocessor
from nbgrader.utils import is_locked
from traitlets import List, Unicode

from autograder.errors import UserError
from autograder.grading.course import course_masters
from autograder.grading.known_learners import by_gradebook_ids, read_learners
from autograder.grading.policy import Policy
from autograder.grading.policy_file import POLICY_FILE, read_policy
from autograder.integrations.nbgrader.autograded import presentable
from autograder.integrations.nbgrader.totals import total_of
from autograder.masters import Master
from autograder.notebook import grade_id, without_hidden
from autograder.repair import read_work

Processed = tuple[NotebookNode, ResourcesDict]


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


class ApplyPolicy(_LessonPreprocessor):
    """Show the policy's points and late penalty in nbgrader's own feedback."""

    # The HTML exporter sets this on every step, and nbgrader warns of one that cannot take it.
    display_data_priority = List(Unicode()).tag(config=True)

    @cached_property
    def policy(self) -> Policy:
        policy = read_policy(self.folder / POLICY_FILE, self.masters)
        return by_gradebook_ids(policy, read_learners(self.folder))

    def preprocess(self, nb: NotebookNode, resources: ResourcesDict) -> Processed:
        if master := self.master(resources):
            about = resources["nbgrader"]
            with Gradebook(about["db_url"]) as gradebook:
                submitted = gradebook.find_submission_notebook(
                    master.stem, about["assignment"], about["student"]
                )
                total = total_of(submitted, master, self.policy)
            about.update(score=total.score, max_score=total.max_score, late_penalty=total.penalty)
            items = {master.grade_id(item): item for item in master.points}
            for cell in nb.cells:
                if is_locked(cell):  # `autograde` puts the hidden tests back
                    cell.source = without_hidden(cell.source)
                if item := items.get(grade_id(cell)):
                    marking = cell.metadata.nbgrader
                    marking.update(score=total.scores[item] or 0.0, points=total.points[item])
                    if total.scores[item] is None and not marking.get("comment"):
                        marking["comment"] = "Pending: this has not been marked yet."
        return nb, resources
