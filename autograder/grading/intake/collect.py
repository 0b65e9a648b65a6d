"""From one learner's uploads to the notebook that counts for each lesson."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from autograder.grading.intake.uploads import Upload
from autograder.grading.model import Learner, Notice, Submission
from autograder.masters import Master
from autograder.repair import UnreadableNotebook, read_work
from autograder.work import Work

_COPY_NUMBER = re.compile(r"(?:\((\d+)\)|-(\d+))\.ipynb$")


@dataclass(frozen=True)
class _Candidate:
    submission: Submission
    serial: int

    @property
    def attempt(self) -> tuple[float, int]:
        time = self.submission.submitted_at
        return time.timestamp() if time else 0.0, self.serial

    @property
    def name_order(self) -> tuple[int, bool, int]:
        """A browser or an LMS numbers a second copy; otherwise the plainest name is likeliest."""
        file = self.submission.file
        copy = _COPY_NUMBER.search(file)
        is_plain = file.endswith(f"{self.submission.lesson}.ipynb")
        return int(copy[1] or copy[2]) if copy else 0, is_plain, -len(file)


@dataclass
class Collector:
    learner: Learner
    masters: Mapping[str, Master]
    notices: list[Notice] = field(default_factory=list)

    def collect(self, uploads: Sequence[Upload]) -> list[Submission]:
        by_lesson = defaultdict(list)
        for each in uploads:
            self.notices += [replace(notice, student=self.learner.id) for notice in each.notices]
            if each.path and not each.problem:
                when = each.submitted_at, each.marked_late
                submission = Submission(self.learner, each.lesson, each.file, each.path, *when)
                by_lesson[each.lesson].append(_Candidate(submission, each.serial))
        if not by_lesson and not any(notice.needs_attention for notice in self.notices):
            # Naming a file keeps the grade open: their work may be in a PDF, say.
            file = uploads[0].file if uploads else ""
            self._note("No notebook was found among this learner's files.", file, attention=True)
        return [self._choose(by_lesson[lesson]).submission for lesson in sorted(by_lesson)]

    def _note(
        self, message: str, file: str = "", lesson: str = "", attention: bool = False
    ) -> None:
        self.notices.append(Notice(message, self.learner.id, lesson, file, attention))

    def _work(self, candidate: _Candidate) -> Work:
        lesson = candidate.submission.lesson
        try:
            return read_work(candidate.submission.path, self.masters, lesson)
        except UnreadableNotebook:
            return Work(lesson, (), {}, {})

    def _choose(self, candidates: list[_Candidate]) -> _Candidate:
        if len(candidates) == 1:
            return candidates[0]
        works = {each: self._work(each) for each in candidates}
        done = {each: len(work.started) + len(work.written) for each, work in works.items()}
        chosen = max(candidates, key=lambda c: (done[c] > 0, c.attempt, done[c], c.name_order))
        for other in candidates:
            if other is chosen:
                continue
            same = all(
                getattr(works[other], part) == getattr(works[chosen], part)
                for part in ("answers", "written")
            )
            if same:
                cause, doubt = "has the same answers", False
            elif not done[other]:
                cause, doubt = "has answers, and this has none", other.attempt > chosen.attempt
            elif chosen.attempt > other.attempt:
                cause, doubt = "is a later attempt", done[other] > done[chosen]
            elif done[chosen] > done[other]:
                cause, doubt = "has more answers", True
            else:
                cause, doubt = (
                    "has as many answers, and nothing but the names tells them apart",
                    True,
                )
            file = other.submission.file
            message = f"{file} was set aside: {chosen.submission.file} {cause}."
            self._note(message, file, chosen.submission.lesson, doubt)
        return chosen
