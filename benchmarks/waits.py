"""Everything that people wait for, as whole commands: python -m benchmarks.waits [--notebooks]"""

import argparse
import csv
import json
import os
import re
import shlex
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from playwright.sync_api import sync_playwright

from autograder.exercises import CURRICULUM
from autograder.grading.marking.returned import FORMAT, KIND
from autograder.grading.records.store import open_store
from autograder.grading.sample_class import make_class
from benchmarks.grading import Measured, measure
from tests.conftest import OFFLINE_FLAGS

FIRST_CHECK = "from autograder import check; check('softmax', lambda scores: scores)"
COMMANDS = [
    "--help",
    "start untouched --copy-only",
    "progress untouched",
    "progress solved",
    "progress solved",
    "take-away one-solved",
    "take-away solved",
    "build --check",
    "build",
    "grade one-solved --out one",
    "new-course course",
    "refresh course",
    "release-answers course 01",
    "export gradescope 01 --course course",
    "new-course own --individual",
    "quiz own --lessons 1-4",
]
# Each is run for a small class and for a large one, which has handed in one lesson on Canvas.
CLASS_COMMANDS = [
    "grade class --out all --course course --roster canvas.csv",
    "grade class --out all",
    "attempts --out all",
    "attempts learner-0001 --out all",
    "decide withdraw 1 --out all",
    "decide undo --out all",
    "marking split Ann Bo --out all",
    "marking merge returned --out all",
    "marking status --out all",
    "export canvas all canvas.csv --partial",
    "export moodle all moodle.csv --partial --lesson 1",
    "export blackboard all blackboard.csv --partial",
    "export brightspace all brightspace.csv --partial",
    "export feedback all 01 --partial",
    "refresh course",
    "quiz course --lessons 1-4 --print canvas.csv",
]
PAGES = {"the report": "all/report.html", "a marker's page": "all/marking/Ann-1.html"}


def _write_gradebooks(folder: Path, students: list[str], lesson: str) -> None:
    numbered = list(enumerate(students, 5001))
    books = {
        "canvas": [["Student", "ID", "SIS Login ID", "Section", lesson]]
        + [[each, str(n), each, "A", ""] for n, each in numbered],
        "moodle": [["Identifier", "Full name", "Email address", "Grade", "Maximum Grade"]]
        + [[f"Participant {n}", each, each, "", "100.00"] for n, each in numbered],
        "blackboard": [["Last Name", "First Name", "Username", f"{lesson} [Total Pts: 9 Score] |1"]]
        + [[each, "", each, ""] for each in students],
        "brightspace": [["Username", f"{lesson} Points Grade", "End-of-Line Indicator"]]
        + [[each, "", "#"] for each in students],
    }
    for system, rows in books.items():
        with (folder / f"{system}.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)


def _hand_in(folder: Path, size: int) -> None:
    lesson = CURRICULUM.core_stems[0]
    samples = make_class(folder / "made", size, [lesson])
    (folder / "class").mkdir()
    for number, sample in enumerate(samples, 5001):
        name = re.sub(r"\W", "", sample.student)
        sample.path.rename(folder / "class" / f"{name}_{number}_9{number}_{lesson}.ipynb")
    _write_gradebooks(folder, [sample.student for sample in samples], lesson)


def _return_marks(folder: Path) -> None:
    """What each marker's page would save, with every answer marked."""
    (folder / "returned").mkdir()
    with open_store(folder / "all") as store:
        for batch in store.batches.all().values():
            mark = {"score": 0.5, "comment": "Half way there.", "edited": 1}
            marks = dict.fromkeys(range(len(batch.answers)), mark)
            saved = {"kind": KIND, "format": FORMAT, "batch": batch.token, "marks": marks}
            (folder / "returned" / f"{batch.marker}.json").write_text(json.dumps(saved), "utf-8")


def seconds_to_open(pages: list[Path]) -> Iterator[float]:
    """Until each is drawn, in a browser that is already running."""
    with sync_playwright() as playwright:
        chromium = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE_FLAGS)
        for path in pages:
            page = browser.new_page()
            began = time.perf_counter()
            page.goto(path.as_uri())
            page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
            yield time.perf_counter() - began
        browser.close()


def _run(command: str, folder: Path) -> Measured:
    return measure(["-m", "autograder", *shlex.split(command)], folder)


def _report(label: str, *measured: Measured) -> None:
    figures = (f"{each.seconds:.2f} ({each.processor_seconds:.2f})" for each in measured)
    print(f"| {label} | {' | '.join(figures)} |", flush=True)


def time_commands(folder: Path) -> None:
    shutil.copytree(CURRICULUM.solutions, folder / "solved")
    (folder / "one-solved").mkdir()
    shutil.copy(folder / "solved" / f"{CURRICULUM.core_stems[0]}.ipynb", folder / "one-solved")
    print("| Wait | Seconds (of the processor) |\n|---|--:|")
    _report("`import torch`, for scale", measure(["-c", "import torch"], folder))
    _report("the first import and check", measure(["-c", FIRST_CHECK], folder))
    for command in COMMANDS:
        _report(f"`{command}`", _run(command, folder))


def time_classes(folder: Path, sizes: list[int]) -> None:
    """`folder` has a course."""
    classes = [folder / f"class-{size}" for size in sizes]
    for each, size in zip(classes, sizes, strict=True):
        shutil.copytree(folder / "course", each / "course")
        _hand_in(each, size)
    headings = " | ".join(f"{size} learners" for size in sizes)
    print(f"\n| Wait | {headings} |\n|---|{'--:|' * len(sizes)}")
    for command in CLASS_COMMANDS:
        for each in classes if "returned" in command else ():
            _return_marks(each)
        _report(f"`{command}`", *(_run(command, each) for each in classes))
    for label, page in PAGES.items() if shutil.which("chromium") else ():
        figures = (f"{each:.2f}" for each in seconds_to_open([each / page for each in classes]))
        print(f"| Opening {label} | {' | '.join(figures)} |", flush=True)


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
    parser.add_argument("--sizes", type=int, nargs="+", default=[30, 1000], help="of the classes")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if options.notebooks is None:
            time_commands(Path(folder))
            time_classes(Path(folder), sorted(set(options.sizes)))
        else:
            time_notebooks(Path(folder), options.notebooks)


if __name__ == "__main__":
    main()
