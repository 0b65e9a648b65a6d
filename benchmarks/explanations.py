"""How often a report names or locates a mistake that nobody listed, and whether it is true.

python -m benchmarks.explanations {pairs,mutants,fresh,later,blind}
"""

import argparse
import ast
import difflib
import random
import re
import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from itertools import combinations
from typing import Any

import numpy as np
import torch

from autograder.authoring.mutants import mutants
from autograder.authoring.proof import interrupting_endless_loops, verdict
from autograder.checking.explaining.cases import outcome, prepared
from autograder.checking.explaining.explanation import explain, latest_example
from autograder.checking.explaining.shrinking import Example
from autograder.checking.findings import compare
from autograder.checking.kernel_state import standard_state
from autograder.checking.result import Result
from autograder.exercises import CURRICULUM
from autograder.spec.exercise import CodeExercise
from autograder.spec.trial import Note

answers = import_module("tests.answers")
MARK = "# wrong"


@dataclass(frozen=True)
class WrongAnswer:
    exercise: CodeExercise
    source: str
    lines: frozenset[int]  # those at fault
    right: str  # a right answer, to hold the report's example against
    slips: tuple[str, ...] = ()  # the known mistakes that it was made from


def _changed_lines(right: str, wrong: str) -> frozenset[int]:
    """For a line that was removed, the two that were beside it."""
    matcher = difflib.SequenceMatcher(None, right.splitlines(), wrong.splitlines())
    changes = [(a, b) for tag, _, _, a, b in matcher.get_opcodes() if tag != "equal"]
    lines = {n for a, b in changes for n in (range(a + 1, b + 1) if b > a else (a, a + 1))}
    removed = {n for n in lines if wrong.splitlines()[n - 1 :][:1] and _is_pass(wrong, n)}
    return frozenset(lines | {n + step for n in removed for step in (-1, 1)})


def _is_pass(source: str, line: int) -> bool:
    return source.splitlines()[line - 1].strip() == "pass"


def two_slips(exercise: CodeExercise, rng: random.Random) -> Iterator[WrongAnswer]:
    """The reference with two known mistakes in it."""
    pairs = [p for p in combinations(exercise.mistakes, 2) if p[0].id != p[1].id]
    for pair in rng.sample(pairs, len(pairs)):
        if exercise.can_combine(*pair):
            source, slips = exercise.source_with(*pair), (pair[0].id, pair[1].id)
            lines = _changed_lines(exercise.editable_source, source)
            yield WrongAnswer(exercise, source, lines, exercise.source, slips)


def mutated(exercise: CodeExercise, rng: random.Random) -> Iterator[WrongAnswer]:
    """Mechanical changes to right answers that are written otherwise than the reference."""
    rights = [ast.unparse(ast.parse(source)) for source in answers.right_answers(exercise)]
    made = [(right, mutant.source) for right in rights for mutant in mutants(right)]
    for right, source in rng.sample(made, len(made)):
        yield WrongAnswer(exercise, source, _changed_lines(right, source), right)


def written(module: str, exercise: CodeExercise, _: random.Random) -> Iterator[WrongAnswer]:
    """Model-written answers in a beginner's manner, with a comment on each line at fault."""
    for text in import_module(f"tests.answers.{module}").WRONG.get(exercise.id, ()):
        lines = text.strip().splitlines()
        marked = frozenset(n for n, line in enumerate(lines, start=1) if line.endswith(MARK))
        source = "\n".join(line.removesuffix(MARK).rstrip() for line in lines)
        yield WrongAnswer(exercise, source, marked, exercise.source)


def reported(wrong: WrongAnswer) -> tuple[Result, Any, float] | None:
    """The report, the answer and the seconds of explaining; None if it is not simply wrong."""
    try:
        answer = wrong.exercise.define(wrong.source)
    except Exception:
        return None
    with interrupting_endless_loops():
        result = verdict(wrong.exercise, answer)
    if result.passed or "TimeoutError" in str(result):
        return None
    start = time.process_time()
    result = explain(wrong.exercise, answer, result, 0)
    return result, answer, time.process_time() - start


def standing(wrong: WrongAnswer, result: Result) -> str:
    if result.mistake in {mistake.id for mistake in wrong.exercise.mistakes}:
        return "named"
    if result.mistake == "misnamed_submodule" and wrong.lines and "In that place" in str(result):
        return "no line"  # it is told of its names, and not of the slip
    if result.mistake in ("missing_super_init", "wrong_signature", "misnamed_submodule"):
        return "named"  # these say all that is wrong, and point at no line
    raised_at = re.findall(r"^At line (\d+)", "\n".join(result.evidence), re.MULTILINE)
    line = result.line or (int(raised_at[0]) if raised_at else None)
    if line in wrong.lines:
        return "located"
    if line is None and result.mistake:  # such as a missing `return`
        return "named"
    return "another line" if line else "no line"


