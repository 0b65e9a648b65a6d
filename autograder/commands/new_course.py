"""Make an nbgrader course with its own secret seed, ready to hand out."""

import argparse
from pathlib import Path

from autograder.errors import UserError

_MOST_DAYS = 3650


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")
    start = parser.add_mutually_exclusive_group()
    start.add_argument(
        "--lessons",
        nargs="+",
        action="extend",
        metavar="LESSON",
        help="such as 1-7 10 (default: all)",
    )
    start.add_argument(
        "--from",
        dest="earlier",
        type=Path,
        metavar="COURSE",
        help="take an earlier course's lessons, edits and rules, and none of its learners",
    )
    parser.add_argument(
        "--days-later",
        type=int,
        metavar="N",
        help="with --from: move each due date; 364 keeps its weekday (default: set none)",
    )
    parser.add_argument(
        "--individual",
        action="store_true",
        help="give each learner their own paper problems and bugs to find, from their id",
    )


def run(options: argparse.Namespace) -> int:
    from autograder.course_folder.new_course import new_course, next_course

    folder, days = options.folder, options.days_later
    if days is not None and not (options.earlier and 0 <= days <= _MOST_DAYS):
        raise UserError(f"--days-later goes with --from, and is from 0 to {_MOST_DAYS}.")
    if options.earlier:
        made = next_course(folder, options.earlier, days, options.individual)
        dates = "comments" if days is None else f"{days} days later"
        made.notes.append(f"Due dates are now {dates}. No extension was carried over.")
    else:
        made = new_course(folder, options.lessons or (), options.individual)
    print(
        *made.notes,
        f"Made a course in {folder}.\n"
        f"  Give learners the files in {folder / 'handout'}. Keep everything else private.\n"
        f"  Set due dates and points in {folder / 'policy.toml'}.\n"
        f'  solution() is off until you run: transformer-course release-answers "{folder}" LESSON\n'
        f'  Then: transformer-course grade SUBMISSIONS --course "{folder}" --out RESULTS',
        sep="\n",
    )
    return 0
