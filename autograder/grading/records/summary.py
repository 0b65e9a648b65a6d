"""The class's figures, gathered one learner at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import fmean, median

from autograder.grading.course import Course
from autograder.grading.model import Notice
from autograder.grading.records.archive import Record
from autograder.grading.records.grades import LearnerGrades, LessonGrade
from autograder.grading.similarity import Pair, Similarity

BANDS = 10


@dataclass
class LessonSummary:
    percents: list[float] = field(default_factory=list)  # of the points marked so far
    statuses: Counter[str] = field(default_factory=Counter)
    unmarked: int = 0
    late: int = 0
    untimed: int = 0

    @property
    def median(self) -> float:
        return median(self.percents)

    @property
    def bands(self) -> list[int]:
        counts = Counter(min(int(percent * BANDS / 100), BANDS - 1) for percent in self.percents)
        return [counts[band] for band in range(BANDS)]


@dataclass
class ExerciseSummary:
    lesson: str
    exercise: str
    shares: list[float] = field(default_factory=list)
    statuses: Counter[str] = field(default_factory=Counter)

    @property
    def mean(self) -> float:
        return fmean(self.shares)


@dataclass
class MistakeSummary:
    lesson: str
    exercise: str
    id: str
    headline: str
    students: list[str] = field(default_factory=list)


class ClassSummary:
    def __init__(self, course: Course) -> None:
        self.course = course
        self.students: list[str] = []
        self.lessons: defaultdict[str, LessonSummary] = defaultdict(LessonSummary)
        self.notices: list[Notice] = []
        self.pairs: list[Pair] = []
        self._exercises: dict[str, ExerciseSummary] = {}
        self._mistakes: dict[tuple[str, str], MistakeSummary] = {}
        self._similarity = Similarity(course.masters)

    @property
    def hardest(self) -> list[ExerciseSummary]:
        return sorted(self._exercises.values(), key=lambda each: each.mean)

    @property
    def mistakes(self) -> list[MistakeSummary]:
        return sorted(self._mistakes.values(), key=lambda each: -len(each.students))

    @property
    def attention(self) -> list[Notice]:
        return [notice for notice in self.notices if notice.needs_attention]

    def add(self, grades: LearnerGrades) -> None:
        self.students.append(grades.learner.id)
        for lesson, grade in grades.lessons.items():
            self.lessons[lesson].statuses[grade.status] += 1
            if grade.record:
                self._add_lesson(grade, grade.record)
                self._add_results(grade.record)
                self._add_notices(grade, grade.record)
                self._similarity.add(grades.learner.id, grade.record.work)

    def finish(self, notices: Iterable[Notice]) -> None:
        general = []
        for stem, lesson in self.lessons.items():
            if lesson.unmarked:
                where = "in the formgrader" if self.course.folder else "after grading with --course"
                message = f"Written answers to mark {where}: {lesson.unmarked}."
                general.append(Notice(message, lesson=stem, needs_attention=True))
            if lesson.untimed:
                message = f"Submissions with no time, and so no late penalty: {lesson.untimed}."
                general.append(Notice(message, lesson=stem))
        policy = self.course.policy
        named = {student for student, _ in (*policy.extended, *policy.handed_in)}
        for student in sorted(named.difference(self.students)):
            message = f"policy.toml names {student!r}, but no learner here has that id."
            general.append(Notice(message, needs_attention=True))
        everything = dict.fromkeys([*general, *notices, *self.notices])
        self.notices = sorted(everything, key=lambda each: (each.student, each.lesson))
        self.pairs = self._similarity.pairs()

    def _add_lesson(self, grade: LessonGrade, record: Record) -> None:
        lesson, total = self.lessons[grade.lesson], grade.total
        marked = total.max_score - total.pending
        if grade.score is not None and marked > 0:
            lesson.percents.append(100 * total.earned / marked)
        waiting = (item for item, status in grade.statuses.items() if status == "pending")
        lesson.unmarked += sum(1 for item in waiting if total.points[item])
        lesson.late += bool(total.days_late or (record.marked_late and not record.submitted_at))

    def _add_results(self, record: Record) -> None:
        lesson = record.work.lesson
        for result in () if record.failure else record.results:
            name = result.exercise
            exercise = self._exercises.setdefault(name, ExerciseSummary(lesson, name))
            exercise.shares.append(result.score / (result.max_score or 1))
            exercise.statuses[result.status] += 1
            if result.mistake and result.status != "not_started":
                first = MistakeSummary(lesson, name, result.mistake, result.headline)
                mistake = self._mistakes.setdefault((name, result.mistake), first)
                mistake.students.append(record.learner.id)

    def _add_notices(self, grade: LessonGrade, record: Record) -> None:
        policy, key = self.course.policy, (record.learner.id, grade.lesson)
        problems = [
            f"`{item}` was graded again after you marked it. Your mark stands: check it."
            for item, manual in grade.manual.items()
            if manual.look_again
        ]
        if record.failure:
            problems.append(f"The grader failed, so there is no score yet: {record.failure}")
        untimed = not record.submitted_at and key not in policy.handed_in
        if untimed and policy.due(*key) and policy.late.percent_per_day:
            self.lessons[grade.lesson].untimed += 1
            if record.marked_late:
                problems.append(
                    "The download marks this late but gives no time, so no penalty was taken. "
                    "Give the time under [handed_in] in policy.toml."
                )
        self.notices += record.notices
        self.notices += (Notice(problem, *key, record.file, True) for problem in problems)
        self.notices += (Notice(repair, *key, record.file) for repair in record.work.repairs)
