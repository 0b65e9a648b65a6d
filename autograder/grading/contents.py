"""What `refresh` last put in a course folder. Nothing here loads torch."""

from dataclasses import dataclass, field
from pathlib import Path

from autograder.errors import UserError
from autograder.storage import load

CONTENTS_FILE = "contents.json"
OWN_FOLDER = "own"  # the instructor's exercises and lesson text
# Exists only while a refresh moves its files into place, or if it was killed then.
UNFINISHED_FILE = ".refresh-unfinished"


@dataclass(frozen=True)
class Contents:
    """Stored: add fields with defaults, and never rename one."""

    offered: tuple[str, ...] = ()  # the curriculum's lessons, whether the course took them or not
    takes_new_lessons: bool = True
    own_notebooks: tuple[str, ...] = ()
    adopted: tuple[str, ...] = ()  # those of them that were made in source/, and not from text
    places: dict[str, str] = field(default_factory=dict)  # the marked cell before each own text
    # By lesson and id: the instructor's exercises, with their hidden inputs and model answers.
    seals: dict[str, dict[str, str]] = field(default_factory=dict)
    withholds_answers: bool = False  # until a lesson is released, as every new course does
    released: tuple[str, ...] = ()
    individual: tuple[str, ...] = ()  # the lessons whose problems are each learner's own
    quizzes: dict[str, tuple[str, ...]] = field(default_factory=dict)  # each one's exercises


def read_contents(folder: Path) -> Contents:
    """A course that was never refreshed has no such file, and nothing of its own."""
    path = folder / CONTENTS_FILE
    return load(path, Contents) if path.exists() else Contents()


def source_path(folder: Path, stem: str) -> Path:
    return folder / "source" / stem / f"{stem}.ipynb"


def run_refresh(folder: Path) -> str:
    """The advice that ends an error."""
    return f'Run: transformer-course refresh "{folder}"'


def require_finished(folder: Path) -> None:
    if (folder / UNFINISHED_FILE).exists():
        raise UserError(f"A refresh of this course did not finish. {run_refresh(folder)}")
