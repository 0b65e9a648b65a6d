"""Looking into an answer: its functions, the names that they use, and its lines."""

import dis
import functools
import inspect
import linecache
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import takewhile
from types import CodeType, FrameType, FunctionType
from typing import Any

from autograder.checking.display import notebook_shell
from autograder.spec.curriculum import curriculum

Namespace = dict[str, Any]
_LIBRARIES = {"torch", "numpy", "autograder", "functools", "contextlib", "typing"}


def functions_of(thing: Any) -> list[FunctionType]:
    """The Python functions that make up a function, a class or a callable object."""
    if isinstance(thing, functools.partial):
        return functions_of(thing.func)
    if inspect.ismethod(thing) or isinstance(thing, staticmethod | classmethod):
        return functions_of(thing.__func__)
    if isinstance(thing, FunctionType):
        return [thing, *filter(inspect.isfunction, {inspect.unwrap(thing)} - {thing})]
    classes = (thing if isinstance(thing, type) else type(thing)).__mro__
    # A library's base class, such as nn.Module, is no part of what was written.
    own = [classes[0], *(base for base in classes[1:] if not _is_library(base.__module__))]
    members = [member for each in own for member in vars(each).values()]
    kinds = (FunctionType, staticmethod, classmethod)
    return [f for member in members if isinstance(member, kinds) for f in functions_of(member)]


def _is_library(module: object) -> bool:
    package = str(module).partition(".")[0]
    return package in _LIBRARIES or package in curriculum().reference_packages


class LearnerCode:
    """The notebook-level code that an answer can reach."""

    def __init__(self, answer: Any) -> None:
        functions = [
            f for f in functions_of(answer) if not _is_library(f.__globals__.get("__name__"))
        ]
        self.namespace: Namespace = functions[0].__globals__ if functions else {}
        self._functions = functions

    def global_names(self) -> set[str]:
        """Every global that the answer reads, itself or through its helpers."""
        names: set[str] = set()
        pending = list(self._functions)
        while pending:
            new = set(names_loaded(pending.pop().__code__, "LOAD_GLOBAL")) - names
            names |= new
            helpers = (self.namespace[name] for name in new if callable(self.namespace.get(name)))
            reached = (function for helper in helpers for function in functions_of(helper))
            pending += [function for function in reached if function.__globals__ is self.namespace]
        return names

    def code_reached(self) -> list[CodeType]:
        """The code of the answer and of its helpers."""
        helpers = filter(callable, map(self.namespace.get, sorted(self.global_names())))
        reached = [*self._functions, *(each for f in helpers for each in functions_of(f))]
        return [each.__code__ for each in reached if each.__globals__ is self.namespace]

    def owns(self, frame: FrameType) -> bool:
        return frame.f_globals is self.namespace

    @contextmanager
    def replacing(self, replacements: Mapping[str, object]) -> Iterator[None]:
        originals = {name: self.namespace[name] for name in replacements if name in self.namespace}
        self.namespace.update(replacements)
        try:
            yield
        finally:
            for name in replacements:
                self.namespace.pop(name, None)
            self.namespace.update(originals)


@functools.lru_cache(maxsize=256)
def names_loaded(code: CodeType, *instructions: str) -> tuple[str, ...]:
    """The names that these instructions load, in the code and in all that is defined inside it."""
    steps = (op for each in (code, *_code_inside(code)) for op in dis.get_instructions(each))
    return tuple(op.argval for op in steps if op.opname in instructions)


def quote_line(frame: FrameType, number: int) -> str:
    return quote_code(frame.f_code, number)


def quote_code(code: CodeType, number: int) -> str:
    """`line 7, in forward: ...`, with no file name: a cell's is a meaningless temporary path."""
    filename = file_of(code)
    text = linecache.getline(filename, number).strip()
    place = f"line {line_in_cell(filename, number)}, in {code.co_name}"
    return f"{place}: {text[:200]}" if text else place


def file_of(code: CodeType) -> str:
    """The name under which `linecache` has the code's lines. `%%time` leaves none, so look back."""
    shell = notebook_shell()
    if code.co_filename != "<timed exec>" or not shell:
        return code.co_filename
    for cell in reversed(shell.history_manager.input_hist_raw):
        magic, _, body = cell.lstrip().partition("\n")
        if magic.startswith("%%time"):
            source, filename = shell.transform_cell(body), f"<timed cell {hash(cell)}>"
            with suppress(SyntaxError):
                if code in _code_inside(compile(source, filename, "exec", dont_inherit=True)):
                    lines = source.splitlines(keepends=True)
                    linecache.cache[filename] = (len(source), None, lines, filename)
                    return filename
    return code.co_filename


def _code_inside(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _code_inside(constant)


def uncounted_lines(cell: str) -> int:
    """How many blank lines and magics top a cell. IPython numbers its lines from below them."""
    return len(list(takewhile(lambda line: line.strip()[:2] in ("", "%%"), cell.splitlines())))


def line_in_cell(filename: str, number: int) -> int:
    """A line's number as the learner sees it."""
    shell = notebook_shell()
    ran = "".join(linecache.getlines(filename)).rstrip().splitlines() if shell else []
    skipped = uncounted_lines("\n".join(ran))
    for cell in reversed(shell.history_manager.input_hist_raw) if ran else ():
        above = uncounted_lines(cell)
        typed, code = cell.rstrip().splitlines()[above:], ran[skipped:]
        pairs = zip(typed, code, strict=False)
        is_same = all(a.strip() == b.strip() or "get_ipython()" in b for a, b in pairs)
        if is_same and len(typed) == len(code):
            return number + above - skipped
    return number
