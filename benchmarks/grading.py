"""Stock `nbgrader autograde` beside `grade --course`, as whole commands on one made-up class.

python -m benchmarks.grading [--size 100] [--lesson 01]
python -m benchmarks.grading --scale 1 100 1000      # `grade` alone: time and peak memory
"""

import argparse
import os
import runpy
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from nbgrader.api import Gradebook

from autograder.exercises import CURRICULUM
from autograder.grading.run.pool import usable_cores
from autograder.grading.sample_class import RIGHT, make_class
from autograder.integrations.nbgrader.new_course import new_course
from autograder.notebook import find_lesson

ANSWERS = Path(__file__).parent.parent / "tests" / "answers"
GRADE = ["-m", "autograder", "grade", "submitted", "--out", "results", "--course", "."]


@dataclass(frozen=True)
class Measured:
    seconds: float
    peak_megabytes: float = 0


def _megabytes(root: psutil.Process) -> float:
    """Of a process and its descendants, with each shared page counted once. Linux only."""
    total = 0
    with suppress(psutil.Error):
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.Error):
                total += process.memory_full_info().pss
    return total / 2**20


def measure(arguments: list[str], folder: Path, memory: bool = False) -> Measured:
    """Watching memory takes time of its own, so a race runs without it."""
    # nbgrader starts whichever `python` is first on PATH as its kernel.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    peak, log = 0.0, folder / "log.txt"
    with log.open("wb") as output:
        began = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *arguments],
            cwd=folder,
            env={**os.environ, "PATH": path},
            stdout=output,
            stderr=output,
        )
        while process.poll() is None:
            if memory:
                peak = max(peak, _megabytes(psutil.Process(process.pid)))
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.25 if memory else None)
        seconds = time.perf_counter() - began
    if process.returncode:
        sys.exit(f"{' '.join(arguments)} failed:\n{log.read_text(encoding='utf-8')[-3000:]}")
    return Measured(seconds, peak)


def scores(course: Path, lesson: str) -> dict[tuple[str, str], float]:
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as gradebook:
        return {
            (submission.student_id, grade.name): grade.auto_score
            for submission in gradebook.assignment_submissions(lesson)
            for grade in submission.notebooks[0].grades
            if grade.name.startswith("check-")
        }


def course_with_class(blank: Path, name: str, size: int, lesson: str) -> tuple[Path, float]:
    """A copy of the course with the class handed in, and the share of answers that are right."""
    course = Path(shutil.copytree(blank, blank.with_name(name)))
    variants = runpy.run_path(str(ANSWERS / f"lesson{lesson[:2]}.py"))["RIGHT"]
    samples = make_class(course / "submitted", size, [lesson], variants=variants)
    kinds = [kind for sample in samples for kind in sample.answers.values()]
    return course, kinds.count(RIGHT) / len(kinds)


def race(blank: Path, size: int, lesson: str) -> None:
    ours, right = course_with_class(blank, "ours", size, lesson)
    stock, _ = course_with_class(blank, "stock", size, lesson)
    print(f"{size} submissions, {right:.0%} of their answers right", flush=True)
    first = measure(GRADE, ours).seconds
    print(f"grade --course           {first:8.1f} s", flush=True)
    print(f"  again, nothing changed {measure(GRADE, ours).seconds:8.1f} s", flush=True)
    theirs = measure(["-m", "nbgrader", "autograde", lesson], stock).seconds
    print(f"nbgrader autograde       {theirs:8.1f} s")
    expected, found = scores(stock, lesson), scores(ours, lesson)
    assert len({student for student, _ in expected}) == size, "nbgrader left some out"
    assert found == expected, f"the scores differ: {sorted(found.items() ^ expected.items())}"
    print(f"{theirs / first:.1f} times as fast, and all {len(found)} scores are identical")


def scale(blank: Path, sizes: list[int], lesson: str) -> None:
    print("submissions   seconds   peak MB, all processes")
    for size in sizes:
        course, _ = course_with_class(blank, f"class-{size}", size, lesson)
        measured = measure(GRADE, course, memory=True)
        assert len({student for student, _ in scores(course, lesson)}) == size
        print(f"{size:11} {measured.seconds:9.1f} {measured.peak_megabytes:9.0f}", flush=True)
        shutil.rmtree(course)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--size", type=int, default=100)
    parser.add_argument("--lesson", default="01")
    parser.add_argument("--scale", type=int, nargs="+", metavar="SIZE")
    options = parser.parse_args()
    lesson = find_lesson(options.lesson, CURRICULUM.stems)
    print(f"{lesson}, on {usable_cores()} cores")
    with tempfile.TemporaryDirectory() as folder:
        blank = Path(folder) / "blank"
        new_course(blank)
        if options.scale:
            scale(blank, options.scale, lesson)
        else:
            race(blank, options.size, lesson)


if __name__ == "__main__":
    main()
