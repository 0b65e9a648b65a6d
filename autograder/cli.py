"""The `transformer-course` command."""

import argparse
import atexit
import gc
import io
import sys
from collections.abc import Sequence

from autograder.commands import (
    attempts,
    build,
    decide,
    export,
    grade,
    marking,
    new_course,
    progress,
    quiz,
    refresh,
    release_answers,
    start,
    take_away,
)
from autograder.errors import UserError

COMMANDS = {
    "start": start,
    "progress": progress,
    "take-away": take_away,
    "new-course": new_course,
    "refresh": refresh,
    "release-answers": release_answers,
    "quiz": quiz,
    "grade": grade,
    "attempts": attempts,
    "decide": decide,
    "marking": marking,
    "export": export,
    "build": build,
}
EXTRAS = {"jupyterlab": "lab", "distributed": "cluster"}
# An instructor's packages, by the names that they are imported under.
EXTRAS |= dict.fromkeys(
    [
        "alembic",
        "jupytext",
        "latex2mathml",
        "markdown_it",
        "mdit_py_plugins",
        "nbgrader",
        "nh3",
        "sqlalchemy",
    ],
    "local",
)


def _spare_needless_work() -> None:
    gc.set_threshold(50_000)  # a term's records are a million objects, and none is garbage
    atexit.register(gc.freeze)  # or Python would look through them all as it leaves
    # nbformat's jsonschema loads this wherever JupyterLab has installed it, which takes over a
    # second. It only checks addresses in formats that no notebook has.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    parser = argparse.ArgumentParser(
        prog="transformer-course", description="Learn the Transformer by building it."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        module.configure(commands.add_parser(name, help=module.__doc__, description=module.__doc__))
    options = parser.parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A Windows pipe cannot encode every learner's name, nor the reports' ticks.
        sys.stdout.reconfigure(errors="replace")
    _spare_needless_work()
    try:
        return COMMANDS[options.command].run(options)
    except (UserError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except ModuleNotFoundError as error:
        if (package := str(error.name).partition(".")[0]) not in EXTRAS:
            raise
        install = f'pip install ".[{EXTRAS[package]}]"'
        print(f"error: this needs {package}. In the clone, run: {install}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
