"""Putting settled scores into a gradebook's cells, and listing everything else."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from autograder.errors import UserError
from autograder.grading.intake.senders import Sender
from autograder.grading.intake.table import Table, plain
from autograder.grading.records.grades import Grades
from autograder.integrations.gradebooks.rows import Found, Mark, RowFinder

TOTAL = "total"  # stands for all lessons together, wherever a lesson is asked for
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?(?:[eE][+-]?\d\d?)?")
_AMBIGUOUS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_THOUSANDS = re.compile(r"(?<=\d)(?:[., ](?=\d{3}(?:[.,]\d|$))|[\u00a0\u202f])")
_KEPT = {
    **dict.fromkeys(("EX", "EXCUSED", "EXEMPT", "EXEMPTED"), "they are excused"),
    "N/A": "their cell says N/A, so the system would refuse a score there",
}
_UNGRADED = ("", "needsgrading", "needsmarking", "inprogress")
_HELD_BACK = {
    "grader_failed": "the grader failed on their work",
    "needs_attention": "their work has no score yet; see the class report",
    "pending": "written answers are not marked yet (--partial exports the points so far)",
}


@dataclass(frozen=True)
class Target:
    """A column of the gradebook, and the lesson that goes into it."""

    lesson: str
    column: int
    out_of: str  # the column's maximum as the file spells it, or ""


@dataclass(frozen=True)
class Choices:
    partial: bool = False  # export scores that may still rise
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


def marks_for(lesson: str, grades: Grades) -> list[Mark]:
    """The mark of each learner who sent work for the lesson, or for any lesson of a total."""
    marks = []
    for each in grades.learners:
        part = each if lesson == TOTAL else each.lessons[lesson]
        sent = each.lessons.values() if lesson == TOTAL else [each.lessons[lesson]]
        senders = {
            grade.lesson: grade.sender or Sender("", each.learner.id)
            for grade in sent
            if grade.status != "not_submitted"
        }
        if part.status != "not_submitted":
            out_of = sum(grade.total.max_score for grade in sent)
            marks.append(Mark(part.learner, part.status, part.score, senders, out_of))
    return marks


def held_back(status: str, partial: bool) -> str:
    """Why work in this state does not go back to the learner yet, or "" if it does."""
    return "" if status == "pending" and partial else _HELD_BACK.get(status, "")


def _scale(
    table: Table, target: Target, points: float, choices: Choices, outcome: ExportSummary
) -> float | None:
    """The maximum to which scores are scaled, if they are."""
    if choices.unscaled or not target.out_of:
        outcome.lines.append(f"  Scores were not scaled: they are out of {points:g}.")
        return None
    out_of = number_in(target.out_of)
    if out_of is None:
        raise UserError(
            f"{table.path}: the maximum of {table.header[target.column]!r} is {target.out_of!r}, "
            "which is not clearly one number. Write it like 100.00, or give --unscaled."
        )
    if out_of and out_of != points:
        outcome.lines.append(f"  Scores out of {points:g} were scaled to the column's {out_of:g}.")
    return out_of or None


def _reason_to_skip(mark: Mark, found: Found, claims: Counter[int], choices: Choices) -> str:
    if not mark.out_of:
        return "it does not count in their section"
    if found.problem:
        return found.problem
    if shared := [row.line for row in found.rows if claims[row.line] > 1]:
        return f"line {shared[0]} also matches another learner"
    return held_back(mark.status, choices.partial)


def _fill_column(
    table: Table, finder: RowFinder, target: Target, grades: Grades, choices: Choices
) -> ExportSummary:
    outcome = ExportSummary(lines=[f"{target.lesson} -> {table.header[target.column]}"])
    points = grades.lessons.get(target.lesson, sum(grades.lessons.values()))
    maximum = _scale(table, target, points, choices, outcome)
    figures = [target.out_of, *(row[target.column] for row in finder.rows)]
    decimal = "," if any(re.search(r",\d{1,2}$", each) for each in figures) else "."
    marks = [(mark, finder.find(mark)) for mark in marks_for(target.lesson, grades)]
    claims = Counter(row.line for _, found in marks for row in found.rows)
    unowned = {lesson for mark, found in marks if found.may_be_anyones for lesson in mark.senders}
    for mark, found in marks:
        reason, who = _reason_to_skip(mark, found, claims, choices), mark.learner.id
        lacking = sorted(unowned & grades.lessons.keys() - mark.senders.keys())
        if lacking and not reason and not choices.partial:
            reason = f"work for {lacking[0]} that matches no row may be theirs (see --partial)"
        if reason or mark.score is None:
            outcome.lines.append(f"  Not exported: {who}: {reason}.")
            continue
        if found.remark:
            outcome.lines.append(f"  Check: {who}: {found.remark}.")
        score = round(mark.score * (maximum / mark.out_of if maximum else 1), 2)
        text = f"{score:.2f}".replace(".", decimal)
        for row in found.rows:
            before = row[target.column]
            where = f"{who}, line {row.line}" if len(found.rows) > 1 else who
            if kept := _KEPT.get(before.upper()):
                outcome.lines.append(f"  Not exported: {where}: {kept}.")
                continue
            if plain(before) not in _UNGRADED and number_in(before) != score:
                outcome.lines.append(f"  Changed: {where}: from {before} to {text}.")
            table.put(row, target.column, text)
            outcome.filled += 1
    outcome.lines += [
        f"  Left as it was: line {row.line} ({row[0]}): no graded work matches it."
        for row in finder.rows
        if row.line not in claims
    ]
    return outcome


def fill(
    table: Table, finder: RowFinder, targets: Sequence[Target], grades: Grades, choices: Choices
) -> ExportSummary:
    """Write the scores that are settled into the table, and list everything else."""
    columns = [_fill_column(table, finder, target, grades, choices) for target in targets]
    lines = [line for each in columns for line in each.lines]
    return ExportSummary(sum(each.filled for each in columns), lines)
