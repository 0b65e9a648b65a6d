"""Checks that name the mistake, and grading for a whole class.

The learner's names load on first use, so that the command line starts without torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from autograder.checking.drills import drill
    from autograder.checking.explaining.explanation import example
    from autograder.checking.hints import hint, solution
    from autograder.checking.session import check, mine, progress

__all__ = ["check", "drill", "example", "hint", "mine", "progress", "solution"]

_MODULES = {
    "drill": "drills",
    "example": "explaining.explanation",
    "hint": "hints",
    "solution": "hints",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'autograder' has no attribute {name!r}")
    return getattr(import_module(f"autograder.checking.{_MODULES.get(name, 'session')}"), name)
