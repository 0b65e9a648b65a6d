import html
import json
import os
import secrets
import subprocess
import sys
import time

import nbformat
import pytest
import torch

from course_lib.explorer import explore
from course_lib.whole_model import course_map
from tests.live.gallery import gallery

expect = pytest.importorskip("playwright.sync_api").expect

MARKUP = ['<img src=x onerror="document.title=1">', "</script><b>$a$ &amp; é猫"]
FIRST = torch.tensor([[[1, 0, 0], [0.25, 0.75, 0]], [[0, 0, 1], [0.05, 0.05, 0.9]]])


@pytest.fixture(scope="module")
def cross():
    return explore({"low": FIRST, "high": FIRST.flip(-1)}, ["K", "AE"], ["c", "a", "t"]).html()


@pytest.fixture(scope="module")
def marked_up():
    return explore({MARKUP[0]: torch.eye(2)}, MARKUP, query=-1).html()


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 1100, "height": 1000}) as context:
        yield context.new_page()


def choose_and_point(explorer):
    status = explorer.get_by_role("status")
    explorer.get_by_role("button", name="AE").hover()
    expect(status).to_have_text("“AE” looks at “a” 75%, “c” 25%.")
    expect(explorer.locator("line")).to_have_count(2)
    explorer.get_by_role("button", name="AE").click()
    explorer.get_by_role("button", name="mean").click()
    expect(status).to_have_text("“AE” looks at “t” 45%, “a” 40%, “c” 15%.")
    explorer.get_by_role("button", name="head 1").press("Enter")
    explorer.get_by_label("Layer").select_option(label="high")
    expect(status).to_contain_text("“AE” looks at “c” 90%")
    explorer.get_by_role("button", name="mean").press("Tab")
    expect(status).to_have_text("“K” looks at “c” 100%.")


def test_it_works_in_a_sandboxed_frame_with_no_requests(page, cross):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_content(
        f'<iframe sandbox="allow-scripts" width=900 height=600 srcdoc="{html.escape(cross)}">'
        "</iframe>"
    )
    choose_and_point(page.frame_locator("iframe").locator(".attention-explorer"))
    assert [url for url in requests if not url.startswith("data:")] == []


def test_tokens_are_text_and_explorers_are_independent(page, cross, marked_up):
    page.set_content(cross + marked_up + cross)
    first, second, third = page.locator(".attention-explorer").all()
    expect(second.locator(".query")).to_have_text(MARKUP)
    expect(second.get_by_role("status")).to_contain_text(f"“{MARKUP[1]}” looks at")
    choose_and_point(third)
    expect(first.get_by_role("status")).to_contain_text("Point at a query")
    expect(first.locator("img")).to_be_hidden()
    assert page.title() == ""
    assert page.locator("b").count() == 0


@pytest.fixture
def lab(tmp_path, cross, marked_up):
    """The address of a JupyterLab in the dark theme, showing a notebook it does not trust."""
    cells = [nbformat.v4.new_code_cell("explorer") for _ in range(4)]
    outputs = (cross, marked_up, gallery().html(), course_map(3).html())
    for cell, output in zip(cells, outputs, strict=True):
        cell.outputs = [nbformat.v4.new_output("display_data", {"text/html": output})]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "maps.ipynb")
    settings = tmp_path / "config/lab/user-settings/@jupyterlab"
    for name, value in {
        "apputils-extension/themes": {"theme": "JupyterLab Dark"},
        "notebook-extension/tracker": {"autoStartDefaultKernel": True},
    }.items():
        (settings / name).parent.mkdir(parents=True)
        (settings / f"{name}.jupyterlab-settings").write_text(json.dumps(value), encoding="utf-8")
    folders = {f"JUPYTER_{n.upper()}_DIR": str(tmp_path / n) for n in ("config", "data", "runtime")}
    token = secrets.token_hex()
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--core-mode"]
    command += ["--ip=127.0.0.1", "--expose-app-in-browser", f"--IdentityProvider.token={token}"]
    command += ["--LabApp.news_url=", "--LabApp.extension_manager=readonly"]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | folders) as server:
        try:
            deadline = time.monotonic() + 120
            while not (started := list(tmp_path.glob("runtime/jpserver-*-open.html"))):
                assert server.poll() is None and time.monotonic() < deadline
                time.sleep(0.2)
            about = started[0].with_name(started[0].name.replace("-open.html", ".json"))
            url = json.loads(about.read_text(encoding="utf-8"))["url"]
            yield f"{url}lab/tree/maps.ipynb?token={token}"
        finally:
            server.terminate()


def test_jupyterlab_shows_pictures_until_it_trusts_and_keeps_its_shortcuts(page, lab, tmp_path):
    page.set_default_timeout(120_000)
    page.goto(lab)
    picture = page.get_by_alt_text("Attention weights of low, head 0")
    picture.wait_for()
    assert picture.evaluate("async image => (await image.decode(), image.naturalWidth)") > 100
    assert page.locator(".query").count() == 0

    page.evaluate("() => { jupyterapp.commands.execute('notebook:trust'); }")
    page.locator(".jp-Dialog .jp-mod-accept").click()
    first, second = (page.locator(".attention-explorer").nth(i) for i in range(2))
    second.locator(".query").first.wait_for()
    expect(second.locator(".query")).to_have_text(MARKUP)
    choose_and_point(first)
    expect(first.locator(".key").first).to_have_css("color", "rgb(255, 255, 255)")

    page.set_viewport_size({"width": 1024, "height": 1400})
    page.evaluate(
        "() => { ran = []; jupyterapp.commands.commandExecuted.connect((_, c) => ran.push(c.id)); }"
    )
    marks, outline = (page.locator(".live-figure").nth(i) for i in range(2))
    marks.get_by_role("button", name="Next").click()
    page.keyboard.press("Enter")
    marks.locator("text", has_text="The").first.click(force=True)
    for key in ("ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp"):
        page.keyboard.press(key)
    expect(marks.get_by_role("status")).to_have_text("bank at 1, step 2, causal False")
    outline.locator("text", has_text="choice").click(force=True)
    expect(outline.get_by_role("status")).to_contain_text("Lesson 9: Decoding")
    assert page.evaluate("ran") == []
    page.screenshot(path=tmp_path / "dark.png")

    page.evaluate("document.addEventListener('keydown', (event) => ran.push(event.key))")
    for control in (outline.get_by_role("slider"), first.get_by_role("button", name="AE")):
        page.evaluate("ran = []")
        control.click(force=True)
        for key, command in {
            "Control+s": "docmanager:save",
            "Escape": "Escape",
            "Shift+Enter": "notebook:run-cell-and-select-next",
        }.items():
            control.press(key)
            page.wait_for_function(
                "(command) => ran.includes(command)", arg=command, timeout=30_000
            )
