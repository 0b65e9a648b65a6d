"""Make an nbgrader course with its own secret seed, ready to hand out."""

import argparse
import sys
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")


def run(options: argparse.Namespace) -> int:
    # jsonschema does without this optional parser, which takes longer to load than all the rest.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    from autograder.integrations.nbgrader.new_course import new_course

    folder = options.folder
    new_course(folder)
    print(
        f"Made a course in {folder}.\n"
        f"  Give learners the files in {folder / 'handout'}. Keep everything else private.\n"
        f"  Set due dates and points in {folder / 'policy.toml'}.\n"
        f'  Then: transformer-course grade SUBMISSIONS --course "{folder}" --out RESULTS'
    )
    return 0
