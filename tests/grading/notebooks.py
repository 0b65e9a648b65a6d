"""Learners' notebooks for the tests of intake, repair and similarity."""

import json
import zipfile

from autograder.exercises import CURRICULUM
from autograder.masters import builtin_masters

MASTERS = builtin_masters()
LESSON = "01_attention_by_hand"
FILE = f"{LESSON}.ipynb"
QUESTION = "why-scaling"
WHY = "Die Gewichte wären fast gleich: 注意."


def grade_id(cell):
    return cell["metadata"].get("nbgrader", {}).get("grade_id")


def model_answers(lesson=LESSON):
    master = MASTERS[lesson]
    return {
        cell.grade_id: "\n".join(
            line for line in cell.source.split("\n") if " SOLUTION" not in line
        )
        for cell in master.cells
        if cell.grade_id in master.exercises
    }


RIGHT = model_answers()


def untouched(lesson=LESSON):
    notebook = json.loads((CURRICULUM.notebooks / f"{lesson}.ipynb").read_text(encoding="utf-8"))
    for cell in notebook["cells"]:
        cell["source"] = "".join(cell["source"])
    return notebook


def solved(lesson=LESSON, **changes):
    notebook = untouched(lesson)
    answers = model_answers(lesson) | dict.fromkeys(MASTERS[lesson].questions, WHY) | changes
    for cell in notebook["cells"]:
        cell["source"] = answers.get(grade_id(cell), cell["source"])
    return notebook


def place(notebook, wanted):
    return next(i for i, cell in enumerate(notebook["cells"]) if grade_id(cell) == wanted)


def cell_of(notebook, wanted):
    return notebook["cells"][place(notebook, wanted)]


def typed(source, kind="code", **more):
    extra = {"outputs": [], "execution_count": None} if kind == "code" else {}
    return {"cell_type": kind, "metadata": {}, "source": source, **extra, **more}


def insert(notebook, wanted, offset, *cells):
    index = place(notebook, wanted) + offset
    notebook["cells"][index:index] = cells
    return notebook


def stripped(notebook):
    notebook["metadata"] = {}
    for cell in notebook["cells"]:
        cell["metadata"] = {}
        cell.pop("id", None)
    return notebook


def as_colab_saves(notebook):
    for cell in notebook["cells"]:
        cell["metadata"] = {"id": cell.pop("id", "Xy3kQ")}
        cell["source"] = cell["source"].splitlines(keepends=True)
    return notebook | {"nbformat_minor": 0, "metadata": {"colab": {"provenance": []}}}


def encoded(content):
    if isinstance(content, dict):
        content = json.dumps(content, ensure_ascii=False)
    return content.encode("utf-8") if isinstance(content, str) else content


def write_folder(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(encoded(content))
    return folder


def write_zip(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, encoded(content))
    return path
