"""A learner's own pairs, from a two-column file as a spreadsheet saves it."""

import re
import unicodedata
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

from course_lib.data.corpus import MAX_TOKENS, Corpus, make_corpus
from course_lib.data.sheets import DataError, Row, broken_quote, parse, read_text

MAX_VOCABULARY = 30_000
SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas"}
SPLITTERS: dict[str, Callable[[str], list[str]]] = {"characters": list, "words": str.split}
_HEADINGS = {
    *("source", "input", "word", "spelling", "text", "src", "question"),
    *("target", "output", "pronunciation", "phonemes", "translation", "tgt", "answer"),
    *("prompt", "instruction", "user", "response", "completion", "reply", "assistant"),
    *("english", "french", "german", "spanish", "italian", "portuguese", "chinese", "japanese"),
}
_NAMED_COLUMNS = (
    *(("source", "target"), ("input", "output"), ("src", "tgt")),
    *(("prompt", "response"), ("prompt", "completion")),
)
_MOST_TITLES = 6


def load_pairs(
    path: str | Path,
    source: str = "characters",
    target: str = "characters",
    header: bool | None = None,
) -> Corpus:
    """Read pairs from an .xlsx workbook, or from text divided by tabs, semicolons or commas.

    source and target say what a token is on that side: "characters", or "words" between spaces.
    header says whether the first pair names the columns. By default it does if it is made of
    usual names, such as "source" and "target".
    """
    if source not in SPLITTERS or target not in SPLITTERS:
        raise DataError('source and target must each be "characters" or "words".')
    path = Path(path).expanduser()
    rows = read_pairs(read_text(path), path, header)
    pairs = []
    for line, (left, right) in rows:
        pair = SPLITTERS[source](left), SPLITTERS[target](right)
        if (longest := max(map(len, pair))) > MAX_TOKENS:
            raise DataError(f"{path}, line {line}: {longest} tokens; the limit is {MAX_TOKENS}.")
        pairs.append(pair)
    corpus = make_corpus(pairs)
    if not (corpus.train and corpus.validation and corpus.test):
        raise DataError(
            f"{path}: {len(pairs)} pairs are too few to hold some out for validation and testing. "
            "Give a few hundred different sources at least."
        )
    if (tokens := max(len(corpus.source_vocab), len(corpus.target_vocab))) > MAX_VOCABULARY:
        raise DataError(
            f"{path}: {tokens:,} different tokens; the limit is {MAX_VOCABULARY:,}. "
            'Split into "characters" instead.'
        )
    return corpus


def read_pairs(text: str, path: Path, header: bool | None = None) -> list[Row]:
    """The rows of two cells in a file's text, without any titles or header."""
    return _without_header(_table(text, path), header, path)


def _table(text: str, path: Path) -> list[Row]:
    """The rows, as the separator that divides most of them gives them."""
    readings = {separator: _rows(text, separator) for separator in SEPARATORS}
    likely = [s for s, rows in readings.items() if 2 * sum(len(c) > 1 for _, c in rows) > len(rows)]
    if not likely:
        raise DataError(f"{path} needs two columns, divided by tabs, semicolons or commas.")
    # Text never holds tabs, seldom semicolons and often commas: SEPARATORS is in that order.
    separator = next((s for s in likely if _is_heading(readings[s][0][1])), likely[0])
    if line := broken_quote(text, separator):
        raise DataError(f"{path}, line {line}: a quotation mark opens a cell and is not closed.")
    rows = readings[separator]
    if re.fullmatch(r"totals?\W*\d+( \w+)?", " ".join(rows[-1][1]).strip(), re.IGNORECASE):
        _say_left_out(rows.pop(), path, "a footer", "move it up")
    for line, cells in rows:
        if not _is_pair(cells):
            raise DataError(
                f"{path}, line {line}: expected two filled cells divided by "
                f"{SEPARATORS[separator]}, found {str(cells)[:120]}."
            )
    commas_fit_too = "," in likely and all(_is_pair(cells) for _, cells in readings[","])
    if separator == ";" and commas_fit_too and not _is_heading(rows[0][1]):
        raise DataError(
            f"{path}: either the comma or the semicolon in each line could divide the columns. "
            "Add a first line that shows which, such as source;target."
        )
    return rows


