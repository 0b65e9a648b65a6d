"""Say which attempt counts, whose it is, or that two ids are one learner."""

import argparse
from pathlib import Path

_ABOUT_ONE_ATTEMPT = {
    "accept": "let a notebook that came with another lesson's work compete to count",
    "withdraw": "stop an attempt from counting",
    "pick": "make an attempt count, whatever else was or will be received",
    "whose": "give an attempt to a learner, or to every member of a group",
    "allow-id": "mark individual problems on the id in the notebook, though it is not the sender's",
    "keep-marks": "carry earlier answers' marks and comments over to this attempt",
    "drop-marks": "leave earlier answers' marks and comments with those answers",
}


def configure(parser: argparse.ArgumentParser) -> None:
    verbs = parser.add_subparsers(dest="verb", required=True, metavar="DECISION")
    others = {"same": "say that two ids are one learner", "undo": "take a decision back"}
    for verb, words in (_ABOUT_ONE_ATTEMPT | others).items():
        add = verbs.add_parser(verb, help=words, description=words).add_argument
        if verb in _ABOUT_ONE_ATTEMPT:
            add("number", type=int, metavar="ATTEMPT", help="its number, from `attempts`")
        if verb == "whose":
            add("learners", nargs="+", metavar="LEARNER")
        if verb == "same":
            add("learners", nargs=2, metavar="LEARNER", help="the first id is kept")
        if verb == "undo":
            add("number", type=int, nargs="?", metavar="DECISION", help="default: the last")
        add("--out", type=Path, metavar="DIR", required=True, help="the --out folder of `grade`")
        add("--course", type=Path, metavar="DIR", help="the course, if it has moved")


def run(options: argparse.Namespace) -> int:
    from autograder.commands.printing import print_line, print_published
    from autograder.grading.pages.publish import publish
    from autograder.grading.records import decisions
    from autograder.grading.records.history import start_history
    from autograder.grading.records.term import open_term
    from autograder.integrations.nbgrader.formgrader import Formgrader

    verb, desk = options.verb, Formgrader()
    with open_term(options.out, options.course, desk) as term:
        term.refuse_if_unfinished()
        start_history(term)
        if verb in ("keep-marks", "drop-marks"):
            count = decisions.settle_marks(term, options.number, keep=verb == "keep-marks")
            print(f"Marks settled: {count}.")
        else:
            if verb == "undo":
                decision = decisions.undo(term, options.number)
            elif verb == "same":
                decision = decisions.join_learners(term, *options.learners)
            elif verb == "allow-id":
                decision = decisions.allow_id(term, options.number)
            elif verb == "whose":
                decision = decisions.give_to(term, options.number, options.learners)
            else:
                decision = decisions.rule_on(term, verb, options.number)
            state = "is undone" if decision.undone else "stands until `decide undo`"
            print_line(f"Decision {decision.number}, `{decision.summary}`, {state}.")
        print_published(publish(term, desk), options.out)
    return 0
