"""From one learner's files to the notebook that counts for each lesson."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from autograder.grading.intake import files
from autograder.grading.intake.downloads import Origin
from autograder.grading.intake.files import Entry, RefusedArchive
from autograder.grading.model import Learner, Notice, Submission
from autograder.masters import Master
from autograder.repair import UnreadableNotebook, read_work
from autograder.repair.outline import lesson_named, recognise
from autograder.repair.saved_notebook import decode_notebook, stated_lesson
from autograder.work import Work

MAX_NOTEBOOKS = 200  # from one learner
_COPY_NUMBER = re.compile(r"(?:\((\d+)\)|-(\d+))\.ipynb$")
_NOTEBOOK_START = re.compile(rb'\W*\{\s*"(?:cells|nbformat|metadata)')


@dataclass(frozen=True)
class _Candidate:
    submission: Submission
    origin: Origin

    @property
    def attempt(self) -> tuple[float, int]:
        time = self.origin.submitted_at
        return time.timestamp() if time else 0.0, self.origin.serial

    @property
    def name_order(self) -> tuple[int, bool, int]:
        """A browser or an LMS numbers a second copy; otherwise the plainest name is likeliest."""
        file = self.submission.file
        copy = _COPY_NUMBER.search(file)
        is_plain = file.endswith(f"{self.submission.lesson}.ipynb")
        return int(copy[1] or copy[2]) if copy else 0, is_plain, -len(file)


@dataclass
class Collector:
    """Copies one learner's notebooks into `scratch` and notes what becomes of every file."""

    learner: Learner
    masters: Mapping[str, Master]
    scratch: Path  # a prefix that no other learner has
    notices: list[Notice] = field(default_factory=list)
    _copies: int = 0

    def collect(self, sent: Sequence[tuple[Entry, Origin]]) -> list[Submission]:
        by_lesson = defaultdict(list)
        for entry, origin in sent:
            if not origin.is_receipt:
                for candidate in self._candidates(entry, origin, may_unzip=True):
                    by_lesson[candidate.submission.lesson].append(candidate)
        if not by_lesson and not any(notice.needs_attention for notice in self.notices):
            # Naming a file keeps the grade open: their work may be in a PDF, say.
            file = next((entry.name for entry, _ in sent if not entry.is_folder), "")
            self._note("No notebook was found among this learner's files.", file, attention=True)
        return [self._choose(by_lesson[lesson]).submission for lesson in sorted(by_lesson)]

    def _note(
        self, message: str, file: str = "", lesson: str = "", attention: bool = False
    ) -> None:
        self.notices.append(Notice(message, self.learner.id, lesson, file, attention))

    def _refuse(self, entry: Entry, cause: object, attention: bool = True) -> None:
        lesson = lesson_named(entry.name, list(self.masters)) if attention else ""
        self._note(f"{entry.name} was not graded: {cause}.", entry.name, lesson, attention)

    def _candidates(self, entry: Entry, origin: Origin, may_unzip: bool) -> Iterator[_Candidate]:
        try:
            if entry.problem:
                self._refuse(entry, entry.problem)
            elif entry.is_folder:
                return
            elif entry.has_suffix(".zip") and not may_unzip:
                self._refuse(entry, "it is a zip inside a learner's zip")
            elif entry.has_suffix(".zip"):
                yield from self._unzipped(entry, origin)
            elif entry.has_suffix(".ipynb") or _NOTEBOOK_START.match(entry.read(200)):
                yield from self._notebook(entry, origin)
            else:
                self._refuse(entry, "it is not a notebook", attention=False)
        except (UnreadableNotebook, RefusedArchive) as error:
            self._refuse(entry, error)
        except files.READ_ERRORS as error:
            self._refuse(entry, f"it cannot be read ({getattr(error, 'strerror', None) or error})")

    def _unzipped(self, entry: Entry, origin: Origin) -> Iterator[_Candidate]:
        limit = files.LEARNER_LIMITS.unpacked_bytes
        if entry.size > limit:
            raise RefusedArchive(f"it is {files.over_limit(entry.size, limit)}")
        with files.open_zip(io.BytesIO(entry.read(entry.size))) as archive:
            for member in files.zip_entries(archive, files.LEARNER_LIMITS):
                inner = replace(member, parts=entry.parts + member.parts)
                yield from self._candidates(inner, origin, may_unzip=False)

    def _notebook(self, entry: Entry, origin: Origin) -> Iterator[_Candidate]:
        if entry.size > files.MAX_NOTEBOOK_BYTES:
            size = files.over_limit(entry.size, files.MAX_NOTEBOOK_BYTES)
            raise UnreadableNotebook(f"it is {size}, so its outputs need clearing")
        if self._copies >= MAX_NOTEBOOKS:
            raise UnreadableNotebook(f"the learner sent more than {MAX_NOTEBOOKS} notebooks")
        content = entry.read(entry.size)
        notebook = decode_notebook(content)
        lesson = recognise(notebook, self.masters, entry.name)
        if not lesson:
            stated = stated_lesson(notebook)[:80]
            raise UnreadableNotebook(
                f"it is the lesson {stated!r}, which is not being graded"
                if stated
                else "it has none of the exercises or text of any lesson"
            )
        if lesson_named(entry.parts[-1], list(self.masters)) != lesson:
            self._note(
                f"{entry.name} was recognised as {lesson} by its content.", entry.name, lesson
            )
        if origin.problem:
            message = f"{entry.name} has no submission time: {origin.problem}."
            self._note(message, entry.name, lesson, attention=True)
        self._copies += 1
        copy = self.scratch.with_name(f"{self.scratch.name}-{self._copies}.ipynb")
        copy.write_bytes(content)
        time, late = origin.submitted_at, origin.marked_late
        yield _Candidate(Submission(self.learner, lesson, entry.name, copy, time, late), origin)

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
            other.submission.path.unlink()
        return chosen
