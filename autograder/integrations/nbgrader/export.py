"""`nbgrader export` with its usual columns, the policy's totals and the points still pending."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path

from nbgrader.api import Assignment, Gradebook, SubmittedAssignment
from nbgrader.plugins import ExportPlugin

from autograder.errors import UserError
from autograder.grading.course import Course, read_course
from autograder.grading.known_learners import KnownLearner, by_gradebook_ids, read_learners
from autograder.grading.pages.tables import Value, open_table
from autograder.integrations.nbgrader.totals import total_of

COLUMNS = (
    *("assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"),
    *("raw_score", "late_submission_penalty", "score", "max_score", "pending"),
)


def _text(time: datetime | None) -> str:
    return str(time.replace(tzinfo=None)) if time else ""


def _lesson_figures(
    course: Course,
    lesson: str,
    student: str,
    known: KnownLearner,
    submission: SubmittedAssignment | None,
) -> list[Value]:
    master = course.masters[lesson]
    if submission is None:
        marks = {} if lesson in known.unscored else dict.fromkeys(master.points, 0.0)
        total = course.policy.total(master, student, marks)
    else:
        notebook = next(each for each in submission.notebooks if each.name == lesson)
        total = total_of(notebook, master, course.policy)
    if any(total.scores[each] is None and total.points[each] for each in master.exercises):
        return [None, None, None, total.max_score, total.pending]  # held, or the grader failed
    return [total.earned, total.penalty, total.score, total.max_score, total.pending]


def _own_figures(assignment: Assignment, submission: SubmittedAssignment | None) -> list[Value]:
    """An assignment that the instructor added is totalled as nbgrader would."""
    raw, penalty = (submission.score, submission.late_submission_penalty) if submission else (0, 0)
    return [raw, penalty, max(0, raw - penalty), assignment.max_score, None]


class PolicyExport(ExportPlugin):
    def export(self, gradebook: Gradebook) -> None:
        folder = Path(self.parent.coursedir.root)
        try:
            course, learners = read_course(folder), read_learners(folder)
        except UserError as error:
            raise SystemExit(f"error: {error}") from None
        course = replace(course, policy=by_gradebook_ids(course.policy, learners))
        target = Path(self.to or "grades.csv")
        self.log.info("Exporting grades to %s", target)
        students = [each for each in gradebook.students if self._wanted(each.id, self.student)]
        with open_table(target, COLUMNS) as add_row:
            for assignment in gradebook.assignments:
                name = assignment.name
                if not self._wanted(name, self.assignment):
                    continue
                submissions = {each.student_id: each for each in assignment.submissions}
                for student in students:
                    if not course.policy.rules(name, student.id).counts:
                        continue
                    submission = submissions.get(student.id)
                    if name in course.masters:
                        due = course.policy.due(student.id, name)
                        due = due and course.policy.in_utc(name, due)
                        known = learners.get(student.id, KnownLearner())
                        figures = _lesson_figures(course, name, student.id, known, submission)
                    else:
                        due, figures = assignment.duedate, _own_figures(assignment, submission)
                    times = map(_text, (due, submission.timestamp if submission else None))
                    person = (student.id, student.last_name, student.first_name, student.email)
                    add_row([name, *times, *person, *figures])

    @staticmethod
    def _wanted(name: str, chosen: list[object]) -> bool:
        return not chosen or name in map(str, chosen)
