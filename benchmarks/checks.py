"""How well and how fast the checks work: python -m benchmarks.checks {proof,times}"""

import argparse
import contextlib
import io
import statistics
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module
from multiprocessing import get_context

import torch

from autograder import check
from autograder.authoring import proof
from autograder.authoring.mutants import mutants
from autograder.checking import diagnose
from autograder.exercises import CURRICULUM
from autograder.spec.exercise import CodeExercise
from autograder.spec.paper import PaperExercise

answers = import_module("tests.answers")
COLUMNS = ["Exercises", "Named mistakes", "Misnamed or passed", "Right answers", "Rejections"]
COLUMNS += ["Mutants", "Harmless survivors", "Other survivors"]


def measure(exercise_id: str, seeds: int, mistake_seeds: int) -> Counter[str]:
    torch.set_num_threads(1)
    exercise = CURRICULUM.find(exercise_id)
    assert exercise
    faults = list(proof.misdiagnoses(exercise, range(mistake_seeds)))
    counts = Counter({"Exercises": 1, "Misnamed or passed": len(faults)})
    if isinstance(exercise, PaperExercise):
        counts["Named mistakes"] = sum(len(step.slips) for step in exercise.problem.steps)
    else:
        right, harmless = answers.right_answers(exercise), answers.equivalent_mutants(exercise)
        rejections = list(proof.rejections(exercise, right, range(seeds)))
        faults += rejections
        counts["Named mistakes"] = len(exercise.mistakes)
        counts["Right answers"], counts["Rejections"] = len(right), len(rejections)
        counts["Mutants"] = len(list(mutants(exercise.source)))
        for label in proof.survivors(exercise):
            counts["Harmless survivors" if label in harmless else "Other survivors"] += 1
    for fault in faults[:3]:
        print(f"{exercise_id}: {fault}\n", flush=True)
    return counts


def print_proof(lessons: list[str], seeds: int, mistake_seeds: int) -> None:
    by_lesson = {stem: [e.id for e in CURRICULUM.lesson(stem).exercises] for stem in lessons}
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        job = partial(measure, seeds=seeds, mistake_seeds=mistake_seeds)
        pending = {stem: pool.map(job, ids) for stem, ids in by_lesson.items()}
        rows = {stem[:2]: sum(counts, Counter[str]()) for stem, counts in pending.items()}
    rows["All"] = sum(rows.values(), Counter[str]())
    print(f"| Lesson | {' | '.join(COLUMNS)} |\n|---{'|--:' * len(COLUMNS)}|")
    for name, counts in rows.items():
        print(f"| {name} | {' | '.join(str(counts[column]) for column in COLUMNS)} |")


def time_check(exercise_id: str, answer: object) -> float:
    diagnose.forget()
    with contextlib.redirect_stdout(io.StringIO()):
        start = time.process_time()
        check(exercise_id, answer)
        return time.process_time() - start


def print_times(lessons: list[str]) -> None:
    """Processor time, with empty caches, as in a learner's first check of an exercise.

    A check that loads part of torch, as a kernel's first `assert_close` does, is timed again.
    """
    torch.set_num_threads(1)
    times: dict[str, list[tuple[float, str]]] = {"right": [], "wrong": []}
    for exercise in (e for stem in lessons for e in CURRICULUM.lesson(stem).exercises):
        if not isinstance(exercise, CodeExercise):
            continue
        wrong = [exercise.source_with(mistake) for mistake in exercise.mistakes]
        for kind, sources in {"right": answers.right_answers(exercise), "wrong": wrong}.items():
            for answer in map(exercise.define, sources):
                modules, seconds = len(sys.modules), time_check(exercise.id, answer)
                if len(sys.modules) > modules:
                    seconds = time_check(exercise.id, answer)
                times[kind].append((seconds * 1000, exercise.id))
    print("| Answers | Median | Under 20 ms | Under 100 ms | Slowest |\n|---|--:|--:|--:|---|")
    for kind, measured in times.items():
        each = [milliseconds for milliseconds, _ in measured]
        shares = (f"{sum(ms < limit for ms in each) / len(each):.0%}" for limit in (20, 100))
        worst = {name: milliseconds for milliseconds, name in sorted(measured)}
        slowest = sorted(worst, key=worst.__getitem__, reverse=True)[:3]
        print(
            f"| {len(each)} {kind} | {statistics.median(each):.0f} ms | {' | '.join(shares)} "
            f"| {', '.join(f'`{name}` {worst[name]:.0f} ms' for name in slowest)} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["proof", "times"])
    parser.add_argument("lessons", nargs="*", default=[each.stem for each in CURRICULUM.lessons()])
    parser.add_argument("--seeds", type=int, default=200, help="for each right answer")
    parser.add_argument("--mistake-seeds", type=int, default=20, help="for each known mistake")
    options = parser.parse_args()
    if options.part == "proof":
        print_proof(options.lessons, options.seeds, options.mistake_seeds)
    else:
        print_times(options.lessons)


if __name__ == "__main__":
    main()
