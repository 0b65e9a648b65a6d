"""JupyterLab's own stop button, pressed while the lessons' own cells train."""

import re
import time

import nbformat
import pytest
from playwright.sync_api import expect

from autograder.authoring.compose import compose
from autograder.notebook import DEMO_TAG, SETUP_TAG
from course_lib.pretrained import SMOLLM2, Unavailable
from course_lib.pretrained.files import find
from tests.workspace.lab import TOKEN, started

PATIENCE = 240_000
SHORTEN = "\nimport os\nos.environ['TRANSFORMER_COURSE_QUICK'] = '1'"
PROGRESS = re.compile(r"(\d+)/\d+ \[|^step +(\d+)", re.MULTILINE)
# A piece of each cell that prepares the run, a piece of the one that trains, how many cells use
# its result, and the steps at which to stop it.
RUNS = {
    "07_full_model": (
        ["corpus = load", "decode = mine", "preset ="], "run.train(", 7, (55, 105),
    ),
    "08_training": (["own_data.dates_file"], "training.train(", 1, (55, 105)),
    "13_your_own_gpt": (
        ["lab.source()", "size = gpt.Size(layers=2", "run = gpt.Run"], "run.train(", 4, (100, 200),
    ),
    "14_fine_tuning": (["lab.dates()", "watch = lab"], "run.train(after", 5, (6, 12)),
}  # fmt: skip
# Lines that need cells which are left out, or that only take time.
NOT_NEEDED = re.compile(r"^decode\(small.*|lab\.score\(tuning.*", re.MULTILINE)


def short_notebook(stem):
    """One cell that prepares the run at full size, the one that trains, and those that follow."""
    preparing, training, following, _ = RUNS[stem]
    given = {SETUP_TAG, DEMO_TAG}
    _, *sources = (
        c.source for c in compose(stem, "").cells if given & {*c.metadata.get("tags", ())}
    )
    place = next(i for i, source in enumerate(sources) if training in source)
    before = sources[:2] + [s for s in sources[2:place] if any(each in s for each in preparing)]
    first = NOT_NEEDED.sub("pass", "\n".join(before)) + SHORTEN
    cells = [first, sources[place], *sources[place + 1 :][:following]]
    # Lesson 8 chooses its steps in the cell that trains.
    cells[1] = cells[1].replace("sized(400, 2)", "400")
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    return nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)], metadata=kernel)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    home = tmp_path_factory.mktemp("lab")
    with started(home / "course", home) as address:
        yield address, home / "course"


def begin(page, cell):
    cell.scroll_into_view_if_needed()
    cell.locator(".cm-line").first.click()
    page.keyboard.press("ControlOrMeta+Enter")


def output_of(cell):
    return cell.locator(".jp-OutputArea").inner_text()


def finish(cell):
    expect(cell.locator(".jp-InputPrompt")).to_have_text(re.compile(r"\d"), timeout=PATIENCE)
    assert "Traceback" not in (said := output_of(cell)), said


def stopped(page, cell, step):
    """Run the cell until it shows that step, and return the last line that it says once stopped."""
    begin(page, cell)
    expect(cell).not_to_contain_text("Stopped", timeout=PATIENCE)
    deadline = time.monotonic() + PATIENCE / 1000
    while not any(int(a or b) >= step for a, b in PROGRESS.findall(output_of(cell))):
        assert time.monotonic() < deadline and "Traceback" not in output_of(cell)
        page.wait_for_timeout(300)
    page.locator('[data-command="notebook:interrupt-kernel"]:visible').click()
    finish(cell)
    expect(cell).to_contain_text("Stopped")
    return output_of(cell).strip().splitlines()[-1]


@pytest.mark.slow
@pytest.mark.parametrize("stem", RUNS)
def test_a_stopped_lesson_says_where_and_goes_on(stem, lab, browser):
    if stem.startswith("14"):
        try:
            find(SMOLLM2, "model.safetensors")
        except Unavailable as error:
            pytest.skip(str(error))
    address, folder = lab
    nbformat.write(short_notebook(stem), folder / f"stop_{stem}.ipynb")
    with browser.new_context(viewport={"width": 1024, "height": 2500}) as context:
        page = context.new_page()
        page.set_default_timeout(PATIENCE)
        page.goto(f"{address}/lab/workspaces/{stem}/tree/stop_{stem}.ipynb?token={TOKEN}")
        page.get_by_text("| Idle").wait_for()
        cells = page.locator(".jp-CodeCell:visible")
        expect(cells).to_have_count(2 + RUNS[stem][2], timeout=PATIENCE)
        preparing, training, *following = cells.all()
        begin(page, preparing)
        finish(preparing)
        for step in RUNS[stem][3]:
            said = stopped(page, training, step)
            found = re.fullmatch(
                r"Stopped \w+ step (\d+) of [\d,]+\. Run this again to go .*", said
            )
            assert found and int(found[1]) >= step
            if step == RUNS[stem][3][0]:
                for cell in following:
                    begin(page, cell)
                    finish(cell)
        shown = [int(a or b) for a, b in PROGRESS.findall(output_of(training))]
        assert min(shown) >= RUNS[stem][3][0], "it began again"
