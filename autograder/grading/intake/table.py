"""A table as a spreadsheet saves it, kept as typed so that single cells can be replaced."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from autograder.errors import UserError

MAX_BYTES = 20_000_000
_SEPARATORS = ",;\t|"
_MAX_TITLE_ROWS = 30
_BOM = "\ufeff"
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
# A footer's filled cells, joined by tabs: "Total<tab>3", "Exported: 5 May" or "3 students".
_FOOTER = re.compile(
    r"(?:(?:grand )?totals?|count|average)(?:[ :][^\t]*)?(?:\t[\d., %]+)+|totals?(?: [^\t]*)?"
    r"|[^\t:]+:(?:\s[^\t]*)?|\d+ (?:students|learners|participants|rows|records)\b[^\t]*",
    re.IGNORECASE,
)


@lru_cache(maxsize=65536)  # a term asks of the same names for every week
def plain(text: str) -> str:
    """A heading or a name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def _unquoted(raw: str) -> str:
    text = raw.strip()
    if _QUOTED.fullmatch(text):
        text = text[1:-1].replace('""', '"')
    return unicodedata.normalize("NFC", text.strip())


def _quoted(text: str, separator: str, always: bool = False) -> str:
    needs_quotes = always or re.search(f'["\r\n{separator}]', text)
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text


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
    header: Row
    below: list[Row]
    mark: str = ""  # a byte order mark, to be written back

    @cached_property
    def rows(self) -> list[Row]:
        """The rows that hold something, leaving out a repeated header and a footer."""
        headings = self.header.cells
        rows = [row for row in self.below if plain("".join(row.raw)) and row.cells != headings]
        while rows and _FOOTER.fullmatch("\t".join(filter(None, rows[-1].cells))):
            rows.pop()
        return rows

    def column(self, *headings: str) -> int | None:
        """The column with the first of these headings that the table has."""
        present = [plain(cell) for cell in self.header.cells]
        return next((present.index(plain(h)) for h in headings if plain(h) in present), None)

    def columns(self, *headings: str) -> list[int]:
        """The column of each of these headings that the table has."""
        return [column for each in headings if (column := self.column(each)) is not None]

    def put(self, row: Row, column: int, text: str) -> None:
        row.raw += [""] * (column + 1 - len(row.raw))
        row.raw[column] = _quoted(text, self.separator, always=row.raw[column].startswith('"'))

    def text(self, separators: str = ",;") -> str:
        """CSV to import: the header and its rows as typed, if one of `separators` divides them."""
        rows = [self.header, *self.rows]
        if self.separator not in separators:
            cells = ([c if _QUOTED.fullmatch(c) else _quoted(c, ",") for c in r.raw] for r in rows)
            return "".join(",".join(each) + "\r\n" for each in cells)
        return self.mark + "".join(self.separator.join(row.raw) + row.ending for row in rows)


def _rows(text: str, separator: str) -> Iterator[Row]:
    # The csv module forgets quoting and line endings, which must be written back as they were.
    gap = re.escape(separator)
    cell = re.compile(rf"( *{_QUOTED.pattern} *|[^{gap}\r\n]*)({gap}|\r\n|\r|\n|\Z)")
    cells, line = [], 1
    for match in cell.finditer(text):
        cells.append(match[1])
        if match[2] != separator:
            yield Row(cells, match[2], line)
            cells, line = [], line + 1 + sum(each.count("\n") for each in cells)
            if not match[2]:
                return


def _sheets(path: Path, content: bytes) -> Iterator[list[Row]]:
    import openpyxl  # slow to load, and most tables are text

    try:
        if sum(each.file_size for each in ZipFile(BytesIO(content)).infolist()) > 5 * MAX_BYTES:
            raise ValueError(f"it unpacks to more than {5 * MAX_BYTES // 1_000_000} MB")
        for sheet in openpyxl.load_workbook(BytesIO(content), read_only=True, data_only=True):
            sheet.reset_dimensions()  # a formatted column can claim a million rows
            rows = [[_quoted(_shown(cell), ",") for cell in row] for row in sheet.iter_rows()]
            width = max(map(len, rows), default=0)
            if sheet.sheet_state == "visible":
                yield [
                    Row(cells + [""] * (width - len(cells)), "\r\n", line)
                    for line, cells in enumerate(rows, start=1)
                    if any(cells)
                ]
    except Exception as error:  # a damaged workbook raises errors of many kinds
        raise UserError(f"{path} cannot be read as an .xlsx workbook: {error}.") from None


def _shown(cell: Any) -> str:
    """A workbook's cell as text. An id may be a number that is formatted with leading zeros."""
    if isinstance(cell.value, int) and set(cell.number_format) == {"0"}:
        return str(cell.value).zfill(len(cell.number_format))
    return "" if cell.value is None else str(cell.value)


def _check_rows(table: Table) -> None:
    """Refuse the slips that would shift a row's cells, or hide rows inside a cell."""
    width = len(table.header.raw)
    for row in (table.header, *table.rows):
        lines = table.separator.join(row.raw).splitlines()
        hides_rows = len(lines) > 1 and all(e.count(table.separator) == width - 1 for e in lines)
        if hides_rows or any(e.lstrip().startswith('"') and e.count('"') % 2 for e in row.raw):
            cause = "a quotation mark opens a cell and is not closed in that row"
        elif any(row.cells[width:]):
            cause = f"it has more cells than the header. Put quotes around any {table.separator!r}"
        else:
            continue
        raise UserError(f"{table.path}, line {row.line}: {cause}.")


def read_table(
    path: Path, find_header: Callable[[Sequence[Row]], int | None], wanted: str
) -> Table:
    """`find_header` picks the header among the first rows; `wanted` says what it looks for."""
    if not path.is_file():
        raise UserError(f"There is no file at {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is larger than {MAX_BYTES // 1_000_000} MB, the limit.")
    content = path.read_bytes()
    is_workbook = content.startswith(b"PK\3\4")
    if is_workbook:
        readings = [(",", rows) for rows in _sheets(path, content)]
    else:
        from bs4 import UnicodeDammit  # slow to load, and most commands read no table

        decoded = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"])
        text = decoded.unicode_markup or ""
        if text and not str(decoded.original_encoding).startswith(("utf", "cp1252")):  # a guess
            raise UserError(f"{path} is not in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
        if "\0" in text:
            raise UserError(f'{path} is not text. Save it as "CSV UTF-8" or as .xlsx.')
        readings = [(separator, list(_rows(text, separator))) for separator in _SEPARATORS]
    mark = _BOM if content.startswith(_BOM.encode()) else ""
    tables = [
        Table(path, separator, rows[place], rows[place + 1 :], mark)
        for separator, rows in readings
        if (place := find_header(rows[:_MAX_TITLE_ROWS])) is not None
    ]
    if not tables:
        raise UserError(f"{path} has no header row with {wanted}.")
    if is_workbook:
        return tables[0]
    table = max(tables, key=lambda each: (len(each.header.raw), -each.header.line))
    _check_rows(table)
    return table
