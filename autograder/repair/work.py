"""From a notebook in any state to the work in it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from autograder.masters import Master
from autograder.notebook import SETUP_TAG, check_id, typed_id
from autograder.repair.cell_tests import with_tests
from autograder.repair.found import Found, as_code, find_answers, has_labels, snippet_of
from autograder.repair.notebook_code import code_of
from autograder.repair.outline import outline_of, recognise, squash
from autograder.repair.readings import Readings
from autograder.repair.saved_checks import SavedCheck, problems_shown, saved_checks
from autograder.repair.saved_notebook import (
    Notebook,
    UnreadableNotebook,
    load_notebook,
    typed_cells,
)
from autograder.repair.written import written_answers
from autograder.source.code import Code, Placed, TypedCell
from autograder.work import Snippet, Work

SETUP_LABEL = "the set-up"


def _with_later_answers(exercise: str, found: Mapping[str, Found], done: set[str]) -> list[Placed]:
    """An answer's statements, after those of the answers further on in the lesson that it uses."""
    later = sorted((found[exercise].uses & found.keys()) - done)
    done = done | {exercise, *later}
    first = [each for other in later for each in _with_later_answers(other, found, done)]
    return first + found[exercise].statements


def _program(master: Master, found: Mapping[str, Found]) -> Iterator[Snippet]:
    yield from (
        Snippet(cell.source, SETUP_LABEL) for cell in master.cells if SETUP_TAG in cell.tags
    )
    done: set[str] = set()
    for exercise in found:
        done.add(exercise)
        for placed in _with_later_answers(exercise, found, done):
            yield snippet_of(placed, exercise)


def _cell_repairs(cells: Sequence[TypedCell], master: Master) -> Iterator[str]:
    if not has_labels(cells, master):
        yield "The cells have no nbgrader metadata, so the answers were found by their content."
    counts = Counter(cell.grade_id for cell in cells if cell.grade_id)
    if repeated := [grade_id for grade_id, count in counts.items() if count > 1]:
        yield f"More than one cell has the id {', '.join(repeated[:10])}."
    present = {squash(cell.source) for cell in cells if cell.type == "code"}
    absent = [cell for cell in master.cells if squash(cell.source) not in present]
    if any(SETUP_TAG in cell.tags for cell in absent):
        yield "A set-up cell was changed or missing; the lesson's own was used."
    absent_ids = {cell.grade_id for cell in absent}
    if edited := [exercise for exercise in master.exercises if check_id(exercise) in absent_ids]:
        yield f"The test of {', '.join(edited)} was changed or missing; the lesson's own was used."


def _answer_repairs(master: Master, found: Mapping[str, Found], code: Code) -> Iterator[str]:
    for exercise in master.exercises:
        if exercise not in found:
            yield f"{exercise}: nothing in the notebook defines it."
            continue
        answer, statements = found[exercise].answer, found[exercise].statements
        yield from answer.repairs
        for placed in statements:
            if placed.cell.type != "code" and placed.cell is not answer.definition.cell:
                yield f"{exercise}: it needs code from the text in {placed.cell.label}."
            for name in sorted(placed.statement.reads_when_called - master.exercises.keys()):
                bindings = code.bindings.get(name, [])
                if bindings and all(each.statement.error for each in bindings):
                    label, error = bindings[-1].cell.label, bindings[-1].statement.error
                    yield f"{exercise}: it needs `{name}`, and {label} has a {error}."


def _python_needed(
    exercise: str, found: Found | None, code: Code, checks: Sequence[SavedCheck]
) -> str:
    """The newer Python that a version of an answer, or of a name that it uses, is written in."""
    used = [each.statement for each in found.statements] if found else []
    names = {name for each in used for name in each.names.reads | each.reads_when_called}
    names = names.difference(code.exercises) | {exercise}
    typed = [each.statement for name in names for each in code.bindings.get(name, ())]
    for check in checks:
        if check.record and check.record.answer != exercise:
            typed += (each.statement for each in code.bindings.get(check.record.answer, ()))
    return max((each.python_needed for each in typed), default="")


def read_work(
    source: Path | Notebook, masters: Mapping[str, Master], lesson: str | None = None
) -> Work:
    """The work in a notebook. Without `lesson`, the notebook's content says which it is."""
    notebook = load_notebook(source)
    lesson = lesson or recognise(notebook, masters, source.name if isinstance(source, Path) else "")
    if not lesson:
        raise UnreadableNotebook("it has none of the exercises or text of a lesson being graded")
    master, cells = masters[lesson].without_tests(), typed_cells(notebook)
    code = code_of(cells, master)
    found = find_answers(cells, code, master)
    definitions = {exercise: each.answer.definition for exercise, each in found.items()}
    written, written_repairs = written_answers(cells, master)
    repairs = [
        *_cell_repairs(cells, master),
        *_answer_repairs(master, found, code),
        *written_repairs,
    ]
    saved, others = saved_checks(notebook), Readings(code, found, outline_of(master).setup)
    checks = {exercise: saved.get(exercise, []) for exercise in master.exercises}
    readings = tuple(each for key in checks for each in others.of(key, checks[key]))
    started = {key for key, each in found.items() if each.is_started}
    started.update(reading.exercise for reading in readings)
    learner_id = typed_id(cell.source for cell in cells if cell.type == "code")
    work = Work(
        lesson=lesson,
        program=tuple(_program(master, found)),
        answers={
            key: as_code(each.statements or [definitions[key]]) for key, each in found.items()
        },
        written=written,
        syntax_errors={
            exercise: f"{placed.statement.error} in {placed.cell.label}"
            for exercise, placed in definitions.items()
            if placed.statement.error
        },
        repairs=tuple(dict.fromkeys(repairs)),
        started=tuple(exercise for exercise in master.exercises if exercise in started),
        readings=readings,
        learner_id=learner_id,
        problems_shown=problems_shown(notebook, learner_id),
        saved_scores={key: others.saved_score(each) for key, each in checks.items() if each},
        newer_syntax={
            key: version
            for key in checks
            if (version := _python_needed(key, found.get(key), code, checks[key]))
        },
    )
    return with_tests(work, cells, masters[lesson])
