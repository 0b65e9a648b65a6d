"""What the outputs of `check` in a saved notebook say. Any of it may be stale or forged."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import msgspec

from autograder.notebook import METADATA_KEY, SHOWN_KEY, lookup
from autograder.repair.saved_notebook import MAX_CODE_LINES, Notebook, share_of_limit, text_of
from autograder.source.dependencies import MAX_STATEMENTS
from autograder.source.record import RECORD_KEY, Record
from autograder.work import SavedScore

# A report's first line. In the output of `progress`, another such line or the total follows it.
_NUMBER = r"(\d{1,4}(?:\.\d+)?)"
_TITLE = re.compile(rf"[✓✗] (\w+): {_NUMBER} of {_NUMBER} points?$(?!\n\S)", re.MULTILINE)
_MOST_PER_EXERCISE = 3


@dataclass(frozen=True)
class SavedCheck:
    shown: SavedScore
    record: Record | None


def _record_in(output: object) -> Record | None:
    if not (saved := lookup(output, "metadata", METADATA_KEY, RECORD_KEY)):
        return None
    try:
        record = msgspec.convert(saved, Record)
    except (msgspec.ValidationError, UnicodeError):
        return None
    statements = record.statements
    is_sound = (
        len(statements) <= MAX_STATEMENTS
        and all(0 < line <= MAX_CODE_LINES for line, _ in statements)
        and share_of_limit("\n".join([record.answer, *(text for _, text in statements)])) <= 0.2
    )
    return record if is_sound else None


def _checks_in(cell: object, label: str) -> Iterator[tuple[str, SavedCheck]]:
    outputs = lookup(cell, "outputs")
    for output in outputs if isinstance(outputs, list) else ():
        if lookup(output, "output_type") != "display_data":
            continue
        if record := _record_in(output):
            shown = SavedScore(record.score, record.out_of, label)
            yield record.exercise, SavedCheck(shown, record)
        elif title := _TITLE.match(text_of(lookup(output, "data", "text/plain"))):
            yield title[1], SavedCheck(SavedScore(float(title[2]), float(title[3]), label), None)


def saved_checks(notebook: Notebook) -> dict[str, list[SavedCheck]]:
    """Each exercise's few best checks, the best first."""
    found = defaultdict(list)
    for number, cell in enumerate(notebook["cells"], start=1):
        for exercise, check in _checks_in(cell, f"cell {number}"):
            if 0 <= check.shown.score <= check.shown.out_of and 0 < check.shown.out_of < 10_000:
                found[exercise].append(check)
    return {
        exercise: sorted(checks, key=lambda each: -each.shown.share)[:_MOST_PER_EXERCISE]
        for exercise, checks in found.items()
    }


def problems_shown(notebook: Notebook, learner_id: str) -> dict[str, str]:
    """The digest of each individual problem, as the notebook last showed it to this learner."""
    found = {}
    for outputs in (lookup(cell, "outputs") for cell in notebook["cells"]):
        for output in outputs if isinstance(outputs, list) else ():
            match lookup(output, "metadata", METADATA_KEY, SHOWN_KEY):
                case [str(exercise), shown_to, str(digest)] if shown_to == learner_id:
                    found[text_of(exercise)] = text_of(digest)
    return found
