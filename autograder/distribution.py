"""Packing the installed course as a wheel again, with no build tools and no network."""

import csv
import io
from base64 import urlsafe_b64encode
from collections.abc import Iterable, Iterator, Mapping
from hashlib import sha256
from importlib import metadata
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from autograder.spec.curriculum import curriculum
from autograder.storage import replacing

# Where a wheel keeps notebooks/ and solutions/.
_BUNDLED = Path(__file__).parent / "_materials"
_WHEEL = (
    "Wheel-Version: 1.0\nGenerator: transformer-course\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
)


def materials_root(clone: Path) -> Path:
    """The folder that holds notebooks/ and solutions/: the clone, unless a wheel is installed."""
    return _BUNDLED if _BUNDLED.is_dir() else clone


def _files(notebooks: Iterable[Path]) -> Iterator[tuple[str, Path]]:
    for package in curriculum().code_folders:
        for file in sorted(package.rglob("*")):
            name = file.relative_to(package.parent)
            if file.is_file() and not {"__pycache__", _BUNDLED.name} & set(name.parts):
                yield name.as_posix(), file
    for file in notebooks:
        yield f"autograder/{_BUNDLED.name}/{curriculum().notebooks.name}/{file.name}", file


def build_wheel(
    folder: Path, notebooks: Iterable[Path] | None = None, beside: Mapping[str, str] = {}
) -> Path:
    """A learner's wheel, with these notebooks or else the curriculum's, and without solutions/.

    `beside` has the text of more files, by name, to go next to notebooks/.
    The same files give the same bytes, so a wheel that differs is worth handing out again.
    """
    if notebooks is None:
        notebooks = sorted(curriculum().notebooks.glob("*.ipynb"))
    installed = metadata.distribution(curriculum().name)
    name = f"{installed.name.replace('-', '_')}-{installed.version}"
    members = {member: file.read_bytes() for member, file in _files(notebooks)}
    for file_name, text in beside.items():
        members[f"autograder/{_BUNDLED.name}/{file_name}"] = text.encode(errors="replace")
    for record in ("METADATA", "entry_points.txt"):
        members[f"{name}.dist-info/{record}"] = (installed.read_text(record) or "").encode()
    members[f"{name}.dist-info/WHEEL"] = _WHEEL.encode()
    members[f"{name}.dist-info/RECORD"] = _record(members, f"{name}.dist-info/RECORD")
    path = folder / f"{name}-py3-none-any.whl"
    with replacing(path) as unfinished, ZipFile(unfinished, "w") as wheel:
        for member, content in members.items():
            entry = ZipInfo(member)  # dated 1980
            entry.external_attr = 0o100644 << 16
            wheel.writestr(entry, content, ZIP_DEFLATED)
    return path


def _record(members: Mapping[str, bytes], own_name: str) -> bytes:
    table = io.StringIO()
    rows = csv.writer(table, lineterminator="\n")
    for member, content in members.items():
        digest = urlsafe_b64encode(sha256(content).digest()).decode().rstrip("=")
        rows.writerow([member, f"sha256={digest}", len(content)])
    rows.writerow([own_name, "", ""])
    return table.getvalue().encode()
