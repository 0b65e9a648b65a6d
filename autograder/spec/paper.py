"""The vocabulary for problems that are worked on paper, a line a step."""

import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from autograder.notebook import CELL_WIDTH
from autograder.spec.exercise import Task
from autograder.spec.wording import Wording

# The lines written so far, by name: NumPy arrays, or strings for choices.
Lines = Mapping[str, Any]
THREE_FIGURES = 0.005


@dataclass(frozen=True, eq=False)
class Slip(Wording):
    """A known wrong way to get one line from the lines above it."""

    work: Callable[[Lines], Any]

    @classmethod
    def of(cls, wording: Wording, work: Callable[[Lines], Any]) -> Self:
        """A slip in wording that others share."""
        return cls(wording.id, wording.headline, wording.nudge, work)


@dataclass(frozen=True, eq=False)
class Step:
    """One line. Integers and words must be exact; other numbers may be rounded."""

    name: str
    prompt: str
    work: Callable[[Lines], Any]
    slips: tuple[Slip, ...] = ()
    points: float = 0.5
    choices: tuple[str, ...] = ()  # for a line that is a word
    tolerance: float = 0.011  # enough for two decimals, rounded or cut off
    working: str | Callable[[Lines], str] = ""  # the sum that gives it, with the numbers in

    def worked(self, lines: Lines) -> list[str]:
        """The rows of its working."""
        return (self.working(lines) if callable(self.working) else self.working).splitlines()

    def is_near(self, line: Any, target: Any, true_line: Any, margin: float = 1) -> bool:
        """Whether `line` would pass for `target`. The true line says if rounding is allowed."""
        if self.choices:
            return bool(line == target)
        if np.shape(line) != np.shape(target):
            return False
        if true_line.dtype.kind != "f":
            return bool(np.array_equal(line, target))
        with np.errstate(invalid="ignore"):  # np.allclose takes five times as long
            allowed = margin * (self.tolerance + THREE_FIGURES * np.abs(target))
            is_close = (np.abs(np.subtract(line, target, dtype=float)) <= allowed) & (
                allowed < np.inf
            )
        return bool((is_close | np.equal(line, target)).all())


@dataclass(frozen=True, eq=False)
class Problem:
    """The givens, in Markdown, and the lines to work out."""

    statement: str
    steps: tuple[Step, ...]
    # For a learner's own problem: a sample of those that other learners get.
    others: Callable[[], tuple["Problem", ...]] = tuple

    @property
    def is_individual(self) -> bool:
        return self.others is not tuple

    def reworded(self, statement: str, **prompts: str) -> Self:
        """The same work under another statement, and with other prompts for the named lines."""
        steps = (replace(step, prompt=prompts.get(step.name, step.prompt)) for step in self.steps)
        return replace(self, statement=statement, steps=tuple(steps))

    def solve(self) -> dict[str, Any]:
        """Every line, unrounded."""
        lines: dict[str, Any] = {}
        for step in self.steps:
            line = step.work(lines)
            lines[step.name] = line if step.choices else np.asarray(line)
        return lines

    def worked(self) -> str:
        """Every line with its working, as a Markdown list."""
        lines, items = self.solve(), []
        for step in self.steps:
            result = f"`{written(lines[step.name])}`"
            working = "".join(f"\n    - {row}" for row in step.worked(lines))
            items.append(f"- `{step.name}`, {step.prompt}: {result}{working}")
        return "\n".join(items)


def written(line: Any) -> str:
    """A line as one would type it, to three decimals."""
    if isinstance(line, str):
        return f'"{line}"'
    numbers = np.asarray(line)
    if numbers.dtype.kind == "f":
        numbers = numbers.round(3) + 0.0  # adding zero turns -0.0 into 0.0
    return str(numbers.tolist()).replace("inf", "math.inf")


def as_typed(line: Any) -> str:
    """A line for quoting or for working: whole numbers have no point, and small ones survive."""
    if isinstance(line, str):
        return f'"{line}"'
    if np.ndim(line):
        return f"[{', '.join(map(as_typed, line))}]"
    number = np.asarray(line).item()
    if not isinstance(number, float):
        return str(number)
    rounded = round(number, 3) if abs(number) >= 0.1 else float(f"{number:.3g}")
    return f"{rounded + 0.0:.15g}".replace("inf", "math.inf")


@dataclass(frozen=True, eq=False, kw_only=True)
class PaperExercise(Task):
    """A fixed problem, answered with a dictionary of lines named `id`."""

    id: str
    problem: Problem
    # Draws the same lines, for the same points, on other numbers. Its prompts hold no number that
    # varies, since one answer cell serves a class, and its statement stands without the lesson.
    vary: Callable[[random.Random], Problem] | None = None

    @property
    def points(self) -> float:
        return float(sum(step.points for step in self.problem.steps))

    @property
    def source(self) -> str:
        """The model answer."""
        return self.filled({name: written(line) for name, line in self.problem.solve().items()})

    def filled(self, lines: Mapping[str, str]) -> str:
        """The answer cell with these lines typed in, and `...` for the others.

        The prompts stand beside their lines if all of them fit, and otherwise above.
        """
        entries = [
            (f'    "{step.name}": {lines.get(step.name, "...")},', f"# {step.prompt}")
            for step in self.problem.steps
        ]
        rows = [f"{entry}  {prompt}" for entry, prompt in entries]
        if any(len(row) > CELL_WIDTH for row in rows):
            rows = [f"    {prompt}\n{entry}" for entry, prompt in entries]
        return "\n".join([f"{self.id} = {{", *rows, "}"])


@dataclass(frozen=True, eq=False)
class Drill:
    """An endless supply of fresh problems of one kind."""

    id: str
    title: str
    make: Callable[[random.Random], Problem]
