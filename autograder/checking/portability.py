"""Telling a learner at once of anything in an answer that grading will not allow."""

import ast
import sys
from collections.abc import Iterator

from autograder.source.names import STAR
from autograder.source.parsing import parse_code
from autograder.source.record import Record
from autograder.spec.curriculum import curriculum

# What every grader has, besides Python's own library and the course.
_INSTALLED = frozenset({"torch", "numpy", "einops", "matplotlib", "tqdm", "IPython", "autograder"})
_PROCESS, _NETWORK, _FILES = "start another process", "use the network", "read your files"
# By the name of a module or of a function.
_REFUSED = {
    **dict.fromkeys(["subprocess", "multiprocessing", "ProcessPoolExecutor"], _PROCESS),
    **dict.fromkeys(["os.system", "os.popen", "os.fork"], _PROCESS),
    **dict.fromkeys(["socket", "urllib", "http"], _NETWORK),
    **dict.fromkeys(["open", "read_text", "read_bytes", "torch.load", "np.load"], _FILES),
    "input": "wait for typing",
}


def _imported(node: ast.AST) -> Iterator[tuple[str, str]]:
    """Each name that an import binds, and the top-level package that it comes from."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        for each in node.names:
            module = getattr(node, "module", None) or each.name
            yield (each.asname or each.name).partition(".")[0], module.partition(".")[0]


def _called(node: ast.AST) -> list[str]:
    """`a.b` and `b`, for a call of `a.b`."""
    match node:
        case ast.Call(func=ast.Name(id=name)):
            return [name]
        case ast.Call(func=ast.Attribute(value=ast.Name(id=owner), attr=name)):
            return [f"{owner}.{name}", name]
        case ast.Call(func=ast.Attribute(attr=name)):
            return [name]
    return []


def _is_newer_syntax(node: ast.AST) -> bool:
    newer = type(node).__name__ in ("TypeAlias", "TemplateStr")
    return newer or bool(getattr(node, "type_params", None))


def _warnings(nodes: list[ast.AST]) -> Iterator[str]:
    used = {STAR} | {node.id for node in nodes if isinstance(node, ast.Name)}
    packages = {package for node in nodes for name, package in _imported(node) if name in used}
    available = _INSTALLED | sys.stdlib_module_names | set(curriculum().reference_packages)
    for name in sorted(packages - available):
        yield (
            f"Your answer uses `{name}`. If the grader lacks it, the answer is not scored until "
            "someone looks. Every grader has torch, NumPy and einops, and none of your own files."
        )
    for name in sorted(packages.union(*map(_called, nodes)) & _REFUSED.keys()):
        yield f"Graded code may not {_REFUSED[name]}, so do without `{name}`."
    if any(map(_is_newer_syntax, nodes)):
        yield (
            "A grader with Python 3.11 cannot read `def f[T]`, `class C[T]`, `type` statements or "
            "t-strings, so do without them."
        )


def grading_warnings(record: Record) -> list[str]:
    """Advice on the libraries, files, processes and new syntax that a checked answer relies on."""
    trees = (tree for _, text in record.statements for e in parse_code(text) for tree in e.nodes)
    return list(_warnings([node for tree in trees for node in ast.walk(tree)]))
