"""Texts and names of files, as a learner typed or pasted them."""

import errno
from pathlib import Path

from course_lib.errors import NoSuchFile


def well_formed(text: object) -> str:
    """The text as a tokenizer or a notebook can take it.

    JSON spells an emoji as two surrogates. Such a pair is joined, and one alone becomes �.
    """
    return str(text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def typed_path(name: str | Path) -> Path:
    """The path, which need not exist. Raises NoSuchFile if no file could have that name."""
    path = Path(name).expanduser()
    try:
        path.stat()
    except (OSError, ValueError) as error:
        if not isinstance(error, OSError) or error.errno == errno.ENAMETOOLONG:
            raise NoSuchFile(f"{str(name)[:40]!r} cannot be the name of a file.") from None
    return path
