"""How lessons and their cells are named and marked. No other module spells these."""

import hashlib
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from autograder.errors import UserError

# Cell tags. Grading runs the set-up cells and skips the demonstrations.
SETUP_TAG = "setup"
DEMO_TAG = "demo"
# What comes from a course's own/ folder, and the cell that loads the checks of its exercises.
OWN_TAG, CHECKS_TAG = "own", "own-checks"
# The key of our own notebook metadata (`lesson`, `edition`) and cell metadata (`blank`).
METADATA_KEY = "transformer_course"
GIVEN_KEY = "given"  # under it: the digests of the stubs and set-up cells as they were handed out
UNEDITED_KEY = "unedited"  # under it, in a course's source/: the cells without the course's edits
# It stands for `edition` in a lesson that a course has changed, so that no release's `start` puts
# the plain lesson over it.
CLASS_EDITION_KEY = "class_edition"

# How a cell's id begins. An answer cell has its exercise's id, with no prefix.
CHECK_PREFIX = "check-"
QUESTION_PREFIX = "why-"
SETUP_PREFIX = "setup-"
TEXT_PREFIX = "text-"
DEMO_PREFIX = "demo-"

CELL_WIDTH = 74  # the characters that a code cell shows in a window 1024 wide

BEGIN_SOLUTION, END_SOLUTION = "### BEGIN SOLUTION", "### END SOLUTION"
MODEL_ANSWER, MARKING_GUIDE = "**Model answer.**", "**Marking guide.**"
# What nbgrader leaves in place of an answer.
CODE_STUB, WRITTEN_STUB = "# YOUR CODE HERE", "YOUR ANSWER HERE"
# Directions that mean something only in the notebook.
HOW_TO_WRITE = "Double-click the next cell to write your answer."
RUN_FOR_PROBLEM = "**Run the next cell to see your own problem**, and answer that."
_MARK_SCHEME = re.compile(r"^.*BEGIN MARK SCHEME.*$", re.MULTILINE)
_MARKER = re.compile(r"^.*(?:BEGIN|END) (?:SOLUTION|MARK SCHEME).*$", re.MULTILINE)
_HIDDEN = re.compile(
    r"^.*BEGIN (HIDDEN TESTS|MARK SCHEME)(?s:.*?(?:END \1[^\n]*\n?|\Z))", re.MULTILINE
)


def answer_and_guide(source: str) -> tuple[str, str]:
    """A written question's model answer and marking guide, in our form or in nbgrader's."""
    plain = _MARKER.sub("", _MARK_SCHEME.sub(MARKING_GUIDE, source))
    answer, _, guide = plain.partition(MARKING_GUIDE)
    return answer.strip().removeprefix(MODEL_ANSWER).strip(), guide.strip()


def without_hidden(source: str) -> str:
    """A cell's text without the hidden tests and mark schemes that nbgrader keeps from learners."""
    return _HIDDEN.sub("", source)


# What a learner sets to their id, in a notebook with individual problems.
ID_VARIABLE = "my_id"
# Under METADATA_KEY, in the output of `problem`: the exercise, the id and the statement's digest.
SHOWN_KEY = "shown"
_ID = re.compile(rf"""^[ \t]*{ID_VARIABLE}[ \t]*=[ \t]*(?:(["'])(.*?)\1|(\d+))""", re.MULTILINE)
_KEY = re.compile(rf'^use_id\({ID_VARIABLE}, key="(\w+)"\)', re.MULTILINE)

# What the page calls the things that are marked, in the headings above them.
EXERCISE, QUESTION = "Exercise", "Question"
_HEADING = re.compile(rf"^#+ ((?:{EXERCISE}|{QUESTION}) (?:\d+\.)?\w+)", re.MULTILINE)


def heading_in(text: str) -> str:
    """The last label such as `Exercise 1.2` that a text cell has as a heading, or ""."""
    return str(next(reversed(_HEADING.findall(text)), ""))


def check_id(exercise_id: str) -> str:
    """The `grade_id` of the cell that scores an exercise."""
    return CHECK_PREFIX + exercise_id


def check_call(exercise_id: str) -> str:
    """The source of the cell that scores an exercise."""
    return f'check("{exercise_id}", {exercise_id})'


