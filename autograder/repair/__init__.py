"""Finding a learner's work in a notebook, whatever has happened to it."""

from autograder.repair.carry import carry_over
from autograder.repair.rebuild import rebuild
from autograder.repair.saved_notebook import UnreadableNotebook
from autograder.repair.work import read_work

__all__ = ["UnreadableNotebook", "carry_over", "read_work", "rebuild"]
