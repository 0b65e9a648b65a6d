"""Running an instructor's Python file, and finding the exercises in it."""

import math
import re
import tokenize
import traceback
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from autograder.errors import UserError
from autograder.spec.exercise import CodeExercise, Criterion, Mistake
from autograder.spec.paper import PaperExercise
from autograder.spec.unsealing import run_as_module


@dataclass(frozen=True)
class OwnExercise:
    """An exercise with its reference, and the file that it is written in."""

    exercise: CodeExercise
    path: Path
    source: str
    names: dict[str, Any]  # the file's globals

    def refuse(self, cause: str) -> UserError:
        return UserError(f"{self.path}, `{self.exercise.id}`: {cause}")


def _run(path: Path) -> tuple[str, dict[str, Any]]:
    try:
        with tokenize.open(path) as file:
            source = file.read()
        return source, vars(run_as_module(source, str(path)))
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        line = lines[-1] if lines else getattr(error, "lineno", None)
        cause = traceback.format_exception_only(error)[-1].strip()
        if isinstance(error, ModuleNotFoundError) and (path.parent / f"{error.name}.py").exists():
            cause += ". Each file in this folder must stand alone."
        raise UserError(f"{path}{f', line {line}' if line else ''}: {cause}") from None


def _several(given: Any, kind: type, path: Path) -> tuple[Any, ...]:
    """One alone will do, as when a tuple's comma was left out."""
    items = tuple(given) if isinstance(given, list | tuple) else (given,)
    if wrong := [each for each in items if not isinstance(each, kind)]:
        raise UserError(f"{path}: {wrong[0]!r} stands where a {kind.__name__}(...) should.")
    return items


def _checked(given: CodeExercise, path: Path, source: str, names: dict[str, Any]) -> OwnExercise:
    reference, name = given.reference, getattr(given.reference, "__name__", "")
    if names.get(name) is not reference or reference.__module__ != names["__name__"]:
        raise UserError(
            f"{path}: `reference` must be a `def` or a `class` at this file's top level."
        )
    criteria = _several(given.criteria, Criterion, path)
    exercise = replace(given, criteria=criteria, mistakes=_several(given.mistakes, Mistake, path))
    own = OwnExercise(exercise, path, source, names)
    if not re.fullmatch(r"[A-Za-z0-9_]{1,58}", name):
        raise own.refuse("nbgrader needs a name of up to 58 ASCII letters, digits and underscores.")
    if len({each.name for each in criteria}) < max(1, len(criteria)):
        raise own.refuse("it needs one criterion or more, each with a name of its own.")
    for each in criteria:
        if not isinstance(each.points, int | float) or not 0 < each.points < math.inf:
            raise own.refuse(f"the points of {each.name!r} should be a number above 0.")
    return own


def exercises_in(path: Path) -> Iterator[OwnExercise]:
    """Each exercise that the file gives a name to, such as `EXERCISE`."""
    source, names = _run(path)
    if any(isinstance(value, PaperExercise) for value in names.values()):
        raise UserError(
            f"{path}: a paper exercise is marked by its working, which could not stay private. "
            "Ask for a function, or set a written question."
        )
    found = dict.fromkeys(value for value in names.values() if isinstance(value, CodeExercise))
    if not found:
        raise UserError(f"{path} has no exercise. End it with `EXERCISE = CodeExercise(...)`.")
    return (_checked(each, path, source, names) for each in found)
