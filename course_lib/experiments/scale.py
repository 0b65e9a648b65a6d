"""Full-length experiments for learners, short ones for validating the notebooks."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path
from typing import TypeVar

Size = TypeVar("Size")


def sized(full: Size, quick: Size) -> Size:
    """`full`, unless TRANSFORMER_COURSE_QUICK is set, as it is while nbval runs."""
    return quick if os.environ.get("TRANSFORMER_COURSE_QUICK") else full


def folder_for(name: str) -> Path:
    """A folder beside the notebook or, since a quick run's model is of no use, a temporary one."""
    return Path(name) if sized(True, False) else scratch_folder() / name


def scratch_folder() -> Path:
    """A new, empty folder that is deleted when Python exits."""
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
