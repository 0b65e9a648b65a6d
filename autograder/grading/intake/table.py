"""A CSV file as a spreadsheet saves it, kept as typed so that single cells can be replaced."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from autograder.errors import UserError

MAX_BYTES = 20_000_000
_SEPARATORS = ",;\t|"
_MAX_TITLE_ROWS = 30
_BOM = "\ufeff"


def plain(text: str) -> str:
    """A heading or a name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def _unquoted(raw: str) -> str:
    text = raw.strip().removeprefix(_BOM)
    if len(text) > 1 and text[0] == text[-1] == '"':
        text = text[1:-1].replace('""', '"')
    return unicodedata.normalize("NFC", text.strip())


@dataclass
class Row:
    raw: list[str]  # each cell with its quotes and spaces
    ending: str
    line: int

    def __getitem__(self, column: int | None) -> str:
        return _unquoted(self.raw[column]) if column is not None and column < len(self.raw) else ""

    def id_in(self, column: int | None) -> str:
        """Brightspace puts a # before an id, and a spreadsheet may put .0 after it."""
        return re.sub(r"^(\d+)[.,]0+$", r"\1", self[column].removeprefix("#"))

    @property
    def cells(self) -> list[str]:
        return list(map(_unquoted, self.raw))


@dataclass
class Table:
    path: Path
    separator: str
    above: list[Row]  # titles and empty rows
    header: Row
    below: list[Row]

    @property
    def rows(self) -> list[Row]:
        """The rows that hold something, leaving out a header that is repeated."""
        headings = self.header.cells
        return [row for row in self.below if plain("".join(row.raw)) and row.cells != headings]

    def column(self, *headings: str) -> int | None:
        """The column with the first of these headings that the table has."""
        present = [plain(cell) for cell in self.header.cells]
        return next((present.index(plain(h)) for h in headings if plain(h) in present), None)

    def put(self, row: Row, column: int, text: str) -> None:
        row.raw += [""] * (column + 1 - len(row.raw))
        if row.raw[column].startswith('"') or re.search(f'["\r\n{self.separator}]', text):
            text = '"' + text.replace('"', '""') + '"'
        row.raw[column] = text

    def text(self) -> str:
        rows = [*self.above, self.header, *self.below]
        return "".join(self.separator.join(row.raw) + row.ending for row in rows)


def _rows(text: str, separator: str) -> Iterator[Row]:
    # The csv module forgets quoting and line endings, which must be written back as they were.
    gap = re.escape(separator)
    cell = re.compile(
        rf'({_BOM}? *"(?:[^"]|"")*+"[^{gap}\r\n]*|[^{gap}\r\n]*)({gap}|\r\n|\r|\n|\Z)'
    )
    cells, line = [], 1
    for match in cell.finditer(text):
        cells.append(match[1])
        if match[2] != separator:
            yield Row(cells, match[2], line)
            cells, line = [], line + 1 + sum(each.count("\n") for each in cells)
            if not match[2]:
                return


def read_table(
    path: Path, find_header: Callable[[Sequence[Row]], int | None], wanted: str
) -> Table:
    """`find_header` picks the header among the first rows; `wanted` says what it looks for."""
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is larger than {MAX_BYTES // 1_000_000} MB, the limit.")
    try:
        text = path.read_bytes().decode("utf-8")  # a byte-order mark is kept, to be written back
    except UnicodeDecodeError:
        raise UserError(f'{path} is not UTF-8 text. Save it as "CSV UTF-8".') from None
    tables = []
    for separator in _SEPARATORS:
        rows = list(_rows(text, separator))
        place = find_header(rows[:_MAX_TITLE_ROWS])
        if place is not None:
            tables.append(Table(path, separator, rows[:place], rows[place], rows[place + 1 :]))
    if not tables:
        raise UserError(f"{path} has no header row with {wanted}.")
    return max(tables, key=lambda table: (len(table.header.raw), -len(table.above)))
