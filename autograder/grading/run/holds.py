"""Telling a wrong answer from one that only the grader cannot run."""

import platform
import re
from collections.abc import Iterable, Sequence

from autograder.checking.result import Result
from autograder.work import SavedScore

_BY_HAND = "or mark it by hand."
_DO_WITHOUT = f"Ask for an answer that does without, {_BY_HAND}"
OTHER_NUMBERS = (
    "The notebook showed this learner another problem than the grader draws for them. It is from "
    f"another course, or another release. Grade with the release that they had, {_BY_HAND}"
)
# A pattern for an error, and the cause and remedy that it stands for.
_OBSTACLES = {
    r"No module named '([\w.]{1,80})'": (
        "It imports `{0}`, which the grader does not have. If that is a library, install it and "
        f"grade again. If it is the learner's own file, ask for it in the notebook, {_BY_HAND}"
    ),
    r"can't start new thread": f"It starts more threads than grading allows. {_DO_WITHOUT}",
    r"((?:PermissionError|gaierror|URLError|BrokenProcessPool|Operation not permitted).{0,120})": (
        "It starts a process, or uses the network or a file that grading forbids ({0}). "
        + _DO_WITHOUT
    ),
    r"FileNotFoundError": (
        f"It reads a file that the grader does not have. Ask for it in the notebook, {_BY_HAND}"
    ),
}


def _obstacle(errors: Iterable[str], python_needed: str) -> str:
    if python_needed:
        return (
            f"It seems to use syntax of Python {python_needed}, and the grader has "
            f"{platform.python_version()}. Grade again with a newer Python, {_BY_HAND}"
        )
    text = "\n".join(errors)
    for pattern, explanation in _OBSTACLES.items():
        if found := re.search(pattern, text):
            return explanation.format(*found.groups())
    return ""


def reason_to_hold(
    visible: Result, errors: Sequence[str], saved: SavedScore | None, python_needed: str
) -> str:
    """The cause and the remedy, if an exercise's score cannot be trusted; or else "".

    `visible` is the best result on the visible inputs, and `errors` are from those inputs alone.
    """
    if visible.passed:
        return ""
    obstacle = _obstacle(errors, python_needed)
    if saved and saved.share > visible.score / visible.max_score + 1e-6:
        verdict = " ".join([visible.headline, *errors[:1]])[:300].rstrip(".")
        unexplained = (
            f"The grader's verdict: {verdict}. The code may have been edited since, or the "
            f"checks updated. Ask the learner to restart the kernel, run all and save, {_BY_HAND}"
        )
        return (
            f"The check saved in {saved.label} shows {saved.score:g} of {saved.out_of:g} points, "
            f"but the grader finds {visible.score:g} on the same inputs. {obstacle or unexplained}"
        )
    # If this very code did no better in the learner's kernel, the fault is not the grader's.
    return "" if saved and saved.is_current else obstacle
