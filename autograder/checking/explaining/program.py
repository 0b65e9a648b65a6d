"""An answer's source, and copies of it that run apart from the learner's kernel."""

import __future__

import ast
import inspect
import linecache
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from autograder.checking.explaining.limits import MAX_SIZE, METER, Meter, Metering
from autograder.checking.explaining.trees import parents_in, replaced
from autograder.checking.explaining.values import copied
from autograder.checking.learner_code import LearnerCode, file_of, line_in_cell, names_loaded
from autograder.spec.curriculum import curriculum

Definition = ast.FunctionDef | ast.ClassDef
# Edited code runs only if it keeps to these, which compute and do nothing else.
_PURE = frozenset(
    {"torch", "numpy", "math", "einops", "builtins", "itertools", "functools", "operator", "copy"}
    | {"collections", "typing", "random", "heapq", "bisect", "statistics", "warnings", "jaxtyping"}
    | {"contextlib"}
)
_IMPURE = frozenset(
    {"open", "input", "eval", "exec", "breakpoint", "get_ipython", "__import__", "save", "savez"}
    | {"savetxt", "tofile", "compile", "jit", "hub", "backends", "chdir"}
)


class _CannotCopy(Exception):
    pass


@dataclass(frozen=True)
class Program:
    """The answer, last, and the learner's own definitions that it uses, each with its file."""

    files: dict[Definition, str]
    shared: dict[str, Any]  # globals that nothing can change
    data: dict[str, Any]  # globals that each copy gets afresh
    meter: Meter = field(default_factory=Meter)
    _metering: Metering = field(default_factory=Metering)
    _code: dict[ast.AST, CodeType] = field(default_factory=dict)

    @property
    def answer(self) -> Definition:
        return next(reversed(self.files))

    @cached_property
    def parents(self) -> dict[ast.AST, ast.AST]:
        return parents_in(*self.files)

    def around(self, node: ast.AST) -> Iterator[Any]:
        """The node, and each that holds it, out to its definition."""
        yield node
        while node in self.parents:
            yield (node := self.parents[node])

    def statement_of(self, node: ast.AST) -> ast.stmt:
        return next(each for each in self.around(node) if isinstance(each, ast.stmt))

    def line_of(self, node: ast.AST) -> int:
        """As the learner sees it in the cell."""
        outwards = list(self.around(node))
        return line_in_cell(self.files[outwards[-1]], _first_line(outwards))

    def quote(self, node: ast.AST) -> str:
        """`line 7, in forward: ...`"""
        outwards = list(self.around(node))
        text = linecache.getline(self.files[outwards[-1]], _first_line(outwards)).strip()
        name = next(each.name for each in outwards if isinstance(each, Definition))
        return f"line {self.line_of(node)}, in {name}: `{text[:200]}`"

    def edited(self, target: ast.AST, replacement: Any) -> Any:
        """A copy of the answer with one node replaced."""
        old, new = replaced(target, replacement, self.parents)
        return self.build(lambda definition: new if definition is old else definition)

    def build(self, rewrite: Callable[[Any], Any] = lambda same: same, **names: Any) -> Any:
        """A copy of the answer, with globals of its own and the meter's limits."""
        quiet = dict.fromkeys(("print", "display"), lambda *_, **__: None)
        namespace = {"__name__": "__main__", METER: self.meter, "range": self.meter.range, **quiet}
        namespace |= self.shared | copied(self.data) | names
        for definition, filename in self.files.items():
            if (tree := rewrite(definition)) not in self._code:
                self._code[tree] = _compiled(self._metering(tree), filename)
            exec(self._code[tree], namespace)
        return namespace[self.answer.name]


def _first_line(nodes: list[Any]) -> int:
    return int(next(node.lineno for node in nodes if hasattr(node, "lineno")))


def _compiled(definition: Definition, filename: str) -> CodeType:
    module = ast.Module([definition], [])
    return compile(module, filename, "exec", __future__.annotations.compiler_flag, True)


def read_program(answer: Any, replacements: Mapping[str, object], model: Program) -> Program | None:
    """None if the source cannot be found, or if running it again might change something."""
    # An edit may use what the model answer uses, though the learner's code does not yet.
    used = _names_read(_compiled(model.answer, ""))
    lent = {name: model.shared[name] for name in used if name in model.shared}
    lent.pop(model.answer.name, None)
    program = Program({}, {}, {}, model.meter)
    try:
        _add(program, answer, replacements, set())
    except _CannotCopy:
        return None
    visible = LearnerCode(answer).namespace
    for name, value in ({"math": math, "torch": torch, "nn": nn} | lent).items():
        if name in visible and name not in program.data:
            program.shared.setdefault(name, value)
    return program


