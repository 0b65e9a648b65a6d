"""Check your saved notebooks: which exercises pass, and what to do next."""

import argparse
from pathlib import Path

_USUAL_FOLDER = Path("my-course")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        type=Path,
        nargs="?",
        metavar="DIR",
        help=f"your notebooks (default: {_USUAL_FOLDER} if it exists, else this folder)",
    )


def chosen_folder(options: argparse.Namespace) -> Path:
    return options.folder or (_USUAL_FOLDER if _USUAL_FOLDER.is_dir() else Path())


def run(options: argparse.Namespace) -> int:
    from autograder.workspace.progress import report, survey

    lessons = survey(chosen_folder(options))
    print(report(lessons))
    return 1 if any(lesson.outcome.failure for lesson in lessons) else 0
