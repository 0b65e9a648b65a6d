"""Write your passed answers from all lessons to one Python file that needs only torch."""

import argparse
from pathlib import Path

from autograder.commands import progress


def configure(parser: argparse.ArgumentParser) -> None:
    progress.configure(parser)
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="default: my_transformer.py, beside the notebooks"
    )


def run(options: argparse.Namespace) -> int:
    from autograder.workspace.take_away.writing import FILE_NAME, write_answers

    folder = progress.chosen_folder(options)
    print("\n".join(write_answers(folder, options.out or folder / FILE_NAME)))
    return 0
