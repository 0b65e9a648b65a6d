"""The statements that this kernel has run to their end, in the order in which it ran them."""

import re
import sys
import traceback
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import inf
from types import FrameType
from typing import Any

from autograder.checking.display import notebook_shell
from autograder.checking.learner_code import uncounted_lines
from autograder.source.code import TypedCell
from autograder.source.parsing import parse_code
from autograder.source.statements import Statement


@dataclass
class _Run:
    """One run of a cell."""

    cell: TypedCell
    stopped_at: float = inf  # the line that raised
    _statements: tuple[Statement, ...] | None = None

    def before(self, line: float) -> Iterator[tuple[Statement, TypedCell]]:
        if self._statements is None:
            self._statements = parse_code(self.cell.source)
        return ((each, self.cell) for each in self._statements if _last_line(each) < line)


_runs: list[_Run] = []


def _last_line(statement: Statement) -> int:
    return statement.line + statement.text.count("\n")


def _line_reached(run: _Run, frames: Iterable[tuple[FrameType, int]]) -> int:
    """The line of a cell's top level that the innermost of these frames is at, or else 0."""
    names = notebook_shell().user_global_ns
    for frame, line in frames:
        code = frame.f_code
        if frame.f_globals is names and code.co_name.startswith(("<module", "<cell")):
            # Code under `%time`, or in `exec`, is numbered by itself.
            if code.co_filename.startswith(("<timed", "<string")) and not _is_magic(run):
                continue
            return line + uncounted_lines(run.cell.source)
    return 0


def _is_magic(run: _Run) -> bool:
    return run.cell.source.lstrip().startswith("%%")


def _begin(source: str) -> None:
    _runs.append(_Run(TypedCell("", "code", source.replace("\r\n", "\n"))))


def _end(result: Any) -> None:
    if _runs and result is not None and not result.success:
        trace = getattr(result.error_in_exec, "__traceback__", None)
        frames = reversed(list(traceback.walk_tb(trace)))
        _runs[-1].stopped_at = _line_reached(_runs[-1], frames)


def follow_kernel() -> None:
    """Start to note each cell that runs. IPython's own history does not say where one failed."""
    if (shell := notebook_shell()) and not _runs:
        for source in shell.history_manager.input_hist_raw:
            _begin(source)
        shell.events.register("pre_run_cell", lambda info: _begin(info.raw_cell))
        shell.events.register("post_run_cell", _end)


def statements_run() -> tuple[list[tuple[Statement, TypedCell]], Statement | None]:
    """The statements that have ended, and the one that is running now."""
    if not _runs:
        return [], None
    *earlier, current = _runs
    line = _line_reached(current, traceback.walk_stack(sys._getframe()))
    ended = [each for run in earlier for each in run.before(run.stopped_at)]
    running = next((each for each, _ in current.before(inf) if _last_line(each) >= line), None)
    return [*ended, *current.before(line)], running


def failed_to_define(name: str) -> bool:
    """Whether the last cell that tried to define a name stopped first, leaving its old meaning."""
    defines = re.compile(rf"^(?:(?:def|class) +{name}\b|{name} *=[^=])", re.MULTILINE)
    for run in reversed(_runs):
        if found := list(defines.finditer(run.cell.source)):
            return run.stopped_at <= run.cell.source.count("\n", 0, found[-1].start()) + 1
    return False
