"""Copy the lessons to a folder of your own, never over your work, and open JupyterLab."""

import argparse
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        default="my-course",
        metavar="DIR",
        help="default: my-course",
    )
    parser.add_argument("--copy-only", action="store_true", help="do not open JupyterLab")
    parser.add_argument("--no-browser", action="store_true", help="print the address instead")
    parser.add_argument("--port", type=int, help="the port for JupyterLab")


def _carried(answers: int, other_cells: int) -> str:
    counts = {"answer": answers, "other cell": other_cells}
    parts = [f"{n} {what}{'' if n == 1 else 's'}" for what, n in counts.items() if n]
    return f"Carried over {' and '.join(parts)}." if parts else "You had typed nothing in it."


def run(options: argparse.Namespace) -> int:
    from autograder.spec.curriculum import curriculum
    from autograder.workspace.folder import Copied, LeftAlone, Updated, refresh

    changes = list(refresh(options.folder))
    copied = [change.notebook for change in changes if isinstance(change, Copied)]
    print(
        f"Copied {len(copied)} lessons to {options.folder}." if copied else "Your work is in place."
    )
    for change in changes:
        if isinstance(change, Updated):
            carried = _carried(change.answers, change.other_cells)
            print(f"Updated {change.notebook.name}. {carried} The old file is {change.old_file}.")
        elif isinstance(change, LeftAlone):
            print(f"{change.notebook.name} is out of date, but was left alone: {change.cause}.")
    for notebook in copied:
        if curriculum().is_preparation(notebook.stem):
            print(f"If you are new to torch, begin with {notebook.name}. It is optional.")
    if not options.copy_only:
        from autograder.workspace.lab import open_lab

        # A returning learner gets JupyterLab's own memory of the open tabs.
        stems = sorted(path.stem for path in curriculum().notebooks.glob("*.ipynb"))
        opening = min(stems, key=curriculum().is_preparation)
        first = opening if any(notebook.stem == opening for notebook in copied) else ""
        open_lab(options.folder, first, not options.no_browser, options.port)
    return 0
