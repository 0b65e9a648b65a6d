"""What one notebook sets."""

import pkgutil
from dataclasses import dataclass
from importlib import import_module

from autograder.spec.exercise import CodeExercise
from autograder.spec.paper import Drill, PaperExercise

# Written by `build` from the lesson's text, which a wheel does not have.
ORDER_MODULE = "order"

Exercise = CodeExercise | PaperExercise


@dataclass(frozen=True, eq=False)
class Lesson:
    """The exercises of one notebook, in the order of its text."""

    stem: str
    exercises: tuple[Exercise, ...]
    drills: tuple[Drill, ...] = ()


def lesson_in(package: str) -> Lesson:
    """The lesson made of each `EXERCISE` and `DRILL` that a module of this package exports.

    An exercise that has not yet been built into the notebook comes last.
    """
    modules = {
        each.name: vars(import_module(f"{package}.{each.name}"))
        for each in pkgutil.iter_modules(import_module(package).__path__)
    }
    order = modules.get(ORDER_MODULE, {}).get("ORDER", ())
    exercises = [names["EXERCISE"] for names in modules.values() if "EXERCISE" in names]
    exercises.sort(key=lambda each: order.index(each.id) if each.id in order else len(order))
    drills = tuple(names["DRILL"] for names in modules.values() if "DRILL" in names)
    return Lesson(package.rpartition(".")[2].removeprefix("l"), tuple(exercises), drills)
