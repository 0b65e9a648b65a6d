"""`grade --course` beside `nbgrader autograde` with its own kernel, on made-up classes.

python -m benchmarks.grading                            # every lesson, in about ten minutes
python -m benchmarks.grading --lesson 06 --sample 100   # nbgrader on the whole class
python -m benchmarks.grading --sample 0                 # `grade` alone
python -m benchmarks.grading --scale 1 100 1000         # `grade` alone: time and peak memory

nbgrader grades one submission after another. So its time for the class is its time for a sample,
plus the sample's interval between submissions for each of the rest. The sample's scores must be
identical to ours. A shared machine's speed drifts, so `grade` is timed before and after nbgrader.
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
from statistics import fmean

import psutil
from nbgrader.api import Gradebook

from autograder.checking.seeds import SECRET_VARIABLE
from autograder.course_folder.new_course import new_course
from autograder.exercises import CURRICULUM
from autograder.grading.course import read_secret
from autograder.grading.run.pool import usable_cores
from autograder.grading.sample_class import RIGHT, make_class
from autograder.notebook import CHECK_PREFIX, find_lesson, lesson_number

ANSWERS = Path(__file__).parent.parent / "tests" / "answers"
GRADE = ["-m", "autograder", "grade", "submitted", "--out", "results", "--course", "."]
# nbgrader's own steps for running and scoring. It keeps our repair, and skips the demonstrations.
OWN_KERNEL = """
del c.Autograde["exporter_class"], c.Autograde["autograde_preprocessors"]
import os
os.environ[{variable!r}] = {secret!r}  # so that it too tries the hidden inputs
"""
Scores = dict[tuple[str, str], float]  # by learner and exercise


@dataclass(frozen=True)
class Measured:
    seconds: float
    processor_seconds: float
    peak_megabytes: float = 0


def _megabytes(root: psutil.Process) -> float:
    """Of a process and its descendants, with each shared page counted once. Linux only."""
    total = 0
    with suppress(psutil.Error):
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.Error):
                total += process.memory_full_info().pss
    return total / 2**20


def _processor_seconds() -> float:
    """Of the commands that have ended, and their descendants."""
    return os.times().children_user + os.times().children_system


def measure(arguments: list[str], folder: Path, memory: bool = False) -> Measured:
    """Watching memory takes time of its own, so a race runs without it."""
    # nbgrader starts whichever `python` is first on PATH as its kernel.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled
    peak, log = 0.0, folder / "log.txt"
    with log.open("wb") as output:
        began, used = time.perf_counter(), _processor_seconds()
        process = subprocess.Popen(
            [sys.executable, *arguments],
            cwd=folder,
            env=environment,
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
    return Measured(seconds, _processor_seconds() - used, peak)


def scores(course: Path, lesson: str) -> Scores:
    with Gradebook(f"sqlite:///{course / 'gradebook.db'}") as gradebook:
        return {
            (submission.student_id, grade.name): grade.auto_score
            for submission in gradebook.assignment_submissions(lesson)
            for grade in submission.notebooks[0].grades
            if grade.name.startswith(CHECK_PREFIX)
        }


def course_with_class(blank: Path, name: str, size: int, lesson: str) -> tuple[Path, float]:
    """A copy of the course with the class handed in, and the share of answers that are right."""
    course = Path(shutil.copytree(blank, blank.with_name(name)))
    written = ANSWERS / f"lesson{lesson_number(lesson)}.py"
    variants = runpy.run_path(str(written))["RIGHT"] if written.exists() else None
    samples = make_class(course / "submitted", size, [lesson], variants=variants)
    kinds = [kind for sample in samples for kind in sample.answers.values()]
    return course, kinds.count(RIGHT) / len(kinds)


def nbgrader_seconds(blank: Path, size: int, sample: int, lesson: str, found: Scores) -> float:
    """For the class, worked out from its first learners, who are the same whatever its size."""
    stock, _ = course_with_class(blank, "stock", sample, lesson)
    with (stock / "nbgrader_config.py").open("a", encoding="utf-8") as settings:
        settings.write(OWN_KERNEL.format(variable=SECRET_VARIABLE, secret=read_secret(stock)))
    sampled = measure(["-m", "nbgrader", "autograde", lesson], stock)
    ends = sorted(path.stat().st_mtime for path in stock.glob(f"autograded/*/{lesson}/*.ipynb"))
    expected = scores(stock, lesson)
    assert len({student for student, _ in expected}) == len(ends) == sample, "some were left out"
    assert expected.items() <= found.items(), f"these differ: {expected.items() - found.items()}"
    shutil.rmtree(stock)
    return sampled.seconds + (ends[-1] - ends[0]) / (sample - 1) * (size - sample)


def race(blank: Path, size: int, sample: int, lesson: str) -> None:
    """Print the lesson's row."""
    ours, right = course_with_class(blank, "ours", size, lesson)
    spare = Path(shutil.copytree(ours, ours.with_name("spare")))
    first, again = measure(GRADE, ours), measure(GRADE, ours)
    found = scores(ours, lesson)
    assert len({student for student, _ in found}) == size and None not in found.values()
    runs, stock, ratio = [first], "", ""
    if sample:
        theirs = nbgrader_seconds(blank, size, sample, lesson, found)
        runs.append(measure(GRADE, spare))
        stock, ratio = f"{theirs:.0f}", f"**{theirs / fmean(run.seconds for run in runs):.0f}x**"
    for course in (ours, spare):
        shutil.rmtree(course)
    seconds = ", ".join(f"{run.seconds:.1f}" for run in runs)
    print(
        f"| {lesson_number(lesson)} | {right:.0%} | {stock} | {seconds} | {ratio} "
        f"| {first.processor_seconds:.1f} | {again.seconds:.1f} |",
        flush=True,
    )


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
    parser.add_argument("--sample", type=int, default=5, help="how many of them nbgrader grades")
    parser.add_argument("--lesson", nargs="+", help="default: all, or with --scale the first")
    parser.add_argument("--scale", type=int, nargs="+", metavar="SIZE")
    options = parser.parse_args()
    if options.sample and not 2 <= options.sample <= options.size:
        parser.error("--sample must be 0, or from 2 to --size")
    lessons = [find_lesson(typed, CURRICULUM.stems) for typed in options.lesson or CURRICULUM.stems]
    with tempfile.TemporaryDirectory() as folder:
        blank = Path(folder) / "blank"
        new_course(blank)
        if options.scale:
            print(f"{lessons[0]}, on {usable_cores()} cores")
            scale(blank, options.scale, lessons[0])
            return
        measure(GRADE, course_with_class(blank, "warm-up", 1, lessons[0])[0])
        print(
            f"Seconds for {options.size} submissions on {usable_cores()} cores. nbgrader's are "
            f"worked out from {options.sample}.\n\n"
            "| Lesson | Right answers | nbgrader | `grade` | Ratio | Processor time | Again |\n"
            f"|---{'|--:' * 6}|"
        )
        for lesson in lessons:
            race(blank, options.size, options.sample, lesson)


if __name__ == "__main__":
    main()
