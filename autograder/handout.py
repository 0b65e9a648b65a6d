"""All that learners get: the released notebooks, the files beside them, and a wheel."""

from collections.abc import Iterable
from pathlib import Path

from autograder.class_answers import ANSWERS_FILE, ClassAnswers
from autograder.distribution import build_wheel
from autograder.errors import UserError
from autograder.storage import as_stored, replace_file

HANDOUT = "handout"
INSTRUCTIONS = "INSTALL.txt"
_INSTRUCTIONS = """\
Install the course from the .whl file in this folder. It is your class's own edition.

ON YOUR OWN MACHINE, with Python 3.11 or later. Open a terminal in this folder:

    python -m venv .venv
    source .venv/bin/activate        (on Windows: .venv\\Scripts\\activate)
    pip install "{wheel}[lab]"
    transformer-course start .

The last line opens JupyterLab here. Next time, run only the second line and the last.

ON COLAB. Upload a notebook, run its first cell, and give it the .whl file.

WHEN YOU ARE GIVEN A NEW .whl FILE, with a corrected lesson or released answers, put it in this
folder, and do not copy notebooks over your own. Run these, and restart any open kernel:

    pip install --force-reinstall --no-deps {wheel}
    transformer-course start .

Your answers are carried over. On Colab, choose Runtime, Disconnect and delete runtime, and
give the first cell the new file.
"""


def write_handout(releases: Iterable[Path], handout: Path, answers: ClassAnswers) -> None:
    """`releases` are the lessons' folders in release/. The handout has their files side by side."""
    files: dict[Path, Path] = {}
    notebooks = []
    for release in releases:
        notebooks.append(release / f"{release.name}.ipynb")
        for path in filter(Path.is_file, sorted(release.rglob("*"))):
            name = path.relative_to(release)
            if (other := files.setdefault(name, path)).read_bytes() != path.read_bytes():
                first = other.parents[len(name.parts) - 1].name
                raise UserError(f"{first} and {release.name} each have a {name}. Rename one.")
    for name, path in files.items():
        replace_file(handout / name, path.read_bytes())
    wheel = build_wheel(handout, notebooks, {ANSWERS_FILE: as_stored(answers)})
    replace_file(handout / INSTRUCTIONS, _INSTRUCTIONS.format(wheel=wheel.name))
