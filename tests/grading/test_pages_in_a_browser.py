"""The marker's page, the report and the feedback, used in Chromium as people use them."""

import json

import pytest

from autograder.cli import main
from tests.grading.terms import ONE, QUESTION, TWO, notebook
from tests.grading.test_markdown import PNG, UNSAFE

PHONE = {"width": 360, "height": 700}
RICH = r"So **a<b**, by $\frac{1}{\sqrt{d}}$."
ESSAYS = {"a": RICH, "b": "</script>" + "\n\n".join(UNSAFE), "c": "Same.", "d": "Same.", "e": "No."}


@pytest.fixture
def visit(browser):
    """Opens a file in a new tab of one browser. No page may fail, or ask for another file."""
    context, faults = browser.new_context(offline=True), []

    def open_tab(path):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(path.as_uri())
        return page

    context.on("request", lambda request: request.url.startswith("http") and faults.append(request))
    open_tab.context = context
    yield open_tab
    context.close()
    assert not faults


@pytest.fixture
def marker_file(instructor):
    instructor.grade(
        {
            f"{who}/1.ipynb": notebook(ONE, 4, text, PNG if text == RICH else "")
            for who, text in ESSAYS.items()
        }
    )
    assert main(["marking", "split", "Ann", "--out", str(instructor.out)]) == 0
    return instructor.out / "marking/Ann-1.html"


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def save(page, path):
    with page.expect_download() as download:
        press(page, "Control+s")
    download.value.save_as(path)
    return path


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_marking_by_keyboard_through_a_closed_tab_to_the_grades(instructor, marker_file, visit):
    page, seen = visit(marker_file), []
    assert "centring a row twice" in page.inner_text("aside")
    for _ in range(4):
        seen.append(page.inner_text("#answer"))
        if "a<b" in seen[-1]:
            assert page.locator("#answer :is(mfrac, strong)").count() == 2
            assert page.locator("#answer img").evaluate("each => each.naturalWidth") == 7
        press(page, "ArrowRight")
    assert page.evaluate("window.ran") is None
    press(page, "ArrowLeft ArrowLeft ArrowLeft 7 c")
    page.keyboard.type("Say why: 2 ≠ q.")
    press(page, "Control+Enter 0 1 . 5 Enter c")
    page.keyboard.type("Half typed")
    # Chromium passes a tab's storage on a moment later, and no hand closes a tab within that.
    witness = visit(marker_file)
    witness.wait_for_function("() => Object.values(localStorage).join().includes('Half typed')")
    witness.close()
    page.close()

    page = visit(marker_file)
    assert page.input_value("#comment") == "Half typed" and "2 of 4" in page.inner_text("#count")
    press(page, "q w q Enter a p 1 5 Enter")
    assert "no mark" in page.inner_text("#status")
    press(page, "Escape 2")
    assert "All marked" in page.inner_text("#done")
    saved = save(page, instructor.folder / "saved.json")
    assert main(["marking", "merge", str(saved), "--out", str(instructor.out)]) == 0
    for who, text in ESSAYS.items():
        place = next(n for n, shown in enumerate(seen) if shown.startswith(text[:2]))
        assert instructor.item(who, QUESTION[ONE]) == ([0, 1.5, 1, 2][place], "marked")
        assert ("Say why: 2 ≠ q." in instructor.feedback(who)) == (place in (0, 3))
    page.set_viewport_size(PHONE)
    assert fits(page)


def test_two_tabs_share_marks_and_a_saved_file_brings_them_back(marker_file, visit, tmp_path):
    first, second = visit(marker_file), visit(marker_file)
    press(first, "2")
    second.get_by_text("1 of 4 marked").wait_for()
    press(second, "ArrowRight 1")
    saved = save(second, tmp_path / "saved.json")
    assert [each["score"] for each in json.loads(saved.read_bytes())["marks"].values()] == [2, 1]
    first.evaluate("localStorage.clear()")
    visit.context.add_init_script("Storage.prototype.setItem = () => { throw new Error() }")
    page = visit(marker_file)
    assert page.is_visible("#warning") and "0 of 4" in page.inner_text("#count")
    page.set_input_files("#file", saved)
    page.get_by_text("2 of 4 marked").wait_for()


