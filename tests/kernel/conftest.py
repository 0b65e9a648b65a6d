import pytest

from tests.kernel.learner import kernel


@pytest.fixture(scope="module")
def client(toy_module, tmp_path_factory):
    """A kernel with the toy course, shared by a file's tests."""
    with kernel(tmp_path_factory.mktemp("learner")) as started:
        yield started
