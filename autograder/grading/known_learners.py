"""What `grade` leaves in a course folder so that nbgrader's own commands agree with it."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from autograder.grading.policy import Policy
from autograder.storage import load, store

LEARNERS_FILE = "learners.json"


@dataclass(frozen=True)
class KnownLearner:
    aliases: tuple[str, ...] = ()  # in lower case
    unscored: tuple[str, ...] = ()  # the lessons that have no score yet, which is not a zero


def read_learners(folder: Path) -> dict[str, KnownLearner]:
    path = folder / LEARNERS_FILE
    return load(path, dict[str, KnownLearner]) if path.exists() else {}


def keep_learners(folder: Path, learners: Mapping[str, KnownLearner], ids: Collection[str]) -> None:
    """Replace what is known of `ids`. Another output folder may share the course."""
    before = read_learners(folder)
    now = {student: each for student, each in before.items() if student not in ids} | {**learners}
    if now != before:
        store(folder / LEARNERS_FILE, now)


def by_gradebook_ids(policy: Policy, learners: Mapping[str, KnownLearner]) -> Policy:
    """The policy, with each alias that only one learner has replaced by their id."""
    owners = defaultdict(list)
    for student, learner in learners.items():
        for alias in learner.aliases:
            owners[alias].append(student)

    def id_of(name: str) -> str:
        found = owners[name.casefold()]
        return found[0] if len(found) == 1 and name not in learners else name

    return policy.with_ids(id_of)
