"""Putting code from many notebooks, and from the course, into one namespace."""

import ast
import builtins
import inspect
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from itertools import count

from autograder.checking.hints import is_withheld
from autograder.source.names import STAR
from autograder.source.parsing import parse_code
from autograder.source.renaming import with_globals_renamed
from autograder.source.statements import Statement
from autograder.spec.curriculum import curriculum
from autograder.spec.exercise import CodeExercise
from autograder.workspace.take_away.imports import Import, imports_in
from autograder.workspace.take_away.passed import Passed


@dataclass(frozen=True)
class Part:
    """An answer with its helpers, or one definition from the course."""

    name: str
    lesson: str  # or "", for code that the lessons hand out
    statements: tuple[str, ...]
    needs_first: frozenset[str]  # names that it reads as it is defined


@cache
def _definitions(module: str) -> dict[str, Statement]:
    statements = parse_code(inspect.getsource(import_module(module)))
    return {name: each for each in statements for name in each.names.binds}


def _used(statements: Sequence[Statement]) -> set[str]:
    return {n for s in statements for n in s.names.reads | s.names.binds | s.reads_when_called}


def _all_that_makes(name: str, statements: Sequence[Statement]) -> tuple[str, ...]:
    """Two helpers of one name are the same if this is."""
    reached: set[str] = set()
    found = {name}
    while found != reached:
        reached = found
        making = [s for s in statements if (s.names.binds | s.names.changes) & reached]
        found = reached | _used(making)
    return tuple(statement.text for statement in making)


