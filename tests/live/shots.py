"""Screenshots of live figures in chosen states, for looking at them while you write one.

    from tests.live.shots import shoot
    shoot("query.png", figure, {"query": (2, 1)}, {"query": (0, 0)})

The sheet has a row for each state, light and dark, and then the picture that stands in for it.
"""

import base64
import html
import shutil

from playwright.sync_api import sync_playwright

from tests.conftest import OFFLINE_FLAGS

OUTPUT_WIDTH = 690
THEMES = ("background:#fff;color:#212121", "background:#111;color:#fff")


def framed(fragment):
    """A page that holds an output as Colab does: in a frame that may only run scripts."""
    source = html.escape(fragment)
    return f'<iframe sandbox="allow-scripts" width=900 height=900 srcdoc="{source}"></iframe>'


def shoot(path, *figures_and_states, dark=True, still=True):
    """Saves one sheet. Give figures, each followed by its states; with none it shows its start."""
    shots = []
    for each in figures_and_states:
        if isinstance(each, dict):
            shots[-1][1].append(each)
        else:
            shots.append((each, []))
    themes, cells, indices = THEMES[: 1 + dark], [], []
    for figure, states in shots:
        output = figure.html()
        print(f"{len(output) / 1000:.0f} kB, {len(figure.scenes)} states: {figure.alt[:50]}")
        for state in states or [{}]:
            cells += [f'<div style="{theme};padding:6px">{output}</div>' for theme in themes]
            indices += [figure.indices(**state)] * len(themes)
    for figure, _ in shots if still else []:
        source = base64.b64encode(figure.png()).decode()
        cells.append(f'<div><img style="zoom:0.667" src="data:image/png;base64,{source}"></div>')
    grid = f"margin:0;display:grid;grid-template-columns:repeat({len(themes)},{OUTPUT_WIDTH}px)"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=OFFLINE_FLAGS
        )
        page = browser.new_page(viewport={"width": OUTPUT_WIDTH * len(themes), "height": 200})
        page.on("pageerror", lambda error: print(f"The page failed: {error}"))
        page.set_content(f'<!doctype html><body style="{grid}">{"".join(cells)}')
        for i, state in enumerate(indices):
            shown = page.locator(".live-figure").nth(i).locator("figure")
            shown.evaluate("(figure, state) => figure.goTo(state)", state)
        page.screenshot(path=path, full_page=True)
        browser.close()
