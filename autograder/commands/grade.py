"""Grade a class's notebooks: a folder, a downloaded zip or one notebook."""

import argparse
import math
import sys
from functools import partial
from pathlib import Path


def _positive(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 < number < 1e9:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number above zero")
    return number


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", type=Path, nargs="?", metavar="PATH", help="new work (default: none, to refresh)")
    add("--out", type=Path, metavar="DIR", required=True, help="where the results go")
    add(
        "--course",
        type=Path,
        metavar="DIR",
        help="from new-course (default: as before, or built in)",
    )
    add("--roster", type=Path, metavar="CSV", help="the class list, to add those who sent nothing")
    add("--lesson", help="the lesson that PATH was handed in for (default: the evident one)")
    add("--scheduler", metavar="ADDRESS", help="run the notebooks on this Dask cluster")
    add("--jobs", type=_positive, metavar="N", help="notebooks at once (default: cores + 1)")
    add(
        "--time-limit",
        type=_positive,
        metavar="SECONDS",
        help="for each statement and each check (default: as before, or 10)",
    )
    add(
        "--memory-limit",
        type=_positive,
        metavar="MB",
        help="for each notebook (default: as before, or 1024)",
    )
    add(
        "--no-confinement",
        action="store_true",
        help="run submitted code with all of your own rights; only for code that you trust",
    )


def run(options: argparse.Namespace) -> int:
    """The status is 1 if the grader left a submission without a score."""
    from autograder.grading.run.judge_process import start_early

    if options.path and not options.scheduler:
        start_early()

    from autograder.commands.printing import print_published
    from autograder.grading.pipeline import Request, grade
    from autograder.integrations.dask import ClusterRunner
    from autograder.integrations.nbgrader.formgrader import Formgrader
    from autograder.sandbox.settings import MB

    if options.no_confinement:
        print("warning: submitted code runs with all of your rights", file=sys.stderr)
    request = Request(
        options.path,
        options.out,
        options.course,
        options.roster,
        partial(ClusterRunner, options.scheduler) if options.scheduler else None,
        not options.no_confinement,
        options.time_limit,
        options.memory_limit and int(options.memory_limit * MB),
        options.jobs and math.ceil(options.jobs),
        options.lesson or "",
    )
    tally = grade(request, Formgrader())
    learners, failed = tally.published.learners, tally.published.failed
    unchanged = f" ({tally.unchanged} unchanged)" if tally.unchanged else ""
    print(f"Notebooks graded: {max(0, tally.graded - failed)}{unchanged}. Learners: {learners}.")
    if failed:
        print(f"Left without a score by a fault of the grader: {failed}. Run this again.")
    print_published(tally.published, options.out)
    return 1 if failed else 0
