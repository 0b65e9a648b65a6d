"""An answer as a set of fingerprints that renaming, comments and layout do not change."""

import ast
import re
import warnings
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from zlib import crc32

from autograder.notebook import BEGIN_SOLUTION, END_SOLUTION

_CODE_RUN, _PROSE_RUN = 8, 4  # how many tokens in a row make one fingerprint
_MAX_CHARACTERS = 20_000
_SOLUTION = re.compile(rf"^([ \t]*){BEGIN_SOLUTION}.*?{END_SOLUTION}", re.MULTILINE | re.DOTALL)
# Cheap to add or remove, so they say nothing about where code came from.
_IGNORED = (ast.expr_context, ast.arguments, ast.Import, ast.ImportFrom, ast.Assert, ast.Pass)


def _winnowed(tokens: list[str], run: int) -> frozenset[int]:
    """The first run's hash, and the smaller of every two neighbours: a longer match shares one."""
    # Python hashes a tuple of numbers, unlike a string, alike in every process.
    numbers = tuple(crc32(token.encode("utf-8", "replace")) for token in tokens)
    hashes = [hash(numbers[start : start + run]) for start in range(len(numbers) - run + 1)]
    return frozenset([*hashes[:1], *map(min, pairwise(hashes))])


def _is_noise(node: ast.AST) -> bool:
    match node:
        case ast.Expr(value=ast.Constant() | ast.Call(func=ast.Name(id="print"))):
            return True
    return isinstance(node, _IGNORED)


def _tokens(tree: ast.AST) -> Iterator[str]:
    """Attributes are kept: in a short answer, which torch functions it calls is most of it."""
    waiting = [tree]
    while waiting:
        node = waiting.pop()
        if _is_noise(node):
            continue
        match node:
            case ast.Attribute(attr=text) | ast.keyword(arg=str(text)):
                yield text
            case ast.Constant(value=bool() | float() | None):
                yield repr(node.value)
            case ast.Constant(value=int(number)) if number < 10**9:
                yield str(number)
            case ast.AnnAssign(value=value, target=target) if value:
                waiting.append(ast.Assign([target], value))
                continue
            case _:
                yield type(node).__name__
        children = node.body if isinstance(node, ast.FunctionDef) else ast.iter_child_nodes(node)
        waiting += reversed(list(children))


@lru_cache(maxsize=4096)  # an answer is compared with the published one, and then with the class's
def of_code(source: str) -> frozenset[int]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source if len(source) <= _MAX_CHARACTERS else "")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return frozenset()
    return _winnowed(list(_tokens(tree)), _CODE_RUN)


def of_stub(model_answer: str) -> frozenset[int]:
    """What is handed out of an answer cell."""
    return of_code(_SOLUTION.sub(r"\1raise NotImplementedError()", model_answer))


def of_prose(text: str) -> frozenset[int]:
    return _winnowed(re.findall(r"\w+", text[:_MAX_CHARACTERS].casefold()), _PROSE_RUN)
