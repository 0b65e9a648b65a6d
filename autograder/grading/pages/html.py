"""The learners' feedback pages and the class report. Each is one file, with no script."""

from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from autograder.checking.report import COLOURS, as_html, inline
from autograder.grading.course import Course
from autograder.grading.pages.memo import Memo
from autograder.grading.pages.summary import ClassSummary
from autograder.grading.pages.tables import number
from autograder.grading.records.grades import LearnerGrades, LessonGrade
from autograder.notebook import lesson_title
from autograder.storage import replace_file

REPORT_FILE = "report.html"


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("autograder.grading.pages"),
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


def _lesson_section(grade: LessonGrade, questions: list[str]) -> str:
    return _templates().get_template("lesson.html").render(grade=grade, questions=questions)


def write_feedback(out: Path, grades: LearnerGrades, course: Course, memo: Memo) -> None:
    sections = []
    for lesson, grade in grades.lessons.items():
        # The page is given no master, since a master holds the model answers.
        questions = list(course.masters[lesson].questions)
        shown = replace(grade, learner=replace(grade.learner, aliases=frozenset()))
        if shown.counted:  # receiving it again changes nothing that the learner sees
            attempt = replace(shown.counted.attempt, last_run=0)
            shown = replace(shown, counted=replace(shown.counted, attempt=attempt))
        make = partial(_lesson_section, shown, questions)
        slot = f"feedback {lesson} {grades.learner.id}"
        sections.append(Markup(memo.get(slot, (shown, questions), str, make)))
    page = _templates().get_template("feedback.html").render(grades=grades, sections=sections)
    replace_file(feedback_path(out, grades.learner.id), page)


def lesson_feedback(grade: LessonGrade, course: Course) -> str:
    """A learner's feedback page with this lesson alone."""
    section = Markup(_lesson_section(grade, list(course.masters[grade.lesson].questions)))
    grades = LearnerGrades(grade.learner, {grade.lesson: grade})
    return _templates().get_template("feedback.html").render(grades=grades, sections=[section])


def write_report(out: Path, summary: ClassSummary) -> None:
    template = _templates().get_template(REPORT_FILE)
    page = template.render(summary=summary, students=set(summary.students))
    replace_file(out / REPORT_FILE, page)
