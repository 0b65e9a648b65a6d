"""The work in a learner's notebook: what repair finds, and the sandbox runs."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Snippet:
    """One piece of a learner's notebook, as plain Python that grading will run."""

    source: str  # blank lines stand for what was left out, so line numbers are the cell's
    label: str  # how messages refer to it, such as "cell 12"; two snippets may share one
    exercise: str = ""  # the answer that it is run for; the lesson's set-up has none


@dataclass(frozen=True)
class Reading:
    """Another version of one answer that the notebook holds, tried if the first falls short."""

    exercise: str
    origin: str  # in words, such as "the version in cell 12"
    snippets: tuple[Snippet, ...]  # all that it needs after the set-up, other answers included
    code: str  # the part to show as this answer
    promise: float = 1.0  # the share of the points that its saved check showed, if it has one


@dataclass(frozen=True)
class SavedScore:
    """The best that a check's saved output shows. It earns nothing: it can only hold a score."""

    score: float
    out_of: float
    label: str  # of its cell
    is_current: bool = False  # it is known to have checked the very code that is in the cells

    @property
    def share(self) -> float:
        return self.score / self.out_of


@dataclass(frozen=True)
class Work:
    """What repair found in one notebook."""

    lesson: str
    # The set-up, then each exercise's snippets in the lesson's order. An answer is checked as
    # soon as its own have run, since a later one may give a helper's name a new meaning.
    program: tuple[Snippet, ...]
    answers: dict[str, str]  # exercise id -> the code to show; an absent one was not found
    written: dict[str, str]  # question id -> the learner's text; an absent one is unanswered
    syntax_errors: dict[str, str] = field(default_factory=dict)  # exercise id -> message and line
    repairs: tuple[str, ...] = ()
    started: tuple[str, ...] = ()  # the exercises whose answers are more than the stub
    readings: tuple[Reading, ...] = ()  # for each exercise, the likeliest first
    saved_scores: dict[str, SavedScore] = field(default_factory=dict)
    newer_syntax: dict[str, str] = field(default_factory=dict)  # exercise id -> Python's version
    learner_id: str = ""  # as the notebook gives it, for its individual problems
    problems_shown: dict[str, str] = field(default_factory=dict)  # exercise id -> digest


def checked_name(exercise: str) -> str:
    """What a reading calls an answer that had another name. The exercise's own may be in use."""
    return f"checked_{exercise}"
