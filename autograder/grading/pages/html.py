"""The learners' feedback pages and the class report. Each is one file that fetches nothing."""

from collections.abc import Iterable
from functools import lru_cache, partial
from pathlib import Path
from urllib.parse import quote

from markupsafe import Markup, escape

from autograder.grading.pages.summary import ClassSummary
from autograder.grading.pages.templating import answer_html, render
from autograder.grading.records.grades import LearnerGrades
from autograder.grading.records.lesson_grade import LessonGrade
from autograder.grading.records.term import Term
from autograder.grading.wording import Prompt, prompt_of
from autograder.masters import Master
from autograder.storage import FileState, as_bytes, file_state, replace_file

REPORT_FILE = "report.html"


def feedback_path(out: Path, student: str) -> Path:
    return out / "feedback" / f"{student}.html"


@lru_cache(maxsize=64)
def _prompts(master: Master) -> dict[str, Prompt]:
    return {item: prompt_of(master, item) for item in master.in_order}


def _lesson_section(grade: LessonGrade, term: Term) -> bytes:
    master, assessment, written = term.course.masters[grade.lesson], None, {}
    if attempt := term.attempts.get(grade.attempt):
        assessment = term.assessment(attempt)
        for item, text in assessment.work.written.items():
            written[item] = answer_html(text, term.store, attempt.notebook)
    # The page is given no master, since a master holds the model answers.
    asked = {"prompts": _prompts(master), "questions": list(master.questions)}
    return as_bytes(
        render("lesson.html", grade=grade, assessment=assessment, written=written, **asked)
    )


def _feedback_page(grades: LearnerGrades, sections: Iterable[bytes]) -> bytes:
    """A term's sections are long, so they go past the template."""
    page = as_bytes(render("feedback.html", grades=grades))
    opening, body_end, closing = page.rpartition(b"</body>")
    return b"".join([opening, *sections, body_end, closing])


def write_feedback(grades: LearnerGrades, term: Term) -> None:
    """A learner's page, if it has changed. Only the lessons that have changed are drawn."""
    student, memo = grades.learner.id, term.store.memo
    path, slot = feedback_path(term.store.out, student), f"page {student}"
    stamps = {lesson: (grade.stamp, grade.status) for lesson, grade in grades.lessons.items()}
    inputs = grades.learner.name, stamps
    if path.exists() and memo.recall(slot, inputs, FileState) == file_state(path.stat()):
        return
    sections = (
        memo.get(
            f"section {stem} {student}", stamps[stem], bytes, partial(_lesson_section, grade, term)
        )
        for stem, grade in grades.lessons.items()
    )
    replace_file(path, _feedback_page(grades, sections))
    memo.keep(slot, inputs, file_state(path.stat()))


def lesson_feedback(grade: LessonGrade, term: Term) -> str:
    """A learner's feedback page with this lesson alone."""
    grades = LearnerGrades(grade.learner, {grade.lesson: grade})
    return _feedback_page(grades, [_lesson_section(grade, term)]).decode()


def write_report(out: Path, summary: ClassSummary) -> None:
    link = Markup('<a href="feedback/{}.html" title="{}">{}</a>').format
    everyone = (row.learner for row in summary.rows)
    links = {each.id: link(quote(each.id), each.id, each.name or each.id) for each in everyone}

    def learner(student: str) -> Markup:
        return links.get(student) or escape(student)

    def learners(students: Iterable[str]) -> Markup:
        return Markup("; ".join(map(learner, students)))

    page = render(REPORT_FILE, summary=summary, learner=learner, learners=learners)
    replace_file(out / REPORT_FILE, page)
