"""Which model answers a class's wheel lets `solution` show."""

from dataclasses import dataclass, field
from pathlib import Path

from autograder.spec.curriculum import curriculum
from autograder.storage import load

ANSWERS_FILE = "answers.json"  # in a class's wheel, beside notebooks/


@dataclass(frozen=True)
class ClassAnswers:
    """Stored: add fields with defaults, and never rename one."""

    are_withheld: bool = False  # those of every lesson that has not been released
    released: tuple[str, ...] = ()
    written: dict[str, dict[str, str]] = field(default_factory=dict)  # by lesson and question


def installed_answers() -> ClassAnswers:
    path: Path = curriculum().root / ANSWERS_FILE
    return load(path, ClassAnswers) if path.exists() else ClassAnswers()
