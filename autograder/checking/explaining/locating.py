"""From the evidence to a line of the learner's, in words that claim no more than it shows."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from autograder.checking.explaining.attempts import Attempts, Failure
from autograder.checking.explaining.divergence import Divergence
from autograder.checking.explaining.edits import Edits
from autograder.checking.explaining.program import Program
from autograder.checking.explaining.repairs import Repair, find_repair
from autograder.checking.explaining.stages import WrongStage, first_wrong_stage
from autograder.checking.explaining.tracing import Trace, Tracer
from autograder.checking.explaining.trees import label, operands, variable
from autograder.spec.exercise import Criterion

_REARRANGED = "numbers in a shape or order that the model answer never has"


@dataclass(frozen=True)
class Location:
    line: int | None = None
    sentences: tuple[str, ...] = ()
    repaired: Callable[[], Any] | None = None  # builds a copy of the answer that passes


def locate(
    attempts: Attempts,
    program: Program,
    model: Program,
    first: Criterion,
    met: list[Criterion],
    cost: int,
) -> Location:
    """`first` is a criterion that the answer fails, and `met` are those that it passes."""
    theirs, failure = _traced(attempts, Tracer(program), first)
    if failure is None or not theirs.results:
        return Location()
    if attempts.exercise.seal:
        return _locate_alone(attempts, program, theirs, first, met, cost)
    tracer = Tracer(model, keeps_all=True, calls=len(theirs.results))
    divergence = Divergence(theirs, _traced(attempts, tracer, first)[0])
    stage = first_wrong_stage(divergence)
    symptom, sentences = _symptom(divergence, failure, stage)
    edits = Edits(divergence, _leads(divergence, symptom))
    repair = find_repair(attempts, edits, first, met, cost)
    seen = (*_operands_at_error(divergence), *stage.sentences)
    is_doubtful = repair and not repair.is_whole and theirs.raised_at
    if repair is None or (is_doubtful and program.statement_of(repair.edit.place) is not symptom):
        return Location(program.line_of(symptom) if symptom else None, (*seen, *sentences))
    return _repaired(program, repair, first, seen)


def _locate_alone(
    attempts: Attempts,
    program: Program,
    theirs: Trace,
    first: Criterion,
    met: list[Criterion],
    cost: int,
) -> Location:
    """With no reference to trace, an edit can draw only on the answer's own code and values."""
    alone = Divergence(theirs, theirs)
    raised = theirs.raised_at if theirs.results[alone.call] is None else None
    seen = _operands_at_error(alone)
    if repair := find_repair(attempts, Edits(alone, _leads(alone, raised)), first, met, cost):
        return _repaired(program, repair, first, seen)
    return Location(program.line_of(raised) if raised else None, seen)


def _repaired(
    program: Program, repair: Repair, first: Criterion, seen: tuple[str, ...]
) -> Location:
    edit = repair.edit
    repaired = partial(program.edited, edit.target, edit.replacement) if repair.is_whole else None
    return Location(program.line_of(edit.place), (*seen, _told(program, repair, first)), repaired)


def _traced(attempts: Attempts, tracer: Tracer, first: Criterion) -> tuple[Trace, Failure | None]:
    return tracer.trace, attempts.failure(tracer.answer, first, caller=tracer.call)


def _told(program: Program, repair: Repair, first: Criterion) -> str:
    what = "One more line" if repair.edit.is_addition else "One small change"
    gain = "the whole check" if repair.is_whole else f"“{first.name}”, though not the whole check,"
    where = "just above" if repair.edit.is_addition else "to"
    return f"{what} would make {gain} pass. Make it {where} {program.quote(repair.edit.place)}"


def _symptom(
    divergence: Divergence, failure: Failure, stage: WrongStage
) -> tuple[ast.stmt | None, tuple[str, ...]]:
    """The statement where the trouble first shows, and what is known of it."""
    trace, quote = divergence.theirs, divergence.theirs.program.quote
    if failure.note and failure.note.role == "gradient" and divergence.gradient_cuts:
        cut = divergence.gradient_cuts[-1]
        return cut, (f"A value loses its gradient on {quote(cut)}",)
    raised = trace.raised_at if trace.results[divergence.call] is None else None
    if not raised and not failure.note and divergence.agrees:  # it changed an input
        for first in filter(_works_in_place, divergence.ran):
            return first, (f"Something is changed in place on {quote(first)}",)
    differing = divergence.first_differing
    # A wrong size often comes from further up. A wrong name or type seldom does.
    is_inherited = isinstance(trace.error, RuntimeError | IndexError) and divergence.first_foreign
    if raised and not (is_inherited and differing in divergence.suspects(raised) - {raised}):
        return _wrong_type(divergence, raised) or (raised, ())
    for dropped in (each for each in divergence.unused if isinstance(each, ast.Expr)):
        return dropped, (f"A tensor is computed and not kept on {quote(dropped)}",)
    if stage.statement and (not differing or differing not in divergence.suspects(stage.statement)):
        return stage.statement, (f"That is on {quote(stage.statement)}",)
    is_passed_on = isinstance(differing, ast.Return) and variable(differing.value or differing)
    if differing is None or is_passed_on or not divergence.ours.is_whole:
        returns: list[Any] = [each for each in divergence.ran if isinstance(each, ast.Return)]
        last = returns[-1] if returns and not divergence.agrees else None
        if last is None:
            return None, ()
        # A bare `return out` says less than the line that last went into `out`.
        name = variable(last.value or last) or ""
        last = divergence.setter_of(name, last, ast.stmt) or last
        return last, (f"The result that differs comes from {quote(last)}",)
    is_foreign = differing is divergence.first_foreign
    what = "numbers that the model answer never computes" if is_foreign else _REARRANGED
    sentences = [
        f"There are {what} on {quote(differing)}",
        "Start there. If you work in another way, the cause may lie further on.",
    ]
    matches = [m for m in divergence.last_matches(differing) if not isinstance(m, ast.For)]
    for match in [m for m in matches if m.lineno < differing.lineno and trace.is_whole][-1:]:
        sentences.insert(0, f"Your value is still one of the model answer's on {quote(match)}")
    return differing, tuple(sentences)


