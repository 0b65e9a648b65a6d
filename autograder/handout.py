"""All that learners get: the released notebooks, the files beside them, and a wheel."""

from collections.abc import Iterable
from pathlib import Path

from autograder.distribution import build_wheel
from autograder.errors import UserError
from autograder.storage import replace_file

HANDOUT = "handout"


def write_handout(releases: Iterable[Path], handout: Path) -> None:
    """`releases` are the lessons' folders in release/. The handout has their files side by side."""
    files: dict[Path, Path] = {}
    notebooks = []
    for release in releases:
        notebooks.append(release / f"{release.name}.ipynb")
        for path in filter(Path.is_file, sorted(release.rglob("*"))):
            name = path.relative_to(release)
            if (other := files.setdefault(name, path)).read_bytes() != path.read_bytes():
                first = other.parents[len(name.parts) - 1].name
                raise UserError(f"{first} and {release.name} each have a {name}. Rename one.")
    for name, path in files.items():
        replace_file(handout / name, path.read_bytes())
    build_wheel(handout, notebooks)