def read_reference(reference: Any) -> Program | None:
    """The model answer alone. What it calls is taken as it is."""
    try:
        definition, function = _definition(reference)
    except _CannotCopy:
        return None
    shared = {**function.__globals__, "__name__": "__main__"}
    return Program({definition: file_of(function.__code__)}, shared, {})


def _add(program: Program, thing: Any, replacements: Mapping[str, object], met: set[str]) -> None:
    definition, function = _definition(thing)
    filename = file_of(function.__code__)
    met.add(definition.name)
    if not all(map(_is_harmless, ast.walk(definition))):
        raise _CannotCopy
    visible = {**function.__globals__, **_enclosed(function), **replacements}
    for name in _names_read(_compiled(definition, filename)):
        if name in met or name not in visible or name.startswith("__"):
            continue
        met.add(name)
        value = visible[name]
        if name in replacements or _is_fixed(value):
            program.shared[name] = value
        elif getattr(value, "__name__", None) == name:
            _add(program, value, replacements, met)
        elif _size(value) <= MAX_SIZE // 20:
            program.data[name] = value
        else:
            raise _CannotCopy
    program.files[definition] = filename


def _definition(thing: Any) -> tuple[Definition, FunctionType]:
    """A function's or class's node in its cell, and one function that was compiled from it."""
    members = vars(thing).values() if isinstance(thing, type) else [thing]
    functions = [f for f in map(inspect.unwrap, members) if isinstance(f, FunctionType)]
    places = {(file_of(f.__code__), f.__code__.co_firstlineno) for f in functions}
    if len({filename for filename, _ in places}) != 1:
        raise _CannotCopy
    cell = "".join(linecache.getlines(file_of(functions[0].__code__), functions[0].__globals__))
    for node in _definitions_in(cell):
        inside: list[Any] = node.body if isinstance(node, ast.ClassDef) else [node]
        defined: list[Any] = [each for each in inside if isinstance(each, ast.FunctionDef)]
        starts = {(*each.decorator_list, each)[0].lineno for each in defined}
        if node.name == thing.__name__ and starts >= {line for _, line in places}:
            return node, functions[0]
    raise _CannotCopy


@lru_cache(maxsize=32)
def _definitions_in(cell: str) -> list[Definition]:
    try:
        tree = compile(cell, "", "exec", ast.PyCF_ONLY_AST | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    except SyntaxError:
        return []
    return [node for node in ast.walk(tree) if isinstance(node, Definition)]


def _enclosed(function: FunctionType) -> Mapping[str, Any]:
    try:
        return inspect.getclosurevars(function).nonlocals
    except ValueError:  # a cell that is still empty
        return {}


def _names_read(code: CodeType) -> tuple[str, ...]:
    return names_loaded(code, "LOAD_GLOBAL", "LOAD_NAME")


def _is_harmless(node: ast.AST) -> bool:
    match node:
        case ast.Import():
            return all(_is_pure(alias.name) for alias in node.names)
        case ast.ImportFrom():
            return _is_pure(node.module)
        case ast.Call(func=ast.Name(id=name)):
            return name not in _IMPURE
        case ast.Attribute(attr=name):
            is_setting = name.startswith("set_") and name != "set_submodule"
            return name not in _IMPURE - {"eval", "input"} and not is_setting
    return True


def _is_pure(module: object) -> bool:
    package = str(module).partition(".")[0].lstrip("_")
    return package in _PURE or package in curriculum().reference_packages


def _is_fixed(value: Any) -> bool:
    if isinstance(value, ModuleType):
        return _is_pure(value.__name__)
    if isinstance(value, type) or inspect.isroutine(value):
        return _is_pure(value.__module__) and getattr(value, "__name__", "") not in _IMPURE
    is_setting = type(value).__name__ in ("device", "dtype", "ufunc")
    return is_setting or isinstance(value, int | float | str | bytes | None)


def _size(value: Any, depth: int = 0) -> float:
    """How many numbers a copy would hold. Infinite for what is not plain data."""
    if isinstance(value, Tensor | np.ndarray):
        return float(np.prod(value.shape))
    if isinstance(value, nn.Module):
        return sum(map(_size, value.state_dict().values()))
    if isinstance(value, list | tuple | set | dict) and depth < 4 and len(value) < 10_000:
        items = value.values() if isinstance(value, dict) else value
        return 1 + sum(_size(item, depth + 1) for item in items)
    return 1 if _is_fixed(value) else np.inf
