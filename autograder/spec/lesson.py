"""What one notebook sets."""

from dataclasses import dataclass

from autograder.spec.exercise import CodeExercise
from autograder.spec.paper import Drill, PaperExercise

Exercise = CodeExercise | PaperExercise


@dataclass(frozen=True, eq=False)
class Lesson:
    """The exercises of one notebook, in the order of its text."""

    stem: str
    exercises: tuple[Exercise, ...]
    drills: tuple[Drill, ...] = ()
