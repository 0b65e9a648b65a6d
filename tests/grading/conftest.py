import shutil

import pytest

from autograder import handout
from autograder.cli import main
from tests.grading.terms import Instructor


@pytest.fixture(scope="module")
def toy_course(toy_module, tmp_path_factory):
    """A course folder of the toy curriculum. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("toy") / "course"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(handout, "build_wheel", lambda to, *_: to)  # the toy is not installed
        assert main(["new-course", str(folder)]) == 0
    return folder


@pytest.fixture
def instructor(toy_course, tmp_path):
    return Instructor(tmp_path, shutil.copytree(toy_course, tmp_path / "course"))
