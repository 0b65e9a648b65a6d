"""List the notebooks that were received, what became of each, and your decisions."""

import argparse
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("learner", nargs="?", metavar="LEARNER", help="any id or the full name (default: everyone)")
    add("--out", type=Path, metavar="DIR", required=True, help="the --out folder of `grade`")
    add("--lesson", help="only this lesson's")
    add("--course", type=Path, metavar="DIR", help="the course, if it has moved")


def run(options: argparse.Namespace) -> int:
    from autograder.commands.printing import print_line
    from autograder.grading.pages.listing import attempt_lines, decision_lines
    from autograder.grading.records.term import open_term
    from autograder.integrations.nbgrader.formgrader import Formgrader
    from autograder.notebook import find_lesson

    with open_term(options.out, options.course, Formgrader()) as term:
        lesson = find_lesson(options.lesson, term.course.masters) if options.lesson else ""
        people = [term.people.called(options.learner)] if options.learner else term.people.everyone
        for person in people:
            for line in attempt_lines(term, person, lesson):
                print_line(line)
        for line in decision_lines(term):
            print_line(line)
    return 0