POLICY = f"""
late.percent_per_day = 10
lessons.{ONE}.due = 2020-01-10 17:00:00
lessons.{TWO}.due = 2020-01-20 17:00:00
lessons.{TWO}.points.{QUESTION[TWO]} = 0
extensions.c.02 = 2999-01-01
handed_in.a.01 = 2020-01-12 09:00:00
"""


@pytest.fixture
def graded(instructor):
    instructor.policy(POLICY + f'lessons.{ONE}.required = ["centre", "{QUESTION[ONE]}"]')
    roster = f"id,name,section\na,Zoë Ash,Day\nb,Al {'B' * 60},Night\nc,Cy Cole,Day\nd,Di Dunn,Day"
    first = {f"{who}/1.ipynb": notebook(ONE, 4, RICH, PNG) for who in "abcd"}
    instructor.grade(first, roster=roster)
    instructor.grade(
        {f"{who}/2.ipynb": notebook(TWO, n, "Why.") for who, n in (("a", 4), ("b", 1))}
    )
    instructor.mark("b", "centre", 0, comment="Copied.")
    instructor.grade()
    return instructor


def test_the_reports_table_is_searched_filtered_and_sorted(graded, visit):
    page = visit(graded.out / "report.html")

    def shown():
        return "".join(name[0] for name in page.locator("#roll th a:visible").all_inner_texts())

    assert shown() == "ACDZ"
    page.click("#roll button:text('02')")
    assert shown() == "ZADC"
    page.click("#roll button:text('02')")
    assert shown() == "DAZC"
    for kind, who in {"behind": "DA", "late": "Z", "extended": "C", "missing": "D"}.items():
        page.select_option("#show", kind)
        assert shown() == who
    page.select_option("#show", "")
    page.select_option("#section", "Day")
    assert shown() == "DZC"
    page.fill("#search", "ash, ZOE")
    assert shown() == "Z" and "2 d late" in page.inner_text("#roll tbody tr:visible")
    assert "75%" in page.locator("tr:has(.bar)", has_text="centre").inner_text()
    page.set_viewport_size(PHONE)
    assert fits(page)
    page.emulate_media(media="print")
    assert page.locator(".mistakes details a").first.is_visible()
    assert (
        page.locator(".bar span").first.evaluate("e => getComputedStyle(e).printColorAdjust")
        == "exact"
    )


def test_a_long_table_is_whole_when_scrolled_searched_or_printed(instructor, visit):
    roster = "id\n" + "\n".join(f"s{number:02}" for number in range(90))
    instructor.grade({"s00/1.ipynb": notebook(ONE, 4)}, roster=roster, lesson="1")
    page = visit(instructor.out / "report.html")
    last = page.locator("#roll a", has_text="s89")
    assert not last.is_visible()
    page.locator("#roll a:visible").last.scroll_into_view_if_needed()
    last.wait_for()
    page.fill("#search", "89")
    assert last.is_visible()
    page.fill("#search", "")
    page.emulate_media(media="print")
    assert last.is_visible()


def test_feedback_is_complete_and_leads_with_the_score_that_counts(graded, visit):
    page = visit(graded.out / "feedback/a.html")
    text = page.inner_text("body")
    assert "Due Fri 10 Jan 2020, 17:00 UTC" in text and "Handed in Sun 12 Jan 2020, 09:00" in text
    assert "What does centring a row twice do?" in text and "Double-click" not in text
    assert "already zero" not in text and "One point for" not in text
    assert "pending" not in text.rpartition("02 Layers")[2]
    assert page.locator("blockquote mfrac").count() == 1
    assert page.locator("blockquote img").evaluate("each => each.naturalWidth") == 7
    assert "with your extension" in graded.feedback("c")
    page = visit(graded.out / "feedback/b.html")
    assert page.inner_text(f"[id='{ONE}-centre']").endswith("0 of 4")
    assert "4 of 4" not in page.inner_text("body") and "Copied." in page.inner_text("body")
    page.set_viewport_size(PHONE)
    assert fits(page) and page.locator("details:not([open])").count() == 0
