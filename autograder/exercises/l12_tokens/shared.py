"""Inputs for the tokenizer's trials. Results are recorded as printed, since lengths vary."""

from string import ascii_lowercase

from autograder.spec.exercise import OffLimits
from autograder.spec.trial import Trial
from autograder.spec.wording import Wording

NO_LIBRARY = OffLimits("the `tokenizers` and `tiktoken` libraries")
CODE_POINTS = Wording(
    "characters_for_bytes",
    "You start from the characters' numbers, not from bytes.",
    "`ord` agrees with UTF-8 only on ASCII. What does `to_bytes` give for `é`?",
)


def letters(trial: Trial, count: int) -> list[str]:
    """Different letters in alphabetical order, so that ties fall the same way on every seed."""
    return sorted(trial.random.sample(ascii_lowercase, count))


def small_ids(trial: Trial, count: int) -> list[int]:
    """Different ids in rising order."""
    return sorted(trial.random.sample(range(1, 30), count))
