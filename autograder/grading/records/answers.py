"""Telling one answer from another, and an unanswered item from one that was never asked."""

import re

from autograder.masters import Master
from autograder.notebook import check_id, lookup
from autograder.repair.outline import outline_of
from autograder.repair.saved_notebook import Notebook, typed_cells
from autograder.storage import digest
from autograder.work import Work


def code_lines(code: str) -> list[str]:
    return [line.rstrip() for line in code.split("\n") if line.strip()]


def _pictures(text: str, notebook: Notebook) -> list[list[str]]:
    """For each picture that the text shows, every pasted one of that name."""
    found = []
    for name in re.findall(r"attachment:([^\s)\"']+)", text):
        pasted = (lookup(cell, "attachments", name) for cell in notebook["cells"])
        data = (value for each in pasted if isinstance(each, dict) for value in each.values())
        texts = ("".join(map(str, each)) if isinstance(each, list) else str(each) for each in data)
        found.append(sorted({"".join(each.split()) for each in texts}))
    return found


def code_digest(code: str) -> str:
    return digest(code_lines(code))


def code_digests(work: Work, master: Master) -> dict[str, str]:
    return {item: code_digest(work.answers.get(item, "")) for item in master.exercises}


def answer_digests(notebook: Notebook, work: Work, master: Master) -> dict[str, str]:
    """A digest of each item's answer, pictures included. Blank space that says nothing is not."""
    digests = code_digests(work, master)
    for item in master.questions:
        text = work.written.get(item, "")
        digests[item] = digest("".join(text.split()), _pictures(text, notebook))
    return digests


def absent_items(notebook: Notebook, work: Work, master: Master) -> tuple[str, ...]:
    """The unanswered items of which a copy of the lesson has no cell."""
    unanswered = [item for item in master.points if item not in work.answers | work.written]
    if not unanswered:
        return ()
    outline = outline_of(master)
    places = {outline.place_of(cell) for cell in typed_cells(notebook)} - {None}
    if len(places) < len(master.cells) / 4:  # bare answers, which are no edition of the lesson
        return ()

    def has(item: str) -> bool:
        place = outline.by_id.get(item, -1)
        other = outline.by_id.get(check_id(item), place - 1)  # its check, or else the question
        return place in places or other in places

    return tuple(item for item in unanswered if not has(item))
