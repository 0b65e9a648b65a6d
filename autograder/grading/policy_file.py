"""Reading policy.toml. Every mistake is reported with its key and its cause."""

import difflib
import math
import tomllib
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, fields
from datetime import date, datetime, time, timedelta, tzinfo
from functools import cache
from pathlib import Path
from typing import NoReturn
from zoneinfo import ZoneInfo, available_timezones

from autograder.errors import UserError
from autograder.grading.policy import LATEST, Late, LessonRules, Policy
from autograder.masters import Master
from autograder.notebook import match_lesson
from autograder.storage import FORMAT

POLICY_FILE = "policy.toml"
_TABLES = ("format", "time_zone", "late", "lessons", "extensions", "handed_in")
_ALL = "all"
_DATE_FORMS = '2030-01-31, 2030-01-31 17:00:00 or "2030-01-31 17:00"'
_SPELLING = (
    f"Text goes in straight quotes, a decimal has a point, and a date is written {_DATE_FORMS}."
)
_TWICE = (
    "An earlier line already sets this. To give one learner both a general extension and one for a "
    f'lesson, write the general one as "learner_a".{_ALL} = 2.'
)


@cache
def _zone_names() -> dict[str, str]:
    return {name.casefold(): name for name in available_timezones()}


@dataclass(frozen=True)
class _Entry:
    """A value in the file, and the keys that lead to it."""

    value: object
    keys: tuple[str, ...] = ()

    def refuse(self, cause: str) -> NoReturn:
        raise UserError(f"{'.'.join(self.keys)}: {cause}")

    def table(self) -> dict[str, "_Entry"]:
        if not isinstance(self.value, dict):
            self.refuse(f"should be a table of keys and values, not {self.value!r}.")
        return {key: _Entry(value, (*self.keys, key)) for key, value in self.value.items()}

    def named(self, names: Collection[str], noun: str) -> dict[str, "_Entry"]:
        """A table whose keys are among `names`, in any letter case. A lesson's number will do."""
        known = {name.casefold(): name for name in names}
        found: dict[str, _Entry] = {}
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
            self.refuse(f"{value!r} is not a date. Write it as {_DATE_FORMS}.")
        when = value if isinstance(value, datetime) else datetime.combine(value, time.max)
        if when.tzinfo is None and zone is None:
            self.refuse(
                'this time has no zone. Put a line like time_zone = "Europe/London" at the top '
                "of the file, or add an offset such as +01:00."
            )
        return when if when.tzinfo else when.replace(tzinfo=zone)


def _late(entry: _Entry) -> Late:
    given = entry.named([each.name for each in fields(Late)], "setting")
    if given and "percent_per_day" not in given:
        entry.refuse("percent_per_day is missing, so lateness would cost nothing.")
    limits = {"grace_minutes": 100_000}
    return Late(**{key: each.number(limits.get(key, 100)) for key, each in given.items()})


def _rules(entry: _Entry, master: Master, zone: tzinfo | None) -> LessonRules:
    given = entry.named([each.name for each in fields(LessonRules)], "setting")
    if "points" in given and not isinstance(given["points"].value, dict):
        given["points"].refuse("write points.NAME for one exercise, or total for the lesson.")
    items = given["points"].named(master.points, "exercise") if "points" in given else {}
    rules = LessonRules(
        counts="counts" not in given or given["counts"].flag(),
        due=given["due"].moment(zone) if "due" in given else None,
        points={item: worth.number() for item, worth in items.items()},
        total=given["total"].number() if "total" in given else None,
    )
    if rules.total is not None and not any((master.points | rules.points).values()):
        given["total"].refuse("every exercise is worth 0, so there is nothing to scale.")
    return rules


def _by_learner(entry: _Entry, stems: Collection[str]) -> Iterator[tuple[str, str, _Entry]]:
    """Each student, lesson and value. The lesson is "" where a value is for all of them."""
    for student, given in entry.table().items():
        if not isinstance(given.value, dict):
            yield student, "", given
            continue
        noun = "lesson (a learner's id needs quotes if it has a dot)"
        values = given.named([*stems, _ALL], noun)
        if _ALL in values:  # first, so that one lesson's own value takes its place
            yield student, "", values.pop(_ALL)
        for stem, value in values.items():
            yield student, stem, value


def _extended(
    entry: _Entry, stems: Collection[str], dues: Mapping[str, datetime], zone: tzinfo | None
) -> dict[tuple[str, str], datetime]:
    extended = {}
    for student, stem, given in _by_learner(entry, stems):
        if stem and stem not in dues:
            given.refuse(f"{stem} has no due date to extend.")
        if stem and not isinstance(given.value, int | float):
            extended[student, stem] = given.moment(zone)
            if extended[student, stem] < dues[stem]:
                given.refuse(f"this is before the lesson is due, {dues[stem]:%Y-%m-%d %H:%M}.")
            continue
        days = timedelta(days=given.number(most=3650))
        for each in [stem] if stem else dues:
            extended[student, each] = dues[each] + min(days, max(LATEST - dues[each], timedelta()))
    return extended


def _handed_in(
    entry: _Entry, stems: Collection[str], zone: tzinfo | None
) -> dict[tuple[str, str], datetime]:
    times = {}
    for student, stem, given in _by_learner(entry, stems):
        if not stem:
            given.refuse(f'say which lesson, as in "{student}".01 = 2030-01-31 17:00:00.')
        times[student, stem] = given.moment(zone)
    return times


def _policy(document: _Entry, masters: Mapping[str, Master]) -> Policy:
    given = document.named(_TABLES, "setting")
    if "format" in given and given["format"].number() > FORMAT:
        given["format"].refuse("this file is for a later release. Update transformer-course.")
    zone = given["time_zone"].zone() if "time_zone" in given else None
    empty = _Entry({})
    lessons = {
        stem: _rules(entry, masters[stem], zone)
        for stem, entry in given.get("lessons", empty).named(masters, "lesson").items()
    }
    dues = {stem: rules.due for stem, rules in lessons.items() if rules.due}
    return Policy(
        zone,
        _late(given.get("late", empty)),
        lessons,
        _extended(given.get("extensions", empty), masters, dues, zone),
        _handed_in(given.get("handed_in", empty), masters, zone),
    )


def read_policy(path: Path, masters: Mapping[str, Master]) -> Policy:
    """The policy in a file, for all of a course's lessons. No file means the default policy."""
    if not path.exists():
        return Policy()
    try:
        # Lines copied from a web page can bring spaces that only look ordinary.
        text = path.read_text(encoding="utf-8-sig").replace("\N{NO-BREAK SPACE}", " ")
        return _policy(_Entry(tomllib.loads(text)), masters)
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        number = str(error).rpartition("at line ")[2].partition(",")[0]
        line = text.split("\n")[int(number) - 1 if number.isdigit() else -1].strip()
        advice = _TWICE if str(error).startswith("Cannot ") else _SPELLING
        raise UserError(f"{path}: {error}: {line}\n{advice}") from None
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
