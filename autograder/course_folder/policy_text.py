"""The policy.toml that a course starts with: a blank one, or last year's without its learners."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping
from datetime import date, datetime, timedelta
from typing import Any

from autograder.masters import Master
from autograder.notebook import match_lesson
from autograder.storage import FORMAT

_OPENING = f"""\
# What counts and when it is due. Unless a line says otherwise, all counts and nothing is late.
# Take the # from a line to use it. You can change this file at any time and lose nothing.
format = {FORMAT}"""
_ZONE = '# time_zone = "Europe/London"'
_LATE = """\
# percent_per_day = 10   # of the points earned, for each 24 hours begun
# max_percent = 50
# grace_minutes = 15"""
_GUIDE = """
[extensions]
# "learner_a" = 2               # days, for every lesson
# "learner_b".01 = 2030-02-07   # a new due date, or days, for one lesson

# Under any lesson:
#   counts = false              leaves it out of the grades
#   due = 2030-01-31 17:00:00   a date alone means the end of that day
#   total = 100                 scales its points to this sum
#   points.NAME = 0             leaves one exercise out
#   required = ["NAME", "NAME"] leaves all the others out

# For a section, named as in the roster's "section" column, or with a list of its own:
#   [sections.evening]
#   learners = ["learner_a", "learner_b"]
#   lessons.01.due = 2030-02-02
"""


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else json.dumps(name, ensure_ascii=False)


def _folded(table: Mapping[str, Any]) -> dict[str, Any]:
    return {name.casefold(): value for name, value in table.items()}


def _settings(table: Mapping[str, Any]) -> list[str]:
    return [f"{_key(name)} = {json.dumps(value)}" for name, value in table.items()]


def _due(value: str | date, days_later: int | None) -> str:
    if isinstance(value, str):
        text = value.strip()
        value = datetime.fromisoformat(text) if len(text) > 10 else date.fromisoformat(text)
    if days_later is None:
        return f"# due = {value}   # in the last course"
    return f"due = {value + timedelta(days=days_later)}"


def _section(
    name: str, section: Mapping[str, Any], masters: Mapping[str, Master], days_later: int | None
) -> Iterator[str]:
    for lesson, table in _folded(section).get("lessons", {}).items():
        if stem := match_lesson(lesson, masters):
            rules = _folded(table)
            yield f"[sections.{_key(name)}.lessons.{_key(stem)}]"
            if "due" in rules:
                yield _due(rules.pop("due"), days_later)
            yield from (f"points.{line}" for line in _settings(rules.pop("points", {})))
            yield from (*_settings(rules), "")


def _lesson(master: Master, rules: dict[str, Any], days_later: int | None) -> Iterator[str]:
    yield f"[lessons.{_key(master.stem)}]"
    if "due" in rules:
        yield _due(rules.pop("due"), days_later)
    points = _folded(rules.pop("points", {}))
    yield from _settings(rules)
    for item, usual in master.points.items():
        given = points.get(item.casefold())
        line = f"points.{_key(item)} = {usual if given is None else given:g}"
        yield f"# {line}" if given is None else line
    yield ""


def policy_text(
    masters: Mapping[str, Master], earlier: str = "", days_later: int | None = None
) -> str:
    """`earlier` is a valid policy. Its due dates move by `days_later`, or else become comments.

    Its own comments are left behind with its extensions, since they may name a learner.
    """
    before = _folded(tomllib.loads(earlier.replace("\N{NO-BREAK SPACE}", " ")))
    rules = {match_lesson(name, masters): each for name, each in before.get("lessons", {}).items()}
    general = {k: v for k, v in before.items() if k != "format" and not isinstance(v, dict)}
    lines = [_OPENING, *([] if "time_zone" in general else [_ZONE]), *_settings(general)]
    lines += ["", "[late]", *(_settings(before.get("late", {})) or [_LATE]), _GUIDE]
    for stem, master in masters.items():
        lines += _lesson(master, _folded(rules.get(stem, {})), days_later)
    for name, section in before.get("sections", {}).items():
        lines += _section(name, section, masters, days_later)
    return "\n".join(lines)
