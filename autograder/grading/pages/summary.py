"""The class's figures, gathered one learner at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from statistics import fmean, median

from autograder.grading.model import Notice
from autograder.grading.pages.memo import Memo
from autograder.grading.records.choice import Counted
from autograder.grading.records.entries import Move, Run
from autograder.grading.records.grades import LearnerGrades, LessonGrade
from autograder.grading.records.term import Term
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
    def __init__(self, term: Term) -> None:
        self._term = term
        self.students: list[str] = []
        self.lessons: defaultdict[str, LessonSummary] = defaultdict(LessonSummary)
        self.notices: list[Notice] = []
        self.pairs: list[Pair] = []
        self._exercises: dict[str, ExerciseSummary] = {}
        self._mistakes: dict[tuple[str, str], MistakeSummary] = {}
        # By lesson, then attempt. A group's work is compared once, under its first member.
        self._authors: dict[str, dict[int, tuple[str, dict[str, str]]]] = defaultdict(dict)

    @property
    def hardest(self) -> list[ExerciseSummary]:
        return sorted(self._exercises.values(), key=lambda each: each.mean)

    @property
    def mistakes(self) -> list[MistakeSummary]:
        return sorted(self._mistakes.values(), key=lambda each: -len(each.students))

    @property
    def attention(self) -> list[Notice]:
        return [notice for notice in self.notices if notice.needs_attention]

    @property
    def history(self) -> list[tuple[Run, list[Move]]]:
        """Each run that moved a score, the latest first."""
        moves = defaultdict(list)
        for move in self._term.store.moves.all().values():
            moves[move.run].append(move)
        return [(self._term.runs[run], moves[run]) for run in sorted(moves, reverse=True)]

    def add(self, grades: LearnerGrades) -> None:
        student = grades.learner.id
        self.students.append(student)
        self.notices += grades.notices
        for lesson, grade in grades.lessons.items():
            self.lessons[lesson].statuses[grade.status] += 1
            if counted := grade.counted:
                self._add_lesson(grade, counted)
                self._add_results(grade, counted)
                author = student, counted.assessment.digests
                self._authors[lesson].setdefault(counted.attempt.number, author)

    def finish(self, notices: Iterable[Notice], memo: Memo) -> None:
        term = self._term
        # What a download's latest reading said of its layout stands for the earlier ones.
        runs = {(run.source, run.lessons): run for run in term.runs.values() if run.lessons}
        layouts = [notice for run in runs.values() for notice in run.notices]
        general = [*self._class_notices(), *term.people.unlinked(), *notices, *layouts]
        everything = dict.fromkeys([*general, *self.notices])
        self.notices = sorted(everything, key=lambda each: (each.student, each.lesson))
        for lesson, authors in self._authors.items():
            inputs = list(authors.items()), term.course.masters[lesson].cells
            compare = partial(self._compare, lesson)
            self.pairs += memo.get(f"similar {lesson}", inputs, list[Pair], compare)
        self.pairs.sort(key=lambda each: -each.evidence)

    def _compare(self, lesson: str) -> list[Pair]:
        similarity = Similarity(self._term.course.masters)
        for number, (student, _) in self._authors[lesson].items():
            similarity.add(student, self._term.assessment(self._term.attempts[number]).work)
        return similarity.pairs()

    def _class_notices(self) -> Iterator[Notice]:
        course = self._term.course
        for stem, lesson in self.lessons.items():
            if lesson.unmarked:
                where = "in the formgrader" if course.folder else "after grading with --course"
                message = f"Written answers to mark {where}: {lesson.unmarked}."
                yield Notice(message, lesson=stem, needs_attention=True)
            if lesson.untimed:
                message = f"Submissions with no time, and so no late penalty: {lesson.untimed}."
                yield Notice(message, lesson=stem)
        named = {student for student, _ in (*course.policy.extended, *course.policy.handed_in)}
        for student in sorted(named.difference(self.students)):
            person = self._term.people.find(student)
            message = f"policy.toml names {student!r}, but no learner here has that id."
            if person and person.id != student:
                message = (
                    f"policy.toml names {student!r}, who is recorded as {person.id}. It is applied "
                    "here, but nbgrader's own export and feedback know only the second id."
                )
            yield Notice(message, needs_attention=True)

    def _add_lesson(self, grade: LessonGrade, counted: Counted) -> None:
        lesson, total = self.lessons[grade.lesson], grade.total
        marked = total.max_score - total.pending
        if grade.score is not None and marked > 0:
            lesson.percents.append(100 * total.earned / marked)
        waiting = (item for item, status in grade.statuses.items() if status == "pending")
        lesson.unmarked += sum(1 for item in waiting if total.points[item])
        lesson.late += grade.is_late
        policy, key = self._term.policy, (grade.learner.id, grade.lesson)
        has_no_time = not counted.submitted_at and key not in policy.handed_in
        lesson.untimed += bool(has_no_time and policy.due(*key) and policy.late.percent_per_day)

    def _add_results(self, grade: LessonGrade, counted: Counted) -> None:
        lesson = grade.lesson
        for name in self._term.course.masters[lesson].exercises:
            if not (result := counted.assessment.result(name)):
                continue
            exercise = self._exercises.setdefault(name, ExerciseSummary(lesson, name))
            exercise.shares.append(result.score / (result.max_score or 1))
            exercise.statuses[result.status] += 1
            if result.mistake and result.status != "not_started":
                first = MistakeSummary(lesson, name, result.mistake, result.headline)
                mistake = self._mistakes.setdefault((name, result.mistake), first)
                mistake.students.append(grade.learner.id)
