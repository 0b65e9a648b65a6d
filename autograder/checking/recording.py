"""Working out, in the learner's kernel, which source an answer came from."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from autograder.checking.display import notebook_shell
from autograder.checking.history import follow_kernel, statements_run
from autograder.checking.probe import read_lines
from autograder.checking.result import Result
from autograder.source.code import TypedCell, index_code
from autograder.source.dependencies import Dependencies
from autograder.source.parsing import parse_code
from autograder.source.record import Record
from autograder.spec.arrays import unpack
from autograder.spec.lesson import Exercise
from autograder.spec.paper import PaperExercise

Statements = tuple[tuple[int, str], ...]
_LONGEST_RECORD = 100_000  # characters
_ANSWER = "_checked"

follow_kernel()  # from the lesson's first import, so that no failed cell is missed


def _expression_for(exercise_id: str, answer: Any) -> str:
    """The answer's name in the notebook; or, if it has none, the code in the call of `check`."""
    running = statements_run()[1]
    typed = running.checks.get(exercise_id, "") if running else ""
    unsettled = running.names.binds if running else set()  # such as a loop's variable
    names = [
        name
        for name, value in list(notebook_shell().user_ns.items())
        if value is answer and name not in unsettled and not re.fullmatch(r"_+\d*", name)
    ]
    return next((name for name in (typed, exercise_id, *names) if name in names), typed)


def _source_of(expression: str) -> Statements:
    """The statements that gave an expression, and all that it calls, their present meaning."""
    probe = (parse_code(f"{_ANSWER} = {expression}")[0], TypedCell("", "code", ""))
    code = index_code([*statements_run()[0], probe])
    last = code.statements[-1]
    needed = set(Dependencies(_ANSWER, last, last.position, code).in_order()) - {last}
    in_order = sorted(needed, key=lambda each: each.position)
    return tuple((each.statement.line, each.statement.text) for each in in_order)


def _literal(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_literal, value))}]"
    text = repr(value)
    return f'float("{text}")' if text in ("inf", "-inf", "nan") else text


def _values_of(exercise: PaperExercise, answer: Any) -> Statements:
    """A paper answer written out as its numbers, however they were computed."""
    lines = read_lines(exercise.problem, answer).values
    rows = [f'    "{name}": {_literal(unpack(line).tolist())},' for name, line in lines.items()]
    return ((1, "\n".join([f"{exercise.id} = {{", *rows, "}"])),)


def _if_possible(find: Callable[[], Statements]) -> Statements:
    """No oddity of a kernel may break a check: grading can still read the cells."""
    with suppress(Exception):
        return find() if notebook_shell() else ()
    return ()


def record_check(exercise: Exercise, answer: Any, result: Result) -> Record | None:
    """The record of a check that has just run, or None if the answer's source cannot be told."""
    expression = exercise.id

    def find() -> Statements:
        nonlocal expression
        if isinstance(exercise, PaperExercise):
            return _values_of(exercise, answer)
        expression = _expression_for(exercise.id, answer)
        return _source_of(expression) if expression else ()

    statements = _if_possible(find)
    if not 0 < sum(len(text) for _, text in statements) <= _LONGEST_RECORD:
        return None
    scores = result.score, result.max_score
    return Record(exercise.id, expression, statements, *scores, result.substituted)


def has_changed(exercise: Exercise, record: Record) -> bool:
    """Whether the kernel has since run another version of the answer, or of anything it needs."""

    def find() -> Statements:
        if isinstance(exercise, PaperExercise):
            return _values_of(exercise, notebook_shell().user_ns[record.answer])
        return _source_of(record.answer)

    now = _if_possible(find)
    return bool(now) and {text for _, text in now} != {text for _, text in record.statements}
