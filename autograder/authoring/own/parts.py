"""Dividing an instructor's file into what learners get and what stays private.

Only what a trial or the stub can reach is public, and without its comments.
"""

import ast
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from autograder.authoring.cells import mark_bodies
from autograder.authoring.own.files import OwnExercise
from autograder.notebook import BEGIN_SOLUTION, CODE_STUB, END_SOLUTION
from autograder.source.names import STAR
from autograder.source.parsing import parse_code
from autograder.source.statements import Statement

_SOLUTION = re.compile(rf"^( *){BEGIN_SOLUTION}.*?{END_SOLUTION}", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class Parts:
    trials: tuple[str, ...]  # the name of each criterion's function
    public: str  # a module with the trials and the stub
    setup: tuple[Statement, ...]  # the imports, and all else that the stub needs
    stub: str
    marked: str  # the reference, with nbgrader's marks around each body
    helpers: str  # what else it needs in its cell
    model_answer: str  # a module with the reference


def _reads(statement: Statement) -> set[str]:
    return statement.names.reads | statement.reads_when_called


def _needed(
    names: Iterable[str], statements: Sequence[Statement], given: Collection[str] = ()
) -> list[Statement]:
    """The statements that give these names their values, in order, but for those of `given`."""
    imported = {name for each in statements if each.is_import for name in each.names.binds}
    wanted, found = {"annotations", *names}, set[Statement]()
    while new := {
        each
        for each in statements
        if each not in found
        and (each.names.binds | (each.names.changes - imported)) & wanted.difference(given)
    }:
        found |= new
        wanted.update(*map(_reads, new))
    return [each for each in statements if each in found]


def _code(statements: Iterable[Statement]) -> str:
    return "\n\n".join(ast.unparse(node) for each in statements for node in each.nodes)


def _holds_logic(statement: Statement) -> bool:
    nodes = (node for top in statement.nodes for node in ast.walk(top))
    return any(isinstance(node, ast.FunctionDef | ast.Lambda) for node in nodes)


def _trial_names(own: OwnExercise) -> tuple[str, ...]:
    names = []
    for criterion in own.exercise.criteria:
        name = next((key for key, value in own.names.items() if value is criterion.trial), None)
        if name is None or not callable(criterion.trial):
            raise own.refuse(
                f"the trial of {criterion.name!r} must be a function with a name at the file's top "
                "level: `def values(answer, trial): ...`."
            )
        names.append(name)
    return tuple(names)


def _definition(own: OwnExercise, statements: Sequence[Statement]) -> Statement:
    found = [each for each in statements if own.exercise.id in each.names.binds]
    if len(found) != 1 or not found[0].is_definition:
        raise own.refuse("it must be defined once, with `def` or `class`.")
    members = found[0].nodes[0].body if isinstance(found[0].nodes[0], ast.ClassDef) else []
    others = (each for each in members if not isinstance(each, ast.FunctionDef))
    if any(isinstance(n, ast.FunctionDef | ast.Lambda) for each in others for n in ast.walk(each)):
        raise own.refuse("learners see all of a class but its methods. Move its inner code out.")
    return found[0]


def divide(own: OwnExercise, in_file: Collection[OwnExercise]) -> Parts:
    """`in_file` are all of the file's exercises, since each must keep the others' answers too."""
    statements = [each for each in parse_code(own.source) if "__name__" not in each.names.reads]
    if any(STAR in each.names.binds for each in statements):
        raise own.refuse("replace `import *` by the names that you use, since learners get it too.")
    name, trials, ids = own.exercise.id, _trial_names(own), {e.exercise.id for e in in_file}
    definition = _definition(own, statements)
    marked = mark_bodies(_code([definition]))
    stub = _SOLUTION.sub(rf"\1{CODE_STUB}\n\1raise NotImplementedError()", marked)
    for_stub = _needed(_reads(parse_code(stub)[0]), statements, [name])
    public = set(for_stub) | set(_needed(trials, statements))
    wrong = [m.code for e in in_file for m in e.exercise.mistakes if m.code is not None]
    private = _needed([*ids, *(each.__name__ for each in wrong)], statements)
    if shared := [each for each in private if each in public and _holds_logic(each)]:
        names = ", ".join(f"`{name}`" for each in shared for name in sorted(each.names.binds))
        raise own.refuse(
            f"learners get the trials and the signature, and these use {names}, which would give "
            "an answer away. A trial calls `answer`, and is run on the reference for you."
        )
    whole = _needed([name], statements)
    own_share = [each for each in _needed([name], statements, ids - {name}) if each != definition]
    setup = [
        each for each in statements if each in for_stub or (each.is_import and each in own_share)
    ]
    before = [each for each in statements if each in for_stub]
    after = [each for each in statements if each in public and each not in for_stub]
    return Parts(
        trials=trials,
        public="\n\n".join([_code(before), stub, _code(after), ""]),
        setup=tuple(setup),
        stub=stub,
        marked=marked,
        helpers=_code(each for each in own_share if each not in setup),
        model_answer=_code(whole),
    )