class Linker:
    """Gathers the passed answers and all that they need.

    An exercise's name means the learner's answer if that passed, and else the reference, which
    is imported and not copied while it is withheld. A helper whose name already means something
    else gets a number.
    """

    def __init__(self, passed: Mapping[str, Passed]) -> None:
        self.imports: set[Import] = set()
        self.withheld: set[str] = set()
        self._passed = passed
        self._exercises = {
            each.id: (lesson.stem, each)
            for lesson in curriculum().lessons()
            for each in lesson.exercises
            if isinstance(each, CodeExercise)
        }
        self._meanings: dict[str, object] = dict.fromkeys([*self._exercises, *dir(builtins)])
        self._begun: set[str] = set()
        self._parts: dict[str, Part] = {}
        for name in filter(passed.__contains__, self._exercises):
            self._exercise(name)

    def parts(self) -> Iterator[Part]:
        """In the course's order, except that a part comes before any that cannot wait for it."""
        waiting = dict(self._parts)

        def placed(name: str) -> Iterator[Part]:
            if part := waiting.pop(name, None):
                for other in sorted(part.needs_first):
                    yield from placed(other)
                yield part

        handed_out = [name for name, part in self._parts.items() if not part.lesson]
        for name in [*handed_out, *self._exercises]:
            yield from placed(name)

    def _claim(self, name: str, meaning: object) -> str:
        spellings = (f"{name}_{number}" if number > 1 else name for number in count(1))
        return next(s for s in spellings if self._meanings.setdefault(s, meaning) == meaning)

    def _exercise(self, name: str) -> str:
        lesson, exercise = self._exercises[name]
        if name not in self._passed and is_withheld(exercise):
            self.withheld.add(name)
            self.imports.add(Import(exercise.reference.__module__, name))
        elif name not in self._passed:
            self._add_definition(exercise.reference.__module__, name, name, lesson)
        elif name not in self._begun:
            self._begun.add(name)
            self._add_answer(exercise, lesson, _with_imports_on_top(self._passed[name]))
        return name

    def _add(
        self, name: str, lesson: str, code: Sequence[Statement], names: Mapping[str, str]
    ) -> None:
        texts = tuple(with_globals_renamed(each.text, names) for each in code)
        read = {n for text in texts for each in parse_code(text) for n in each.names.reads}
        self._parts[name] = Part(name, lesson, texts, frozenset(read))

    def _add_answer(self, exercise: CodeExercise, lesson: str, passed: Passed) -> None:
        defined = {n for each in passed.statements if not each.is_import for n in each.names.binds}
        code = [
            each
            for each in passed.statements
            if not all(isinstance(node, ast.Import | ast.ImportFrom) for node in each.nodes)
            or each.names.binds & defined
        ]
        names = {exercise.id: exercise.id} if passed.expression == exercise.id else {}
        for helper in sorted({n for each in code for n in each.names.binds} - names.keys()):
            names[helper] = self._claim(helper, _all_that_makes(helper, passed.statements))
        if passed.expression != exercise.id:
            names[alias := f"{exercise.id}_as_checked"] = exercise.id
            code += parse_code(f"{alias} = {_as_answer(exercise, passed)}")
        wanted = _used(code) - names.keys()
        for each in imports_in(n for s in passed.statements if s not in code for n in s.nodes):
            if each.name == STAR or each.module == "__future__":
                self.imports |= {each} if not _is_of_the_course(each) else set()
            elif each.bound in wanted:
                names |= self._imported(each, code)
        for other in sorted((wanted - names.keys()) & self._exercises.keys()):
            self._exercise(other)
        self._add(exercise.id, lesson, code, names)

    def _add_definition(self, module: str, name: str, new_name: str, lesson: str = "") -> None:
        if new_name not in self._begun:
            self._begun.add(new_name)
            code, names = [_definitions(module)[name]], {name: new_name}
            for used in sorted(_used(code) - {name}):
                names[used] = self._from_the_course(module, used) or used
            self._add(new_name, lesson, code, names)

    def _from_the_course(self, module: str, name: str) -> str | None:
        """What the file calls a name of one of the course's modules, or None if it has none."""
        portable = curriculum().portable_module
        if portable and (stand_in := _definitions(portable).get(name)) and not stand_in.is_import:
            module = portable
        if (statement := _definitions(module).get(name)) is None:
            return None
        if statement.is_import:
            source = next(each for each in imports_in(statement.nodes) if each.bound == name)
            return self._imported(source, []).get(name)
        if name in self._exercises and self._exercises[name][1].reference.__module__ == module:
            return self._exercise(name)
        self._add_definition(module, name, new_name := self._claim(name, (module, name)))
        return new_name

    def _imported(self, each: Import, users: Sequence[Statement]) -> dict[str, str]:
        """The file's names for what an import gives to these statements."""
        if _is_of_the_course(each):
            if each.name and (name := self._from_the_course(each.module, each.name)):
                return {each.bound: name}
            members = {
                f"{each.bound}.{member}": self._from_the_course(each.target, member)
                for member in sorted(_members(each.bound, users))
            }
            if members and all(members.values()):
                return {path: str(name) for path, name in members.items()}
        name = self._claim(each.bound, each.target)
        renamed = each._replace(alias=name) if each.name else Import(each.target, "", name)
        self.imports.add(each if name == each.bound else renamed)
        return {each.bound: name}


def _is_of_the_course(each: Import) -> bool:
    return each.package in curriculum().reference_packages


def _with_imports_on_top(passed: Passed) -> Passed:
    """An import from the course inside a function is moved out, to be linked like any other."""
    packages = "|".join(curriculum().reference_packages)
    inner = re.compile(rf"^([ \t]+)(from (?:{packages})[\w.]* import [\w, ]+)$", re.MULTILINE)
    statements: list[Statement] = []
    for each in passed.statements:
        if imports := [line for _, line in inner.findall(each.text)]:
            statements += parse_code("\n".join([*imports, inner.sub(r"\1pass", each.text)]))
        else:
            statements.append(each)
    return replace(passed, statements=tuple(statements))


def _members(owner: str, statements: Sequence[Statement]) -> set[str]:
    """Every `b` of an `owner.b`."""
    nodes = (inner for each in statements for node in each.nodes for inner in ast.walk(node))
    return {n.attr for n in nodes if isinstance(n, ast.Attribute) and ast.unparse(n.value) == owner}


def _as_answer(exercise: CodeExercise, passed: Passed) -> str:
    """`check` takes an instance for its class."""
    answer = passed.expression
    is_named = any(each.is_definition and answer in each.names.binds for each in passed.statements)
    if is_named or not isinstance(exercise.reference, type):
        return answer
    return f"{answer} if isinstance({answer}, type) else type({answer})"
