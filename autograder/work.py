"""The work in a learner's notebook: what repair finds, and the sandbox runs."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Snippet:
    """One piece of a learner's notebook, as plain Python that grading will run."""

    source: str  # blank lines stand for what was left out, so line numbers are the cell's
    label: str  # how messages refer to it, such as "cell 12"; two snippets may share one
    exercise: str = ""  # the answer that it is run for; the lesson's set-up has none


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
