import pytest

from course_lib import gpt
from course_lib.data.python_texts import manual


@pytest.fixture(scope="session")
def source():
    return manual()[:12_000] + " naïve 🙂"


@pytest.fixture(scope="session")
def text(source):
    return gpt.prepare(source, merges=40)
