"""From whatever the instructor was given to one notebook for each learner and lesson."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from autograder.grading.intake.collect import Collector
from autograder.grading.intake.download import open_download
from autograder.grading.intake.learners import register
from autograder.grading.intake.roster import read_roster
from autograder.grading.model import Learner, Notice, Submission
from autograder.masters import Master


@dataclass(frozen=True)
class Intake:
    learners: Sequence[Learner]  # those who sent nothing too
    submissions: Sequence[Submission]
    notices: Sequence[Notice]


@contextmanager
def open_intake(
    path: Path, masters: Mapping[str, Master], roster: Path | None = None, skip: Path | None = None
) -> Iterator[Intake]:
    """`open_download`, with ids given and one notebook chosen for each learner and lesson."""
    enrolled = read_roster(roster) if roster is not None else []
    with open_download(path, masters, enrolled, skip) as download:
        people = register(download, enrolled)
        sent = {learner: [] for each in people.senders.values() for learner in each}
        for upload in download.uploads:
            for learner in people.senders[upload.sender]:
                sent[learner].append(upload)
        submissions, notices = [], [*download.notices, *people.notices]
        for learner, uploads in sent.items():
            collector = Collector(learner, masters)
            submissions += collector.collect(uploads)
            notices += collector.notices
        submissions.sort(key=lambda each: (each.learner.id, each.lesson))
        yield Intake(people.learners, submissions, notices)
