"""Make a quiz with different numbers for each learner: a notebook, or pages to print."""

import argparse
from pathlib import Path

from autograder.errors import UserError


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="COURSE", help="a folder from new-course")
    add(
        "--lessons", nargs="+", action="extend", required=True, metavar="LESSON", help="such as 1-4"
    )
    add("--problems", type=int, default=4, metavar="N", help="at most this many (default: 4)")
    add(
        "--print", dest="roster", type=Path, metavar="ROSTER", help="pages and a key for this class"
    )
    add("--number", type=int, metavar="N", help="the quiz's number (default: the next)")


def run(options: argparse.Namespace) -> int:
    from autograder.course_folder.quiz import add_quiz, print_quiz

    if options.problems < 1 or (options.number is not None and options.number < 1):
        raise UserError("--problems and --number are 1 or more.")
    request = options.folder, options.lessons, options.problems, options.number
    if options.roster:
        paper, key = print_quiz(*request, options.roster)
        print(f"Print {paper} from a browser, on one side of the sheet.\nThe worked key is {key}.")
        return 0
    quiz, done = add_quiz(*request)
    print(
        *done.notes,
        f"When the quiz begins, hand out {options.folder / 'release' / quiz / quiz}.ipynb.",
        f"Its rules go under [lessons.{quiz}] in policy.toml, and `grade` marks it as any lesson.",
        sep="\n",
    )
    return 0
