"""How different, and how alike in difficulty, a class's individual problems are.

Run from the repository's root: python -m benchmarks.variants
"""

import time
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from autograder.checking.judge_paper import judge_lines
from autograder.checking.probe import read_lines
from autograder.checking.result import Result
from autograder.spec.bugs import bug_hunt
from autograder.spec.curriculum import curriculum
from autograder.spec.paper import PaperExercise, Problem
from autograder.spec.variants import variant

CLASS_SIZE = 250


@dataclass(frozen=True)
class Figures:
    twins: int  # learners who have the same problem as someone else
    copied: float  # the share of the points that a neighbour's right answers earn
    charged_once: float  # the share of slips, carried forward, that cost only their own line
    miscounted_once: float  # the same, for a first line with one entry miscounted
    digits: tuple[float, float]  # that a learner writes: the 5th and the 95th percentile


def individual_exercises() -> list[PaperExercise]:
    exercises = [*curriculum().exercises(), *map(bug_hunt, curriculum().lessons())]
    return [each for each in exercises if isinstance(each, PaperExercise) and each.vary]


def marked(problem: Problem, lines: dict[str, Any]) -> Result:
    return judge_lines("", problem, read_lines(problem, lines))


def carried(problem: Problem, name: str, work: Any) -> dict[str, Any]:
    """The lines of someone who works one of them another way, and carries it forward."""
    lines: dict[str, Any] = {}
    with np.errstate(all="ignore"):
        for step in problem.steps:
            line = (work if step.name == name else step.work)(lines)
            lines[step.name] = line if step.choices else np.asarray(line)
    return lines


def _miscounted(problem: Problem) -> bool:
    first = problem.steps[0]
    if first.choices:
        return True
    line = problem.solve()[first.name].copy()
    line.flat[0] += 1 if line.dtype.kind != "f" else 0.3 * abs(line.flat[0]) + 0.1
    result = marked(problem, carried(problem, first.name, lambda _: line))
    return result.score == result.max_score - first.points


def _digits(problem: Problem) -> int:
    lines = (line for line in problem.solve().values() if not isinstance(line, str))
    numbers = (number for line in lines for number in line.ravel())
    return sum(len(f"{abs(n):.2f}".replace(".", "").strip("0")) for n in numbers)


def measure(exercise: PaperExercise, size: int = CLASS_SIZE) -> Figures:
    problems = [variant(exercise, f"course s{1000 + n}").problem for n in range(size)]
    counts = Counter(each.statement for each in problems)
    pairs = zip(problems, [*problems[1:], problems[0]], strict=True)
    copied = np.mean([marked(own, other.solve()).score for own, other in pairs])
    once = [
        marked(each, carried(each, step.name, slip.work)).score == exercise.points - step.points
        for each in problems[: size // 10]
        for step in each.steps
        for slip in step.slips
    ]
    low, high = np.percentile(list(map(_digits, problems)), [5, 95])
    twins = sum(count for count in counts.values() if count > 1)
    miscounted = np.mean(list(map(_miscounted, problems[: size // 10])))
    shares = copied / exercise.points, np.mean(once or [True]), miscounted
    return Figures(twins, float(shares[0]), float(shares[1]), float(shares[2]), (low, high))


def main() -> None:
    print(f"{'':28}twins  copying earns  slips charged once  miscounts  digits  ms a problem")
    for exercise in individual_exercises():
        figures, started = measure(exercise), time.process_time()
        for number in range(50):
            variant(exercise, f"timed {number}")
        milliseconds = (time.process_time() - started) * 20
        print(
            f"{exercise.id:28}{figures.twins:5}{figures.copied:15.1%}{figures.charged_once:20.1%}"
            f"{figures.miscounted_once:11.0%}"
            f"{figures.digits[0]:5.0f}-{figures.digits[1]:<3.0f}{milliseconds:13.1f}"
        )


if __name__ == "__main__":
    main()
