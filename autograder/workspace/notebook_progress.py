"""`progress()`: what this kernel has checked, and what the saved notebook holds besides."""

from collections.abc import Iterator
from dataclasses import dataclass

from autograder.checking import journal, report
from autograder.checking.display import show
from autograder.checking.session import checked_ids, present_check
from autograder.masters import Master, handed_masters
from autograder.spec.curriculum import curriculum
from autograder.workspace.rows import Row, exercise_row, question_row
from autograder.workspace.saved import MOUNT_DRIVE, Saved, needs_drive, saved_lessons


@dataclass(frozen=True)
class _Lesson:
    master: Master
    saved: Saved | None

    def rows(self) -> Iterator[Row]:
        for item in self.master.in_order:
            if item in self.master.tests:
                continue  # an ordinary test cell tells the kernel nothing
            if item in self.master.exercises:
                yield self._exercise(item)
            else:
                yield question_row(self.master, item, self.saved.work if self.saved else None)

    def _exercise(self, item: str) -> Row:
        exercise = curriculum().find(item)
        checked = present_check(exercise) if exercise else None
        if checked and checked.result.started:
            return exercise_row(self.master, item, checked.result.score)
        if self.saved and (record := self.saved.checks.get(item)):
            return exercise_row(self.master, item, record.score)
        if self.saved and item in self.saved.work.started:
            return exercise_row(self.master, item, "written, and not checked as it stands")
        is_blank = checked or self.saved
        return exercise_row(self.master, item, "not started" if is_blank else "not run yet")


def _lessons() -> list[_Lesson]:
    """Those that this kernel works on. If nothing tells which, all that have been begun."""
    saved, masters = saved_lessons(), handed_masters()
    here = {stem for stem, master in masters.items() if master.exercises.keys() & checked_ids()}
    if journal.open_notebook():
        here |= saved.keys()
    begun = {
        s for s, each in saved.items() if each.work.started or each.work.written or each.checks
    }
    return [_Lesson(masters[stem], saved.get(stem)) for stem in sorted(here or begun)]


def _summary(rows: list[Row]) -> Iterator[str]:
    exercises = [row for row in rows if not row.is_question]
    points = f"{sum(r.score for r in exercises):g} of {sum(r.points for r in exercises):g} points."
    to_do = next((row for row in sorted(rows, key=lambda r: r.is_question) if row.is_due), None)
    if not rows:
        yield "Nothing has been checked yet. Run the notebook's cells."
    elif to_do is None:
        yield f"{points} Every exercise passes."
    elif to_do.is_question:
        yield f"{points} Every exercise passes. Next: {to_do.label}. Save once it is answered."
    else:
        yield f'{points} Next: {to_do.label}. For help, run `hint("{to_do.item}")`.'
    if needs_drive():
        yield f"To count your written answers and earlier sittings, first run {MOUNT_DRIVE}."


def progress() -> None:
    """Show where you stand in this lesson, and what to do next. It outlasts a restart."""
    rows = [row for lesson in _lessons() for row in lesson.rows()]
    lines = [*(row.text for row in rows), *_summary(rows)]
    colour = "passed" if rows and not any(row.is_due for row in rows) else "not_started"
    shown = [f"<div>{report.inline(line)}</div>" for line in lines]
    show("\n".join(lines), report.card(report.COLOURS[colour], shown))
