"""From the evidence to a line of the learner's, in words that claim no more than it shows."""

import ast
import re
from dataclasses import dataclass

from autograder.checking.explaining.attempts import Attempts, Failure
from autograder.checking.explaining.divergence import Divergence
from autograder.checking.explaining.edits import EditKind, Edits
from autograder.checking.explaining.program import Program
from autograder.checking.explaining.repairs import Goal, Reach, Repair, find_repair
from autograder.checking.explaining.stages import WrongStage, first_wrong_stage
from autograder.checking.explaining.tracing import Trace, Tracer
from autograder.checking.explaining.trees import is_read, label, operands, variable
from autograder.spec.evidence import Fault
from autograder.spec.exercise import Criterion

MEMBER_FAULTS = ("not_a_parameter", "wrong_parameter_shape", "plain_list")
_WORDS: dict[EditKind, tuple[str, str]] = {
    "change": ("One small change", "Make it to"),
    "line above": ("One more line", "Put it just above"),
    "line below": ("One more line", "Put it just below"),
    "move": ("Moving or re-indenting one line", "It is"),
}


@dataclass(frozen=True)
class Location:
    line: int | None = None
    sentences: tuple[str, ...] = ()
    repair: Repair | None = None


def locate(attempts: Attempts, program: Program, model: Program, goal: Goal) -> Location:
    """The line that one edit mends, or else the line where the trouble first shows."""
    theirs, failure = _traced(attempts, Tracer(program), goal.criterion)
    if failure is None or not theirs.results:
        return Location()
    if attempts.exercise.seal:  # with no reference, there is only the answer's own code to go by
        divergence, stage = Divergence(theirs, theirs), WrongStage()
        symptom, sentences = divergence.raised_at, tuple[str, ...]()
    else:
        tracer = Tracer(model, keeps_all=True, calls=len(theirs.results))
        divergence = Divergence(theirs, _traced(attempts, tracer, goal.criterion)[0])
        stage = first_wrong_stage(divergence)
        symptom, sentences = _symptom(divergence, failure, stage)
    repair = find_repair(attempts, Edits(divergence, _leads(divergence, symptom)), goal, failure)
    seen = (*_operands_at_error(divergence), *stage.sentences)
    is_doubtful = repair and repair.reach < Reach.CHECK and theirs.raised_at
    if repair is None or (is_doubtful and program.statement_of(repair.edit.place) is not symptom):
        return Location(program.line_of(symptom) if symptom else None, (*seen, *sentences))
    told = _told(program, repair, goal.criterion)
    return Location(program.line_of(repair.edit.place), (*seen, told), repair)


def _traced(attempts: Attempts, tracer: Tracer, tried: Criterion) -> tuple[Trace, Failure | None]:
    return tracer.trace, attempts.failure(tracer.answer, tried, caller=tracer.call)


def _told(program: Program, repair: Repair, criterion: Criterion) -> str:
    gain = {
        Reach.CHECK: "make the whole check pass",
        Reach.CRITERION: f"make “{criterion.name}” pass, though not yet the whole check",
        Reach.RECORD: "put the first wrong value right, though more is wrong after it",
    }[repair.reach]
    what, where = _WORDS[repair.edit.kind]
    return f"{what} would {gain}. {where} {program.quote(repair.edit.place)}"


def _symptom(
    divergence: Divergence, failure: Failure, stage: WrongStage
) -> tuple[ast.stmt | None, tuple[str, ...]]:
    """The statement where the trouble first shows, and what is known of it."""
    trace, quote = divergence.theirs, divergence.theirs.program.quote
    if failure.note and failure.note.role == "gradient" and divergence.gradient_cuts:
        cut = divergence.gradient_cuts[-1]
        return cut, (f"A value loses its gradient on {quote(cut)}",)
    raised = divergence.raised_at
    if failure.is_changed_input and divergence.agrees:
        for first in filter(_works_in_place, divergence.ran):
            return first, (f"Something is changed in place on {quote(first)}",)
    if failure.fault and not raised and (member := _faulty_member(divergence, failure.fault)):
        return member, (f"It is made on {quote(member)}",)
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
        return _last_resort(divergence)
    what = "" if differing is divergence.first_foreign else "the shape or order of "
    sentences = [
        f"The model answer never has {what}the numbers that you have on {quote(differing)}",
        "Start there. If you work in another way, the cause may lie on another line.",
    ]
    matches = [m for m in divergence.last_matches(differing) if not isinstance(m, ast.For)]
    for match in [m for m in matches if m.lineno < differing.lineno and trace.is_whole][-1:]:
        sentences.insert(0, f"Your value is still one of the model answer's on {quote(match)}")
    return differing, tuple(sentences)


def _last_resort(divergence: Divergence) -> tuple[ast.stmt | None, tuple[str, ...]]:
    """For a wrong result that no single value gives away."""
    quote = divergence.theirs.program.quote
    returns = [each for each in divergence.ran if isinstance(each, ast.Return)]
    if not returns or divergence.agrees:
        return None, ()
    for repeat in (each for each in divergence.ran if each in divergence.repeats):
        return repeat, (f"A value that you already have is computed again on {quote(repeat)}",)
    # A `return` that only hands on a variable, or a list, says less than the line that filled it.
    last = returns[-1]
    kind = ast.stmt if variable(last.value or last) else ast.Expr
    fillers = (divergence.setter_of(str(variable(n)), last, kind) for n in _read_in(last))
    start = next(filter(None, fillers), last)
    return start, (f"The check cannot tell which line is at fault. Work back from {quote(start)}",)


def _faulty_member(divergence: Divergence, fault: Fault) -> ast.stmt | None:
    """The statement that makes the parameter or layer which a fault is about."""
    name = re.search(r"`(\w+)", fault.message)
    return divergence.maker_of(name[1]) if name and fault.kind in MEMBER_FAULTS else None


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
                rf"'{kind}' (object|and)|(and '|not |^){kind}\b(?!\.)", str(trace.error)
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
    return [n for n in inside if variable(n) and is_read(n)]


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
    if not divergence.raised_at or not isinstance(
        trace.error, RuntimeError | IndexError | ValueError
    ):
        return ()
    shapes = {}
    for node in sorted(_read_in(divergence.raised_at), key=lambda each: vars(each)["col_offset"]):
        events = [e for e in trace.by_node.get(node, ()) if e.call == divergence.call]
        if events and events[-1].value.kind == "tensor":
            shapes[variable(node)] = "".join(map(str, events[-1].value.shapes))
    listed = ", ".join(f"`{name}` {shape}" for name, shape in list(shapes.items())[:5])
    return (
        (f"The tensors on that line have these shapes: {listed}.",)
        if shapes and trace.is_whole
        else ()
    )
