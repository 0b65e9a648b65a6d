"""The class's figures, gathered one learner at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from statistics import fmean, median

from autograder.grading.intake.roster import name_key
from autograder.grading.marking.clashes import clash_notices
from autograder.grading.model import Notice, Pair
from autograder.grading.pages.roll import Row, row_of
from autograder.grading.records.entries import Move, Run
from autograder.grading.records.grades import LearnerGrades
from autograder.grading.records.lesson_grade import LessonGrade
from autograder.grading.records.term import Term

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
    # What the learners were told can hold their own numbers and names, so there may be several.
    told: dict[str, list[str]] = field(default_factory=dict)  # headline -> students

    @property
    def count(self) -> int:
        return sum(map(len, self.told.values()))


class ClassSummary:
    def __init__(self, term: Term) -> None:
        self._term = term
        self.rows: list[Row] = []
        self.time = term.runs[max(term.runs)].time
        self.lessons: defaultdict[str, LessonSummary] = defaultdict(LessonSummary)
        self.notices: list[Notice] = []
        self.pairs: list[Pair] = []
        self._exercises: dict[tuple[str, str], ExerciseSummary] = {}
        self._mistakes: dict[tuple[str, str, str], MistakeSummary] = {}
        # By lesson, then attempt. A group's work is compared once, under its first member.
        self._authors: dict[str, dict[int, tuple[str, str]]] = defaultdict(dict)

    @property
    def sections(self) -> list[str]:
        return sorted({row.section for row in self.rows} - {""})

    @property
    def hardest(self) -> list[ExerciseSummary]:
        return sorted(self._exercises.values(), key=lambda each: each.mean)

    @property
    def mistakes(self) -> list[MistakeSummary]:
        return sorted(self._mistakes.values(), key=lambda each: -each.count)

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
        self.rows.append(row_of(grades, self._term.policy.section(student), self.time))
        self.notices += grades.notices
        for lesson, grade in grades.lessons.items():
            self.lessons[lesson].statuses[grade.status] += 1
            if grade.attempt:
                self._add_lesson(grade)
                self._add_showings(grade)
                self._authors[lesson].setdefault(grade.attempt, (student, grade.answers))

    def finish(self, notices: Iterable[Notice]) -> None:
        term = self._term
        # What a download's latest reading said of its layout stands for the earlier ones.
        runs = {(run.source, run.lessons): run for run in term.runs.values() if run.lessons}
        layouts = [notice for run in runs.values() for notice in run.notices]
        general = [*self._class_notices(), *self._section_notices(), *term.people.unlinked()]
        general += [*notices, *layouts, *clash_notices(term)]
        self.rows.sort(key=lambda row: name_key(row.learner.name or row.learner.id))
        everything = dict.fromkeys([*general, *self.notices])
        self.notices = sorted(everything, key=lambda each: (each.student, each.lesson))
        for lesson, authors in self._authors.items():
            inputs = list(authors.items()), term.course.masters[lesson].edition
            compare = partial(self._compare, lesson)
            self.pairs += term.store.memo.get(f"similar {lesson}", inputs, list[Pair], compare)
        self.pairs.sort(key=lambda each: -each.evidence)

    def _compare(self, lesson: str) -> list[Pair]:
        from autograder.grading.similarity import Similarity  # NumPy is slow to load

        similarity = Similarity(self._term.course.masters)
        for number, (student, _) in self._authors[lesson].items():
            similarity.add(student, self._term.assessment(self._term.attempts[number]).work)
        return similarity.pairs()

    def _class_notices(self) -> Iterator[Notice]:
        course = self._term.course
        for stem, lesson in self.lessons.items():
            if lesson.unmarked:
                where = "in the formgrader or " if course.folder else ""
                message = f"Written answers to mark {where}with `marking split`: {lesson.unmarked}."
                yield Notice(message, lesson=stem, needs_attention=True)
            if lesson.untimed:
                message = f"Submissions with no time, and so no late penalty: {lesson.untimed}."
                yield Notice(message, lesson=stem)
        policy = self._term.policy  # in which every alias is already its learner's id
        named = {student for student, _ in (*policy.extended, *policy.handed_in)}
        for student in sorted({*named, *policy.listed} - {row.learner.id for row in self.rows}):
            message = f"policy.toml names {student!r}, but no learner here has that id."
            yield Notice(message, needs_attention=True)

    def _section_notices(self) -> Iterator[Notice]:
        policy = self._term.policy
        for name in sorted(policy.sections.keys() - self.sections):
            known = f" The sections here are: {', '.join(self.sections)}." if self.sections else ""
            message = f"policy.toml has a section {name!r}, but no learner here is in it.{known}"
            yield Notice(message, needs_attention=True)
        for row in self.rows:
            if (theirs := policy.sections_of(row.learner.id))[1:]:
                message = (
                    f"The roster puts them in {' and '.join(theirs)}, and the first applies. "
                    "To choose, list them under one section's `learners` in policy.toml."
                )
                yield Notice(message, row.learner.id, needs_attention=True)

    def _add_lesson(self, grade: LessonGrade) -> None:
        lesson, total = self.lessons[grade.lesson], grade.total
        marked = total.max_score - total.pending
        if grade.score is not None and marked > 0:
            lesson.percents.append(100 * total.earned / marked)
        waiting = (item for item, status in grade.statuses.items() if status == "pending")
        lesson.unmarked += sum(1 for item in waiting if total.points[item])
        lesson.late += grade.is_late and total.max_score > 0
        is_at_stake = grade.due and self._term.policy.late.percent_per_day
        lesson.untimed += bool(is_at_stake and not grade.handed_in)

    def _add_showings(self, grade: LessonGrade) -> None:
        lesson = grade.lesson
        for item, share, status, mistake, headline in grade.showings:
            if not (exercise := self._exercises.get((lesson, item))):
                exercise = self._exercises[lesson, item] = ExerciseSummary(lesson, item)
            exercise.shares.append(share)
            exercise.statuses[status] += 1
            if mistake:
                if (key := (lesson, item, mistake)) not in self._mistakes:
                    self._mistakes[key] = MistakeSummary(*key)
                self._mistakes[key].told.setdefault(headline, []).append(grade.learner.id)
