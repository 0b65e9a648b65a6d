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


def run(options: argparse.Namespace) -> int:
    from autograder.spec.curriculum import curriculum
    from autograder.workspace.folder import refresh

    changes = list(refresh(options.folder))
    copied = [notebook for notebook, kept in changes if kept is None]
    print(
        f"Copied {len(copied)} lessons to {options.folder}." if copied else "Your work is in place."
    )
    for notebook, kept in changes:
        if kept:
            print(
                f"Updated {notebook.name}, with your answers carried over. The old file is {kept}."
            )
    if not options.copy_only:
        from autograder.workspace.lab import open_lab

        # A returning learner gets JupyterLab's own memory of the open tabs.
        opening = curriculum().stems[0]
        first = opening if any(notebook.stem == opening for notebook in copied) else ""
        open_lab(options.folder, first, not options.no_browser, options.port)
    return 0
