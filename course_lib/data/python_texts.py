"""Two texts that come with Python, under its own licence. They vary a little between versions."""

import re
import sysconfig
from functools import cache
from pathlib import Path
from pydoc_data.topics import topics

# Mostly code, with few tables of data. The last few make up the tenth that is held out.
MODULES = (
    "argparse ast bdb calendar codecs configparser dataclasses difflib doctest enum fractions "
    "ftplib functools gettext imaplib inspect ipaddress mailbox optparse pdb pickle platform "
    "plistlib pprint pydoc random shutil smtplib socket statistics subprocess tarfile tempfile "
    "textwrap threading trace traceback wave"
)
_RULED_LINE = re.compile(r"[-=*]{4}")


@cache
def library_source() -> str:
    """About 2 MB of the standard library's source code."""
    folder = Path(sysconfig.get_path("stdlib"))
    paths = [folder / f"{name}.py" for name in MODULES.split()]
    return "\n".join(path.read_text(encoding="utf-8") for path in paths if path.is_file())


@cache
def manual() -> str:
    """About 0.3 MB of English: the pages that `help` shows, without tables, titles or repeats."""
    paragraphs = (paragraph for page in topics.values() for paragraph in page.split("\n\n"))
    prose = (" ".join(each.split()) for each in paragraphs if not _RULED_LINE.search(each))
    return "\n\n".join(dict.fromkeys(prose))