def _rows(text: str, separator: str) -> list[Row]:
    """Every row but the empty ones and the titles, without the columns that are always empty."""
    rows = [(line, cells) for line, cells in parse(text, separator) if any(cells)]
    rows = _named_columns(rows)
    filled = [[cell for cell in cells if cell] for _, cells in rows[:_MOST_TITLES]]
    starts = [i for i, cells in enumerate(filled[:3]) if _is_heading(cells)]
    starts += [i for i, cells in enumerate(filled) if len(cells) > 1]
    rows = rows[starts[0] :] if starts else rows
    used = {i for _, cells in rows for i, cell in enumerate(cells) if cell}
    # A stray third cell is the fault of its own row, not of those with an empty one there.
    kept = sorted(used)[:2]
    return [(n, [c for i, c in enumerate(cells) if c or i in kept]) for n, cells in rows]


def _named_columns(rows: list[Row]) -> list[Row]:
    """If a header names the source and the target, just those two, wherever they stand."""
    for start, (_, header) in enumerate(rows[:_MOST_TITLES]):
        names = [cell.casefold() for cell in header]
        for pair in _NAMED_COLUMNS:
            if set(pair) <= set(names):
                columns = [names.index(name) for name in pair]
                return [
                    (line, [cells[i] for i in columns])
                    if max(columns) < len(cells) <= len(names)
                    else (line, cells)
                    for line, cells in rows[start:]
                ]
    return rows


def _kinds(cells: list[str]) -> set[tuple[int, str]]:
    """The kinds of character in each column: capitals, digits, spaces and so on."""
    return {(i, unicodedata.category(each)) for i, cell in enumerate(cells) for each in set(cell)}


def _without_header(rows: list[Row], header: bool | None, path: Path) -> list[Row]:
    """A title of two cells shows by an empty row below it, and by characters that no pair has."""
    if header is not False and _is_heading(rows[0][1]):
        return rows[1:]
    if header is False or len(rows) < 2 * _MOST_TITLES:
        return rows[bool(header) :]
    columns = zip(*(cells for _, cells in rows[_MOST_TITLES:]), strict=True)
    usual = _kinds(["".join(column) for column in columns])
    gaps = [below - line > 1 for (line, _), (below, _) in pairwise(rows[: 2 * _MOST_TITLES])]
    apart = [gap and not any(gaps[_MOST_TITLES:]) for gap in gaps]
    signs = [len(_kinds(rows[i][1]) - usual) + apart[i] for i in range(_MOST_TITLES)]
    titles = next((i for i, count in enumerate(signs) if count < 2), 0)
    if header:
        return rows[titles + 1 if not titles or apart[titles - 1] else titles :]
    if signs[0] == 1:
        raise DataError(
            f"{path}, line {rows[0][0]}: {str(rows[0][1])[:120]} could be a title or a pair. "
            "Put the headings source and target just above the first pair."
        )
    for row in rows[:titles]:
        _say_left_out(row, path, "a title", "put the headings source and target above it")
    return rows[titles:]


def _say_left_out(row: Row, path: Path, taken_for: str, remedy: str) -> None:
    line, cells = row
    print(
        f"{path}, line {line}: {str(cells)[:120]} looks like {taken_for}, and was left out. "
        f"If it is a pair, {remedy}."
    )


def _is_pair(cells: list[str]) -> bool:
    return len(cells) == 2 and all(cells)


def _is_heading(cells: list[str]) -> bool:
    return len(cells) == 2 and all(cell.casefold() in _HEADINGS for cell in cells)
