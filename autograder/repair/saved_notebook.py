"""Reading a learner's notebook, whatever saved it. Nothing in it is taken on trust."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from autograder.errors import UserError
from autograder.notebook import METADATA_KEY, grade_id, lookup
from autograder.source.code import TypedCell

MAX_CELLS = 5_000
MAX_CODE_CHARACTERS = 1_000_000
MAX_CODE_LINES = 10_000

Notebook = Mapping[str, Any]


class UnreadableNotebook(UserError):
    """The message is the cause, worded to follow the file's name."""


def decode_notebook(content: bytes) -> Notebook:
    if not content.strip():
        raise UnreadableNotebook("it is empty")
    try:
        # One stray byte in a comment should not cost the whole notebook.
        notebook = json.loads(content.decode("utf-8-sig", errors="replace"), strict=False)
    except (ValueError, RecursionError) as error:
        raise UnreadableNotebook(f"it is cut short, or is not UTF-8 JSON ({error})") from None
    if not isinstance(notebook, dict) or not isinstance(notebook.get("cells"), list):
        raise UnreadableNotebook("it has no list of cells, so it is not a version 4 notebook")
    if len(notebook["cells"]) > MAX_CELLS:
        raise UnreadableNotebook(f"it has more than {MAX_CELLS:,} cells")
    return notebook


def load_notebook(source: Path | Notebook) -> Notebook:
    return source if isinstance(source, Mapping) else decode_notebook(source.read_bytes())


def text_of(value: object) -> str:
    """A notebook's string or list of lines as one string. Anything else is empty."""
    if isinstance(value, list):
        value = "".join([line for line in value if isinstance(line, str)])
    if not isinstance(value, str):
        return ""
    # JSON can hold half a surrogate pair, which no file or database accepts.
    text = value if value.isascii() else value.encode("utf-8", errors="replace").decode("utf-8")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def stated_lesson(notebook: Notebook) -> str:
    return text_of(lookup(notebook, "metadata", METADATA_KEY, "lesson"))


def typed_cells(notebook: Notebook) -> list[TypedCell]:
    cells = []
    for number, raw in enumerate(notebook["cells"], start=1):
        run = lookup(raw, "execution_count")
        cells.append(
            TypedCell(
                id=text_of(lookup(raw, "id") or lookup(raw, "metadata", "id")),  # Colab's place
                type=text_of(lookup(raw, "cell_type")) or "code",
                source=text_of(lookup(raw, "source")),
                grade_id=text_of(grade_id(raw)),
                number=number,
                run=run if isinstance(run, int) else 0,
            )
        )
    if sum(share_of_limit(cell.source) for cell in cells if cell.type == "code") > 1:
        limits = f"{MAX_CODE_LINES:,} lines or {MAX_CODE_CHARACTERS:,} characters"
        raise UnreadableNotebook(f"it has more than {limits} of code")
    return cells


def share_of_limit(code: str) -> float:
    """How much of the code that one notebook may hold this is: 1 is all of it."""
    return max(len(code) / MAX_CODE_CHARACTERS, code.count("\n") / MAX_CODE_LINES)
