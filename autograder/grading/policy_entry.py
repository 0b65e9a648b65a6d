"""One value of policy.toml, read as the kind of thing that it should be."""

import difflib
import math
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time, tzinfo
from functools import cache
from typing import NoReturn
from zoneinfo import ZoneInfo, available_timezones

from autograder.errors import UserError
from autograder.notebook import match_lesson

DATE_FORMS = '2030-01-31, 2030-01-31 17:00:00 or "2030-01-31 17:00"'


@cache
def _zone_names() -> dict[str, str]:
    return {name.casefold(): name for name in available_timezones()}


@dataclass(frozen=True)
class Entry:
    """A value in the file, and the keys that lead to it."""

    value: object
    keys: tuple[str, ...] = ()

    def refuse(self, cause: str) -> NoReturn:
        raise UserError(f"{'.'.join(self.keys)}: {cause}")

    def table(self) -> dict[str, "Entry"]:
        if not isinstance(self.value, dict):
            self.refuse(f"should be a table of keys and values, not {self.value!r}.")
        return {key: Entry(value, (*self.keys, key)) for key, value in self.value.items()}

    def named(self, names: Collection[str], noun: str) -> dict[str, "Entry"]:
        """A table whose keys are among `names`, in any letter case. A lesson's number will do."""
        known = {name.casefold(): name for name in names}
        found: dict[str, Entry] = {}
        for key, entry in self.table().items():
            name = known.get(key.casefold()) or match_lesson(key, names)
            if name is None:
                close = difflib.get_close_matches(key, names, n=1)
                choice = f"Did you mean {close[0]}?" if close else f"Use {', '.join(names)}."
                entry.refuse(f"there is no such {noun}. {choice}")
            if name in found:
                entry.refuse(f"{name} is given twice.")
            found[name] = entry
        return found

    def texts(self) -> list[str]:
        """A list of names or ids."""
        values = self.value if isinstance(self.value, list) else [None]
        if not all(type(each) in (str, int) for each in values):
            self.refuse(f'should be a list such as ["a", "b"], not {self.value!r}.')
        return [str(each).strip() for each in values]

    def number(self, most: float = 100_000) -> float:
        if isinstance(self.value, bool) or not isinstance(self.value, int | float):
            self.refuse(f"should be a number without quotes, not {self.value!r}.")
        if math.isnan(self.value) or not 0 <= self.value <= most:
            self.refuse(f"should be from 0 to {most:g}, not {self.value}.")
        return float(self.value)

    def flag(self) -> bool:
        if not isinstance(self.value, bool):
            self.refuse(f"should be true or false without quotes, not {self.value!r}.")
        return self.value

    def zone(self) -> tzinfo:
        name = _zone_names().get(str(self.value).casefold())
        if name is None:
            self.refuse(f'{self.value!r} is not a time zone. Use a name like "Europe/London".')
        return ZoneInfo(name)

    def moment(self, zone: tzinfo | None) -> datetime:
        """A date alone means the end of that day."""
        value = self.value
        for kind in (date, datetime):
            if isinstance(value, str):
                with suppress(ValueError):
                    value = kind.fromisoformat(value.strip())
        if not isinstance(value, date):
            self.refuse(f"{value!r} is not a date. Write it as {DATE_FORMS}.")
        when = value if isinstance(value, datetime) else datetime.combine(value, time.max)
        if when.tzinfo is None and zone is None:
            self.refuse(
                'this time has no zone. Put a line like time_zone = "Europe/London" at the top '
                "of the file, or add an offset such as +01:00."
            )
        return when if when.tzinfo else when.replace(tzinfo=zone)
