"""What counts, for how many points, and what lateness costs.

Marks are stored in the notebook's own points and weighed only when they are read. So a policy
can change at any time, and every grader and export gets its totals from `Policy.total`.
"""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cached_property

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
    required: frozenset[str] | None = None  # all else is worth 0

    def worth(self, master: Master) -> dict[str, float]:
        """Each item's points, before any scaling."""
        required = master.points if self.required is None else self.required
        points = master.points | self.points
        return {item: worth if item in required else 0.0 for item, worth in points.items()}


@dataclass(frozen=True)
class Total:
    """One learner's lesson under the policy. A score of None is not known yet."""

    scores: dict[str, float | None]
    points: dict[str, float]
    days_late: int = 0
    percent_off: float = 0

    @cached_property
    def earned(self) -> float:
        return round(sum(score or 0.0 for score in self.scores.values()), DECIMALS)

    @cached_property
    def penalty(self) -> float:
        return round(self.earned * self.percent_off / 100, DECIMALS)

    @cached_property
    def score(self) -> float:
        return round(self.earned - self.penalty, DECIMALS)

    @cached_property
    def max_score(self) -> float:
        return round(sum(self.points.values()), DECIMALS)

    @cached_property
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
    # Both by (student, lesson). An extension is a new due time, or what it adds to their own.
    extended: dict[tuple[str, str], datetime | timedelta] = field(default_factory=dict)
    handed_in: dict[tuple[str, str], datetime] = field(default_factory=dict)
    # By section: the whole rules of each lesson in which it differs from the class.
    sections: dict[str, dict[str, LessonRules]] = field(default_factory=dict)
    # Both by student: their section in policy.toml, which stands, and as a roster spells it.
    listed: dict[str, str] = field(default_factory=dict)
    enrolled: dict[str, str] = field(default_factory=dict)

    def sections_of(self, student: str) -> list[str]:
        """Those that have rules here. The first applies, where a roster gives several."""
        if student in self.listed:
            return [self.listed[student]]
        text = " ".join(self.enrolled.get(student, "").split()) if self.sections else ""
        for names in ([text], re.split(r" ?[,;] ?(?:and )?| and ", text)) if text else ():
            folded = set(map(str.casefold, names))
            if found := [each for each in self.sections if each.casefold() in folded]:
                return found
        return []

    def section(self, student: str) -> str:
        """The name to show, or "" if they are in none."""
        return next(iter(self.sections_of(student)), self.enrolled.get(student, ""))

    def rules(self, lesson: str, student: str = "") -> LessonRules:
        own = self.sections.get(self.section(student), {})
        return own.get(lesson) or self.lessons.get(lesson) or LessonRules()

    def all_rules(self, lesson: str) -> list[LessonRules]:
        """The class's, then those of each section that has its own."""
        own = (each[lesson] for each in self.sections.values() if lesson in each)
        return [self.rules(lesson), *own]

    def with_ids(self, id_of: Callable[[str], str]) -> "Policy":
        """The same policy, with each learner named by the id that `id_of` gives."""
        return replace(
            self,
            extended={(id_of(who), stem): each for (who, stem), each in self.extended.items()},
            handed_in={(id_of(who), stem): each for (who, stem), each in self.handed_in.items()},
            listed={id_of(who): section for who, section in self.listed.items()},
        )

    def points(self, master: Master, student: str = "") -> dict[str, float]:
        """What each exercise and written question is worth."""
        rules = self.rules(master.stem, student)
        points = rules.worth(master)
        if not rules.counts:
            return dict.fromkeys(points, 0.0)
        scale = 1.0 if rules.total is None else rules.total / sum(points.values())
        return {item: worth * scale for item, worth in points.items()}

    def due(self, student: str, lesson: str) -> datetime | None:
        due, extension = self.rules(lesson, student).due, self.extended.get((student, lesson))
        if due is None or extension is None:
            return due
        if isinstance(extension, datetime):
            return max(due, extension)
        return due + min(extension, max(LATEST - due, timedelta()))

    def _zone(self, lesson: str) -> tzinfo | None:
        dues = (rules.due.tzinfo for rules in self.all_rules(lesson) if rules.due)
        return self.time_zone or next(dues, UTC)

    def in_utc(self, lesson: str, time: datetime) -> datetime:
        """Some downloads give a time with no zone. It is on the course's own clock."""
        if time.tzinfo is None:
            time = time.replace(tzinfo=self._zone(lesson))
        return max(min(time, LATEST), _EARLIEST).astimezone(UTC)

    def on_course_clock(self, lesson: str, time: datetime | None) -> datetime | None:
        return time and self.in_utc(lesson, time).astimezone(self._zone(lesson))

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
        points = self.points(master, student)
        scores: dict[str, float | None] = {}
        for item, out_of in master.points.items():
            mark = marks.get(item)
            scale = points[item] / out_of if out_of else 0.0
            scores[item] = None if mark is None else mark * scale
        days = self.days_late(student, master.stem, submitted_at)
        percent_off = min(days * self.late.percent_per_day, self.late.max_percent)
        return Total(scores, points, days, percent_off)