def _works_in_place(statement: ast.stmt) -> bool:
    match statement:
        case ast.AugAssign() | ast.Assign(targets=[ast.Subscript()]):
            return True
    calls = (n for part in operands(statement) for n in ast.walk(part) if isinstance(n, ast.Call))
    return any(re.fullmatch(r"[a-z_]+[a-z]_", label(call)) for call in calls)


def _wrong_type(divergence: Divergence, raised: ast.stmt) -> tuple[ast.stmt, tuple[str]] | None:
    """Where a variable got the type that an exception complains of."""
    trace = divergence.theirs
    for node in _read_in(raised):
        for event in divergence.events(trace, node)[-1:]:
            name, kind = str(variable(node)), event.value.type_name
            is_blamed = re.search(
                rf"'{kind}' (object|and)|(and '|not |^){kind}\b", str(trace.error)
            )
            if (
                kind
                and kind not in ("list", "function")
                and is_blamed
                and (setter := divergence.setter_of(name, raised, ast.Assign))
            ):
                return setter, (
                    f"`{name}` is of type `{kind}`, from {trace.program.quote(setter)}",
                )
    return None


def _read_in(statement: ast.stmt) -> list[ast.AST]:
    """The variables that a statement itself reads."""
    inside = (node for part in operands(statement) for node in ast.walk(part))
    return [n for n in inside if variable(n) and isinstance(getattr(n, "ctx", None), ast.Load)]


def _leads(divergence: Divergence, symptom: ast.stmt | None) -> dict[ast.stmt, float]:
    """How far each statement is from the evidence. One that matches the reference is furthest."""
    program = divergence.theirs.program
    suspects = divergence.suspects(symptom) if symptom else set()
    last_matches = divergence.last_matches(symptom) if symptom else []
    order = {statement: place for place, statement in enumerate(divergence.ran)}
    leads = {}
    for statement in [*program.files, *program.parents]:
        if not isinstance(statement, ast.stmt) or _is_inert(statement):
            continue
        if statement is symptom:
            distance = 0.0
        elif statement in divergence.unused or statement in divergence.repeats:
            distance = 0.25
        elif statement in suspects:
            distance = 0.5
        elif statement in last_matches:
            distance = 1.25
        elif statement in divergence.cleared:
            distance = 2.5
        elif statement in divergence.ran or isinstance(statement, ast.FunctionDef):
            distance = 1.25
        else:
            distance = 2.5
        leads[statement] = distance + order.get(statement, 0) / 100
    return leads


def _is_inert(statement: ast.stmt) -> bool:
    match statement:
        case ast.Expr(value=ast.Constant() | ast.Call(func=ast.Name(id="print"))):
            return True
    return isinstance(statement, ast.ClassDef | ast.Import | ast.ImportFrom | ast.Pass)


def _operands_at_error(divergence: Divergence) -> tuple[str, ...]:
    """The shapes that met in the operation that raised."""
    trace = divergence.theirs
    if not trace.raised_at or trace.results[divergence.call] is not None:
        return ()
    if not isinstance(trace.error, RuntimeError | IndexError | ValueError):
        return ()
    shapes = {}
    for node in sorted(_read_in(trace.raised_at), key=lambda each: vars(each)["col_offset"]):
        events = [e for e in trace.by_node.get(node, ()) if e.call == divergence.call]
        if events and events[-1].value.kind == "tensor":
            shapes[variable(node)] = "".join(map(str, events[-1].value.shapes))
    listed = ", ".join(f"`{name}` {shape}" for name, shape in list(shapes.items())[:5])
    return (
        (f"The tensors on that line have these shapes: {listed}.",)
        if shapes and trace.is_whole
        else ()
    )
