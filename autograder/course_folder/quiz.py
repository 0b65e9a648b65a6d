"""Setting a quiz: the same problems for everyone, each with their own numbers."""

import random
from collections.abc import Sequence
from dataclasses import replace
from itertools import count, zip_longest
from pathlib import Path

from autograder.course_folder.choice import lessons_named
from autograder.course_folder.individual import quiz_exercises, varied_exercises
from autograder.course_folder.printed_quiz import printed_pages
from autograder.course_folder.refresh import Refreshed, refresh
from autograder.errors import UserError
from autograder.grading.contents import read_contents
from autograder.grading.course import course_stems, read_secret, require_course_folder
from autograder.grading.intake.roster import read_roster
from autograder.notebook import bugs_id, quiz_name
from autograder.spec.curriculum import curriculum
from autograder.storage import replace_file

PRINTED_FOLDER = "quizzes"


def _name(folder: Path, number: int | None) -> str:
    taken = {path.stem for path in (*folder.glob("source/*"), *folder.glob(f"{PRINTED_FOLDER}/*"))}
    return quiz_name(number or next(n for n in count(1) if quiz_name(n) not in taken))


def _chosen(folder: Path, quiz: str, lessons: Sequence[str], most: int) -> tuple[str, ...]:
    """One from each lesson in turn, in the order of the course. Only one has bugs to find."""
    stems = lessons_named(lessons, [s for s in course_stems(folder) if s in curriculum().stems])
    # A line that is one of a few words can be guessed, or seen over a shoulder.
    offered = [
        [
            each.id
            for each in varied_exercises(stem)
            if not all(s.choices for s in each.problem.steps)
        ]
        for stem in stems
    ]
    rng = random.Random(f"{read_secret(folder)} {quiz}")
    shuffled = [rng.sample(names, len(names)) for names in rng.sample(offered, len(offered))]
    in_turn = [name for turn in zip_longest(*shuffled) for name in turn if name]
    spare_bugs = [name for name in in_turn if name in map(bugs_id, stems)][1:]
    drawn = [name for name in in_turn if name not in spare_bugs][:most]
    if not drawn:
        raise UserError(f"Nothing in {', '.join(stems)} can be given other numbers.")
    return tuple(name for names in offered for name in names if name in drawn)


def add_quiz(
    folder: Path, lessons: Sequence[str], most: int, number: int | None
) -> tuple[str, Refreshed]:
    """Put a quiz among the course's notebooks. Returns its name, too."""
    require_course_folder(folder)
    quiz = _name(folder, number)
    if (folder / "source" / quiz).exists():
        raise UserError(f"The course has a {quiz} already, and learners may have worked it.")
    quizzes = read_contents(folder).quizzes | {quiz: _chosen(folder, quiz, lessons, most)}
    return quiz, refresh(folder, change=lambda contents: replace(contents, quizzes=quizzes))


def print_quiz(
    folder: Path, lessons: Sequence[str], most: int, number: int | None, roster: Path
) -> tuple[Path, Path]:
    """Write the learners' pages and the key. The same request gives the same problems again."""
    require_course_folder(folder)
    quiz, learners = _name(folder, number), read_roster(roster)
    exercises = list(quiz_exercises(quiz, _chosen(folder, quiz, lessons, most)))
    paths = folder / PRINTED_FOLDER / f"{quiz}.html", folder / PRINTED_FOLDER / f"{quiz}_key.html"
    pages = printed_pages(quiz, exercises, learners, read_secret(folder))
    for path, page in zip(paths, pages, strict=True):
        replace_file(path, page, private=True)
    return paths
