"""A task whose answers can be scored: dates in English, to be written in ISO form."""

import random
from datetime import date, timedelta

INSTRUCTION = "Write this date in ISO form: "
# Spelt out, since Python's own names follow the computer's language.
MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
)
FORMS = (
    "{day} {month} {year}",
    "{month} {day}, {year}",
    "the {day}{th} of {month}, {year}",
    "{month:.3} {day}{th} {year}",
)
_FIRST, _DAYS = date(1950, 1, 1), 29_000


def random_dates(count: int, seed: int = 0) -> list[date]:
    """Days from 1950 to 2029, all different."""
    return [_FIRST + timedelta(n) for n in random.Random(seed).sample(range(_DAYS), count)]


def date_pairs(count: int, seed: int = 0) -> list[tuple[str, str]]:
    """Questions and their answers, each about another day, with the forms taken in turn."""
    pairs = []
    for number, day in enumerate(random_dates(count, seed)):
        th = "th" if 10 < day.day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(day.day % 10, "th")
        form = FORMS[number % len(FORMS)]
        written = form.format(day=day.day, th=th, month=MONTHS[day.month - 1], year=day.year)
        pairs.append((INSTRUCTION + written, day.isoformat()))
    return pairs
