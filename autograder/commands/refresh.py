"""Rebuild a course's notebooks and handout after an edit or an upgrade. Marks and edits stay."""

import argparse
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="COURSE", help="a folder from new-course")
    parser.add_argument(
        "--add",
        nargs="+",
        action="extend",
        metavar="LESSON",
        help="take in a lesson that the course lacks, or a notebook of your own in source/",
    )


def run(options: argparse.Namespace) -> int:
    from autograder.course_folder.refresh import refresh

    done = refresh(options.folder, options.add or ())
    handout = options.folder / "handout"
    ending = f"Hand out again, from {handout}:" if done.changed else f"{handout} is unchanged."
    print(*done.notes, ending, *(f"  {name}" for name in done.changed), sep="\n")
    return 0
