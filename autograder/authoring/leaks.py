"""Finding answers in a notebook that learners get."""

import re
from collections.abc import Iterator

from nbformat import NotebookNode

from autograder.notebook import BEGIN_SOLUTION, END_SOLUTION

# Shorter lines, such as `return x`, turn up anywhere.
TELLING_LENGTH = 24
_SOLUTION = re.compile(f"{BEGIN_SOLUTION}(.*?){END_SOLUTION}", re.DOTALL)


def leaks(solution: NotebookNode, released: NotebookNode) -> Iterator[str]:
    """Each line of a model answer that the released notebook shows, and each output."""
    shown = _squeezed("\n".join(cell.source for cell in released.cells))
    for cell in solution.cells:
        if cell.metadata.get("nbgrader", {}).get("solution"):
            regions = _SOLUTION.findall(cell.source) or [cell.source]
            for line in "\n".join(regions).splitlines():
                code = _squeezed(line.partition("#")[0])
                if len(code) >= TELLING_LENGTH and code in shown and code != f"{cell.id}={{":
                    yield f"part of the answer to {cell.id}: {line.strip()}"
    yield from (f"the output of {cell.id}" for cell in released.cells if cell.get("outputs"))


def _squeezed(text: str) -> str:
    return "".join(text.split())
