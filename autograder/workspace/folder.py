"""Bringing a learner's folder up to date without losing anything that they wrote."""

import itertools
import json
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from autograder.errors import UserError
from autograder.notebook import CLASS_EDITION_KEY, METADATA_KEY, grade_id
from autograder.spec.curriculum import curriculum
from autograder.storage import replace_file

PREVIOUS = "previous"


@dataclass(frozen=True)
class Copied:
    notebook: Path


@dataclass(frozen=True)
class Updated:
    notebook: Path
    old_file: Path
    answers: int  # carried over, whether finished or only begun
    other_cells: int  # the learner's own, and the lesson's that they had typed in


@dataclass(frozen=True)
class LeftAlone:
    """An old edition that could not be updated."""

    notebook: Path
    cause: str


def refresh(folder: Path) -> Iterator[Copied | Updated | LeftAlone]:
    """Copy missing lessons and update old ones. Yields what was done to each."""
    folder.mkdir(parents=True, exist_ok=True)
    for lesson in sorted(curriculum().notebooks.glob("*.ipynb")):
        own = folder / lesson.name
        if not own.exists():
            replace_file(own, lesson.read_text(encoding="utf-8"))
            yield Copied(own)
        elif _is_outdated(own, lesson):
            try:
                yield _update(own, lesson)
            except UserError as error:
                yield LeftAlone(own, str(error))


def _edition(path: Path, key: str) -> str | None:
    try:
        notebook = json.loads(path.read_text(encoding="utf-8-sig"))
        return str(notebook["metadata"][METADATA_KEY][key])
    except (ValueError, KeyError, TypeError):
        return None


def _is_outdated(own: Path, lesson: Path) -> bool:
    """Never a file that is not recognisably ours, nor a class's lesson beside the plain one."""
    for_class = _edition(lesson, CLASS_EDITION_KEY)
    if edition := _edition(own, CLASS_EDITION_KEY):
        return for_class not in (None, edition)
    return _edition(own, "edition") not in (None, _edition(lesson, "edition"))


def keep_previous(path: Path) -> Path:
    """Copy a file that is about to be replaced, and return where the copy is."""
    names = (path.parent / PREVIOUS / f"{path.stem}.{n}{path.suffix}" for n in itertools.count(1))
    kept = next(name for name in names if not name.exists())
    kept.parent.mkdir(exist_ok=True)
    shutil.copy2(path, kept)
    return kept


def _update(own: Path, lesson: Path) -> Updated:
    from autograder.repair import carry_over

    new = json.loads(lesson.read_text(encoding="utf-8"))
    merged = carry_over(own, new)
    kept = keep_previous(own)
    replace_file(own, json.dumps(merged, indent=1, ensure_ascii=False) + "\n")
    typed = _differing(merged, new)
    answers = sum(bool(grade_id(cell)) for cell in typed)
    return Updated(own, kept, answers, len(typed) - answers)


def _differing(merged: Any, lesson: Any) -> list[Any]:
    """The cells that are not as the lesson has them."""
    given = {cell["id"]: "".join(cell["source"]) for cell in lesson["cells"]}
    return [cell for cell in merged["cells"] if cell["source"] != given.get(cell["id"])]
