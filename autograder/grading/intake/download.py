"""Everything in one folder, zip or bulk download: each notebook, who sent it, and the lesson."""

import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from autograder.errors import UserError
from autograder.grading.intake import files
from autograder.grading.intake.files import Entry, RefusedArchive
from autograder.grading.intake.layout import Layout, read_layout
from autograder.grading.intake.names import Origin
from autograder.grading.intake.roster import Enrolled
from autograder.grading.intake.seen import SeenNotebooks
from autograder.grading.intake.senders import Match, Sender, match_roster
from autograder.grading.intake.uploads import Upload, UploadReader
from autograder.grading.model import Notice
from autograder.masters import Master
from autograder.repair.outline import lesson_named

CLEAR_LEAD = 2  # a download is for the lesson that this many times as many sent as any other


@dataclass(frozen=True)
class Download:
    uploads: Sequence[Upload]  # every sender's every file, with nothing chosen or set aside
    senders: Mapping[Sender, Match]  # those whose folder is empty too
    lesson: str  # the one that it is evidently for, or "" where that is unclear
    system: str  # "" for folders and loose files, which may hold a whole term's lessons
    notices: Sequence[Notice]  # about the layout, and files that are nobody's


def _unzipped(archive: Entry, stack: ExitStack) -> list[Entry]:
    try:
        opened = stack.enter_context(files.open_zip(stack.enter_context(archive.open())))
        return files.zip_entries(opened, files.CLASS_LIMITS)
    except RefusedArchive as error:
        raise UserError(f"{archive.name} was refused: {error}.") from None


def _layout(
    path: Path, lessons: list[str], roster: Sequence[Enrolled], skip: Path | None, stack: ExitStack
) -> Layout:
    place = path.resolve()
    folders = (place.parent if place.is_file() else place).parts
    name = next((each for each in reversed(folders) if each not in lessons), "")
    if path.is_dir():
        entries = files.folder_entries(path, skip)
        match [entry for entry in entries if entry.may_hold_work or len(entry.parts) > 1]:
            case [Entry(parts=[file]) as only] if only.has_suffix(".zip") and not only.problem:
                return read_layout(
                    _unzipped(only, stack), Path(file).stem, lessons, roster, zipped=True
                )
        return read_layout(entries, name, lessons, roster, zipped=False)
    if not path.is_file():
        raise UserError(f"There is no folder, zip or notebook at {path}.")
    entry = files.file_entry(path)
    if entry.has_suffix(".zip"):
        return read_layout(_unzipped(entry, stack), path.stem, lessons, roster, zipped=True)
    if not entry.has_suffix(".ipynb"):
        raise UserError(f"{path} is not a folder, a .zip or a notebook (.ipynb).")
    return read_layout([entry], name, lessons, roster, zipped=False)


def senders_by_lesson(uploads: Iterable[Upload]) -> Counter[str]:
    sent = {(each.sender, each.lesson) for each in uploads if each.lesson}
    return Counter(lesson for _, lesson in sent)


def _evident_lesson(uploads: Sequence[Upload], name: str, lessons: Sequence[str]) -> str:
    """The lesson that most senders sent. Short of a clear lead, the download's name decides."""
    counts = senders_by_lesson(uploads)
    (first, most), (_, runner_up), *_ = [*counts.most_common(2), ("", 0), ("", 0)]
    if most >= CLEAR_LEAD * runner_up:
        return first
    named = lesson_named(name, lessons)
    return named if named in counts else ""


@contextmanager
def open_download(
    path: Path,
    masters: Mapping[str, Master],
    roster: Sequence[Enrolled] = (),
    skip: Path | None = None,
    seen: SeenNotebooks | None = None,
) -> Iterator[Download]:
    """Read a class. `skip` is a folder inside it that is no learner's, such as the output."""
    with tempfile.TemporaryDirectory(prefix="transformer-course-") as scratch:
        with ExitStack() as stack:
            layout = _layout(path, list(masters), roster, skip, stack)
            sent: dict[Sender, list[tuple[Entry, Origin]]] = defaultdict(list)
            for entry, origin in layout.owned:
                sent[origin.sender].append((entry, origin))
            if not sent:
                first = "".join(f" {notice.message}" for notice in layout.notices[:3])
                raise UserError(f"No learner's folder or notebook was found in {path}.{first}")
            uploads: list[Upload] = []
            for number, their_files in enumerate(sent.values()):
                uploads += UploadReader(masters, Path(scratch, str(number)), seen).read(their_files)
        lesson = _evident_lesson(uploads, path.name, list(masters))
        system = next(iter(sent)).system
        yield Download(uploads, match_roster(sent, roster), lesson, system, layout.notices)