def false_statements(wrong: WrongAnswer, answer: Any, result: Result) -> Iterator[str]:
    """What can be refuted by running code. Only a reader can refute the wording of a headline."""
    exercise = wrong.exercise
    if result.is_accounted_for:
        mistake = next(m for m in exercise.mistakes if m.headline == result.headline)
        known = exercise.define(exercise.source_with(mistake))
        if all(
            verdict(exercise, answer, s).mistake != verdict(exercise, known, s).mistake
            for s in (1, 2)
        ):
            yield "the name does not hold on other inputs"
    elif wrong.slips and result.mistake in {m.id for m in exercise.mistakes} - {*wrong.slips}:
        yield "it names a mistake that was not made"
    if result.example and (shown := latest_example(exercise.id)):
        with standard_state():
            right, theirs = (
                outcome(each, shown.case, "gradient" in shown.part, shown.weights)[0]
                for each in (exercise.define(wrong.right), answer)
            )
        for name in re.findall(r"`(\w+)` is never called", str(result)):
            if _is_called(answer, shown, name):
                yield f"`{name}` is called"
        due = right.get(shown.part)
        if due is None or compare(shown.part, due, shown.expected, Note("value", tolerance=0.01)):
            yield "a right answer does not give what the example expects"
        got = theirs.get("raises" if shown.raises else shown.part)
        if got is None or compare(shown.part, got, shown.theirs, Note("value")):
            yield "the answer does not give what the example shows"


def _is_called(answer: Any, shown: Example, name: str) -> bool:
    layer, arguments = prepared(answer, shown.case, shown.weights)
    calls: list[object] = []
    layer.get_submodule(name).register_forward_hook(lambda *call: calls.append(call))
    with suppress(Exception):
        getattr(layer, shown.case.calls[-1].method)(*arguments)
    return bool(calls)


def numbers_in_example(exercise: CodeExercise) -> int:
    shown = latest_example(exercise.id)
    values = [value for _, value in shown.case.values()] if shown else []
    return sum(int(np.prod(v.shape)) if isinstance(v, torch.Tensor) else 1 for v in values)


KINDS: dict[str, Callable[[CodeExercise, random.Random], Iterator[WrongAnswer]]] = {
    "pairs": two_slips,
    "mutants": mutated,
    "fresh": partial(written, "unlisted"),
    "later": partial(written, "unlisted_later"),
    "blind": partial(written, "unlisted_blind"),
}


def measure(
    kind: str, lessons: list[str], each: int, seed: int, show: str = ""
) -> tuple[Counter[str], list[float], list[int]]:
    """Counts, the seconds that each explanation took, and the size of each example."""
    counts, seconds, sizes = Counter[str](), [], []
    exercises = (e for stem in lessons for e in CURRICULUM.lesson(stem).exercises)
    for exercise in (e for e in exercises if isinstance(e, CodeExercise)):
        wanted = each
        for wrong in KINDS[kind](exercise, random.Random(f"{seed} {exercise.id}")):
            if not (found := reported(wrong)):
                continue
            result, answer, elapsed = found
            how, false = standing(wrong, result), list(false_statements(wrong, answer, result))
            is_unlisted = result.mistake not in {mistake.id for mistake in exercise.mistakes}
            counts.update(["answers", how] + ["false"] * bool(false) + ["unlisted"] * is_unlisted)
            counts["both found"] += bool(result.second_mistake)
            counts["one hides the other"] += bool(wrong.slips) and result.is_accounted_for
            seconds += [elapsed] * (not result.is_accounted_for)
            sizes += [numbers_in_example(exercise)] * bool(result.example)
            is_short = how not in ("named", "located") or (is_unlisted and not result.example)
            if show == "all" or (show and (false or is_short)):
                print(f"--- {how}; at fault: {sorted(wrong.lines)} {wrong.slips} {false}")
                print(f"{wrong.source}\n{result}\n{elapsed:.2f} s\n", flush=True)
            if not (wanted := wanted - 1):
                break
    return counts, seconds, sizes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("lessons", nargs="*", default=CURRICULUM.stems)
    parser.add_argument("--each", type=int, default=12, help="answers for each exercise, at most")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--show", choices=["misses", "all"], help="print these reports")
    options = parser.parse_args()
    torch.set_num_threads(1)
    counts, seconds, sizes = measure(
        options.kind, options.lessons, options.each, options.seed, options.show
    )
    share = (counts["named"] + counts["located"]) / counts["answers"]
    print(f"{share:.1%} named, or located at a line that is at fault: {dict(+counts)}")
    print(f"{counts['false']} reports with a statement that running code puts in doubt")
    print(
        f"{len(sizes)} of {counts['unlisted']} unlisted mistakes have an example, "
        f"with a median of {statistics.median(sizes or [0]):g} numbers"
    )
    print(
        f"Explaining: median {statistics.median(seconds) * 1000:.0f} ms, slowest "
        f"{max(seconds) * 1000:.0f} ms of processor time"
    )


if __name__ == "__main__":
    main()
