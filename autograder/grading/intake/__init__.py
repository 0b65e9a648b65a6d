"""From whatever the instructor was given to one notebook for each learner and lesson."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from autograder.errors import UserError
from autograder.grading.intake import files
from autograder.grading.intake.collect import Collector
from autograder.grading.intake.downloads import Origin
from autograder.grading.intake.files import Entry, RefusedArchive
from autograder.grading.intake.layout import Layout, read_layout
from autograder.grading.intake.learners import register, sender_of
from autograder.grading.intake.roster import read_roster
from autograder.grading.model import Learner, Notice, Submission
from autograder.masters import Master


@dataclass(frozen=True)
class Intake:
    learners: Sequence[Learner]  # those who sent nothing too
    submissions: Sequence[Submission]
    notices: Sequence[Notice]


def _unzipped(archive: Entry, stack: ExitStack) -> list[Entry]:
    try:
        opened = stack.enter_context(files.open_zip(stack.enter_context(archive.open())))
        return files.zip_entries(opened, files.CLASS_LIMITS)
    except RefusedArchive as error:
        raise UserError(f"{archive.name} was refused: {error}.") from None


def _layout(path: Path, lessons: list[str], skip: Path | None, stack: ExitStack) -> Layout:
    place = path.resolve()
    folders = (place.parent if place.is_file() else place).parts
    name = next((each for each in reversed(folders) if each not in lessons), "")
    if path.is_dir():
        entries = files.folder_entries(path, skip)
        match [entry for entry in entries if entry.may_hold_work or len(entry.parts) > 1]:
            case [Entry(parts=[file]) as only] if only.has_suffix(".zip") and not only.problem:
                return read_layout(_unzipped(only, stack), Path(file).stem, lessons, zipped=True)
        return read_layout(entries, name, lessons, zipped=False)
    if not path.is_file():
        raise UserError(f"There is no folder, zip or notebook at {path}.")
    entry = files.file_entry(path)
    if entry.has_suffix(".zip"):
        return read_layout(_unzipped(entry, stack), path.stem, lessons, zipped=True)
    if not entry.has_suffix(".ipynb"):
        raise UserError(f"{path} is not a folder, a .zip or a notebook (.ipynb).")
    return read_layout([entry], name, lessons, zipped=False)


@contextmanager
def open_intake(
    path: Path, masters: Mapping[str, Master], roster: Path | None = None, skip: Path | None = None
) -> Iterator[Intake]:
    """Read a class. `skip` is a folder inside it that is no learner's, such as the output."""
    enrolled = read_roster(roster) if roster is not None else []
    with tempfile.TemporaryDirectory(prefix="transformer-course-") as scratch:
        with ExitStack() as stack:
            layout = _layout(path, list(masters), skip, stack)
            sent: dict[tuple[str, str], list[tuple[Entry, Origin]]] = defaultdict(list)
            for entry, origin in layout.owned:
                sent[sender_of(origin)].append((entry, origin))
            if not sent:
                first = "".join(f" {notice.message}" for notice in layout.notices[:3])
                raise UserError(f"No learner's folder or notebook was found in {path}.{first}")
            people = register({each[0][1]: each[0][0].name for each in sent.values()}, enrolled)
            submissions, notices = [], [*layout.notices, *people.notices]
            for number, (sender, their_files) in enumerate(sent.items()):
                collector = Collector(people.senders[sender], masters, Path(scratch, str(number)))
                submissions += collector.collect(their_files)
                notices += collector.notices
        submissions.sort(key=lambda each: (each.learner.id, each.lesson))
        yield Intake(people.learners, submissions, notices)
