"""The notebooks in a course's autograded/, which the formgrader and generate_feedback show."""

import json
import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from stat import S_ISREG
from typing import Any

from autograder.checking.report import as_html
from autograder.checking.result import Result, as_text
from autograder.errors import UserError
from autograder.grading.intake.layout import EXCHANGE_SECRET
from autograder.grading.records.answers import answer_digests
from autograder.grading.records.entries import Assessment
from autograder.masters import Master
from autograder.notebook import METADATA_KEY, grade_id, lookup
from autograder.repair import read_work, rebuild
from autograder.repair.saved_notebook import load_notebook
from autograder.storage import replace_file
from autograder.work import Work

Json = dict[str, Any]  # a notebook, a cell or an output, as nbformat lays them out
_MAX_SECRET_BYTES = 1024


def presentable(
    path: Path, work: Work, master: Master, digests: dict[str, str] | None = None
) -> Json:
    """The repaired notebook. nbgrader's pages would run any HTML in the learner's Markdown."""
    from autograder.grading.markdown import make_cell_safe  # slow to load, and often not needed

    notebook = rebuild(path, work, master)
    if digests is None:
        digests = answer_digests(load_notebook(path), work, master)
    # So that a mark given in the formgrader can be tied to the answer that was on the screen.
    notebook["metadata"][METADATA_KEY]["answers"] = digests
    ours = {cell.source for cell in master.cells}
    for cell in notebook["cells"]:
        if cell["cell_type"] != "code" and cell["source"] not in ours:
            make_cell_safe(cell)
    return notebook


def scored_outputs(result: Result, score: float) -> list[Json]:
    """A check cell's report, and its score as nbgrader reads it."""
    shown = {"text/plain": as_text(result), "text/html": as_html(result)}
    report = {"output_type": "display_data", "data": shown, "metadata": {}}
    number = {"data": {"text/plain": repr(float(score))}, "execution_count": None}
    return [report, {"output_type": "execute_result", "metadata": {}, **number}]


def unscored_outputs(reason: str) -> list[Json]:
    """On stderr, since nbgrader would read a test cell without a number as full marks."""
    return [{"output_type": "stream", "name": "stderr", "text": f"No score yet. {reason}"}]


def _place(folder: Path, student: str, lesson: str) -> str:
    return f"{folder}/autograded/{student}/{lesson}/{lesson}.ipynb"


def autograded_path(folder: Path, student: str, lesson: str) -> Path:
    return Path(_place(folder, student, lesson))


def is_written(folder: Path, student: str, lesson: str) -> bool:
    return os.access(_place(folder, student, lesson), os.F_OK)


def shown_answers(path: Path, master: Master) -> dict[str, str]:
    """The digests of the answers in an autograded notebook; none if it is missing or damaged."""
    try:
        notebook = load_notebook(path)
        if digests := lookup(notebook, "metadata", METADATA_KEY, "answers"):
            return dict(digests)
        work = read_work(notebook, {master.stem: master}, master.stem)
    except (OSError, UserError):
        return {}
    return answer_digests(notebook, work, master)


def remove_autograded(folder: Path, student: str, lesson: str) -> None:
    """Also removes the feedback that nbgrader made from it."""
    path = autograded_path(folder, student, lesson)
    for each in (path, path.with_name("timestamp.txt"), path.with_name(EXCHANGE_SECRET)):
        if each.exists():
            each.chmod(0o644)  # stock nbgrader leaves it read-only, and Windows would keep it
            each.unlink()
    shutil.rmtree(folder / "feedback" / student / lesson, ignore_errors=True)
    with suppress(OSError):  # nbgrader takes an empty folder for a submission
        path.parent.rmdir()


def _secret_in(*folders: str) -> bytes | None:
    path = "/".join([*folders, EXCHANGE_SECRET])  # a term has thousands, and a Path is slow
    with suppress(OSError):
        found = os.lstat(path)
        if S_ISREG(found.st_mode) and found.st_size < _MAX_SECRET_BYTES:
            with open(path, "rb", buffering=0) as file:  # noqa: PTH123
                return file.read()
    return None


def copy_exchange_secrets(folder: Path, lessons: Collection[str]) -> None:
    """`nbgrader release_feedback` addresses a page by the secret that `submit` made for it."""
    submitted, autograded = str(folder / "submitted"), str(folder / "autograded")
    for student in [each.name for each in folder.glob("submitted/*")]:
        for lesson in lessons:
            secret = _secret_in(submitted, student, lesson)
            if secret is None or secret == _secret_in(autograded, student, lesson):
                continue
            if is_written(folder, student, lesson):
                replace_file(Path(autograded, student, lesson, EXCHANGE_SECRET), secret)


def write_autograded(
    path: Path, submitted: Path, assessment: Assessment, master: Master, time: datetime | None
) -> None:
    """Write the notebook with each check's report."""
    notebook = presentable(submitted, assessment.work, master, assessment.digests)
    marks = assessment.marks(master)
    cells = {grade_id(cell): cell for cell in notebook["cells"]}
    for exercise in master.exercises:
        if result := assessment.result(exercise):
            cells[master.grade_id(exercise)]["outputs"] = scored_outputs(
                result, marks[exercise] or 0
            )
        elif reason := assessment.held(master).get(exercise):
            cells[master.grade_id(exercise)]["outputs"] = unscored_outputs(reason)
    if time:
        replace_file(path.with_name("timestamp.txt"), f"{time:%Y-%m-%d %H:%M:%S.%f} UTC")
    replace_file(path, json.dumps(notebook, check_circular=False))
