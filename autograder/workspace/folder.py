"""Bringing a learner's folder up to date without losing anything that they wrote."""

import itertools
import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from autograder.notebook import METADATA_KEY
from autograder.spec.curriculum import curriculum

PREVIOUS = "previous"


def refresh(folder: Path) -> Iterator[tuple[Path, Path | None]]:
    """Copy missing lessons and update old ones. Yields each, and where an old one was kept."""
    folder.mkdir(parents=True, exist_ok=True)
    for lesson in sorted(curriculum().notebooks.glob("*.ipynb")):
        own = folder / lesson.name
        if not own.exists():
            _write(own, lesson.read_text(encoding="utf-8"))
            yield own, None
        elif _edition(own) not in (None, _edition(lesson)):
            yield own, _update(own, lesson)


def _edition(path: Path) -> str | None:
    """None for a file that is not recognisably ours, which is then left alone."""
    try:
        notebook = json.loads(path.read_text(encoding="utf-8-sig"))
        return str(notebook["metadata"][METADATA_KEY]["edition"])
    except (ValueError, KeyError, TypeError):
        return None


def _update(own: Path, lesson: Path) -> Path:
    from autograder.repair import carry_over

    old, new = (json.loads(path.read_text(encoding="utf-8-sig")) for path in (own, lesson))
    merged = carry_over(old, new)
    names = (own.parent / PREVIOUS / f"{own.stem}.{n}.ipynb" for n in itertools.count(1))
    kept = next(name for name in names if not name.exists())
    kept.parent.mkdir(exist_ok=True)
    shutil.copy2(own, kept)
    _write(own, json.dumps(merged, indent=1, ensure_ascii=False) + "\n")
    return kept


def _write(path: Path, text: str) -> None:
    # In two steps, so that an interruption leaves no half-written notebook.
    partial = path.with_name(f".{path.name}.partial")
    partial.write_text(text, encoding="utf-8", newline="\n")
    partial.replace(path)
