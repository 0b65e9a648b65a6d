"""`take_away`: the file's text, and what the learner is told of it."""

import ast
import textwrap
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from autograder.checking import journal
from autograder.checking.display import show_markdown
from autograder.errors import UserError
from autograder.masters import handed_masters
from autograder.notebook import lesson_title
from autograder.spec.curriculum import curriculum
from autograder.storage import replace_file
from autograder.workspace.folder import keep_previous
from autograder.workspace.saved import COLAB_FOLDER, MOUNT_DRIVE, needs_drive, saved_in
from autograder.workspace.take_away.imports import import_block, imports_in
from autograder.workspace.take_away.linking import Linker, Part
from autograder.workspace.take_away.passed import Passed, begun_code, passed_answers

FILE_NAME = "my_transformer.py"
_WIDTH = 79
_NOTHING = "No saved notebook here has a code answer that passes. Save yours, and try again."


def _label(part: Part, passed: Collection[str]) -> str:
    if not part.lesson:
        return ""
    whose = "yours" if part.name in passed else "THE REFERENCE, standing in for yours"
    master = handed_masters().get(part.lesson)
    return f"# {master.label(part.name) if master else part.name}: {whose}\n"


def _body(parts: Sequence[Part], passed: Collection[str]) -> Iterator[str]:
    lesson, written = None, set[str]()
    for part in parts:
        if part.lesson != lesson:
            lesson = part.lesson
            title = f"Lesson {lesson_title(lesson)}" if lesson else "Helpers from the course"
            yield f"# --- {title} ".ljust(_WIDTH, "-")
        new = [text for text in part.statements if text not in written]  # a helper may be shared
        written.update(new)
        yield _label(part, passed) + "\n\n\n".join(new)


def _contents(
    parts: Sequence[Part], passed: Collection[str], withheld: Collection[str], code: str
) -> Iterator[str]:
    """What the file holds, in sentences."""
    copied = [part.name for part in parts if part.lesson and part.name not in passed]
    imports = imports_in(ast.walk(ast.parse(code)))
    others = sorted({each.package for each in imports if not each.is_everywhere})
    yield f"It holds {len(passed)} of your answers, each of which passed its check."
    if copied:
        yield f"The course's references stand in for these, which they use: {', '.join(copied)}."
    if withheld:
        yield (
            "Your instructor has not released these, which they use, so the file imports them "
            f"from the installed course until yours pass: {', '.join(sorted(withheld))}."
        )
    if not copied and not withheld:
        yield "No reference stands in for any of them."
    if others:
        yield f"It needs torch, and the answers that use {', '.join(others)} need that too."
    else:
        yield "It needs only torch."


def one_file(passed: Mapping[str, Passed]) -> tuple[str, list[str]]:
    """The text of the file, and the sentences with which it opens."""
    linker = Linker(passed)
    parts = list(linker.parts())
    code = "\n\n\n".join(filter(None, [import_block(linker.imports), *_body(parts, passed)]))
    contents = list(_contents(parts, passed, linker.withheld, code))
    opening = [f"Your code from {curriculum().name}.", *contents]
    docstring = "\n\n".join(textwrap.fill(sentence, _WIDTH) for sentence in opening)
    return f'"""{docstring}\n"""\n\n{code}\n', contents


def write_answers(folder: Path, file: Path) -> list[str]:
    """Write the passed answers of a folder's notebooks to a file, and return what to say of it."""
    if file.suffix != ".py" or file.is_dir():
        raise UserError(f"Name a Python file to write, such as {FILE_NAME}.")
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Name the one that holds your notebooks.")
    saved = saved_in(folder)
    lessons = [saved[stem] for stem in curriculum().stems if stem in saved]
    passed = {name: answer for each in lessons for name, answer in passed_answers(each).items()}
    if not passed:
        raise UserError(_NOTHING)
    text, contents = one_file(passed)
    said = [f"Wrote {file}.", *contents]
    if failing := [name for each in lessons for name in begun_code(each) if name not in passed]:
        said.append(f"Left out, since they do not pass as saved: {', '.join(failing)}.")
    for stem in curriculum().stems:
        if stem not in saved and (folder / f"{stem}.ipynb").exists():
            said.append(f"{stem}.ipynb could not be read, so its answers are left out.")
    if file.exists() and file.read_bytes() != text.encode("utf-8", "replace"):
        said.append(f"The old file is {keep_previous(file)}.")
    replace_file(file, text)
    return said


def take_away(file: str | Path = FILE_NAME) -> None:
    """Write your passed answers from all lessons, as last saved, to one Python file."""
    folder = COLAB_FOLDER if COLAB_FOLDER.is_dir() else journal.own_folder()
    if needs_drive():
        said = [f"Your notebooks are in your Drive, so first run {MOUNT_DRIVE}."]
    else:
        try:
            said = write_answers(folder, Path(file)) if folder else [_NOTHING]
        except (UserError, OSError) as error:
            said = [str(error)]
    show_markdown("\n\n".join(said))
