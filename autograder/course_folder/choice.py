"""Which of the curriculum's lessons a course has."""

import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from autograder.course_folder.sources import first_release
from autograder.errors import UserError
from autograder.grading.contents import Contents, source_path
from autograder.notebook import find_lesson, lesson_number
from autograder.spec.curriculum import curriculum


def lessons_named(typed: Sequence[str], stems: Sequence[str]) -> list[str]:
    """The stems that words such as `1-4`, `7,9` and `10_some_topic` stand for, in order."""
    chosen: set[str] = set()
    for word in re.findall(r"[^\s,;]+", re.sub(r"\s*[-–]\s*", "-", " ".join(typed))):
        if span := re.fullmatch(r"(\d+)-(\d+)", word):
            first, last = (stems.index(find_lesson(end, stems)) for end in span.groups())
            if first > last:
                raise UserError(f"{word} runs backwards. Put the earlier lesson first.")
            chosen.update(stems[first : last + 1])
        else:
            chosen.add(find_lesson(word, stems))
    return [stem for stem in stems if stem in chosen]


def course_lessons(
    folder: Path, contents: Contents, added: Collection[str], notes: list[str]
) -> Iterator[str]:
    """Those in source/, those asked for, and new ones. One that was left out stays out."""
    offered = contents.offered or first_release(curriculum().solutions)
    taken = {lesson_number(path.name): path.name for path in folder.glob("source/*/")}
    for stem in curriculum().stems:
        is_there = source_path(folder, stem).exists()
        is_new = stem not in offered
        if is_there:
            yield stem
        elif stem in added or (is_new and contents.takes_new_lessons):
            if (other := taken.get(lesson_number(stem), stem)) == stem:
                yield stem
            elif stem in added:
                raise UserError(f"{stem} cannot be added, since your {other} has its number.")
            else:
                notes.append(f"The new lesson {stem} is left out, since {other} has its number.")
        elif is_new:
            notes.append(f"There is a new lesson, {stem}. To take it: --add {stem}")
