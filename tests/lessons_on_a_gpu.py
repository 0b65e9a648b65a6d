"""A pytest plugin that has nbval run notebooks/ with the pretend GPU as the chosen device.

solutions/ has the same cells and runs on the CPU, so each lesson is tried on both in two runs.
"""

from itertools import groupby

_KERNEL = "tests.pretend_kernel"


def pytest_collection_modifyitems(items):
    cells = (
        each for each in items if hasattr(each, "cell") and each.path.parent.name == "notebooks"
    )
    for path, group in groupby(cells, lambda each: each.path):
        first, *_, last = (each.cell for each in group)
        first.source = f"import {_KERNEL}\n{_KERNEL}.start()\n{first.source}"
        last.source += f"\n{_KERNEL}.finish({path.stem!r}, globals())"
