import nbformat
import pytest
import torch
import torch.nn.functional as F

from course_lib.dot_product import attention
from course_lib.gpt import Size, new_gpt
from course_lib.plots.attention_live import drag_a_query, three_products
from course_lib.tokens import BytePairTokenizer
from course_lib.whole_model import open_up
from tests.live.gallery import gallery

expect = pytest.importorskip("playwright.sync_api").expect

from tests.live.shots import framed  # noqa: E402

MARKUP = ["<img src=x>", "</script><b>", "$a$ &amp;", "猫🙂"]


@pytest.fixture(scope="module")
def dragging():
    return drag_a_query(attention).html()


@pytest.fixture(scope="module")
def marks():
    return gallery().html()


@pytest.fixture
def page(browser):
    """A page 1024 wide, which must raise no error and ask the network for nothing."""
    with browser.new_context(viewport={"width": 1024, "height": 1000}, offline=True) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: sent.url.startswith("data:") or faults.append(sent.url))
        yield page
    assert faults == []


def output_of(*query):
    keys = torch.tensor([[2.0, 0.0], [-1.0, 1.7], [-1.0, -1.7]])
    values = torch.tensor([[1.0, 2.0], [0.0, 1.0], [3.0, 0.0]])
    x, y = F.scaled_dot_product_attention(torch.tensor([query]), keys, values)[0]
    return f"= ({x:.2f}, {y:.2f})"


def move_over(page, target, across, down):
    box = target.bounding_box()
    page.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"])


def test_dragging_and_arrow_keys_in_a_frame_like_colabs(page, dragging):
    page.set_content(framed(dragging))
    figure = page.frame_locator("iframe")
    status, plane = figure.get_by_role("status"), figure.get_by_role("slider")
    expect(status).to_contain_text(output_of(1.0, 0.75))
    move_over(page, plane, 0.5, 0.5)
    expect(status).to_contain_text(output_of(1.0, 0.75))
    page.mouse.down()
    expect(status).to_contain_text(output_of(0.0, 0.0))
    move_over(page, plane, 1.4, 0.5)
    page.mouse.up()
    expect(status).to_contain_text(output_of(2.5, 0.0))
    for key in ("ArrowRight", "ArrowUp", "ArrowLeft"):
        page.keyboard.press(key)
    expect(status).to_contain_text(output_of(2.25, 0.25))


def test_pointing_follows_the_mouse_until_a_click_holds_it(page):
    page.set_content(three_products(attention).html())
    status, results = page.get_by_role("status"), page.get_by_role("slider")
    page.locator("text", has_text="1.89").hover(force=True)
    expect(status).to_contain_text("“bank” times column 2: 0 × 0 + 0.9 × 2")
    page.locator("text", has_text="11").click(force=True)
    page.locator("text", has_text="1.89").hover(force=True)
    expect(status).to_have_text("Row “bank” times column “river”: 3 × 3 + 1 × 2 + (−2) × 0 = 11")
    results.press("Home")
    expect(status).to_contain_text("Row “the” times column 0")


def test_every_control_works_by_keyboard_alone(page, marks):
    page.set_content(marks)
    status = page.get_by_role("status")
    expect(status).to_have_text("bank at 1, step 0, causal False")
    for key in "Tab ArrowRight Tab Tab Enter Tab Tab Tab Space Tab Tab ArrowLeft".split():  # noqa: SIM905
        page.keyboard.press(key)
    expect(status).to_have_text("river at 2, step 1, causal True")


def test_play_runs_to_the_end_and_then_from_the_start(page, marks):
    page.clock.install()
    page.set_content(marks)
    page.get_by_role("button", name="Play").click()
    page.clock.run_for(5000)
    expect(page.get_by_role("status")).to_contain_text("step 2")
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 60"))
    page.get_by_role("button", name="Play").click()
    expect(page.get_by_role("status")).to_contain_text("step 0")


def test_an_exported_notebook_has_independent_figures_whose_words_stay_text(page, marks):
    from nbconvert import HTMLExporter

    cells = [nbformat.v4.new_code_cell("figure") for _ in range(3)]
    for cell, output in zip(cells, (marks, gallery(MARKUP).html(), marks), strict=True):
        cell.outputs = [nbformat.v4.new_output("display_data", {"text/html": output})]
    exporter = HTMLExporter(mathjax_url="data:,", require_js_url="data:,")
    page.set_content(exporter.from_notebook_node(nbformat.v4.new_notebook(cells=cells))[0])
    first, second, third = page.locator(".live-figure").all()
    third.get_by_role("button", name="Next").click()
    expect(third.get_by_role("status")).to_contain_text("step 1")
    expect(first.get_by_role("status")).to_contain_text("step 0")
    expect(first.locator("img")).to_be_hidden()
    second.get_by_role("slider", name="a token").press("ArrowLeft")
    expect(second.get_by_role("status")).to_contain_text(MARKUP[1])
    assert set(MARKUP) <= set(second.locator("text").all_text_contents())
    assert (page.locator("b").count(), second.locator("img").count()) == (0, 1)
    assert page.evaluate("document.documentElement.scrollWidth") <= 1024


def test_the_whole_model_opens_down_to_one_head(page):
    gpt = new_gpt(BytePairTokenizer({}), Size(2, 16, 2, 64))
    view = open_up(gpt.model, "<b>猫", gpt.tokenizer)
    page.set_content(framed(view.html()))
    figure = page.frame_locator("iframe")
    for words in ("self-attention", "head 1"):
        figure.locator("text", has_text=words).first.click(force=True)
    figure.get_by_role("button", name="Next").click()
    status = figure.get_by_role("status")
    expect(status).to_have_text(view.at(part="stack.self_attn", block=1, head=1).says)
    figure.get_by_role("slider", name="a head").press("ArrowLeft")
    expect(status).to_contain_text("In head 0")
    small = figure.locator("[data-tip*='.']").first
    small.hover()
    expect(figure.locator(".tip")).to_have_text(small.get_attribute("data-tip"))
    figure.get_by_role("slider", name="a part").press("End")
    expect(status).to_have_text(view.at(part="choice").says)


def test_without_scripts_there_is_a_picture_and_its_caption(browser, marks):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.set_content(marks)
        assert page.get_by_alt_text("Every mark.").bounding_box()["height"] > 300
        expect(page.get_by_text("bank at 1, step 0")).to_be_visible()
