"""What a lesson asks, and how its written questions are to be marked, as Markdown."""

import re
from dataclasses import dataclass

from autograder.masters import Master
from autograder.notebook import HOW_TO_WRITE, RUN_FOR_PROBLEM, answer_and_guide, heading_in
from autograder.repair.saved_notebook import load_notebook, text_of

_HEADING = re.compile(r"^#+ (.+)\n?(?:\*[^*\n]*points?\*$)?", re.MULTILINE)
_FOR_THE_NOTEBOOK = re.compile(
    "|".join(["<details>.*?</details>", *map(re.escape, (HOW_TO_WRITE, RUN_FOR_PROBLEM))]),
    re.DOTALL,
)
_AMOUNTS = {"half a": 0.5, "a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5}
_CRITERION = re.compile(
    rf"(?:^(?:[-*+] +)?|(?<=[.!?;] ))({'|'.join(_AMOUNTS)}|\d+(?:\.\d+)?) (?:points?|marks?)"
    r"(?: for\b|:) *",
    re.IGNORECASE | re.MULTILINE,
)


@dataclass(frozen=True)
class Prompt:
    """All of it is in the learner's own notebook."""

    title: str  # such as "Exercise 1.2: softmax"
    text: str


@dataclass(frozen=True)
class Criterion:
    points: float
    text: str


@dataclass(frozen=True)
class Guide:
    """For markers alone."""

    model_answer: str
    text: str
    criteria: tuple[Criterion, ...]  # none unless the text reads as parts that sum to the points


def _place(master: Master, item: str) -> int:
    ids = (item, master.grade_id(item))
    return next(place for place, cell in enumerate(master.cells) if cell.grade_id in ids)


def prompt_of(master: Master, item: str) -> Prompt:
    """The text from the item's heading to its cell; with no heading, the last text above it."""
    above: list[str] = []
    marked = master.points
    for cell in reversed(master.cells[: _place(master, item)]):
        if cell.grade_id in marked or cell.grade_id in master.other_answers:
            break
        if cell.type == "markdown":
            above.insert(0, cell.source)
            if heading_in(cell.source):
                break
    label = master.label(item)
    text = "\n\n".join(above if label != item else above[-1:])
    title = label
    for heading in _HEADING.finditer(text):
        if heading_in(heading[0]) == label:
            title, text = heading[1].replace("`", ""), text[heading.end() :]
            break
    return Prompt(title, _FOR_THE_NOTEBOOK.sub("", text).strip())


def criteria_in(guide: str, points: float) -> tuple[Criterion, ...]:
    before, *parts = _CRITERION.split(guide)
    criteria = tuple(
        Criterion(_AMOUNTS.get(amount.lower()) or float(amount), text.strip())
        for amount, text in zip(parts[::2], parts[1::2], strict=True)
    )
    adds_up = abs(sum(each.points for each in criteria) - points) < 1e-6
    return criteria if adds_up and not before.strip() else ()


def guide_of(master: Master, question: str) -> Guide:
    # From the file, since a master's cells have lost any mark scheme in nbgrader's own form.
    cell = load_notebook(master.path)["cells"][_place(master, question)]
    answer, guide = answer_and_guide(text_of(cell["source"]))
    return Guide(answer, guide, criteria_in(guide, master.questions[question]))
