"""The code in a saved notebook, that of text cells included."""

import re
from collections.abc import Iterator, Sequence

from autograder.masters import Master
from autograder.repair.as_given import is_as_given
from autograder.repair.outline import outline_of, squash
from autograder.repair.saved_notebook import share_of_limit
from autograder.source.code import Code, TypedCell, index_code
from autograder.source.parsing import parse_code, parse_text
from autograder.source.statements import Statement

_LOOKS_LIKE_CODE = re.compile(r"^[ \t]*(?:(?:def|class|import|from) \w|\w+ *=)", re.MULTILINE)


def _typed(cells: Sequence[TypedCell], master: Master) -> Iterator[tuple[Statement, TypedCell]]:
    lesson_text = outline_of(master).by_text
    allowance = 1.0  # a text cell may be megabytes of pasted picture
    for cell in cells:
        if cell.type == "code":
            yield from ((each, cell) for each in parse_code(cell.source))
        elif (
            share_of_limit(cell.source) <= allowance
            and _LOOKS_LIKE_CODE.search(cell.source)
            and squash(cell.source) not in lesson_text
            and not is_as_given(cell)
        ):
            allowance -= share_of_limit(cell.source)
            for each in parse_text(cell.source):
                if not each.error or cell.grade_id in each.names.binds:  # the rest is prose
                    yield each, cell


def code_of(cells: Sequence[TypedCell], master: Master) -> Code:
    return index_code(_typed(cells, master), master.exercises, outline_of(master).given)
