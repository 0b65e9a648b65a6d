"""Everyone's grades: the stored results, the gradebook's manual marks and today's policy."""

from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from autograder.errors import UserError
from autograder.grading.course import SECRET_FILE, Course, read_course
from autograder.grading.model import Learner
from autograder.grading.policy import DECIMALS, Policy, Total
from autograder.grading.records.archive import Index, Record, index_path, read_index, read_record
from autograder.grading.records.gradebook import Manual, open_gradebook
from autograder.masters import Master, builtin_masters

# A lesson in one of these states has no score at all, which is not a score of zero.
UNDECIDED = ("grader_failed", "needs_attention")


@dataclass(frozen=True)
class LessonGrade:
    """`learner` is as this lesson's download gave it: Moodle's ids differ between assignments.

    `status` is complete, pending, not_submitted, or one of UNDECIDED.
    """

    lesson: str
    learner: Learner
    status: str
    total: Total
    statuses: dict[str, str]  # by exercise or question
    manual: dict[str, Manual] = field(default_factory=dict)
    record: Record | None = None

    @property
    def score(self) -> float | None:
        """The points so far, after any late penalty."""
        return None if self.status in UNDECIDED else self.total.score


@dataclass(frozen=True)
class LearnerGrades:
    learner: Learner
    lessons: dict[str, LessonGrade]

    @property
    def counted(self) -> list[LessonGrade]:
        return [grade for grade in self.lessons.values() if grade.total.max_score]

    @property
    def score(self) -> float | None:
        return None if self.status in UNDECIDED else self.sum_of("score")

    @property
    def status(self) -> str:
        statuses = {grade.status for grade in self.counted}
        if statuses == {"not_submitted"}:
            return "not_submitted"
        return next((each for each in (*UNDECIDED, "pending") if each in statuses), "complete")

    def sum_of(self, figure: str) -> float:
        """One of a `Total`'s figures, over all lessons."""
        return round(sum((getattr(each.total, figure) for each in self.counted), 0.0), DECIMALS)


@dataclass(frozen=True)
class Grades:
    lessons: dict[str, float]  # those that were graded and count -> their points
    learners: tuple[LearnerGrades, ...]


def counted_lessons(course: Course, index: Index) -> dict[str, float]:
    graded = (master for stem, master in course.masters.items() if stem in index.lessons)
    points = {master.stem: course.policy.total(master, "", {}).max_score for master in graded}
    return {stem: worth for stem, worth in points.items() if worth}


def _submitted(
    record: Record, manual: Mapping[str, Manual], master: Master, policy: Policy
) -> LessonGrade:
    marks, statuses = record.marks(master), {}
    for item in master.points:
        entered = manual.get(item, Manual())
        marks[item] = entered.applied_to(marks[item])
        if entered.score is not None:
            statuses[item] = "marked"
        elif marks[item] is None:
            statuses[item] = "pending" if item in master.questions else "grader_failed"
        else:
            result = record.result(item)
            statuses[item] = result.status if result else "not_started"
    total = policy.total(master, record.learner.id, marks, record.submitted_at)
    that_count = {status for item, status in statuses.items() if total.points[item]}
    status = next((each for each in ("grader_failed", "pending") if each in that_count), "complete")
    return LessonGrade(master.stem, record.learner, status, total, statuses, dict(manual), record)


def _absent(learner: Learner, master: Master, policy: Policy, held: bool) -> LessonGrade:
    status = "needs_attention" if held else "not_submitted"
    total = policy.total(master, learner.id, dict.fromkeys(master.points, None if held else 0.0))
    return LessonGrade(master.stem, learner, status, total, dict.fromkeys(master.points, status))


def each_learner(out: Path, course: Course, index: Index) -> Iterator[LearnerGrades]:
    """One learner at a time, so that memory does not grow with the class."""
    masters = [master for stem, master in course.masters.items() if stem in index.lessons]
    # A file that could not be graded may be the missing lesson, so that lesson is not a zero.
    held = {
        (notice.student, lesson)
        for run in index.runs
        for notice in run.notices
        if notice.needs_attention and notice.file
        for lesson in run.lessons_of(notice)
    }
    with open_gradebook(course.folder) if course.folder else nullcontext() as gradebook:
        for student, learner in index.learners.items():
            lessons = {}
            for master in masters:
                if record := read_record(out, student, master.stem):
                    manual = gradebook.manual(student, master) if gradebook else {}
                    grade = _submitted(record, manual, master, course.policy)
                else:
                    grade = _absent(learner, master, course.policy, (student, master.stem) in held)
                lessons[master.stem] = grade
            yield LearnerGrades(learner, lessons)


def _course_of(out: Path, index: Index, folder: Path | None) -> Course:
    if folder is None and not index.course:
        return Course(None, "", Policy(), builtin_masters())
    known = (out / way for way in index.course)
    folder = folder or next((each for each in known if (each / SECRET_FILE).exists()), None)
    if folder is None:
        raise UserError(f"The course is no longer at {index.course[-1]}. Name it with --course.")
    return read_course(folder)


def read_grades(out: Path, course_folder: Path | None = None) -> Grades:
    """The grades in an output folder, with manual marks and the policy as they are now."""
    if not index_path(out).exists():
        raise UserError(f"{out} holds no grades. Give the --out folder of a finished `grade`.")
    index = read_index(out)
    course = _course_of(out, index, course_folder)
    learners = (
        replace(each, lessons={k: replace(v, record=None) for k, v in each.lessons.items()})
        for each in each_learner(out, course, index)
    )
    return Grades(counted_lessons(course, index), tuple(learners))
