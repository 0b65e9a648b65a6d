"""Making a course folder: stock nbgrader's layout, generated and ready to hand out."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from autograder.course_folder.policy_text import policy_text
from autograder.course_folder.refresh import Refreshed, refresh
from autograder.errors import UserError
from autograder.grading.contents import CONTENTS_FILE, OWN_FOLDER, Contents, read_contents
from autograder.grading.course import course_masters, make_secret, read_course
from autograder.grading.policy_file import POLICY_FILE
from autograder.integrations.nbgrader.generate import CONFIG_FILE, course_config
from autograder.integrations.nbgrader.saved_cells import COURSE_ID
from autograder.spec.curriculum import curriculum
from autograder.storage import store

_CONFIG = f'''\
"""nbgrader's settings for this course. Add your own at the end."""

from pathlib import Path

from autograder.grading.nbgrader_plugins import configure

c = get_config()
configure(c, Path(__file__).parent)
c.CourseDirectory.course_id = "{COURSE_ID}"
'''


@contextmanager
def _making(folder: Path) -> Iterator[Path]:
    """A draft with a new secret, which is moved into `folder` once it is complete."""
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise UserError(f"{folder} already exists and is not an empty folder. Choose a new name.")
    if set("[?*") & set(str(folder.resolve())):
        raise UserError(f"nbgrader finds no files under a path with [, ? or *: {folder.resolve()}")
    with tempfile.TemporaryDirectory() as name:
        draft = Path(name)
        for part in ("source", "submitted", OWN_FOLDER):
            (draft / part).mkdir()
        make_secret(draft)
        yield draft
        folder.mkdir(0o700, parents=True, exist_ok=True)
        for made in draft.iterdir():
            shutil.move(made, folder)


def new_course(folder: Path, lessons: Sequence[str] = (), individual: bool = False) -> Refreshed:
    """`folder` must be new or empty. Without `lessons` it has them all, and takes later ones."""
    with _making(folder) as draft:
        (draft / CONFIG_FILE).write_text(_CONFIG, encoding="utf-8")
        stems = tuple(curriculum().stems)
        own = stems if individual else ()
        contents = Contents(stems, not lessons, withholds_answers=True, individual=own)
        store(draft / CONTENTS_FILE, contents)
        made = refresh(draft, lessons or curriculum().stems)
        (draft / POLICY_FILE).write_text(policy_text(course_masters(draft)), encoding="utf-8")
    return made


def _starting_afresh(contents: Contents, individual: bool) -> Contents:
    own = tuple(curriculum().stems) if individual else contents.individual
    return replace(contents, withholds_answers=True, released=(), individual=own, quizzes={})


def next_course(
    folder: Path, earlier: Path, days_later: int | None = None, individual: bool = False
) -> Refreshed:
    """A course with the lessons, edits and rules of `earlier`, and nothing of its learners."""
    read_course(earlier)
    policy = earlier / POLICY_FILE
    rules = policy.read_text(encoding="utf-8-sig") if policy.exists() else ""
    framing = course_config(earlier).IncludeHeaderFooter.values()
    with _making(folder) as draft:
        for name in ("source", OWN_FOLDER, CONFIG_FILE, CONTENTS_FILE, *framing):
            if (earlier / name).is_dir():
                shutil.copytree(earlier / name, draft / name, dirs_exist_ok=True)
            elif (earlier / name).exists() and not (draft / name).exists():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(earlier / name, draft / name)
        for quiz in read_contents(earlier).quizzes:
            shutil.rmtree(draft / "source" / quiz, ignore_errors=True)
        try:
            made = refresh(draft, change=partial(_starting_afresh, individual=individual))
        except UserError as error:  # the files to mend are the earlier course's
            raise UserError(str(error).replace(str(draft), str(earlier))) from None
        made.notes = [note.replace(str(draft), str(folder)) for note in made.notes]
        text = policy_text(course_masters(draft), rules, days_later)
        (draft / POLICY_FILE).write_text(text, encoding="utf-8")
    return made
