"""Import statements, taken apart by name and put together again."""

import ast
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from autograder.source.names import STAR


class Import(NamedTuple):
    """`from module import name as alias`, or with no name, `import module as alias`."""

    module: str
    name: str = ""
    alias: str = ""

    @property
    def package(self) -> str:
        return self.module.partition(".")[0]

    @property
    def bound(self) -> str:
        return self.alias or self.name or self.package

    @property
    def target(self) -> str:
        """The dotted path of what it binds: alike for `from a import b` and `import a.b as b`."""
        if self.name:
            return f"{self.module}.{self.name}"
        return self.module if self.alias else self.package

    @property
    def is_everywhere(self) -> bool:
        """Whether any Python with torch can run it."""
        return self.package == "torch" or self.package in sys.stdlib_module_names


def imports_in(nodes: Iterable[ast.AST]) -> Iterator[Import]:
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (Import(each.name, "", each.asname or "") for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (Import(node.module or "", e.name, e.asname or "") for e in node.names)


def _lines(imports: Iterable[Import]) -> list[str]:
    plain, names = [], defaultdict[str, list[str]](list)
    for module, name, alias in sorted(imports):
        suffix = f" as {alias}" if alias not in ("", name) else ""
        if not name:
            plain.append(f"import {module}{suffix}")
        elif name == STAR:
            plain.append(f"from {module} import *")
        elif name + suffix not in names[module]:
            names[module].append(name + suffix)
    lines = plain + [f"from {module} import {', '.join(each)}" for module, each in names.items()]
    return sorted(lines, key=lambda line: "__future__" not in line)


def import_block(imports: set[Import]) -> str:
    """The top of a file, which still runs where a package other than torch is missing."""
    torch = {each for each in imports if each.package == "torch"}
    standard = {each for each in imports if each.is_everywhere} - torch
    guarded = [
        f"try:\n    {line}\nexcept ImportError:\n    pass  # only the parts that use it will fail"
        for line in _lines(imports - standard - torch)
    ]
    groups = (_lines(standard), _lines(torch), guarded)
    return "\n\n".join("\n".join(group) for group in groups if group)
