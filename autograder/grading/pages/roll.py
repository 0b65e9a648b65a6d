"""One learner's row in the report's table of the class."""

from dataclasses import dataclass
from datetime import datetime

from autograder.grading.model import Learner
from autograder.grading.records.grades import LearnerGrades
from autograder.grading.records.lesson_grade import LessonGrade
from autograder.notebook import lesson_number

# A learner is falling behind if they did not hand in the latest lesson that was due,
# or have under this share of the marked points in this many of the latest.
BEHIND_SHARE, BEHIND_LESSONS = 0.5, 3


@dataclass(frozen=True)
class Row:
    learner: Learner
    section: str
    grades: LearnerGrades
    missing: tuple[str, ...]  # the lessons that are due and were not handed in
    behind: str  # the reason, or ""

    @property
    def percent(self) -> float | None:
        """Of the marked points in the lessons that they have handed in or missed."""
        sent = (each for each in self.grades.counted if each.status != "not_submitted")
        return _percent([*sent, *(self.grades.lessons[each] for each in self.missing)])

    @property
    def late(self) -> list[LessonGrade]:
        return [each for each in self.grades.counted if each.is_late]

    @property
    def extended(self) -> list[LessonGrade]:
        return [each for each in self.grades.counted if each.is_extended]


def _percent(grades: list[LessonGrade]) -> float | None:
    totals = [each.total for each in grades if each.score is not None]
    marked = sum(total.max_score - total.pending for total in totals)
    return 100 * sum(total.score for total in totals) / marked if marked > 0 else None


def _behind(so_far: list[LessonGrade]) -> str:
    recent = so_far[-BEHIND_LESSONS:]
    numbers = [lesson_number(each.lesson) or each.lesson for each in recent]
    if recent and recent[-1].status == "not_submitted":
        return f"did not hand in {numbers[-1]}"
    percent = _percent(recent)
    if percent is not None and percent < 100 * BEHIND_SHARE:
        return f"{int(percent)}% in {', '.join(numbers)}"
    return ""


def row_of(grades: LearnerGrades, section: str, now: datetime) -> Row:
    so_far = [e for e in grades.counted if e.status != "not_submitted" or not e.due or e.due < now]
    missing = tuple(each.lesson for each in so_far if each.status == "not_submitted")
    return Row(grades.learner, section, grades, missing, _behind(so_far))