def problem_call(exercise_id: str) -> str:
    """The source of the cell that shows a learner their own problem. It makes it individual."""
    return f'problem("{exercise_id}")'


def read_back_call(exercise_id: str) -> str:
    """The source of the cell that scores an exercise of a quiz, and shows no score."""
    return f'read_back("{exercise_id}", {exercise_id})'


def plain_id(typed: object) -> str:
    """A learner's id without its letter case, spaces, or the zeros that a spreadsheet drops."""
    text = "".join(unicodedata.normalize("NFKC", str(typed or "")).casefold().split())
    return re.sub(r"^0+(?=\d+$)", "", text.replace("`", ""))[:100]


def typed_id(sources: Iterable[str]) -> str:
    """The last id that these code cells give, or ""."""
    typed = (plain_id(each[1] or each[2]) for text in sources for each in _ID.findall(text))
    return next(reversed(list(filter(None, typed))), "")


def key_in(sources: Iterable[str]) -> str:
    """What a master's cells mix with a learner's id, so that each notebook has other numbers."""
    return next((key for text in sources for key in _KEY.findall(text)), "")


def variant_seed(key: str, learner_id: str) -> str:
    return f"{key} {plain_id(learner_id)}"


def bugs_id(stem: str) -> str:
    """The id of the exercise in which a learner finds the bugs in a lesson's code."""
    return f"find_the_bugs_{lesson_number(stem)}"


def quiz_name(number: int) -> str:
    return f"quiz_{number}"


def in_quiz(quiz: str, exercise_id: str) -> str:
    """The id that a lesson's exercise has in a quiz."""
    return f"{quiz}_{exercise_id}"


def quiz_of(exercise_id: str) -> str:
    """The quiz that an exercise is in, or ""."""
    return found[0] if (found := re.match(r"quiz_\d+(?=_.)", exercise_id)) else ""


def cell_digest(source: str, copy: int = 1) -> str:
    """What ends a text or demonstration cell's id. `copy` counts cells with this very source."""
    return hashlib.sha256(f"{copy}{source}".encode()).hexdigest()[:8]


def checked_exercise(cell_id: str) -> str | None:
    """The exercise that a cell scores, if it is a check cell."""
    return cell_id.removeprefix(CHECK_PREFIX) if cell_id.startswith(CHECK_PREFIX) else None


_MAPPINGS = (dict, Mapping)  # the first is much the quicker to tell


def lookup(value: object, *keys: str) -> Any:
    """`value[key][key]...`, or None where the path breaks off."""
    for key in keys:
        value = value.get(key) if isinstance(value, _MAPPINGS) else None
    return value


def grade_id(cell: object) -> str:
    """The id under which nbgrader knows a cell of a notebook's JSON, or "" if it has none."""
    found = lookup(cell, "metadata", "nbgrader", "grade_id")
    return found if isinstance(found, str) else ""


def lesson_number(stem: str) -> str:
    """The digits that a lesson's name starts with, leading zeros included; or "" if it has none."""
    number = stem.partition("_")[0]
    return number if number.isascii() and number.isdigit() else ""


def lesson_title(stem: str) -> str:
    """A lesson's name as a heading: `07 Some topic` for `07_some_topic`."""
    number = lesson_number(stem)
    words = stem.removeprefix(number).replace("_", " ").strip()
    return f"{number} {words.capitalize()}".strip()


def match_lesson(typed: str, stems: Collection[str]) -> str | None:
    """The stem that `1`, `01`, the stem itself or the notebook's file name stands for, if any."""
    name = typed.strip().casefold().removesuffix(".ipynb")
    if not re.fullmatch("[0-9]{1,9}", name):
        return next((stem for stem in stems if stem.casefold() == name), None)
    numbered = (stem for stem in stems if lesson_number(stem))
    return next((stem for stem in numbered if int(lesson_number(stem)) == int(name)), None)


def find_lesson(typed: str, stems: Collection[str]) -> str:
    """`match_lesson`, with an error that lists the lessons if there is no match."""
    if stem := match_lesson(typed, stems):
        return stem
    raise UserError(f"There is no lesson {typed!r}. The lessons are: {', '.join(stems)}.")
