"""Which rows of a gradebook are a learner's. What is not certain is a problem, never a guess."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from autograder.grading.intake.roster import name_key, name_keys
from autograder.grading.intake.senders import Sender
from autograder.grading.intake.table import Row
from autograder.grading.model import Learner


@dataclass(frozen=True)
class Mark:
    learner: Learner
    status: str
    score: float | None
    senders: Mapping[str, Sender]  # by lesson: the learner or their group, as its download had it
    out_of: float  # their section's points may not be the class's


@dataclass(frozen=True)
class Found:
    rows: Sequence[Row] = ()  # several for a group
    problem: str = ""
    remark: str = ""
    may_be_anyones: bool = False  # work that is still to be credited to someone


def index_rows(rows: Iterable[Row], keys: Callable[[Row], Iterable[str]]) -> dict[str, list[Row]]:
    index = defaultdict(list)
    for row in rows:
        for key in set(keys(row)) - {""}:
            index[key].append(row)
    return index


def only(rows: Sequence[Row], shared: str = "id", remark: str = "") -> Found:
    if len(rows) > 1:
        lines = ", ".join(str(row.line) for row in rows)
        return Found(problem=f"lines {lines} all have their {shared}", may_be_anyones=True)
    return Found(rows, remark=remark) if rows else Found(problem="no row has their id")


class RowFinder:
    """Finds a learner's row by any id that they have. Each system adds what only it knows."""

    def __init__(
        self, rows: Sequence[Row], id_columns: Sequence[int], name_columns: Sequence[int] = ()
    ) -> None:
        self.rows, self._name_columns = rows, name_columns
        self.by_id = index_rows(rows, lambda row: (row.id_in(c).casefold() for c in id_columns))
        self.by_name = index_rows(rows, lambda row: name_keys(self.name_in(row)))

    def name_in(self, row: Row) -> str:
        return " ".join(row[column] for column in self._name_columns)

    def is_called(self, row: Row, name: str) -> bool:
        return row in self.by_name.get(name_key(name), ())

    def with_ids(self, learner: Learner) -> list[Row]:
        ids = {learner.id.casefold(), *learner.aliases}
        lines = {row.line: row for key in ids for row in self.by_id.get(key, ())}
        rows = [lines[line] for line in sorted(lines)]
        # One list's student number may be another's user id, so a name settles between them.
        named = [row for row in rows if self.is_called(row, learner.name)]
        return named if len(rows) > 1 and len(named) == 1 else rows

    def find(self, mark: Mark) -> Found:
        return only(self.with_ids(mark.learner))

    def find_by_id_or_name(self, mark: Mark, system: str) -> Found:
        """For a system whose downloads share nothing with this file but the names."""
        rows, senders = self.with_ids(mark.learner), reversed(list(mark.senders.values()))
        name = next(
            (each.name for each in senders if each.system == system and not each.anonymous), ""
        )
        if rows or not name:
            return only(rows)
        if named := self.by_name.get(name_key(name)):
            return only(named, "name")
        return Found(problem="no row has their id or name", may_be_anyones=True)
