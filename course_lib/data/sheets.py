"""The cells of a file that a spreadsheet saved."""

import csv
import io
import unicodedata
import zipfile
from pathlib import Path

from course_lib.errors import InputError
from course_lib.typed import typed_path

MAX_BYTES = 20_000_000

Row = tuple[int, list[str]]  # a line number and its cells


class DataError(InputError):
    """The file cannot be read as pairs. The message says where and why."""


def read_text(path: Path) -> str:
    """UTF-8, UTF-16 or Windows-1252 text; or a workbook's open sheet, divided by tabs."""
    from bs4 import UnicodeDammit

    path = typed_path(path)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise DataError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB.")
        content = path.read_bytes()
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from None
    if content.startswith(b"PK\3\4"):
        text = _workbook(path, io.BytesIO(content))
    else:
        decoded = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"])
        text = decoded.unicode_markup or ""
        if text and not str(decoded.original_encoding).startswith(("utf", "cp1252")):  # a guess
            raise DataError(f"{path} is not in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    if "\0" in text:
        raise DataError(f'{path} is not text. Save it as "CSV UTF-8" or as .xlsx.')
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))


def _workbook(path: Path, content: io.BytesIO) -> str:
    import openpyxl

    text = io.StringIO()
    try:
        if sum(each.file_size for each in zipfile.ZipFile(content).infolist()) > 5 * MAX_BYTES:
            raise ValueError(f"it unpacks to more than {5 * MAX_BYTES // 10**6} MB")
        sheet = openpyxl.load_workbook(content, read_only=True, data_only=True).active
        sheet.reset_dimensions()  # a formatted column can claim a million rows
        rows = [
            [" ".join(str(c).split()) if c is not None else "" for c in row] for row in sheet.values
        ]
    except Exception as error:  # a damaged workbook raises errors of many kinds
        raise DataError(f"{path} cannot be read as an .xlsx workbook: {error}.") from None
    width = max(map(len, rows), default=0)
    csv.writer(text, delimiter="\t").writerows(row + [""] * (width - len(row)) for row in rows)
    return text.getvalue()


def _quoted_rows(text: str, separator: str) -> tuple[list[Row], bool]:
    """The rows up to any that is not quoted as a spreadsheet would, and whether that is all."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[Row] = []
    line = 1
    try:
        for cells in reader:
            rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error:
        return rows, False
    return rows, True


def parse(text: str, separator: str) -> list[Row]:
    rows, whole = _quoted_rows(text, separator)
    if not whole:  # typed by hand, so its quotation marks are just text
        rows = [(n, line.split(separator)) for n, line in enumerate(text.split("\n"), start=1)]
    return [(line, [" ".join(cell.split()) for cell in cells]) for line, cells in rows]


def broken_quote(text: str, separator: str) -> int | None:
    """The line on which a quotation mark opens a cell by mistake, if there is one."""
    if '"' not in text:
        return None
    lines = text.split("\n")
    rows, whole = _quoted_rows(text, separator)
    for line, cells in rows:
        # Two stray marks make one cell of all the rows between them.
        spanned = lines[line - 1 : line + "".join(cells).count("\n")]
        if len(spanned) > 1 and all(separator in each for each in spanned if each):
            return line
    first = rows[-1][0] + "".join(rows[-1][1]).count("\n") if rows else 0
    for number, each in enumerate(() if whole else lines[first:], start=first + 1):
        if each.count('"') % 2 and any(c.lstrip().startswith('"') for c in each.split(separator)):
            return number
    return None
