"""The learners' feedback pages and the class report. Each is one file, with no script."""

from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from autograder.checking.report import COLOURS, as_html, inline
from autograder.grading.course import Course
from autograder.grading.records.grades import LearnerGrades
from autograder.grading.records.summary import ClassSummary
from autograder.grading.records.tables import number
from autograder.notebook import lesson_title
from autograder.storage import replace_file

REPORT_FILE = "report.html"


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("autograder.grading.records"),
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["colours"] = COLOURS
    environment.filters.update(
        number=lambda value: number(value, decimals=2),
        lesson_title=lesson_title,
        # These two escape their own text.
        inline=lambda text: Markup(inline(text)),
        report=lambda result: Markup(as_html(result)),
    )
    return environment


def feedback_path(out: Path, student: str) -> Path:
    return out / "feedback" / f"{student}.html"


def write_feedback(out: Path, grades: LearnerGrades, course: Course) -> None:
    # The page is given no master, since a master holds the model answers.
    questions = {stem: set(course.masters[stem].questions) for stem in grades.lessons}
    page = _templates().get_template("feedback.html").render(grades=grades, questions=questions)
    replace_file(feedback_path(out, grades.learner.id), page)


def write_report(out: Path, summary: ClassSummary) -> None:
    template = _templates().get_template(REPORT_FILE)
    page = template.render(summary=summary, students=set(summary.students))
    replace_file(out / REPORT_FILE, page)
