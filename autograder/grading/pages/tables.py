"""scores.csv and grades.csv."""

import csv
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from autograder.grading.policy import DECIMALS
from autograder.grading.records.grades import LearnerGrades
from autograder.storage import replacing

Value = str | float | None
SCORE_COLUMNS = ("student", "notebook", "exercise", "score", "max_score", "status")


@lru_cache(maxsize=4096)
def number(value: float, decimals: int = DECIMALS) -> str:
    """As a person would write it: 2, not 2.0."""
    return f"{round(value, decimals) + 0:.12g}"  # and 0, not -0


@lru_cache(maxsize=4096)
def as_cell(value: Value) -> str:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    if not isinstance(value, str):
        return "" if value is None else number(value)
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value


@contextmanager
def open_table(
    path: Path, columns: Sequence[str], encoding: str = "utf-8"
) -> Iterator[Callable[[Iterable[Value]], object]]:
    """A function that adds a row. The file appears when the block ends."""
    with (
        replacing(path) as unfinished,
        unfinished.open("w", encoding=encoding, errors="replace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(columns)
        yield lambda row: writer.writerow(map(as_cell, row))


def score_rows(grades: LearnerGrades) -> Iterator[list[Value]]:
    for lesson, grade in grades.lessons.items():
        for item, points in grade.total.points.items():
            score = grade.total.scores[item]
            yield [grades.learner.id, lesson, item, score, points, grade.statuses[item]]


def grade_columns(lessons: Iterable[str]) -> list[str]:
    return ["student", "name", *lessons, "total", "max_total", "pending", "late_penalty", "status"]


def grade_row(grades: LearnerGrades, lessons: Iterable[str]) -> list[Value]:
    scores = {grade.lesson: grade.score for grade in grades.counted}
    return [
        grades.learner.id,
        grades.learner.name,
        *map(scores.get, lessons),
        grades.score,
        *map(grades.sum_of, ("max_score", "pending", "penalty")),
        grades.status,
    ]
