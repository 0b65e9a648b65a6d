"""Grade a class's notebooks: a folder, a downloaded zip or one notebook."""

import argparse
import math
import sys
from functools import partial
from pathlib import Path

_NOTICES_SHOWN = 10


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
    add("path", type=Path, metavar="PATH", help="the submissions")
    add("--out", type=Path, metavar="DIR", required=True, help="where the results go")
    add("--course", type=Path, metavar="DIR", help="from new-course (default: the built-in course)")
    add("--roster", type=Path, metavar="CSV", help="the class list, to add those who sent nothing")
    add("--scheduler", metavar="ADDRESS", help="run the notebooks on this Dask cluster")
    add("--jobs", type=_positive, metavar="N", help="notebooks at once (default: cores + 1)")
    add(
        "--time-limit",
        type=_positive,
        metavar="SECONDS",
        default=10,
        help="for each statement and each check (default: 10)",
    )
    add(
        "--memory-limit",
        type=_positive,
        metavar="MB",
        default=1024,
        help="for each notebook (default: 1024)",
    )
    add(
        "--no-confinement",
        action="store_true",
        help="run submitted code with all of your own rights; only for code that you trust",
    )


def run(options: argparse.Namespace) -> int:
    """The status is 1 if the grader left a submission without a score."""
    from autograder.grading.pipeline import Request, grade
    from autograder.integrations.dask import ClusterRunner
    from autograder.sandbox.settings import MB, Limits

    if options.no_confinement:
        print("warning: submitted code runs with all of your rights", file=sys.stderr)
    tally = grade(
        Request(
            options.path,
            options.out,
            options.course,
            options.roster,
            partial(ClusterRunner, options.scheduler) if options.scheduler else None,
            not options.no_confinement,
            Limits(float(options.time_limit), int(options.memory_limit * MB)),
            options.jobs and math.ceil(options.jobs),
        )
    )
    unchanged = f" ({tally.unchanged} unchanged)" if tally.unchanged else ""
    print(
        f"Notebooks graded: {tally.graded - tally.failed}{unchanged}. Learners: {tally.learners}."
    )
    if tally.failed:
        print(f"Left without a score by a fault of the grader: {tally.failed}. Run this again.")
    if tally.attention:
        print(f"Needs your attention: {len(tally.attention)}")
    for notice in tally.attention[:_NOTICES_SHOWN]:
        file = "" if notice.file in notice.message else notice.file
        line = ": ".join(filter(None, [notice.student, file, notice.message]))
        # A learner's file name must not steer the terminal.
        print("  " + "".join(each if each.isprintable() else " " for each in line))
    print(f"Report: {options.out / 'report.html'}")
    return 1 if tally.failed else 0
