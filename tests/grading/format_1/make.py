"""Makes folders.tar.xz with release 0.1.0 (commit 46b99be). From a checkout of that commit:

PYTHONPATH=. python PATH/TO/make.py
"""

import json
import shutil
import tarfile
import tempfile
import zipfile
from contextlib import chdir
from pathlib import Path

from autograder.exercises.catalog import find
from nbgrader.api import Gradebook

from autograder.cli import main
from autograder.grading.sample_class import write_notebook

ONE, TWO = "01_attention_by_hand", "02_multi_head_attention"
WHY = "why-scaling"
PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)
HELPED = """\
import math
def shifted(scores):
    return scores - scores.amax(-1, keepdim=True)
def my_softmax(scores):
    powers = math.e ** shifted(scores)
    return powers / powers.sum(-1, keepdim=True)
"""
POLICY = """\
format = 1
time_zone = "UTC"
late.percent_per_day = 10
lessons.01.due = 2030-01-10
handed_in.bkim.01 = 2030-01-11 09:00:00
"""
ROSTER = "id,name,user id\nalee,Ann Lee,501\nbkim,Bo Kim,502\ncdoe,Cy Doe,503\n"
ROSTER += "dray,Di Ray,504\nefox,Ed Fox,505\n"


def notebook(lesson, right=(), **typed):
    path = Path("draft.ipynb")
    answers = {name: find(name).source for name in right}
    write_notebook(path, lesson, answers | {k.replace("why_", "why-"): v for k, v in typed.items()})
    found = json.loads(path.read_text(encoding="utf-8"))
    for cell in found["cells"]:
        if "attachment:" in cell["source"]:
            cell["attachments"] = {"image.png": {"image/png": PIXEL}}
    return json.dumps(found)


def grade(name, files, *options):
    with zipfile.ZipFile(name, "w") as archive:
        for file, content in files.items():
            archive.writestr(file, content)
    assert main(["grade", name, *options]) == 0


def mark(student, cell, score=None, extra=None, comment=None):
    with Gradebook("sqlite:///course/gradebook.db", "transformer-course") as book:
        given = book.find_grade(cell, ONE, ONE, student)
        given.manual_score, given.extra_credit, given.needs_manual_grade = score, extra, False
        if comment:
            book.find_comment(
                cell.removeprefix("check-"), ONE, ONE, student
            ).manual_comment = comment
        book.db.commit()


def with_a_course():
    assert main(["new-course", "course"]) == 0
    Path("course/policy.toml").write_text(POLICY, encoding="utf-8")
    Path("roster.csv").write_text(ROSTER, encoding="utf-8")
    options = ["--course", "course", "--out", "out", "--roster", "roster.csv"]
    essay = "If a<b the weights flatten. ![plot](attachment:image.png)"
    renamed = {"softmax": HELPED, "check-softmax": 'check("softmax", my_softmax)'}
    first = {
        "leeann_501_11_work.ipynb": notebook(ONE, ["softmax", "attention"], why_scaling=essay),
        "kimbo_LATE_502_12_work.ipynb": notebook(ONE, why_scaling="It is scaled.", **renamed),
        "doecy_503_13_work.ipynb": notebook(ONE, ["softmax"], why_scaling="First thoughts."),
        "raydi_504_14_work.ipynb": "{",
    }
    grade("week1.zip", first, *options)
    mark("alee", WHY, 2, comment="Well put.")
    mark("alee", "check-attention", extra=0.5)
    mark("bkim", "check-softmax", 1.5, comment="Use exp.")
    mark("cdoe", WHY, 1)
    better = notebook(ONE, ["softmax", "attention_loops"], why_scaling="Second thoughts.")
    grade("late.zip", {"doecy_503_21_work.ipynb": better}, *options)
    second = {
        "leeann_501_31_work.ipynb": notebook(TWO, ["split_heads"]),
        "kimbo_502_32_work.ipynb": notebook(TWO, ["split_heads", "merge_heads"]),
    }
    grade("week2.zip", second, *options)
    mark("bkim", WHY, 0.5)  # since the last run, so it is only in the gradebook


def without_a_course():
    senders = {"Ann Lee_1": ["softmax", "attention"], "Bo Kim_2": ["softmax"]}
    files = {
        f"{who}_assignsubmission_file/work.ipynb": notebook(ONE, right, why_scaling="Because.")
        for who, right in senders.items()
    }
    grade("moodle.zip", files, "--out", "plain")


def slim_down(folder):
    """Leave out what the migration never reads, and the name of this temporary folder."""
    unused = [each for each in Path("course/source").iterdir() if each.name not in (ONE, TWO)]
    for each in [*unused, "course/handout", "course/release", "out/.cache", "plain/.cache"]:
        shutil.rmtree(each)
    for path in Path("course/source").glob("*/*.ipynb"):
        master = json.loads(path.read_text(encoding="utf-8"))
        for cell in master["cells"]:
            cell |= {"outputs": []} if "outputs" in cell else {}
        path.write_text(json.dumps(master), encoding="utf-8")
    Path("draft.ipynb").unlink()
    index = Path("out/records/index.json")
    index.write_text(index.read_text(encoding="utf-8").replace(folder, "/moved"), encoding="utf-8")


def ownerless(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


if __name__ == "__main__":
    target = Path(__file__).resolve().with_name("folders.tar.xz")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        with_a_course()
        without_a_course()
        slim_down(folder)
        with tarfile.open(target, "w:xz") as archive:
            for each in sorted(Path().iterdir()):
                archive.add(each, filter=ownerless)
