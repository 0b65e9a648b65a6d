"""Finding an exercise or a question by what the learner sees of it on the page."""

import re
from difflib import get_close_matches

from autograder.masters import Master, handed_masters
from autograder.notebook import EXERCISE, QUESTION, QUESTION_PREFIX
from autograder.spec.curriculum import curriculum

_NUMBERED = re.compile(
    r"[#\s]*(?:(e(?:x(?:ercise)?)?)|(q(?:uestion)?))?[\s.]*0*(\d+[.,]\s*)?0*(\d+|\b[a-z]{1,2})"
    r"\.?\s*(?::.*)?",
    re.IGNORECASE,
)


def items_called(typed: object) -> list[tuple[Master, str]]:
    """The ids, each with its lesson, that a name or a number may mean. Exercises come first."""
    name = str(getattr(typed, "__name__", typed)).strip()
    items = [(master, item) for master in handed_masters().values() for item in master.points]
    if exact := [(master, item) for master, item in items if item == name]:
        return exact
    if found := _NUMBERED.fullmatch(name):
        number = re.sub(r"[.,]\s*", ".", f"{found[3] or ''}{found[4]}").upper()
        kinds = [EXERCISE] if found[1] else [QUESTION] if found[2] else [EXERCISE, QUESTION]
        labels = [f"{kind} {number}" for kind in kinds]
        if numbered := [(m, i) for label in labels for m, i in items if m.label(i) == label]:
            return numbered
    spellings = (name.casefold(), QUESTION_PREFIX + name.casefold())
    return [(master, item) for master, item in items if item.casefold() in spellings]


def id_of(typed: object) -> str | None:
    """The id of the exercise or question that a name or a number stands for, if there is one."""
    if exercise := curriculum().find(typed):
        return exercise.id
    return next((item for _, item in items_called(typed)), None)


def float_note(typed: object) -> str:
    """What to say if a number without quotes could also be a later one: 8.10 is 8.1 to Python."""
    if isinstance(typed, float) and items_called(longer := f"{typed}0"):
        return f'\n\n*This is {typed}. For {longer}, put it in quotes: `"{longer}"`.*'
    return ""


def unknown(typed: object) -> str:
    """What to say of a name or a number that nothing has."""
    name = str(getattr(typed, "__name__", typed))[:80]
    if found := re.search(r"(\d+)\.\d", name):
        masters = handed_masters().values()
        labels = (master.label(item) for master in masters for item in master.points)
        near = [label for label in labels if f" {int(found[1])}." in label]
        listed = f" That lesson has {', '.join(near)}." if near else ""
        return f"Nothing has the number `{name}`.{listed}"
    ids = {exercise.id.lower(): exercise.id for exercise in curriculum().exercises()}
    near = get_close_matches(name.lower(), ids, n=1)
    guess = f" Did you mean `{ids[near[0]]}`?" if near else ""
    return f"There is no exercise called `{name}`.{guess}"
