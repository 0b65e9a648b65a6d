"""Build a Gradescope autograder for one lesson."""

import io
import json
import tempfile
import zipfile
from importlib.metadata import version
from pathlib import Path

from autograder.distribution import build_wheel
from autograder.errors import UserError
from autograder.grading.contents import CONTENTS_FILE
from autograder.grading.course import SECRET_FILE, open_course
from autograder.grading.policy_file import POLICY_FILE, SECTIONS_FILE
from autograder.notebook import find_lesson
from autograder.storage import replace_file

_SCRIPTS = Path(__file__).with_name("scripts")
COURSE_FOLDER = "course"
LESSON_FILE = "lesson.txt"


def _without_outputs(path: Path) -> bytes:
    notebook = json.loads(path.read_text(encoding="utf-8-sig"))
    for cell in notebook["cells"]:
        if "outputs" in cell:
            cell["outputs"] = []
    return json.dumps(notebook).encode()


def _add(archive: zipfile.ZipFile, name: str, content: bytes, mode: int = 0o600) -> None:
    entry = zipfile.ZipInfo(name)
    entry.create_system, entry.external_attr = 3, (0o100000 | mode) << 16  # Unix, on Windows too
    archive.writestr(entry, content, zipfile.ZIP_DEFLATED)


def export_gradescope(course_folder: Path | None, lesson: str, target: Path) -> Path:
    """Write the zip that Gradescope takes. The built-in course gets a new secret each time."""

    packed = io.BytesIO()
    with tempfile.TemporaryDirectory() as scratch, zipfile.ZipFile(packed, "w") as archive:
        course = open_course(course_folder, Path(scratch))
        stem = find_lesson(lesson, course.masters)
        if target.is_dir() or (target.exists() and not zipfile.is_zipfile(target)):
            raise UserError(f"{target} exists and is not a zip. Name another file with --to.")
        for script in ("setup.sh", "run_autograder"):
            _add(archive, script, (_SCRIPTS / script).read_bytes().replace(b"\r\n", b"\n"), 0o755)
        _add(archive, LESSON_FILE, stem.encode())
        # The instructor's own torch, so that both graders compute alike.
        _add(archive, "torch.txt", f"torch=={version('torch').partition('+')[0]}\n".encode())
        wheel = build_wheel(Path(scratch))
        _add(archive, wheel.name, wheel.read_bytes())
        for name in (SECRET_FILE, POLICY_FILE, SECTIONS_FILE, CONTENTS_FILE):
            if (path := (course.folder or Path(scratch)) / name).exists():
                _add(archive, f"{COURSE_FOLDER}/{name}", path.read_bytes())
        # Every lesson's master, since the policy may name any of them.
        for name, master in course.masters.items():
            _add(archive, f"{COURSE_FOLDER}/{name}.ipynb", _without_outputs(master.path))
    replace_file(target, packed.getvalue(), private=True)
    return target
