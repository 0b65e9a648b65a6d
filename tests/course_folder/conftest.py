import shutil
from dataclasses import replace

import pytest
import toy_exercises

from tests.course_folder.folders import run


@pytest.fixture(scope="module")
def made(toy_module, tmp_path_factory):
    folder = tmp_path_factory.mktemp("made") / "course"
    run("new-course", folder)
    return folder


@pytest.fixture
def course(made, tmp_path):
    return shutil.copytree(made, tmp_path / "cours d'été")


@pytest.fixture
def installed(toy_module, tmp_path, monkeypatch):
    """The toy course's solutions/, in a copy that a test may upgrade."""
    root = shutil.copytree(toy_module.root, tmp_path / "installed")
    monkeypatch.setattr(toy_exercises, "CURRICULUM", replace(toy_module, root=root))
    return root / "solutions"
