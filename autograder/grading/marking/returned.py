"""Reading the file that a marker's page saves."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from autograder.errors import UserError
from autograder.grading.records.batches import Batch
from autograder.grading.records.term import Term

KIND, FORMAT = "transformer-course marks", 1
MAX_BYTES = 50_000_000


@dataclass(frozen=True)
class Entry:
    score: float | None
    comment: str
    edited: int


@dataclass(frozen=True)
class Returned:
    batch: Batch
    marks: dict[int, Entry]  # by the answer's place in the batch


@dataclass(frozen=True)
class _Heading:
    kind: str = ""
    format: int = 0


@dataclass(frozen=True)
class _Saved:
    batch: str
    marks: dict[int, Entry]


def _decode(path: Path) -> _Saved:
    how = 'In the marker\'s page, "Save marks" makes the right file.'
    not_marks = UserError(f"{path} is not a file of marks. {how}")
    if path.suffix.lower() in (".html", ".htm"):
        raise UserError(f"{path} is a page, and holds no marks. {how}")
    if path.stat().st_size > MAX_BYTES:
        raise not_marks
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if KIND not in text and not f'{{"kind":"{KIND}'.startswith(text):
        raise not_marks
    try:
        if msgspec.json.decode(text, type=_Heading).format > FORMAT:
            raise UserError(f"{path} comes from a later release. Update transformer-course.")
        return msgspec.json.decode(text, type=_Saved)
    except (msgspec.DecodeError, RecursionError) as error:
        raise UserError(f"{path} is damaged ({error}). Ask the marker to save it again.") from None


def read_returned(term: Term, path: Path) -> Returned:
    saved = _decode(path)
    if not (batch := term.store.batches.get(saved.batch)):
        raise UserError(
            f"{path} belongs to another course or output folder: "
            f"its answers were not handed out from {term.store.out}."
        )
    for place, entry in saved.marks.items():
        cause = ""
        if not 0 <= place < len(batch.answers):
            cause = "it marks an answer that was not handed out"
        elif not 0 <= (entry.score or 0) <= batch.answers[place].out_of:
            cause = f"it gives {entry.score:g} of {batch.answers[place].out_of:g} points"
        elif not 0 <= entry.edited < 2**53:
            cause = "it has an impossible time"
        if cause:
            raise UserError(f"{path} is damaged ({cause}). Ask the marker to save it again.")
    return Returned(batch, saved.marks)
