"""The vocabulary in which a lesson describes its code exercises."""

import inspect
import linecache
import math
import sys
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, Self

import torch

from autograder.spec.edits import (
    EditError,
    Edits,
    Everywhere,
    Replacement,
    overlap,
    replaced,
    replacements,
)
from autograder.spec.local_names import with_local_names
from autograder.spec.seal import Seal
from autograder.spec.trial import Trial
from autograder.spec.wording import Wording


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
    difficulty: Literal["Easy", "Medium", "Hard"] | None = None
    minutes: int | None = None
    hints: Hints | None = None
    help: Mapping[str, str] = field(default_factory=dict)
    # Set by `unseal` alone. The reference is then a stub, and what it recorded is in here.
    seal: Seal | None = field(default=None, repr=False)


@dataclass(frozen=True, eq=False)
class Criterion:
    """One thing that an answer earns points for. The trial gets the answer and records it."""

    name: str
    points: float
    trial: Callable[[Any, Trial], None]


@dataclass(frozen=True, eq=False)
class Mistake(Wording):
    """A wrong implementation: the reference with `edits` made in it, or else `code`.

    `code` is a function or class of any name, which uses only what a learner's answer could.
    """

    edits: Edits = field(default_factory=dict[str, str])
    code: Any = None

    def __post_init__(self) -> None:
        if bool(self.edits) == (self.code is not None):
            raise ValueError(f"The mistake {self.id!r} needs either edits or code.")

    @classmethod
    def of(cls, wording: Wording, edits: Edits | None = None, code: Any = None) -> Self:
        """A mistake in wording that others share."""
        return cls(wording.id, wording.headline, wording.nudge, edits or {}, code)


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
    mistakes: tuple[Mistake, ...] = ()
    # What the edits call the reference's local variables, in order, whatever their names are now.
    local_names: str = ""
    off_limits: OffLimits = OffLimits()
    may_change_inputs: bool = False
    # Judged only from outside: no reference stands in for a helper that has an earlier exercise's
    # name, and no report points into the code.
    is_unaided: bool = False
    # On a GPU, a module is "moved" once built, or "built_there" from what it is given. With
    # "cpu", the answer is promised that its inputs are never there.
    placement: Literal["moved", "built_there", "cpu"] = "moved"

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

    def source_with(self, *mistakes: Mistake) -> str:
        """The model answer with a known mistake made in it, or several that `can_combine`."""
        if len(mistakes) == 1 and (code := mistakes[0].code) is not None:
            source = textwrap.dedent(inspect.getsource(code))
            return replaced(source, replacements(source, {Everywhere(code.__name__): self.id}))
        if not self.can_combine(*mistakes):
            names = " and ".join(mistake.id for mistake in mistakes)
            raise EditError(f"{self.id}, {names}: two changes fall on the same code")
        return replaced(self.editable_source, self._replacements(mistakes))

    def can_combine(self, *mistakes: Mistake) -> bool:
        """Whether these are all edits, and no two change the same code in different ways."""
        return all(each.edits for each in mistakes) and not overlap(self._replacements(mistakes))

    def _replacements(self, mistakes: tuple[Mistake, ...]) -> list[Replacement]:
        for mistake in mistakes:
            if mistake not in self._located:
                try:
                    self._located[mistake] = [*replacements(self.editable_source, mistake.edits)]
                except EditError as error:
                    raise EditError(f"{self.id}, {mistake.id}: {error}") from None
        return [change for mistake in mistakes for change in self._located[mistake]]

    @cached_property
    def _located(self) -> dict[Mistake, list[Replacement]]:
        """Each mistake is looked for once, however many pairs it is tried in."""
        return {}

    @cached_property
    def editable_source(self) -> str:
        """The model answer, with the local names that edits and lists of mutants use."""
        names = self.local_names.split()
        return with_local_names(self.source, names) if names else self.source

    def define(self, source: str) -> Any:
        """Run a variant of the model answer among the reference's imports and the usual ones."""
        usual = {"math": math, "torch": torch, "nn": torch.nn, "F": torch.nn.functional}
        namespace = {**usual, **vars(sys.modules[self.reference.__module__]), "__name__": "answer"}
        # Registered as a notebook's cell is, so that a report can quote its lines.
        filename = f"<{self.id} {hash(source)}>"
        linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
        exec(compile(source, filename, "exec"), namespace)
        return namespace[self.id]
