"""Reading policy.toml. Every mistake is reported with its key and its cause."""

import tomllib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import fields, replace
from datetime import datetime, timedelta, tzinfo
from pathlib import Path

from autograder.errors import UserError
from autograder.grading.policy import Late, LessonRules, Policy
from autograder.grading.policy_entry import DATE_FORMS, Entry
from autograder.masters import Master
from autograder.storage import FORMAT, load, store

POLICY_FILE = "policy.toml"
# Beside it: the rosters' sections, for nbgrader and Gradescope, which never see a roster.
SECTIONS_FILE = "sections.json"
_TABLES = ("format", "time_zone", "late", "lessons", "sections", "extensions", "handed_in")
_ALL = "all"
_SPELLING = (
    f"Text goes in straight quotes, a decimal has a point, and a date is written {DATE_FORMS}."
)
_TWICE = (
    "An earlier line already sets this. To give one learner both a general extension and one for a "
    f'lesson, write the general one as "learner_a".{_ALL} = 2.'
)


def _late(entry: Entry) -> Late:
    given = entry.named([each.name for each in fields(Late)], "setting")
    if given and "percent_per_day" not in given:
        entry.refuse("percent_per_day is missing, so lateness would cost nothing.")
    limits = {"grace_minutes": 100_000}
    return Late(**{key: each.number(limits.get(key, 100)) for key, each in given.items()})


def _rules(entry: Entry, master: Master, zone: tzinfo | None, usual: LessonRules) -> LessonRules:
    """`usual`, with whatever the entry says in its place."""
    given = entry.named([each.name for each in fields(LessonRules)], "setting")
    if "points" in given and not isinstance(given["points"].value, dict):
        given["points"].refuse("write points.NAME for one exercise, or total for the lesson.")
    items = given["points"].named(master.points, "exercise") if "points" in given else {}
    points = {item: worth.number() for item, worth in items.items()}
    inherited = usual.points
    required = None if usual.required is None else usual.required.union(points)
    if listed := given.get("required"):
        names = replace(listed, value=dict.fromkeys(listed.texts()))
        required = frozenset(names.named(master.points, "exercise"))
        inherited = {item: worth for item, worth in inherited.items() if worth}
    rules = LessonRules(
        counts=given["counts"].flag() if "counts" in given else usual.counts,
        due=given["due"].moment(zone) if "due" in given else usual.due,
        points=inherited | points,
        total=given["total"].number() if "total" in given else usual.total,
        required=required,
    )
    if rules.total is not None and not any(rules.worth(master).values()):
        given.get("total", entry).refuse("every exercise is worth 0, so there is nothing to scale.")
    return rules


def _lessons(entry: Entry, masters: Mapping[str, Master], usual: Policy) -> dict[str, LessonRules]:
    return {
        stem: _rules(each, masters[stem], usual.time_zone, usual.rules(stem))
        for stem, each in entry.named(masters, "lesson").items()
    }


def _with_sections(entry: Entry, masters: Mapping[str, Master], policy: Policy) -> Policy:
    sections: dict[str, dict[str, LessonRules]] = {}
    listed: dict[str, str] = {}
    for key, section in entry.table().items():
        name = " ".join(key.split())
        if not name or name.casefold() in map(str.casefold, sections):
            section.refuse("each section needs a name of its own.")
        given = section.named(("learners", "lessons"), "setting")
        sections[name] = _lessons(given.get("lessons", Entry({})), masters, policy)
        for student in given.get("learners", Entry([])).texts():
            if listed.setdefault(student, name) != name:
                given["learners"].refuse(f"{student!r} is also in {listed[student]}.")
    return replace(policy, sections=sections, listed=listed)


def _by_learner(entry: Entry, stems: Collection[str]) -> Iterator[tuple[str, str, Entry]]:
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
    entry: Entry, stems: Collection[str], dues: Mapping[str, datetime], zone: tzinfo | None
) -> dict[tuple[str, str], datetime | timedelta]:
    extended: dict[tuple[str, str], datetime | timedelta] = {}
    for student, stem, given in _by_learner(entry, stems):
        if stem and stem not in dues:
            given.refuse(f"{stem} has no due date to extend.")
        if stem and not isinstance(given.value, int | float):
            extended[student, stem] = new_due = given.moment(zone)
            if new_due < dues[stem]:
                given.refuse(f"this is before the lesson is due, {dues[stem]:%Y-%m-%d %H:%M}.")
            continue
        days = timedelta(days=given.number(most=3650))
        for each in [stem] if stem else dues:
            extended[student, each] = days
    return extended


def _handed_in(
    entry: Entry, stems: Collection[str], zone: tzinfo | None
) -> dict[tuple[str, str], datetime]:
    times = {}
    for student, stem, given in _by_learner(entry, stems):
        if not stem:
            given.refuse(f'say which lesson, as in "{student}".01 = 2030-01-31 17:00:00.')
        times[student, stem] = given.moment(zone)
    return times


def _policy(document: Entry, masters: Mapping[str, Master]) -> Policy:
    given = document.named(_TABLES, "setting")
    if "format" in given and given["format"].number() > FORMAT:
        given["format"].refuse("this file is for a later release. Update transformer-course.")
    zone = given["time_zone"].zone() if "time_zone" in given else None
    empty = Entry({})
    policy = Policy(zone, _late(given.get("late", empty)))
    policy = replace(policy, lessons=_lessons(given.get("lessons", empty), masters, policy))
    policy = _with_sections(given.get("sections", empty), masters, policy)
    every_due = {stem: [e.due for e in policy.all_rules(stem) if e.due] for stem in masters}
    earliest = {stem: min(dues) for stem, dues in every_due.items() if dues}
    return replace(
        policy,
        extended=_extended(given.get("extensions", empty), masters, earliest, zone),
        handed_in=_handed_in(given.get("handed_in", empty), masters, zone),
    )


def _kept_sections(folder: Path) -> dict[str, str]:
    path = folder / SECTIONS_FILE
    return load(path, dict[str, str]) if path.exists() else {}


def keep_sections(folder: Path, enrolled: Mapping[str, str]) -> None:
    """Other learners' are left, since another output folder may share the course."""
    before = _kept_sections(folder)
    now = {student: section for student, section in {**before, **enrolled}.items() if section}
    if now != before:
        store(folder / SECTIONS_FILE, now)


def read_policy(path: Path, masters: Mapping[str, Master]) -> Policy:
    """The policy in a file, for all of a course's lessons. No file means the default policy."""
    if not path.exists():
        return Policy()
    try:
        # Lines copied from a web page can bring spaces that only look ordinary.
        text = path.read_text(encoding="utf-8-sig").replace("\N{NO-BREAK SPACE}", " ")
        policy = _policy(Entry(tomllib.loads(text)), masters)
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        number = str(error).rpartition("at line ")[2].partition(",")[0]
        line = text.split("\n")[int(number) - 1 if number.isdigit() else -1].strip()
        advice = _TWICE if str(error).startswith("Cannot ") else _SPELLING
        raise UserError(f"{path}: {error}: {line}\n{advice}") from None
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
    return replace(policy, enrolled=_kept_sections(path.parent))
