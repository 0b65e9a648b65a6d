"""What each of one sender's files is: a lesson's notebook, or the cause why not."""

import hashlib
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from autograder.grading.intake import files
from autograder.grading.intake.files import Entry, RefusedArchive
from autograder.grading.intake.names import Origin
from autograder.grading.intake.seen import SeenNotebooks
from autograder.grading.intake.senders import Sender
from autograder.grading.model import Notice
from autograder.masters import Master
from autograder.repair import UnreadableNotebook
from autograder.repair.outline import lesson_named, recognise
from autograder.repair.saved_notebook import decode_notebook, stated_lesson

MAX_NOTEBOOKS = 200  # from one sender
_NOTEBOOK_START = re.compile(rb'\W*\{\s*"(?:cells|nbformat|metadata)')


@dataclass(frozen=True, eq=False)
class Upload:
    """One file. With a `problem` it cannot be graded, and `lesson` is what its name suggests."""

    sender: Sender
    file: str  # its name in what the instructor gave us
    lesson: str = ""
    path: Path | None = None  # a copy while the download is open, unless the records have it
    submitted_at: datetime | None = None  # with no zone, it is the course's local time
    marked_late: bool = False
    serial: int = 0  # Canvas's attachment id: grows with time, and outlasts anonymous marking
    problem: str = ""  # worded to follow "FILE was not graded: "
    may_hold_work: bool = True  # False for a PDF, say
    notices: tuple[Notice, ...] = ()  # the problem among them; `student` is left to the caller
    digest: str = ""  # a notebook's SHA-256, damaged or not


def _refused(upload: Upload, cause: object, may_hold_work: bool = True) -> Upload:
    lesson = upload.lesson if may_hold_work else ""
    message = f"{upload.file} was not graded: {cause}."
    notices = (Notice(message, "", lesson, upload.file, may_hold_work),)
    return replace(
        upload, lesson=lesson, problem=str(cause), may_hold_work=may_hold_work, notices=notices
    )


@dataclass
class UploadReader:
    """Copies one sender's notebooks into `scratch`, and opens their zips."""

    masters: Mapping[str, Master]
    scratch: Path  # a prefix that no other sender has
    seen: SeenNotebooks | None = None
    _notebooks: int = 0

    def read(self, sent: Sequence[tuple[Entry, Origin]]) -> Iterator[Upload]:
        for entry, origin in sent:
            if not origin.is_receipt:
                yield from self._uploads(entry, origin, may_unzip=True)

    def _uploads(self, entry: Entry, origin: Origin, may_unzip: bool) -> Iterator[Upload]:
        upload = Upload(
            origin.sender,
            entry.name,
            lesson_named(entry.name, self.masters),
            submitted_at=origin.submitted_at,
            marked_late=origin.marked_late,
            serial=origin.serial,
        )
        try:
            if entry.problem:
                yield _refused(upload, entry.problem)
            elif entry.is_folder:
                return
            elif entry.has_suffix(".zip") and not may_unzip:
                yield _refused(upload, "it is a zip inside a learner's zip")
            elif entry.has_suffix(".zip"):
                yield from self._unzipped(entry, origin)
            elif entry.has_suffix(".ipynb") or _NOTEBOOK_START.match(entry.read(200)):
                yield self._notebook(upload, entry, origin)
            else:
                yield _refused(upload, "it is not a notebook", may_hold_work=False)
        except (UnreadableNotebook, RefusedArchive) as error:
            yield _refused(upload, error)
        except files.READ_ERRORS as error:
            cause = getattr(error, "strerror", None) or error
            yield _refused(upload, f"it cannot be read ({cause})")

    def _unzipped(self, entry: Entry, origin: Origin) -> Iterator[Upload]:
        limit = files.LEARNER_LIMITS.unpacked_bytes
        if entry.size > limit:
            raise RefusedArchive(f"it is {files.over_limit(entry.size, limit)}")
        with files.open_zip(io.BytesIO(entry.read(entry.size))) as archive:
            members = files.zip_entries(archive, files.LEARNER_LIMITS)
            if all(member.is_folder for member in members):
                raise RefusedArchive("it holds no files")
            for member in members:
                inner = replace(member, parts=entry.parts + member.parts)
                yield from self._uploads(inner, origin, may_unzip=False)

    def _count(self, entry: Entry) -> None:
        if entry.size > files.MAX_NOTEBOOK_BYTES:
            size = files.over_limit(entry.size, files.MAX_NOTEBOOK_BYTES)
            raise UnreadableNotebook(f"it is {size}, so its outputs need clearing")
        if self._notebooks >= MAX_NOTEBOOKS:
            raise UnreadableNotebook(f"the learner sent more than {MAX_NOTEBOOKS} notebooks")
        self._notebooks += 1

    def _lesson_in(self, content: bytes, entry: Entry) -> str:
        notebook = decode_notebook(content)
        if lesson := recognise(notebook, self.masters, entry.name):
            return lesson
        stated = stated_lesson(notebook)[:80]
        raise UnreadableNotebook(
            f"it is the lesson {stated!r}, which is not being graded"
            if stated
            else "it has none of the exercises or text of any lesson"
        )

    def _notebook(self, upload: Upload, entry: Entry, origin: Origin) -> Upload:
        self._count(entry)
        if found := self.seen and self.seen.find(entry):
            lesson, digest, path = found.lesson, found.digest, None
        else:
            content = entry.read(entry.size)
            digest = hashlib.sha256(content).hexdigest()
            path = self.scratch.with_name(f"{self.scratch.name}-{self._notebooks}.ipynb")
            path.write_bytes(content)
            try:
                lesson = self._lesson_in(content, entry)
            except (UnreadableNotebook, *files.READ_ERRORS) as error:
                return _refused(replace(upload, path=path, digest=digest), error)
            if self.seen:
                self.seen.add(entry, lesson, digest)
        notices = []
        if lesson_named(entry.parts[-1], self.masters) != lesson:
            message = f"{entry.name} was recognised as {lesson} by its content."
            notices.append(Notice(message, "", lesson, entry.name))
        if origin.problem:
            notices.append(Notice(f"{entry.name} {origin.problem}.", "", lesson, entry.name, True))
        return replace(
            upload,
            lesson=lesson,
            path=path,
            digest=digest,
            notices=tuple(notices),
        )
