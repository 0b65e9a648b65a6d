"""One week's `grade`, as the first of a term and as its last: python -m benchmarks.term

The same notebooks are graded twice by the real command: into a new folder, and after all the other
lessons. The term has a roster and due dates, and nbgrader's `submitted/` holds every week so far.

The earlier weeks go through the real command too. To make that quick, each has only a few different
notebooks, of which every learner sends a copy, and one in ten learners has marks for their writing.
Only running and storing a notebook is shared between copies, and a later week does neither again.
"""

import argparse
import shutil
import sqlite3
import tempfile
from contextlib import closing
from itertools import cycle
from pathlib import Path

from autograder.course_folder.new_course import new_course
from autograder.exercises import CURRICULUM
from autograder.grading.run.pool import usable_cores
from autograder.grading.sample_class import Sample, make_class
from autograder.notebook import QUESTION_PREFIX, find_lesson
from benchmarks.grading import GRADE, Measured, measure
from benchmarks.waits import seconds_to_open

DIFFERENT_NOTEBOOKS = 4  # in each earlier week
_MARK = f"""
    UPDATE grade SET manual_score = 0.5, needs_manual_grade = 0
    WHERE cell_id IN (SELECT id FROM base_cell WHERE name LIKE '{QUESTION_PREFIX}%')
    AND notebook_id IN (
        SELECT submitted_notebook.id FROM submitted_notebook JOIN submitted_assignment
        ON submitted_notebook.assignment_id = submitted_assignment.id WHERE student_id LIKE '%0'
    )
"""


def _hand_in(course: Path, student: str, sample: Sample) -> None:
    """As `nbgrader collect` leaves it."""
    folder = course / "submitted" / student / sample.lesson
    folder.mkdir(parents=True)
    shutil.copy(sample.path, folder)
    (folder / "timestamp.txt").write_text("2030-01-10 09:00:00.000001 UTC", encoding="utf-8")
    (folder / "submission_secret.txt").write_text(student, encoding="utf-8")


def _course(blank: Path, name: str, students: list[str]) -> Path:
    course = Path(shutil.copytree(blank, blank.with_name(name)))
    rules = ['time_zone = "Europe/London"', "late.percent_per_day = 10"]
    rules += [f"lessons.{stem}.due = 2030-01-10 17:00:00" for stem in CURRICULUM.stems]
    (course / "policy.toml").write_text("\n".join(rules), encoding="utf-8")
    rows = [f"{each},Name of {each},{each}@example.org" for each in students]
    (course / "roster.csv").write_text("\n".join(["id,name,email", *rows]), encoding="utf-8")
    return course


def _earlier_weeks(course: Path, students: list[str], lessons: list[str]) -> None:
    """Hand in, grade and mark these lessons."""
    for lesson in lessons:
        samples = make_class(course / "samples", DIFFERENT_NOTEBOOKS, [lesson])
        for student, sample in zip(students, cycle(samples)):
            _hand_in(course, student, sample)
    measure([*GRADE, "--roster", "roster.csv"], course)
    with closing(sqlite3.connect(course / "gradebook.db")) as gradebook, gradebook:
        assert gradebook.execute(_MARK).rowcount or len(students) < 10
    measure(GRADE, course)


def _grade_week(course: Path, week: list[Sample]) -> Measured:
    for sample in week:
        _hand_in(course, sample.student, sample)
    measured = measure([*GRADE, "--roster", "roster.csv"], course)
    scores = (course / "results" / "scores.csv").read_text(encoding="utf-8")
    assert "not_submitted" not in scores and "grader_failed" not in scores
    assert scores.count(f",{week[0].lesson},") >= len(week)
    return measured


def compare(folder: Path, size: int, lesson: str, others: list[str]) -> None:
    new_course(blank := folder / "blank")
    week = make_class(folder / "week", size, [lesson])
    students = [sample.student for sample in week]
    new, old = (_course(blank, name, students) for name in ("new", "old"))
    _earlier_weeks(old, students, others)
    first, last = _grade_week(new, week), _grade_week(old, week)
    print(f"{lesson} for {size} learners, on {usable_cores()} cores")
    print("| `grade` | Seconds | Processor seconds |\n|---|--:|--:|")
    for label, each in {
        "As the first week": first,
        f"After {len(others)} other lessons": last,
        "Again, with nothing new": measure(GRADE, old),
    }.items():
        print(f"| {label} | {each.seconds:.1f} | {each.processor_seconds:.1f} |")
    ratios = last.seconds / first.seconds, last.processor_seconds / first.processor_seconds
    print("| Last week to first | {:.2f}x | {:.2f}x |".format(*ratios))
    if shutil.which("chromium"):
        (seconds,) = seconds_to_open([old / "results" / "report.html"])
        print(f"The term's report opens in {seconds:.1f} s.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--size", type=int, default=1000, help="learners (default: 1000)")
    parser.add_argument("--earlier", type=int, default=16, help="lessons (default: 16)")
    parser.add_argument("--lesson", default="01", help="the one that is timed (default: 01)")
    options = parser.parse_args()
    lesson = find_lesson(options.lesson, CURRICULUM.stems)
    others = [stem for stem in CURRICULUM.stems if stem != lesson]
    if options.size < 1 or not 0 < options.earlier <= len(others):
        parser.error(f"--size must be at least 1, and --earlier from 1 to {len(others)}")
    with tempfile.TemporaryDirectory() as folder:
        compare(Path(folder), options.size, lesson, others[: options.earlier])


if __name__ == "__main__":
    main()
