"""Fill in a gradebook, zip feedback to hand back, or build a Gradescope autograder."""

import argparse
from pathlib import Path

from autograder.errors import UserError

_COURSE_GRADEBOOKS = {
    "canvas": "Grades > Export",
    "blackboard": "Download Gradebook, or Work Offline > Download",
    "brightspace": "Grades > Export, with points grades",
}


def _add_grades_options(parser: argparse.ArgumentParser, to: str) -> None:
    parser.add_argument("out", type=Path, metavar="OUT", help="the --out folder of `grade`")
    parser.add_argument("--to", type=Path, metavar="PATH", help=f"where to write (default: {to})")
    parser.add_argument("--course", type=Path, metavar="DIR", help="the course, if it has moved")
    parser.add_argument(
        "--partial",
        action="store_true",
        help="export scores that may still rise",
    )


def _add_gradebook_options(parser: argparse.ArgumentParser, file: str) -> None:
    _add_grades_options(parser, "beside FILE, as *-filled.csv")
    parser.add_argument("gradebook", type=Path, metavar="FILE", help=file)
    parser.add_argument(
        "--unscaled", action="store_true", help="write points as they are, whatever the maximum"
    )


def configure(parser: argparse.ArgumentParser) -> None:
    systems = parser.add_subparsers(dest="system", required=True, metavar="SYSTEM")

    for system, file in _COURSE_GRADEBOOKS.items():
        book = systems.add_parser(system, help=f"fill in a gradebook from {system.title()}")
        _add_gradebook_options(book, f"the file from {file}")
        book.add_argument(
            "--column",
            action="append",
            default=[],
            metavar="LESSON=HEADING",
            help="where a lesson, or `total`, goes; may be repeated (default: by the headings)",
        )

    moodle = systems.add_parser("moodle", help="fill in a Moodle grading worksheet")
    _add_gradebook_options(moodle, "the file from Download grading worksheet")
    moodle.add_argument("--lesson", help="a lesson's name or number, or `total`")
    moodle.add_argument("--column", metavar="HEADING", help="the column of grades")

    feedback = systems.add_parser("feedback", help="zip a lesson's feedback for Canvas or Moodle")
    _add_grades_options(feedback, "feedback-LESSON.zip")
    feedback.add_argument("lesson", metavar="LESSON", help="its name or number")

    gradescope = systems.add_parser("gradescope", help="build a lesson's autograder zip")
    gradescope.add_argument("lesson", metavar="LESSON", help="its name or number")
    gradescope.add_argument("--course", type=Path, metavar="DIR", help="default: the built-in one")
    gradescope.add_argument(
        "--to", type=Path, metavar="FILE", help="where to write (default: gradescope-LESSON.zip)"
    )


def _gradescope(options: argparse.Namespace) -> int:
    from autograder.integrations.gradescope.bundle import export_gradescope

    target = options.to or Path(f"gradescope-{options.lesson}.zip")
    export_gradescope(options.course, options.lesson, target)
    print(f"Wrote {target}. Upload it under Configure Autograder, and keep it from learners.")
    return 0


def _gradebook(options: argparse.Namespace) -> int:
    from autograder.grading.records.grades import read_grades
    from autograder.integrations import blackboard, brightspace, canvas, moodle
    from autograder.integrations.gradebooks.columns import fill_gradebook
    from autograder.integrations.gradebooks.filling import Choices
    from autograder.integrations.nbgrader.formgrader import Formgrader
    from autograder.storage import replace_file

    source: Path = options.gradebook
    target: Path = options.to or source.with_name(f"{source.stem}-filled.csv")
    if not source.is_file():
        raise UserError(f"There is no file at {source}. Give OUT first, then the gradebook.")
    if target.exists() and target.samefile(source):
        raise UserError(f"--to would overwrite {source}, your only copy. Choose another name.")
    grades = read_grades(options.out, options.course, Formgrader())
    if not grades.lessons:
        raise UserError(f"{options.out} holds no grades for a lesson that counts.")
    choices = Choices(options.partial, options.unscaled)
    if options.system == "moodle":
        table = moodle.read_worksheet(source)
        outcome = moodle.fill_worksheet(table, grades, options.lesson, options.column, choices)
    else:
        system = {"canvas": canvas, "blackboard": blackboard, "brightspace": brightspace}
        book = system[options.system].read_gradebook(source)
        table, outcome = book.table, fill_gradebook(book, grades, options.column, choices)
    print("\n".join(outcome.lines))
    if not outcome.filled:
        raise UserError("No score could be exported, for the reasons above. Nothing was written.")
    replace_file(target, table.text(",;" if options.system in ("canvas", "moodle") else ","))
    print(f"Wrote {target}, with {outcome.filled} score{'s' * (outcome.filled != 1)}.")
    return 0


def _feedback(options: argparse.Namespace) -> int:
    from autograder.grading.records.term import open_term
    from autograder.integrations.feedback_files import UPLOAD_WITH
    from autograder.integrations.feedback_zip import write_feedback_zip
    from autograder.integrations.nbgrader.formgrader import Formgrader
    from autograder.notebook import find_lesson

    with open_term(options.out, options.course, Formgrader()) as term:
        term.refuse_if_unfinished()
        lesson = find_lesson(options.lesson, term.course.masters)
        if lesson not in term.lessons:
            raise UserError(f"{options.out} holds no grades for {lesson}.")
        target: Path = options.to or Path(f"feedback-{lesson}.zip")
        if target.resolve() in {(options.out / run.source).resolve() for run in term.runs.values()}:
            raise UserError(f"--to would overwrite {target}, a download. Choose another name.")
        summary = write_feedback_zip(term, lesson, target, options.partial)
    for line in summary.lines:
        print(line)
    if not summary.files:
        raise UserError("No feedback can go back, for the reasons above. Nothing was written.")
    print(f"Wrote {target}, with {summary.files} file{'s' * (summary.files != 1)}.")
    print(f"Give it to {summary.system.title()} with {UPLOAD_WITH[summary.system]}.")
    return 0


def run(options: argparse.Namespace) -> int:
    return {"gradescope": _gradescope, "feedback": _feedback}.get(options.system, _gradebook)(
        options
    )
