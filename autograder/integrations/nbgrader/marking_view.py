"""The formgrader's page of one submission: each written question first, with its guide.

The guide is added as the page is drawn and is never stored, so no feedback can be made from it.
"""

from pathlib import Path

from nbconvert.exporters.exporter import ResourcesDict
from nbconvert.preprocessors import Preprocessor
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell
from traitlets import Unicode

from autograder.grading.contents import source_path
from autograder.grading.course import course_stems
from autograder.grading.markdown import make_cell_safe
from autograder.grading.wording import guide_of, prompt_of
from autograder.masters import Master, read_master
from autograder.notebook import MARKING_GUIDE, MODEL_ANSWER, grade_id


def _question(master: Master, cell: NotebookNode) -> list[NotebookNode]:
    prompt, guide = prompt_of(master, grade_id(cell)), guide_of(master, grade_id(cell))
    parts = ((MARKING_GUIDE, guide.text), (MODEL_ANSWER, guide.model_answer))
    text = "\n\n".join(f"{name}\n{words}" for name, words in parts if words)
    quoted = "\n".join(f"> {line}" for line in text.split("\n"))
    added = [new_markdown_cell(f"### {prompt.title}\n\n{prompt.text}"), new_markdown_cell(quoted)]
    for each in added:
        make_cell_safe(each)  # for its maths, since the formgrader's MathJax needs a network
    return [*added, cell]


class MarkingView(Preprocessor):
    folder = Unicode(help="The course folder").tag(config=True)

    def preprocess(
        self, nb: NotebookNode, resources: ResourcesDict
    ) -> tuple[NotebookNode, ResourcesDict]:
        folder, lesson = Path(self.folder), resources.get("notebook_id")
        # Of all that nbgrader draws, only the formgrader's page has a submission's id.
        if not resources.get("submission_id") or lesson not in course_stems(folder):
            return nb, resources
        master = read_master(source_path(folder, lesson))
        first, rest = [], []
        for cell in nb.cells:
            if grade_id(cell) in master.questions:
                first += _question(master, cell)
                rest.append(new_markdown_cell("*Its answer is at the top of this page.*"))
            else:
                rest.append(cell)
        nb.cells = [*first, *rest]
        nb.nbformat_minor = max(nb.nbformat_minor, 5)  # the first in which cells have ids
        return nb, resources
