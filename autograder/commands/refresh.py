"""Rebuild a course's notebooks and handout after an edit or an upgrade. Marks and edits stay."""

import argparse
import sys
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


def skip_slow_import() -> None:
    """jsonschema does without this optional parser, which loads more slowly than all the rest."""
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


def run(options: argparse.Namespace) -> int:
    skip_slow_import()
    from autograder.course_folder.refresh import refresh

    done = refresh(options.folder, options.add or ())
    handout = options.folder / "handout"
    ending = f"Hand out again, from {handout}:" if done.changed else f"{handout} is unchanged."
    print(*done.notes, ending, *(f"  {name}" for name in done.changed), sep="\n")
    return 0
