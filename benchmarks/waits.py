"""Everything that people wait for, as whole commands: python -m benchmarks.waits [--notebooks]"""

import argparse
import csv
import os
import shutil
import tempfile
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from autograder.exercises import CURRICULUM
from autograder.grading.sample_class import make_class
from benchmarks.grading import measure

CLASS_SIZE = 1000
FIRST_CHECK = "from autograder import check; check('softmax', lambda scores: scores)"


def _write_gradebooks(folder: Path, students: list[str], lesson: str) -> None:
    canvas = [["Student", "ID", "SIS Login ID", "Section", lesson]]
    canvas += [[student, str(n), student, "A", ""] for n, student in enumerate(students, 1)]
    moodle = [["Identifier", "Full name", "Email address", "Grade", "Maximum Grade"]]
    moodle += [[f"Participant {n}", s, s, "", "100.00"] for n, s in enumerate(students, 1)]
    for name, rows in {"canvas.csv": canvas, "moodle.csv": moodle}.items():
        with (folder / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)


def time_commands(folder: Path) -> None:
    lesson = CURRICULUM.core_stems[0]
    samples = make_class(folder / "class", CLASS_SIZE, [lesson])
    _write_gradebooks(folder, [sample.student for sample in samples], lesson)
    shutil.copy(samples[0].path, folder / "one.ipynb")
    shutil.copytree(CURRICULUM.solutions, folder / "solved")

    def report(label: str, arguments: list[str]) -> None:
        print(f"| {label} | {measure(arguments, folder).seconds:.2f} |", flush=True)

    print("| Wait | Seconds |\n|---|--:|")
    report("`import torch`, for scale", ["-c", "import torch"])
    report("the first import and check", ["-c", FIRST_CHECK])
    for command in [
        "--help",
        "start untouched --copy-only",
        "progress untouched",
        "progress solved",
        "progress solved",
        "new-course course",
        "build --check",
        "build",
        "grade one.ipynb --out one",
        "grade class --out all --course course",
        "grade class --out all --course course",
        "export canvas all canvas.csv --partial",
        "export moodle all moodle.csv --partial --lesson 1",
        "export gradescope 01 --course course",
    ]:
        report(f"`{command}`", ["-m", "autograder", *command.split()])


def time_notebooks(folder: Path, prefixes: list[str]) -> None:
    os.environ.pop("TRANSFORMER_COURSE_QUICK", None)
    print("| Lesson | Seconds |\n|---|--:|")
    for stem in CURRICULUM.stems:
        if stem.startswith(tuple(prefixes or [""])):
            notebook = nbformat.read(CURRICULUM.solutions / f"{stem}.ipynb", as_version=4)
            began = time.perf_counter()
            NotebookClient(notebook, timeout=None).execute(cwd=folder)
            print(f"| {stem} | {time.perf_counter() - began:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notebooks", nargs="*", metavar="LESSON", help="time these instead")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.notebooks is None:
            time_commands(Path(folder))
        else:
            time_notebooks(Path(folder), options.notebooks)


if __name__ == "__main__":
    main()
