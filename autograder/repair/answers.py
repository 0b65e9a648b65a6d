"""Choosing the statement that, going by the notebook's layout, is the answer to an exercise."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from autograder.source.code import Code, Placed
from autograder.source.parsing import parse_code


@dataclass(frozen=True)
class Answer:
    definition: Placed
    checked_at: int  # the position whose global names the answer was checked with
    repairs: tuple[str, ...]


def _rank(placed: Placed, last_change: int) -> int:
    """From worst to best: a stub, an import, broken code, code in a text cell, live code."""
    statement = placed.statement
    filled_in_later = statement.lines_of_paper is not None and last_change > placed.position
    if statement.is_stub and not filled_in_later:
        return 0
    if statement.is_import:
        return 1
    if statement.error:
        return 2
    return 4 if placed.is_live else 3


def _is_written_out(placed: Placed) -> bool:
    """Whether it is a function, a class or a dictionary, and not just any assignment."""
    return placed.statement.is_definition or placed.statement.lines_of_paper is not None


def _last_checked(candidates: list[Placed], checks: list[Placed]) -> Placed:
    """The last version above the last check; or, if there is none, the last of all."""
    above = [each for each in candidates if checks and each.position < checks[-1].position]
    return (above or candidates)[-1]


def _last_change(name: str, code: Code) -> int:
    return max((each.position for each in code.changes.get(name, ())), default=-1)


def seen_by_check(definition: Placed, checks: list[Placed], code: Code) -> int:
    """The position of the last check below a definition, or else of the end of its cell."""
    in_cell = (each.position for each in code.statements if each.cell is definition.cell)
    return max([*in_cell, *(each.position for each in checks)])


def _renamed(exercise: str, checks: list[Placed], code: Code) -> Placed | None:
    """`exercise = name`, if the learner checked something that they wrote under another name."""
    for check in reversed(checks[-10:]):
        name = check.statement.checks[exercise]
        own = [each for each in code.bindings.get(name, ()) if not each.given]
        if name != exercise and own and all(map(_is_written_out, own)):
            alias = parse_code("\n" * (check.statement.line - 1) + f"{exercise} = {name}")[0]
            return Placed(alias, check.cell, check.position, given=False)
    return None


def _shape(placed: Placed) -> str:
    """The statement without its comments and layout."""
    return "".join(map(ast.dump, placed.statement.nodes))


def _repairs(exercise: str, chosen: Placed, rivals: list[Placed], labelled: bool) -> Iterator[str]:
    cell = chosen.cell
    if cell.type != "code":
        yield f"{exercise}: the answer in {cell.label} was {cell.type}, and was run as code."
    elif labelled and exercise not in (cell.grade_id, cell.id):
        yield f"{exercise}: the answer was found outside its own cell, in {cell.label}."
    if chosen.statement.mended:
        yield f"{exercise}: {chosen.statement.mended} ({cell.label})."
    others = [each for each in rivals if each is not chosen and not each.statement.is_stub]
    if others:
        same = all(_shape(each) == _shape(chosen) for each in others)
        places = ", ".join(dict.fromkeys(each.cell.label for each in others[:10]))
        yield (
            f"{exercise}: graded the version at line {chosen.statement.line} of {cell.label}; "
            f"{'a copy' if same else 'a different version'} is in {places}."
        )
    elif len(rivals) > 1 and not chosen.statement.is_stub:
        yield f"{exercise}: graded the answer in {cell.label}, and ignored a leftover stub."


def choose_answer(exercise: str, code: Code, labelled: bool = False) -> Answer | None:
    """None if nothing defines it. `labelled` says that the cells still have their ids."""
    rivals = [each for each in code.bindings.get(exercise, ()) if not each.given]
    checks, last_change = code.checks.get(exercise, []), _last_change(exercise, code)
    ranks = {each: _rank(each, last_change) for each in rivals}
    best = max(ranks.values(), default=0)
    if best == 0 and (alias := _renamed(exercise, checks, code)):
        name = alias.statement.text.rpartition(" ")[2]
        note = f"{exercise}: graded `{name}`, which the learner checked in its place."
        return Answer(alias, alias.position, (note,))
    if not rivals:
        return None
    candidates = [each for each in rivals if ranks[each] == best]
    if best == 0:
        chosen = max(candidates, key=lambda each: len(each.statement.text))
    else:
        # A variable that happens to have the name does not displace what was written out.
        if any(map(_is_written_out, candidates)):
            candidates = [each for each in candidates if _may_replace(each, exercise, code)]
        fewest = min(each.statement.gaps for each in candidates)
        chosen = _last_checked([c for c in candidates if c.statement.gaps == fewest], checks)
    filled_in_at = last_change if chosen.statement.gaps else 0
    checked_at = max(seen_by_check(chosen, checks, code), filled_in_at)
    return Answer(chosen, checked_at, tuple(_repairs(exercise, chosen, rivals, labelled)))


def _may_replace(placed: Placed, exercise: str, code: Code) -> bool:
    """Whether a statement that binds the exercise's name looks meant as an answer."""
    match placed.statement.nodes:
        case [ast.Assign(value=ast.Lambda())]:
            return True
        case [ast.Assign(value=ast.Name(id=name))]:
            return any(map(_is_written_out, code.bindings.get(name, [])[-1:]))
    return _is_written_out(placed) or placed.cell.grade_id == exercise
