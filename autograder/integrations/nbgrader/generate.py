"""What `nbgrader generate_assignment` makes of a notebook, under the course's own settings.

The command itself deletes release/ first, and commits to the gradebook after every cell.
"""

import contextlib
import logging
from copy import deepcopy
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from nbformat import NotebookNode
from nbgrader.coursedir import CourseDirectory
from nbgrader.nbgraderformat import ValidationError
from nbgrader.preprocessors import SaveCells
from traitlets.config import Config, PyFileConfigLoader
from traitlets.utils.importstring import import_item

from autograder.errors import UserError
from autograder.grading.nbgrader_plugins import configure
from autograder.integrations.nbgrader.generate_command import MarkForClass
from autograder.integrations.nbgrader.release import for_class

CONFIG_FILE = "nbgrader_config.py"


class Generated(NamedTuple):
    released: NotebookNode
    marked: NotebookNode  # as the gradebook has it: without answers, but with hidden tests


def course_config(folder: Path) -> Config:
    """The settings in the course's nbgrader_config.py, and ours where it has none."""
    config = Config()
    configure(config, folder)
    try:
        config.merge(PyFileConfigLoader(CONFIG_FILE, path=str(folder.resolve())).load_config())
    except Exception as error:
        raise UserError(f"{folder / CONFIG_FILE} cannot be read: {error!r}") from None
    return config


class Generator:
    def __init__(self, folder: Path) -> None:
        self._folder, config = folder.resolve(), course_config(folder)
        named = config.GenerateAssignment.preprocessors
        classes = [import_item(each) if isinstance(each, str) else each for each in named]
        classes = [each for each in classes if each is not MarkForClass]
        self._steps = [each(config=config, log=logging.getLogger(__name__)) for each in classes]
        self._ignored = CourseDirectory(config=config).ignore

    def generate(self, stem: str, source: NotebookNode) -> Generated:
        notebook = marked = deepcopy(source)
        resources = {"nbgrader": {"assignment": stem, "notebook": stem}}
        try:
            with contextlib.chdir(self._folder):  # where a header or a footer is looked for
                for step in self._steps:
                    if isinstance(step, SaveCells):
                        marked = deepcopy(notebook)
                    else:
                        notebook, _ = step.preprocess(notebook, resources)
        except (RuntimeError, ValueError, ValidationError) as error:
            cause = " ".join(str(error.__context__ or error).split())
            raise UserError(f"nbgrader cannot release {stem}: {cause}") from None
        return Generated(for_class(stem, notebook), marked)

    def other_files(self, stem: str) -> list[Path]:
        """What lies beside a lesson, such as data. Another notebook there may hold answers."""
        source, ignored = self._folder / "source" / stem, [*self._ignored, "*.ipynb", ".*"]
        names = (path.relative_to(source) for path in sorted(source.rglob("*")) if path.is_file())
        return [n for n in names if not any(fnmatch(p, i) for p in n.parts for i in ignored)]
