"""Rebuild a course's notebooks and handout after an edit or an upgrade. Marks and edits stay."""

import argparse
from dataclasses import replace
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
    parser.add_argument(
        "--individual",
        nargs="*",
        metavar="LESSON",
        help="all the lessons that are to have individual problems; give none to end them",
    )


def run(options: argparse.Namespace) -> int:
    from autograder.course_folder.choice import lessons_named
    from autograder.course_folder.refresh import refresh
    from autograder.grading.contents import Contents
    from autograder.spec.curriculum import curriculum

    def change(contents: Contents) -> Contents:
        if options.individual is None:
            return contents
        named = options.individual and lessons_named(options.individual, curriculum().stems)
        return replace(contents, individual=tuple(named))

    done = refresh(options.folder, options.add or (), change)
    print(*done.notes, done.what_to_hand_out(options.folder), sep="\n")
    return 0
