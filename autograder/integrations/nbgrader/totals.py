"""The policy, applied to a submission in nbgrader's gradebook."""

from datetime import UTC

from nbgrader.api import SubmittedNotebook

from autograder.grading.policy import Policy, Total
from autograder.grading.records.entries import Manual
from autograder.masters import Master


def total_of(notebook: SubmittedNotebook, master: Master, policy: Policy) -> Total:
    by_cell = {
        grade.name: Manual(grade.manual_score, grade.extra_credit or 0).applied_to(grade.auto_score)
        for grade in notebook.grades
    }
    marks = {item: by_cell.get(master.grade_id(item)) for item in master.points}
    time = notebook.assignment.timestamp
    return policy.total(
        master, notebook.assignment.student_id, marks, time and time.replace(tzinfo=UTC)
    )
