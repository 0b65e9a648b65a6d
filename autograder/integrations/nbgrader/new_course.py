"""Making a course folder: stock nbgrader's layout, generated and ready to hand out."""

import logging
import shutil
import sqlite3
import tempfile
from collections.abc import Mapping
from pathlib import Path

from alembic.script import ScriptDirectory
from nbgrader.api import Base
from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from nbgrader.dbutil import ALEMBIC_DIR
from sqlalchemy import Engine, create_engine, event, text
from traitlets.config import Config

from autograder.distribution import build_wheel
from autograder.errors import UserError
from autograder.grading.course import make_secret
from autograder.grading.nbgrader_plugins import configure
from autograder.grading.policy_file import POLICY_FILE
from autograder.masters import Master, builtin_masters
from autograder.storage import FORMAT

COURSE_ID = "transformer-course"
CONFIG = f'''\
"""nbgrader's settings for this course. Add your own at the end."""

from pathlib import Path

from autograder.grading.nbgrader_plugins import configure

c = get_config()
configure(c, Path(__file__).parent)
c.CourseDirectory.course_id = "{COURSE_ID}"
'''
POLICY = f"""\
# What counts and when it is due. As it stands, everything counts and nothing is late.
# Take the # from a line to use it. You can change this file at any time and lose nothing.
format = {FORMAT}
# time_zone = "Europe/London"

[late]
# percent_per_day = 10   # of the points earned, for each 24 hours begun
# max_percent = 50
# grace_minutes = 15

[extensions]
# "learner_a" = 2               # days, for every lesson
# "learner_b".01 = 2030-02-07   # a new due date, or days, for one lesson

# Under any lesson:
#   counts = false              leaves it out of the grades
#   due = 2030-01-31 17:00:00   a date alone means the end of that day
#   total = 100                 scales its points to this sum
#   points.NAME = 0             leaves one exercise out
"""


def _policy_text(masters: Mapping[str, Master]) -> str:
    lines = [POLICY]
    for stem, master in masters.items():
        lines.append(f"[lessons.{stem}]")
        lines += (f"# points.{item} = {points:g}" for item, points in master.points.items())
        lines.append("")
    return "\n".join(lines)


def _create_gradebook(url: str) -> None:
    """nbgrader would run `alembic` for this, which is not on PATH in an inactive environment."""
    engine = create_engine(url)
    with engine.begin() as connection:
        Base.metadata.create_all(connection)
        connection.execute(text("CREATE TABLE alembic_version (version_num VARCHAR(32) NOT NULL)"))
        head = ScriptDirectory(ALEMBIC_DIR).get_current_head()
        connection.execute(text("INSERT INTO alembic_version VALUES (:head)"), {"head": head})
    engine.dispose()


def _without_waiting_for_the_disk(connection: sqlite3.Connection, _record: object) -> None:
    """nbgrader commits after every cell, and this gradebook is only a draft."""
    connection.execute("PRAGMA synchronous = OFF")


def _generate(folder: Path) -> None:
    config = Config()
    configure(config, folder)
    directory = CourseDirectory(config=config, course_id=COURSE_ID, assignment_id="*")
    event.listen(Engine, "connect", _without_waiting_for_the_disk)
    try:
        _create_gradebook(directory.db_url)
        GenerateAssignment(directory, config=config, log=logging.getLogger(__name__)).start()
    finally:
        event.remove(Engine, "connect", _without_waiting_for_the_disk)


def _fill(folder: Path) -> None:
    masters = builtin_masters()
    for stem, master in masters.items():
        (folder / "source" / stem).mkdir(parents=True)
        shutil.copyfile(master.path, folder / "source" / stem / master.path.name)
    (folder / "nbgrader_config.py").write_text(CONFIG, encoding="utf-8")
    (folder / POLICY_FILE).write_text(_policy_text(masters), encoding="utf-8")
    make_secret(folder)
    _generate(folder)
    (folder / "submitted").mkdir()
    (folder / "handout").mkdir()
    for notebook in folder.glob("release/*/*.ipynb"):
        shutil.copyfile(notebook, folder / "handout" / notebook.name)
    build_wheel(folder / "handout")


def new_course(folder: Path) -> None:
    """`folder` must be new or empty. The course is moved into it once it is complete."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UserError(f"{folder} already exists and is not an empty folder. Choose a new name.")
    if set("[?*") & set(str(folder.resolve())):
        raise UserError(f"nbgrader finds no files under a path with [, ? or *: {folder.resolve()}")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as draft:
        _fill(Path(draft))
        for part in Path(draft).iterdir():
            shutil.move(part, folder)
