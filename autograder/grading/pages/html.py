"""The learners' feedback pages and the class report. Each is one file that fetches nothing."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from markupsafe import Markup

from autograder.grading.pages.memo import Memo
from autograder.grading.pages.summary import ClassSummary
from autograder.grading.pages.templating import answer_html, render
from autograder.grading.records.grades import LearnerGrades, LessonGrade
from autograder.grading.records.term import Term
from autograder.grading.wording import Prompt, prompt_of
from autograder.masters import Master
from autograder.storage import digest, replace_file

REPORT_FILE = "report.html"


def feedback_path(out: Path, student: str) -> Path:
    return out / "feedback" / f"{student}.html"


def _prompts(master: Master) -> dict[str, Prompt]:
    return {item: prompt_of(master, item) for item in master.in_order}


def _lesson_section(grade: LessonGrade, term: Term, prompts: dict[str, Prompt]) -> str:
    # The page is given no master, since a master holds the model answers.
    questions = list(term.course.masters[grade.lesson].questions)
    written = {}
    if counted := grade.counted:
        for item, text in counted.assessment.work.written.items():
            written[item] = answer_html(text, term.store, counted.attempt.notebook)
    return render("lesson.html", grade=grade, prompts=prompts, questions=questions, written=written)


class FeedbackPages:
    """Writes each learner's page, drawing only the lessons that have changed."""

    def __init__(self, term: Term) -> None:
        self._term = term
        self._prompts = {stem: _prompts(term.course.masters[stem]) for stem in term.lessons}
        self._editions = {stem: digest(each) for stem, each in self._prompts.items()}

    def write(self, grades: LearnerGrades, memo: Memo) -> None:
        sections = []
        for lesson, grade in grades.lessons.items():
            shown = replace(grade, learner=replace(grade.learner, aliases=frozenset()))
            if shown.counted:  # receiving it again changes nothing that the learner sees
                attempt = replace(shown.counted.attempt, last_run=0)
                shown = replace(shown, counted=replace(shown.counted, attempt=attempt))
            make = partial(_lesson_section, shown, self._term, self._prompts[lesson])
            slot = f"feedback {lesson} {grades.learner.id}"
            sections.append(Markup(memo.get(slot, (shown, self._editions[lesson]), str, make)))
        page = render("feedback.html", grades=grades, sections=sections)
        replace_file(feedback_path(self._term.store.out, grades.learner.id), page)


def lesson_feedback(grade: LessonGrade, term: Term) -> str:
    """A learner's feedback page with this lesson alone."""
    section = _lesson_section(grade, term, _prompts(term.course.masters[grade.lesson]))
    grades = LearnerGrades(grade.learner, {grade.lesson: grade})
    return render("feedback.html", grades=grades, sections=[Markup(section)])


def write_report(out: Path, summary: ClassSummary) -> None:
    names = {row.learner.id: row.learner.name or row.learner.id for row in summary.rows}
    replace_file(out / REPORT_FILE, render(REPORT_FILE, summary=summary, names=names))
