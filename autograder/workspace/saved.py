"""What a learner's saved notebooks hold, as far as a kernel can find them."""

import ast
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from autograder.checking import journal
from autograder.checking.probe import read_lines
from autograder.errors import UserError
from autograder.masters import Master, handed_masters
from autograder.repair import read_work
from autograder.repair.outline import recognise, squash
from autograder.repair.saved_checks import saved_checks
from autograder.repair.saved_notebook import Notebook, load_notebook, typed_cells
from autograder.source.record import Record
from autograder.spec.curriculum import curriculum
from autograder.spec.paper import PaperExercise
from autograder.work import Work

# Colab's machine holds no notebook. It saves them here, with or without a suffix.
COLAB_FOLDER = Path("/content/drive/MyDrive/Colab Notebooks")
MOUNT_DRIVE = '`from google.colab import drive; drive.mount("/content/drive")`'
_MOST_FROM_DRIVE = 40  # the last saved, since each is fetched over the network


@dataclass(frozen=True)
class Saved:
    """One notebook. `checks` has only those that are of the answers that it holds."""

    path: Path
    work: Work
    checks: dict[str, Record]


def needs_drive() -> bool:
    return "google.colab" in sys.modules and not COLAB_FOLDER.is_dir()


def _candidates(masters: Mapping[str, Master]) -> Iterator[Path]:
    """The notebooks that this kernel may be running, the likeliest first."""
    if path := journal.open_notebook():
        yield path
        return
    if "google.colab" in sys.modules:
        yield from _in_folder(COLAB_FOLDER, masters)
    elif folder := journal.own_folder():
        yield from _in_folder(folder, masters)


def _in_folder(folder: Path, masters: Mapping[str, Master]) -> list[Path]:
    if folder == COLAB_FOLDER:
        return _last_saved_first(folder, "*")[:_MOST_FROM_DRIVE]
    fetched = [path for stem in masters for path in _last_saved_first(folder / stem, "*.ipynb")]
    paths = _last_saved_first(folder, "*.ipynb") + fetched  # nbgrader gives each lesson a folder
    return sorted(paths, key=lambda path: path.stem not in masters)


def _last_saved_first(folder: Path, pattern: str) -> list[Path]:
    return sorted(filter(Path.is_file, folder.glob(pattern)), key=lambda p: -p.stat().st_mtime)


def _may_be_same(exercise: PaperExercise, record: Record, work: Work) -> bool:
    """A record has the lines' values. What was typed as arithmetic cannot be compared unrun."""
    with suppress(ValueError, SyntaxError, TypeError, LookupError):
        sources = record.statements[0][1], work.answers[exercise.id]
        answers = (ast.literal_eval(source.partition("=")[2].strip()) for source in sources)
        checked, typed = (read_lines(exercise.problem, answer) for answer in answers)
        return checked == typed
    return True


def _checks(path: Path, notebook: Notebook, work: Work) -> dict[str, Record]:
    code = squash("".join(cell.source for cell in typed_cells(notebook) if cell.type == "code"))

    def is_held(record: Record) -> bool:
        if isinstance(exercise := curriculum().find(record.exercise), PaperExercise):
            return exercise.id in work.started and _may_be_same(exercise, record, work)
        return all(squash(text) in code for _, text in record.statements)

    shown = (each.record for checks in saved_checks(notebook).values() for each in checks[::-1])
    found = {record.exercise: record for record in shown if record and is_held(record)}
    saved_at = path.stat().st_mtime
    for name, entry in journal.entries(path).items():
        if entry.time > saved_at or is_held(entry.record):
            found[name] = entry.record
    return found


def saved_lessons() -> dict[str, Saved]:
    """By lesson: this kernel's notebook or, if that cannot be told, those of its folder."""
    return _first_of_each_lesson(_candidates(handed_masters()))


def saved_in(folder: Path) -> dict[str, Saved]:
    """By lesson: the notebook with the lesson's own name or, failing that, the last saved."""
    return _first_of_each_lesson(_in_folder(folder, handed_masters()))


def _first_of_each_lesson(paths: Iterable[Path]) -> dict[str, Saved]:
    masters, found = handed_masters(), {}
    for path in paths:
        with suppress(OSError, UserError):
            notebook = load_notebook(path)
            if (stem := recognise(notebook, masters, path.name)) and stem not in found:
                work = read_work(notebook, masters, stem)
                found[stem] = Saved(path, work, _checks(path, notebook, work))
    return found
