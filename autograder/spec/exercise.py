"""The vocabulary in which a lesson describes its code exercises."""

import inspect
import math
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import torch

from autograder.spec.trial import Trial


@dataclass(frozen=True)
class Hints:
    """Three steps of help, in Markdown. None of them is the code."""

    idea: str
    formula: str
    outline: str


@dataclass(frozen=True, eq=False, kw_only=True)
class Task:
    """What every exercise has. `help` maps a symptom to its folded advice, in Markdown."""

    title: str
    difficulty: Literal["Easy", "Medium", "Hard"]
    minutes: int
    hints: Hints
    help: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Criterion:
    """One thing that an answer earns points for. The trial gets the answer and records it."""

    name: str
    points: float
    trial: Callable[[Any, Trial], None]


@dataclass(frozen=True, eq=False)
class Mistake:
    """A small wrong implementation: the reference with each key of `edits` replaced."""

    id: str
    headline: str
    nudge: str
    edits: Mapping[str, str]


@dataclass(frozen=True)
class OffLimits:
    """What would do the exercise for the learner, besides its own reference."""

    words: str = ""  # for the lesson's text, in Markdown
    operations: tuple[str, ...] = ()  # names of torch functions and tensor methods
    code: tuple[Any, ...] = ()  # classes and functions that are written in Python


@dataclass(frozen=True, eq=False, kw_only=True)
class CodeExercise(Task):
    """A function or class to write. Its id is the reference's name."""

    reference: Any
    criteria: tuple[Criterion, ...]
    mistakes: tuple[Mistake, ...]
    off_limits: OffLimits = OffLimits()
    may_change_inputs: bool = False

    @property
    def id(self) -> str:
        return str(self.reference.__name__)

    @property
    def package(self) -> str:
        """The top-level package that the reference is written in."""
        return str(self.reference.__module__).partition(".")[0]

    @property
    def points(self) -> float:
        return float(sum(criterion.points for criterion in self.criteria))

    @cached_property
    def source(self) -> str:
        """The model answer, as its module has it."""
        return inspect.getsource(self.reference)

    def source_with(self, mistake: Mistake) -> str:
        """The model answer with a known mistake made in it."""
        source = self.source
        for right, wrong in mistake.edits.items():
            if right not in source:
                raise ValueError(f"{self.id}, {mistake.id}: the reference has no {right!r}")
            source = source.replace(right, wrong)
        return source

    def define(self, source: str) -> Any:
        """Run a variant of the model answer among the reference's imports and the usual ones."""
        usual = {"math": math, "torch": torch, "nn": torch.nn, "F": torch.nn.functional}
        namespace = {**usual, **vars(sys.modules[self.reference.__module__]), "__name__": "answer"}
        exec(compile(source, f"<{self.id}>", "exec"), namespace)
        return namespace[self.id]
