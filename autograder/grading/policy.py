"""What counts, for how many points, and what lateness costs.

Marks are stored in the notebook's own points and weighed only when they are read. So a policy
can change at any time, and every grader and export gets its totals from `Policy.total`.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta, tzinfo

from autograder.masters import Master

DECIMALS = 4
# A day inside what a date can hold, so that any time zone can show them.
_EARLIEST, LATEST = datetime(1, 1, 3, tzinfo=UTC), datetime(9999, 12, 30, tzinfo=UTC)


@dataclass(frozen=True)
class Late:
    percent_per_day: float = 0
    max_percent: float = 100
    grace_minutes: float = 0


@dataclass(frozen=True)
class LessonRules:
    counts: bool = True
    due: datetime | None = None
    points: dict[str, float] = field(default_factory=dict)  # by exercise or question
    total: float | None = None


@dataclass(frozen=True)
class Total:
    """One learner's lesson under the policy. A score of None is not known yet."""

    scores: dict[str, float | None]
    points: dict[str, float]
    days_late: int = 0
    percent_off: float = 0

    @property
    def earned(self) -> float:
        return round(sum(score or 0.0 for score in self.scores.values()), DECIMALS)

    @property
    def penalty(self) -> float:
        return round(self.earned * self.percent_off / 100, DECIMALS)

    @property
    def score(self) -> float:
        return round(self.earned - self.penalty, DECIMALS)

    @property
    def max_score(self) -> float:
        return round(sum(self.points.values()), DECIMALS)

    @property
    def pending(self) -> float:
        """The points that still wait for a mark."""
        waiting = (self.points[item] for item, score in self.scores.items() if score is None)
        return round(sum(waiting, 0.0), DECIMALS)


@dataclass(frozen=True)
class Policy:
    """With no arguments: everything counts as the notebooks say, and nothing is ever late."""

    time_zone: tzinfo | None = None
    late: Late = Late()
    lessons: dict[str, LessonRules] = field(default_factory=dict)
    # Both by (student, lesson).
    extended: dict[tuple[str, str], datetime] = field(default_factory=dict)
    handed_in: dict[tuple[str, str], datetime] = field(default_factory=dict)

    def rules(self, lesson: str) -> LessonRules:
        return self.lessons.get(lesson, LessonRules())

    def with_ids(self, id_of: Callable[[str], str]) -> "Policy":
        """The same policy, with each learner named by the id that `id_of` gives."""

        def renamed(times: dict[tuple[str, str], datetime]) -> dict[tuple[str, str], datetime]:
            return {(id_of(student), lesson): time for (student, lesson), time in times.items()}

        return replace(self, extended=renamed(self.extended), handed_in=renamed(self.handed_in))

    def points(self, master: Master) -> dict[str, float]:
        """What each exercise and written question is worth."""
        rules = self.rules(master.stem)
        points = master.points | rules.points
        if not rules.counts:
            return dict.fromkeys(points, 0.0)
        scale = 1.0 if rules.total is None else rules.total / sum(points.values())
        return {item: worth * scale for item, worth in points.items()}

    def due(self, student: str, lesson: str) -> datetime | None:
        return self.extended.get((student, lesson), self.rules(lesson).due)

    def in_utc(self, lesson: str, time: datetime) -> datetime:
        """Some downloads give a time with no zone. It is on the course's own clock."""
        if time.tzinfo is None:
            due = self.rules(lesson).due
            time = time.replace(tzinfo=self.time_zone or (due.tzinfo if due else UTC))
        return max(min(time, LATEST), _EARLIEST).astimezone(UTC)

    def days_late(self, student: str, lesson: str, submitted_at: datetime | None) -> int:
        """Periods of 24 hours begun since the due time and its grace."""
        due = self.due(student, lesson)
        time = self.handed_in.get((student, lesson), submitted_at)
        if due is None or time is None:
            return 0
        grace = timedelta(minutes=self.late.grace_minutes)
        overdue = self.in_utc(lesson, time) - self.in_utc(lesson, due) - grace
        return max(0, math.ceil(overdue / timedelta(days=1)))

    def is_late(
        self, student: str, lesson: str, submitted_at: datetime | None, marked_late: bool
    ) -> bool:
        """With no time the download's word decides, though it knows of no extension."""
        if self.due(student, lesson) and self.handed_in.get((student, lesson), submitted_at):
            return self.days_late(student, lesson, submitted_at) > 0
        return marked_late and (student, lesson) not in self.extended

    def total(
        self,
        master: Master,
        student: str,
        marks: Mapping[str, float | None],
        submitted_at: datetime | None = None,
    ) -> Total:
        """Weigh marks given in the notebook's points. One that is None or absent is pending."""
        points = self.points(master)
        scores: dict[str, float | None] = {}
        for item, out_of in master.points.items():
            mark = marks.get(item)
            scale = points[item] / out_of if out_of else 0.0
            scores[item] = None if mark is None else mark * scale
        days = self.days_late(student, master.stem, submitted_at)
        percent_off = min(days * self.late.percent_per_day, self.late.max_percent)
        return Total(scores, points, days, percent_off)
