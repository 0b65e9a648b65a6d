"""Split the written answers among markers, and merge the marks that they give back."""

import argparse
from pathlib import Path

_VERBS = {
    "split": "make a file for each marker, of the answers that nobody has been given",
    "merge": "enter the marks that markers have saved",
    "status": "list what is still to be marked, who has it, and the clashes",
    "keep": "settle clashes: the mark that stands stays",
    "replace": "settle clashes: the marker's mark takes its place",
}


def configure(parser: argparse.ArgumentParser) -> None:
    verbs = parser.add_subparsers(dest="verb", required=True, metavar="STEP")
    for verb, words in _VERBS.items():
        step = verbs.add_parser(verb, help=words, description=words)
        add = step.add_argument
        if verb == "split":
            add("markers", nargs="+", metavar="MARKER", help="a name for each")
            add("--lesson", action="append", default=[], help="only this one; may be repeated")
            add("--question", action="append", default=[], help="likewise, such as 1.2")
            add("--names", action="store_true", help="show the markers who wrote each answer")
            add(
                "--take-back",
                action="append",
                default=[],
                metavar="MARKER",
                help="also hand out what this marker has not returned",
            )
        if verb == "merge":
            add("files", nargs="+", type=Path, metavar="FILE", help="or a folder of them")
        if verb in ("keep", "replace"):
            add("numbers", nargs="*", type=int, metavar="CLASH", help="from `marking status`")
            add("--all", action="store_true", help="every open clash")
        add("--out", type=Path, metavar="DIR", required=True, help="the --out folder of `grade`")
        add("--course", type=Path, metavar="DIR", help="the course, if it has moved")


def run(options: argparse.Namespace) -> int:
    from autograder.commands import marking_steps
    from autograder.grading.records.term import open_term
    from autograder.integrations.nbgrader.formgrader import Formgrader

    desk = Formgrader()
    with open_term(options.out, options.course, desk) as term:
        term.refuse_if_unfinished()
        marking_steps.STEPS[options.verb](term, desk, options)
    return 0
