"""The notebooks in a course's autograded/, which the formgrader and generate_feedback show."""

import json
import shutil
from datetime import datetime
from pathlib import Path
from typing import Any

from autograder.checking.report import as_html
from autograder.checking.result import as_text
from autograder.grading.markdown import make_cell_safe
from autograder.grading.records.archive import Record
from autograder.masters import Master
from autograder.notebook import check_id, grade_id
from autograder.repair import rebuild
from autograder.storage import replace_file
from autograder.work import Work

Json = dict[str, Any]  # a notebook, a cell or an output, as nbformat lays them out


def presentable(path: Path, work: Work, master: Master) -> Json:
    """The repaired notebook. nbgrader's pages would run any HTML in the learner's Markdown."""
    notebook = rebuild(path, work, master)
    ours = {cell.source for cell in master.cells}
    for cell in notebook["cells"]:
        source = "".join(cell["source"])
        if cell["cell_type"] != "code" and source not in ours:
            make_cell_safe(cell)
    return notebook


def score_output(score: float) -> Json:
    data = {"text/plain": repr(float(score))}
    return {"output_type": "execute_result", "data": data, "metadata": {}, "execution_count": None}


def _sources(notebook: str) -> dict[str, str]:
    try:
        return {grade_id(cell): "".join(cell["source"]) for cell in json.loads(notebook)["cells"]}
    except ValueError:  # stock nbgrader was stopped while writing it
        return {}


def write_autograded(
    folder: Path, submitted: Path, work: Work, record: Record, master: Master, time: datetime | None
) -> set[str]:
    """Write the notebook with each check's report. Returns the answers that have changed."""
    notebook = presentable(submitted, work, master)
    marks = record.marks(master)
    cells = {grade_id(cell): cell for cell in notebook["cells"]}
    for exercise in master.exercises:
        if result := record.result(exercise):
            data = {"text/plain": as_text(result), "text/html": as_html(result)}
            report = {"output_type": "display_data", "data": data, "metadata": {}}
            cells[check_id(exercise)]["outputs"] = [report, score_output(marks[exercise] or 0)]

    where = Path(record.learner.id, master.stem)
    path = folder / "autograded" / where / f"{master.stem}.ipynb"
    text = json.dumps(notebook)
    before = path.read_text(encoding="utf-8", errors="replace") if path.exists() else text
    changed: set[str] = set()
    if before != text:
        old, new = _sources(before), _sources(text)
        changed = {item for item in master.points if old.get(item) != new.get(item)}
        shutil.rmtree(folder / "feedback" / where, ignore_errors=True)
    # Stock nbgrader leaves its files read-only, and Windows will not replace such a file.
    for existing in (path, path.with_name("timestamp.txt")):
        if existing.exists():
            existing.chmod(0o644)
    replace_file(path, text)
    if time:
        replace_file(path.with_name("timestamp.txt"), f"{time:%Y-%m-%d %H:%M:%S.%f} UTC")
    return changed
