"""Checks that name the mistake, and grading for a whole class.

The learner's names load on first use, so that the command line starts without torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from autograder.checking.class_checks import load_checks
    from autograder.checking.drills import drill
    from autograder.checking.explaining.explanation import example
    from autograder.checking.hints import hint
    from autograder.checking.individual import problem, read_back, use_id
    from autograder.checking.session import check, mine
    from autograder.spec.exercise import CodeExercise, Criterion, Hints, Mistake, OffLimits
    from autograder.workspace.notebook_progress import progress
    from autograder.workspace.solutions import solution
    from autograder.workspace.take_away.writing import take_away

__all__ = ["check", "drill", "example", "hint", "load_checks", "mine", "progress", "solution"]
__all__ += ["problem", "read_back", "use_id"]  # in a notebook with individual problems
__all__ += ["take_away"]
__all__ += ["CodeExercise", "Criterion", "Hints", "Mistake", "OffLimits"]  # for an author

_MODULES = {
    "check": "checking.session",
    "drill": "checking.drills",
    "example": "checking.explaining.explanation",
    "hint": "checking.hints",
    "mine": "checking.session",
    "progress": "workspace.notebook_progress",
    "solution": "workspace.solutions",
    "take_away": "workspace.take_away.writing",
    "load_checks": "checking.class_checks",
    **dict.fromkeys(["problem", "read_back", "use_id"], "checking.individual"),
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'autograder' has no attribute {name!r}")
    return getattr(import_module(f"autograder.{_MODULES.get(name, 'spec.exercise')}"), name)
