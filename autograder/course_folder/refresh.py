"""`refresh`: all is built in a draft folder, and moved into place only once it is complete."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import filelock
import nbformat
from nbformat import NotebookNode

from autograder.course_folder.checks_cell import with_checks
from autograder.course_folder.review import problems
from autograder.course_folder.sources import read_notebook, updated
from autograder.course_folder.wanted import wanted_notebooks
from autograder.errors import UserError
from autograder.grading.contents import (
    CONTENTS_FILE,
    UNFINISHED_FILE,
    Contents,
    read_contents,
    source_path,
)
from autograder.grading.course import (
    class_answers,
    course_masters,
    handed_stems,
    require_course_folder,
)
from autograder.grading.policy_file import POLICY_FILE, read_policy
from autograder.handout import HANDOUT, write_handout
from autograder.integrations.nbgrader.generate import Generated, Generator, course_config
from autograder.integrations.nbgrader.saved_cells import saving_cells
from autograder.masters import Master, builtin_masters
from autograder.spec.curriculum import curriculum
from autograder.storage import replace_file, store

_DRAFT, _LOCK, CONFLICTS = ".refresh-draft", ".refresh-lock", "conflicts"


@dataclass
class Refreshed:
    """What to tell the instructor."""

    lessons: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)  # the files to hand out again
    notes: list[str] = field(default_factory=list)

    def what_to_hand_out(self, folder: Path) -> str:
        if not self.changed:
            return f"{folder / HANDOUT} is unchanged."
        return "\n  ".join([f"Hand out again, from {folder / HANDOUT}:", *self.changed])


@contextmanager
def _drafting(folder: Path) -> Iterator[Path]:
    try:
        with filelock.FileLock(folder / _LOCK, timeout=0):
            shutil.rmtree(folder / _DRAFT, ignore_errors=True)
            (folder / _DRAFT).mkdir()
            try:
                yield folder / _DRAFT
            finally:
                shutil.rmtree(folder / _DRAFT, ignore_errors=True)
    except filelock.Timeout:
        raise UserError(f"Another refresh of {folder} is running. Wait for it to finish.") from None


def _source_times(folder: Path) -> dict[Path, int]:
    return {path: path.stat().st_mtime_ns for path in folder.glob("source/*/*.ipynb")}


def _write(path: Path, notebook: NotebookNode) -> None:
    replace_file(path, nbformat.v4.writes(notebook) + "\n")


def _draft_sources(
    folder: Path,
    draft: Path,
    wanted: Mapping[str, NotebookNode],
    contents: Contents,
    notes: list[str],
) -> dict[str, NotebookNode]:
    sources = {}
    for stem, new in wanted.items():
        path = source_path(folder, stem)
        edited = read_notebook(path) if path.exists() else None
        sources[stem], conflicts = updated(stem, edited, new)
        seals = contents.seals.get(stem, {}).values()
        sources[stem].cells = with_checks(sources[stem].cells, seals)
        if sources[stem] == edited:
            replace_file(source_path(draft, stem), path.read_bytes())
        else:
            _write(source_path(draft, stem), sources[stem])
        if conflicts:
            _write(draft / CONFLICTS / path.name, new)
            notes += (f"Conflict in {stem}: {conflict}" for conflict in conflicts)
            notes.append(f"To compare, {CONFLICTS}/{path.name} is {stem} without your edits.")
    return sources


def _draft_release(
    folder: Path, draft: Path, sources: Mapping[str, NotebookNode]
) -> dict[str, Generated]:
    generator = Generator(folder)
    generated = {stem: generator.generate(stem, source) for stem, source in sources.items()}
    for stem, each in generated.items():
        _write(draft / "release" / stem / f"{stem}.ipynb", each.released)
        for name in generator.other_files(stem):
            replace_file(
                draft / "release" / stem / name, (folder / "source" / stem / name).read_bytes()
            )
    return generated


def _require_sound(
    folder: Path, masters: Mapping[str, Master], generated: Mapping[str, Generated]
) -> None:
    read_policy(folder / POLICY_FILE, masters)
    known = {name for master in builtin_masters().values() for name in master.exercises}
    known.update(name for master in masters.values() for name in master.individual)
    found = [
        f"In {stem}, {problem}"
        for stem, master in masters.items()
        for problem in problems(master, generated[stem].released, known)
    ]
    if found:
        raise UserError("\n".join(found))


def _differences(folder: Path, draft: Path) -> list[Path]:
    """The draft's files that the course lacks or has otherwise. Its contents come last."""
    names = [path.relative_to(draft) for path in sorted(draft.rglob("*")) if path.is_file()]
    return [
        name
        for name in sorted(names, key=lambda name: name == Path(CONTENTS_FILE))
        if not (folder / name).is_file()
        or (folder / name).read_bytes() != (draft / name).read_bytes()
    ]


def _outdated(folder: Path, draft: Path, stems: set[str]) -> list[Path]:
    """What was released or handed out for these lessons and no longer is, and earlier wheels."""
    handed = [Path(HANDOUT, f"{stem}.ipynb") for stem in stems]
    for release in (folder / "release" / stem for stem in stems):
        for path in filter(Path.is_file, release.rglob("*")):
            handed += [path.relative_to(folder), HANDOUT / path.relative_to(release)]
    wheels = (folder / HANDOUT).glob(f"{curriculum().name.replace('-', '_')}-*.whl")
    handed += (path.relative_to(folder) for path in wheels)
    return [folder / name for name in handed if not (draft / name).exists()]


def _install(folder: Path, draft: Path, names: Sequence[Path], outdated: Sequence[Path]) -> None:
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).replace(folder / name)
    for path in outdated:
        path.unlink(missing_ok=True)


def refresh(
    folder: Path, add: Sequence[str] = (), change: Callable[[Contents], Contents] = replace
) -> Refreshed:
    """Rebuild source/, release/, handout/ and the gradebook's cells. An error changes nothing."""
    require_course_folder(folder)
    done = Refreshed()
    with _drafting(folder) as draft:
        before, saved = read_contents(folder), _source_times(folder)
        wanted, contents = wanted_notebooks(folder, change(before), add, done.notes)
        sources = _draft_sources(folder, draft, wanted, contents, done.notes)
        store(draft / CONTENTS_FILE, contents, private=True)
        generated = _draft_release(folder, draft, sources)
        _require_sound(folder, course_masters(draft), generated)
        releases = [draft / "release" / stem for stem in handed_stems(draft)]
        write_handout(releases, draft / HANDOUT, class_answers(draft))
        names = _differences(folder, draft)
        outdated = _outdated(folder, draft, {*before.own_notebooks, *curriculum().stems})
        with saving_cells(folder, course_config(folder).CourseDirectory.get("course_id")) as save:
            for stem, each in generated.items():
                done.notes += save(stem, each.marked)
            if _source_times(folder) != saved:
                raise UserError("A notebook in source/ was saved meanwhile. Run this again.")
            # After a kill from here on, grading waits until a refresh has run to its end.
            (folder / UNFINISHED_FILE).touch()
        _install(folder, draft, names, outdated)
        (folder / UNFINISHED_FILE).unlink()
    done.lessons = sorted(sources)
    done.changed = [n.relative_to(HANDOUT).as_posix() for n in names if n.parts[0] == HANDOUT]
    return done
