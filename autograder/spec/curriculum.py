"""The content that the engine is handed. Nothing here loads torch until a lesson is asked for."""

from __future__ import annotations

import os
import pkgutil
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, lru_cache
from importlib import import_module
from importlib.util import find_spec
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from autograder.notebook import bugs_id, find_lesson, quiz_of

if TYPE_CHECKING:
    from autograder.spec.lesson import Exercise, Lesson

# The import path of a package that exports CURRICULUM. Kernels inherit it from their parent.
CURRICULUM_VARIABLE = "TRANSFORMER_COURSE_CURRICULUM"
_BUILT_IN = "autograder.exercises"


@dataclass(frozen=True, eq=False)
class Curriculum:
    """A package with a subpackage for each lesson, named `l` and the lesson's stem."""

    name: str  # of the distribution that installs it
    package: str
    reference_packages: tuple[str, ...]  # where the model answers are written
    root: Path  # holds notebooks/ and solutions/
    # The stem at which the course proper begins. Lessons before it are optional preparation.
    first_core: str = ""
    # Has, under the same names, the references' helpers that would need a package besides torch.
    portable_module: str = ""
    # As `module:function`, what returns the device that the lessons compute on. Else the CPU.
    device_chooser: str = ""
    # In a learner's kernel: the instructor's own exercises that the notebook has loaded, by id.
    added: dict[str, Exercise] = field(default_factory=dict, repr=False)

    @property
    def notebooks(self) -> Path:
        return self.root / "notebooks"

    @property
    def solutions(self) -> Path:
        return self.root / "solutions"

    @cached_property
    def stems(self) -> list[str]:
        """The lessons' names, in order."""
        modules = pkgutil.iter_modules(import_module(self.package).__path__)
        return sorted(each.name[1:] for each in modules if re.match(r"l\d\d_", each.name))

    @cached_property
    def core_stems(self) -> list[str]:
        """The lessons from the first core one on. Wherever one is the default, it is the first."""
        return [stem for stem in self.stems if not self.is_preparation(stem)]

    def is_preparation(self, stem: str) -> bool:
        """Whether this is an optional lesson before the course proper, which none builds on."""
        return stem < self.first_core and stem in self.stems

    @cached_property
    def code_folders(self) -> tuple[Path, ...]:
        """The engine's, the exercises' and the references': all that decides a result."""
        names = {name.partition(".")[0] for name in (__name__, self.package)}
        specs = map(find_spec, sorted(names | set(self.reference_packages)))
        return tuple(Path(spec.origin).parent for spec in specs if spec and spec.origin)

    def lesson(self, name: str) -> Lesson:
        """The lesson with this stem or number. Its package loads when it is first needed."""
        found: Lesson = import_module(f"{self.package}.l{find_lesson(name, self.stems)}").LESSON
        return found

    def lessons(self) -> Iterator[Lesson]:
        return map(self.lesson, self.stems)

    def exercises(self) -> Iterator[Exercise]:
        usual = (exercise for each in self.lessons() for exercise in each.exercises)
        return chain(self.added.values(), usual)

    def find(self, exercise_id: object) -> Exercise | None:
        """A lesson's exercise, its bugs to find, or either under its id in a quiz."""
        name = exercise_id if isinstance(exercise_id, str) else ""
        if quiz := quiz_of(name):
            return _for_quiz(self.find(name.removeprefix(f"{quiz}_")), name) or self.added.get(name)
        if stem := next((each for each in self.stems if bugs_id(each) == name), None):
            from autograder.spec.bugs import bug_hunt  # which loads torch

            return bug_hunt(self.lesson(stem))
        return self.added.get(name) or _in_a_lesson(self, name)

    def lesson_of(self, exercise: Exercise) -> Lesson:
        return next(each for each in self.lessons() if exercise in each.exercises)

    def earlier_references(self, exercise: Exercise) -> dict[str, object]:
        """The building blocks that come before an exercise, in the course's order."""
        return _earlier_references(self, exercise)


def _stems_around(curriculum: Curriculum, exercise_id: object) -> list[str]:
    """The core lessons, or the preparatory one that has a module named after this exercise.

    Nothing is loaded to tell, so neither kind slows a first check in the other.
    """
    module = str(exercise_id).replace("_", "").lower()
    preparation = filter(curriculum.is_preparation, curriculum.stems)
    own = [stem for stem in preparation if module in _module_names(curriculum.package, stem)]
    return own or curriculum.core_stems


@lru_cache(maxsize=512)
def _in_a_lesson(curriculum: Curriculum, name: str) -> Exercise | None:
    lessons = map(curriculum.lesson, _stems_around(curriculum, name))
    return next((each for lesson in lessons for each in lesson.exercises if each.id == name), None)


@cache
def _module_names(package: str, stem: str) -> set[str]:
    folders = [str(Path(each, f"l{stem}")) for each in import_module(package).__path__]
    return {module.name.replace("_", "") for module in pkgutil.iter_modules(folders)}


@cache
def _for_quiz(exercise: Exercise | None, name: str) -> Exercise | None:
    from autograder.spec.paper import PaperExercise  # which loads torch

    if not isinstance(exercise, PaperExercise) or not exercise.vary:
        return None
    return replace(exercise, id=name, hints=None, help={})


@cache
def _earlier_references(curriculum: Curriculum, exercise: Exercise) -> dict[str, object]:
    if getattr(exercise, "is_unaided", False):
        return {}
    references = {}
    lessons = map(curriculum.lesson, _stems_around(curriculum, exercise.id))
    if seal := exercise.seal:  # a private answer stands in for nothing, and may use any of these
        lessons = map(curriculum.lesson, {seal.lesson}.intersection(curriculum.stems))
    for earlier in (each for lesson in lessons for each in lesson.exercises):
        if earlier is exercise:
            break
        if hasattr(earlier, "reference"):
            references[earlier.id] = earlier.reference
    return references


def use_curriculum(package: str) -> None:
    """Hand a curriculum to this process, and to the kernels that it starts."""
    os.environ[CURRICULUM_VARIABLE] = package


def curriculum() -> Curriculum:
    """The curriculum that this process was handed, or else the built-in one."""
    found: Curriculum = import_module(os.environ.get(CURRICULUM_VARIABLE) or _BUILT_IN).CURRICULUM
    return found
