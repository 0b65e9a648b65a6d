"""The list of who is enrolled."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from autograder.errors import UserError
from autograder.grading.intake.table import Row, plain, read_table

# In the order in which they are preferred as the learner's id.
_ID_HEADINGS = (
    *("id", "canvas user id", "student id", "username", "login", "login id", "user id"),
    "lms user id",
    *("SIS login id", "SIS user id", "id number", "student number", "org defined id", "net id"),
    *("email", "email address", "identifier"),
)
_NAME_HEADINGS = ("name", "full name", "student name", "student", "learner")
_FIRST_NAMES = ("first name", "given name", "forename", "first")
_LAST_NAMES = ("last name", "surname", "family name", "last")
_GROUP_HEADINGS = ("group", "group name", "team", "team name", "groups")
_SECTION_HEADINGS = ("section", "sections", "section name", "course section", "cohort")
PARTICIPANT = re.compile(r"[^\d@]+(\d+)")
_KNOWN = frozenset(map(plain, (*_ID_HEADINGS, *_NAME_HEADINGS, *_FIRST_NAMES, *_LAST_NAMES)))


@dataclass(frozen=True)
class Enrolled:
    id: str
    name: str
    ids: frozenset[str]  # all that the row gives, in lower case
    name_keys: frozenset[str]
    group: str = ""
    participant: str = ""  # Moodle's number for them in one assignment, from its worksheet
    section: str = ""

    @property
    def is_anonymous(self) -> bool:
        """Under blind marking, Moodle's worksheet gives nothing but the participant's number."""
        return bool(self.participant) and not self.name and len(self.ids) == 1


@lru_cache(maxsize=65536)
def name_key(name: str) -> str:
    """A name as a download may spell it: with no accents, spaces or capitals."""
    letters = unicodedata.normalize("NFKD", name)
    return plain("".join(letter for letter in letters if not unicodedata.combining(letter)))


def name_keys(name: str) -> frozenset[str]:
    """Systems differ in whether the family name comes first."""
    words = re.split(r"[\s,]+", name)
    turns = ("".join(words[start:] + words[:start]) for start in range(len(words)))
    return frozenset(map(name_key, turns)) - {""}


def _find_header(rows: Sequence[Row]) -> int | None:
    known = [sum(plain(cell) in _KNOWN for cell in row.cells) for row in rows]
    return known.index(max(known)) if any(known) else None


def read_roster(path: Path) -> list[Enrolled]:
    table = read_table(path, _find_header, "a column called id, username, email or name")
    id_columns = table.columns(*_ID_HEADINGS)
    full, first, last = (
        table.column(*each) for each in (_NAME_HEADINGS, _FIRST_NAMES, _LAST_NAMES)
    )
    group, identifier = table.column(*_GROUP_HEADINGS), table.column("identifier")
    student, section = table.column("student"), table.column(*_SECTION_HEADINGS)
    sections: dict[str, dict[str, None]] = {}  # a learner may have a row for each of theirs
    if student not in (None, full):  # beside a name, "student" is the id, as in scores.csv
        id_columns.insert(0, student)
    roster: dict[str, tuple[Enrolled, int]] = {}
    spaced = sum(" " in row[id_columns[0]] for row in table.rows) if id_columns else 0
    for row in table.rows:
        name = " ".join(f"{row[first]} {row[last]}".split() or row[full].split())
        ids = [each for column in id_columns if (each := row.id_in(column))]
        if row[0].startswith("#") and not any(row.cells[1:]) and " " in row[0]:
            continue  # a comment
        if (
            ids
            and " " in ids[0]
            and sum(map(bool, row.cells)) == 1
            and 2 * spaced < len(table.rows)
        ):
            continue  # a note, such as "End of list", where ids have no spaces
        if any("\n" in each and table.separator in each for each in (*ids, row[full], row[last])):
            raise UserError(f"{path}, line {row.line}: a quotation mark is not closed in that row.")
        if not ids and plain(name) in ("", "pointspossible"):
            continue
        if id_columns and not ids:
            raise UserError(f"{path}, line {row.line}: {name!r} has no id.")
        ids = ids or [name]
        number = PARTICIPANT.fullmatch(row[identifier])
        keys = frozenset(map(str.casefold, ids))
        participant = number[1] if number else ""
        enrolled = Enrolled(ids[0], name, keys, name_keys(name), row[group], participant)
        sections.setdefault(enrolled.id, {})[row[section]] = None
        earlier, line = roster.setdefault(enrolled.id.casefold(), (enrolled, row.line))
        if line != row.line and (earlier != enrolled or not id_columns):
            raise UserError(
                f"{path}, lines {line} and {row.line}: both are {enrolled.id!r}. "
                "Give each learner an id of their own, in a column called id."
            )
    if not roster:
        raise UserError(f"{path} has a header and no learners.")
    return [
        replace(enrolled, section=", ".join(filter(None, sections[enrolled.id])))
        for enrolled, _ in roster.values()
    ]
