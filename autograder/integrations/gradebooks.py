"""What filling in any system's gradebook comes to: a row for each learner, a mark for each row."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from autograder.errors import UserError
from autograder.grading.intake.table import Row, Table, plain
from autograder.grading.model import Learner
from autograder.grading.records.grades import Grades
from autograder.notebook import match_lesson

TOTAL = "total"  # stands for all lessons together, wherever a lesson is asked for
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?(?:[eE][+-]?\d\d?)?")
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_THOUSANDS = re.compile(r"(?<=\d)(?:[., ](?=\d{3}(?:[.,]\d|$))|[\u00a0\u202f])")
_HELD_BACK = {
    "grader_failed": "the grader failed on their work",
    "needs_attention": "a file of theirs could not be graded; see the class report",
    "pending": "written answers are not marked yet (--partial exports the points so far)",
}


@dataclass(frozen=True)
class Mark:
    learner: Learner
    status: str
    score: float | None


@dataclass(frozen=True)
class Target:
    """A column of the gradebook, and the lesson that goes into it."""

    lesson: str
    column: int
    out_of: str  # the column's maximum as the file spells it, or ""


@dataclass(frozen=True)
class Choices:
    partial: bool = False  # export scores that written answers may still raise
    unscaled: bool = False


@dataclass
class ExportSummary:
    filled: int = 0
    lines: list[str] = field(default_factory=list)


def number_in(text: str) -> float | None:
    """A figure with either decimal mark. `1,000` could be two figures, so it is none."""
    if _AMBIGUOUS.fullmatch(text):
        return None
    digits = text if _NUMBER.fullmatch(text) else _THOUSANDS.sub("", text)
    return float(digits.replace(",", ".")) if _NUMBER.fullmatch(digits) else None


def lesson_called(text: str, grades: Grades) -> str:
    """A graded lesson's stem, from the stem or its number."""
    if lesson := match_lesson(text, [*grades.lessons, TOTAL]):
        return lesson
    raise UserError(
        f"{text!r} is not a graded lesson. Choose from {', '.join([*grades.lessons, TOTAL])}."
    )


def column_called(heading: str, table: Table, columns: Sequence[int]) -> int:
    """Canvas ends a heading with the assignment's number, which may be left off."""
    spellings = {c: (table.header[c], re.sub(r"\(\d+\)$", "", table.header[c])) for c in columns}
    found = [c for c in columns if plain(heading) in map(plain, spellings[c])]
    if len(found) != 1:
        count = "more than one column" if found else "no column"
        headings = ", ".join(repr(table.header[column]) for column in found or columns)
        raise UserError(f"{table.path} has {count} called {heading!r}. Choose from {headings}.")
    return found[0]


def marks_for(lesson: str, grades: Grades) -> list[Mark]:
    parts = (each if lesson == TOTAL else each.lessons[lesson] for each in grades.learners)
    return [Mark(part.learner, part.status, part.score) for part in parts]


class RowFinder:
    """Finds rows by `system`'s own id for its learners, and by any listed id for the others."""

    def __init__(
        self, system: str, rows: Iterable[Row], own_id: Callable[[Row], str], columns: Sequence[int]
    ) -> None:
        self._system = system
        self._by_own_id: dict[str, list[Row]] = {}
        self._by_any_id: dict[str, list[Row]] = {}
        self.rows = list(rows)
        for row in self.rows:
            self._by_own_id.setdefault(own_id(row), []).append(row)
            for key in {row.id_in(column).casefold() for column in columns}:
                self._by_any_id.setdefault(key, []).append(row)

    def find(self, learner: Learner) -> list[Row]:
        if learner.system == self._system:
            return self._by_own_id.get(learner.system_id, [])
        return self._by_any_id.get(learner.id.casefold(), [])


def _scale(
    table: Table, target: Target, points: float, choices: Choices, outcome: ExportSummary
) -> float:
    if choices.unscaled or not target.out_of:
        outcome.lines.append(f"  Scores were not scaled: they are out of {points:g}.")
        return 1.0
    out_of = number_in(target.out_of)
    if out_of is None:
        raise UserError(
            f"{table.path}: the maximum of {table.header[target.column]!r} is {target.out_of!r}, "
            "which is not clearly one number. Write it like 100.00, or give --unscaled."
        )
    if not out_of or out_of == points:
        return 1.0
    outcome.lines.append(f"  Scores out of {points:g} were scaled to the column's {out_of:g}.")
    return out_of / points


def _reason_to_skip(mark: Mark, rows: list[Row], claims: Counter[int], choices: Choices) -> str:
    if not rows:
        return "no row has their id"
    if len(rows) > 1:
        return f"lines {', '.join(str(row.line) for row in rows)} all have their id"
    if claims[rows[0].line] > 1:
        return f"line {rows[0].line} also matches another learner"
    return "" if mark.status == "pending" and choices.partial else _HELD_BACK.get(mark.status, "")


def fill(
    table: Table, finder: RowFinder, targets: Sequence[Target], grades: Grades, choices: Choices
) -> ExportSummary:
    """Write the scores that are settled into the table, and list everything else."""
    outcome = ExportSummary()
    for target in targets:
        outcome.lines.append(f"{target.lesson} -> {table.header[target.column]}")
        points = grades.lessons.get(target.lesson, sum(grades.lessons.values()))
        scale = _scale(table, target, points, choices, outcome)
        figures = [target.out_of, *(row[target.column] for row in finder.rows)]
        decimal = "," if any(re.search(r",\d{1,2}$", each) for each in figures) else "."
        marks = [
            each for each in marks_for(target.lesson, grades) if each.status != "not_submitted"
        ]
        claims = Counter(row.line for mark in marks for row in finder.find(mark.learner))
        for mark in marks:
            rows, who = finder.find(mark.learner), mark.learner.id
            reason = _reason_to_skip(mark, rows, claims, choices)
            before = "" if reason else rows[0][target.column]
            if before.upper() == "EX":
                reason = "they are excused"
            if reason or mark.score is None:
                outcome.lines.append(f"  Not exported: {who}: {reason}.")
                continue
            score = round(mark.score * scale, 2)
            text = f"{score:.2f}".replace(".", decimal)
            if before.strip("-") and number_in(before) != score:
                outcome.lines.append(f"  Changed: {who}: from {before} to {text}.")
            table.put(rows[0], target.column, text)
            outcome.filled += 1
        outcome.lines += [
            f"  Left as it was: line {row.line} ({row[0]}): no graded work matches it."
            for row in finder.rows
            if row.line not in claims
        ]
    return outcome
