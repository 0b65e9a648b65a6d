"""Fresh paper problems, as many as the learner wants."""

import random
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from autograder.checking import report
from autograder.checking.display import show, show_markdown
from autograder.checking.judge_paper import judge_lines, stray_lines
from autograder.checking.probe import read_lines
from autograder.checking.result import Result, as_text
from autograder.spec.curriculum import curriculum
from autograder.spec.paper import Drill


class Practice:
    """One problem. Show it, `check` your lines, or read the worked `answer`."""

    def __init__(self, kind: Drill, seed: int) -> None:
        self.kind = kind
        self.seed = seed
        self.problem = kind.make(random.Random(seed))

    def check(self, given: Any = None, /, **lines: Any) -> Result:
        """Check as many lines as you have: `check(scores=[1, 0, 2])`, or a dictionary of them."""
        answer = (
            {**(given or {}), **lines} if given is None or isinstance(given, Mapping) else given
        )
        result = judge_lines(self.kind.id, self.problem, read_lines(self.problem, answer))
        if not isinstance(answer, Mapping) or not result.started:
            first = self.problem.steps[0].name
            result = replace(result, headline=f"Name each line, as in `.check({first}=...)`.")
        result = replace(result, advice=stray_lines(self.problem, answer))
        show(as_text(result), report.as_html(result))
        return result

    def answer(self) -> None:
        """Show every line, with its working."""
        show_markdown(self.problem.worked())

    def __repr__(self) -> str:
        steps = "\n".join(f"- `{step.name}`: {step.prompt}" for step in self.problem.steps)
        arguments = ", ".join(f"{step.name}=..." for step in self.problem.steps)
        return (
            f"**{self.kind.title}** (seed {self.seed})\n\n{self.problem.statement}\n\n{steps}\n\n"
            f"In a new cell, call its `.check({arguments})`, or `.answer()` to see it worked."
        )

    _repr_markdown_ = __repr__


def drill(kind: str | None = None, seed: int | None = None) -> Practice:
    """A new problem of this kind, or the same one again if you give its `seed`.

    With no kind, it is the first drill of the core lessons.
    """
    kinds = []
    for stem in sorted(curriculum().stems, key=curriculum().is_preparation):
        for each in curriculum().lesson(stem).drills:
            if kind in (None, each.id):
                return Practice(
                    each, random.SystemRandom().randrange(10**6) if seed is None else seed
                )
            kinds.append(each.id)
    raise ValueError(f"There is no drill called {kind!r}. Choose from: {', '.join(kinds)}.")
