"""Steps that make `nbgrader generate_assignment`, and its button, do for a lesson as `refresh`."""

from pathlib import Path

from nbconvert.exporters.exporter import ResourcesDict
from nbformat import NotebookNode
from nbgrader.preprocessors import NbGraderPreprocessor, SaveCells

from autograder.grading.course import class_answers, course_stems, handed_stems
from autograder.handout import HANDOUT, write_handout
from autograder.integrations.nbgrader.release import for_class
from autograder.integrations.nbgrader.saved_cells import saving_cells

Processed = tuple[NotebookNode, ResourcesDict]


def _lesson(step: NbGraderPreprocessor, resources: ResourcesDict) -> str | None:
    about, folder = resources["nbgrader"], Path(step.config.CourseDirectory.root)
    is_lesson = about["notebook"] == about["assignment"] in course_stems(folder)
    return about["notebook"] if is_lesson else None


class SaveLessonCells(SaveCells):
    """nbgrader's own step fails if a cell is added or removed after any work was graded."""

    def preprocess(self, nb: NotebookNode, resources: ResourcesDict) -> Processed:
        if not (stem := _lesson(self, resources)):
            nb, resources = super().preprocess(nb, resources)
            return nb, resources
        course = self.config.CourseDirectory
        with saving_cells(Path(course.root), course.get("course_id")) as save:
            for note in save(stem, nb):
                self.log.warning(note)
        return nb, resources


class MarkForClass(NbGraderPreprocessor):
    def preprocess(self, nb: NotebookNode, resources: ResourcesDict) -> Processed:
        stem = _lesson(self, resources)
        return for_class(stem, nb) if stem else nb, resources


def update_handout(folder: Path) -> None:
    """Runs when nbgrader has written an assignment's release."""
    releases = (folder / "release" / stem for stem in handed_stems(folder))
    there = [each for each in releases if (each / f"{each.name}.ipynb").exists()]
    write_handout(there, folder / HANDOUT, class_answers(folder))
