"""From the text of a cell to its statements, past magics, shell lines and syntax errors.

Lines are replaced and never removed, so that every line keeps its number.
"""

import ast
import re
import textwrap
import warnings
from collections.abc import Iterator
from functools import lru_cache

from autograder.source.dialects import as_python, python_needed
from autograder.source.names import Names, names_in
from autograder.source.statements import Statement, functions_of, is_placeholder

# Each costs one more parse of the cell.
_MAX_MAGICS = 40
_MAX_JOINED_BLOCKS = 40
_MAX_ERRORS = 30
_LONG_CELL = 20_000  # characters; such a cell is not parsed again and again

_WRAPS_PYTHON = "time|timeit|capture|prun|debug"
_CELL_MAGIC = re.compile(r"\A(?:[ \t]*(?:#.*)?\n)*+[ \t]*(%%(\w+).*)")
_BLOCK_START = re.compile(r"(?!(?:else|elif|except|finally)\b)[^\s#)\]}]")
_BOUND = re.compile(r"^(?:(?:def|class|type)\s+(\w+)|(\w+)\s*(?::[^=\n]*)?=(?!=))", re.MULTILINE)
_FENCED = re.compile(r"^[ \t]*(?:```|~~~).*\n((?s:.*?))(?:^[ \t]*(?:```|~~~).*$|\Z)", re.MULTILINE)


def _parse(lines: list[str], start: int = 0) -> list[ast.stmt]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse("\n" * start + "\n".join(lines) + "\n").body
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error) or "the code is nested too deeply") from None


def _parse_past_magics(lines: list[str], start: int, stop: int) -> list[ast.stmt]:
    """Only a line that Python refuses is replaced: `% 2` or `!= 0` may continue an expression."""
    size = sum(map(len, lines[start:stop]))
    for _ in range(_MAX_MAGICS if size < _LONG_CELL else 1):
        try:
            return _parse(lines[start:stop], start)
        except SyntaxError as error:
            index = min(error.lineno or stop, stop) - 1
            replacement = as_python(lines[index], error)
            if replacement == lines[index]:
                raise
            lines[index] = replacement
    return _parse(lines[start:stop], start)


def _first_line(node: ast.stmt) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", ())])


def _skip_placeholders(node: ast.stmt, lines: list[str]) -> bool:
    """Turn a stub's `raise` that has an answer below it into `pass`. Returns whether it did."""
    found = False
    for function in functions_of(node):
        for index, line in enumerate(function.body[:-1]):
            alone = function.lineno < line.lineno == line.end_lineno
            if is_placeholder(line) and alone and function.body[index + 1].lineno > line.lineno:
                lines[line.lineno - 1] = lines[line.lineno - 1][: line.col_offset] + "pass"
                function.body[index] = ast.Pass()
                found = True
    return found


def _statements(nodes: list[ast.stmt], lines: list[str]) -> Iterator[Statement]:
    groups: list[list[ast.stmt]] = []
    for node in nodes:
        if groups and groups[-1][-1].end_lineno == node.lineno:
            groups[-1].append(node)
        else:
            groups.append([node])
    for group in groups:
        skipped = _skip_placeholders(group[0], lines)
        mended = "the stub's `raise` above the answer was skipped" if skipped else ""
        first = _first_line(group[0])
        text = "\n".join(lines[first - 1 : group[-1].end_lineno])
        try:
            yield Statement(text, first, tuple(group), names_in(group), mended=mended)
        except RecursionError:
            yield _broken(text, first, SyntaxError("the code is nested too deeply"))


def _broken(text: str, first: int, error: SyntaxError) -> Statement:
    bound = _BOUND.search(text)
    names = Names(binds={bound[1] or bound[2]} if bound else set())
    line = min(error.lineno or first, first + text.count("\n"))
    typed = text.split("\n")[line - first].strip()[:200]
    message = f"{type(error).__name__}: {error.msg} (line {line}: {typed})"
    return Statement(text, first, (), names, message, python_needed=python_needed(typed, error))


def _salvage(lines: list[str]) -> Iterator[Statement]:
    """Parse a broken cell an unindented block at a time, so that an error spoils only its own."""
    starts = [i for i, line in enumerate(lines) if i == 0 or _BLOCK_START.match(line)]
    edges = [*starts, len(lines)]
    block = broken = 0
    while block < len(starts):
        start, errors = edges[block], []
        # A decorator, a bracket or a long string joins a block to the next.
        for last in range(block, min(block + _MAX_JOINED_BLOCKS, len(starts))):
            try:
                nodes = _parse_past_magics(lines, start, edges[last + 1])
            except SyntaxError as error:
                errors.append(error)
                if broken < _MAX_ERRORS and (lines[edges[last]][:1] == "@" or _is_open(error)):
                    continue
                break
            yield from _statements(nodes, lines)
            errors, block = [], last
            break
        if errors:
            broken += 1
            while block + 1 < len(starts) and lines[edges[block]].startswith("@"):
                block, errors = block + 1, errors[1:] or errors
            text = "\n".join(lines[start : edges[block + 1]]).rstrip()
            yield _broken(text, start + 1, errors[0])
        block += 1


def _is_open(error: SyntaxError) -> bool:
    return "never closed" in error.msg or "unterminated triple" in error.msg


@lru_cache(maxsize=1024)  # most cells are the same for the whole class
def parse_code(source: str) -> tuple[Statement, ...]:
    for _ in range(_MAX_MAGICS):
        if not (magic := _CELL_MAGIC.match(source)):
            break
        if not re.fullmatch(_WRAPS_PYTHON, magic[2]):
            return ()
        source = source[: magic.start(1)] + source[magic.end(1) :]
    if indent := re.match(r"\n*([ \t]+)[^\s#]", source):
        source = re.sub(f"(?m)^{indent[1]}", "", source)  # as IPython does
    lines = source.split("\n")
    try:
        return tuple(_statements(_parse_past_magics(lines, 0, len(lines)), lines))
    except SyntaxError:
        return tuple(_salvage(lines))


def parse_text(source: str) -> tuple[Statement, ...]:
    """The code in a Markdown or raw cell: what is fenced, or else all of it."""
    blocks = [
        "\n" * source.count("\n", 0, block.start(1)) + textwrap.dedent(block[1])
        for block in _FENCED.finditer(source)
    ]
    return tuple(each for block in blocks or [source] for each in parse_code(block))
