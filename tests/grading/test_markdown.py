"""A learner's Markdown, by itself and on the page that stock nbgrader makes of it."""

import base64
import io
import json
import random
import subprocess
import sys

import pytest
from bs4 import BeautifulSoup
from nbconvert.filters.markdown_mistune import markdown2html_mistune
from PIL import Image

from autograder.cli import main
from autograder.grading.markdown import MAX_CHARACTERS, make_cell_safe, safe_html
from autograder.masters import builtin_masters
from tests.grading import notebooks

_png = io.BytesIO()
Image.new("RGB", (7, 5)).save(_png, "png")
PNG = base64.b64encode(_png.getvalue()).decode()
ATTACHED = {"my plot.png": {"image/png": PNG}, "a.png": {"image/png": PNG}}
UNSAFE = [
    "[plot](javascript:window.ran=1)",
    "<a href='javascript:window.ran=1'>plot</a>",
    "[plot](data:text/html,x) [plot](/formgrader/api)",
    "![plot](https://pictures.invalid/a.png) <img src='https://pictures.invalid/b.png'>",
    "![plot][far]\n\n[far]: https://pictures.invalid/c.png",
    "<img src=x onerror='window.ran=1'> <script>window.ran=1</script>",
    "<div style='background: url(https://pictures.invalid/d.png)'>x</div></div></div>",
    r"$\href{javascript:window.ran=1}{x}$ $\text{<img src=x onerror='window.ran=1'>}$",
    "![gone](attachment:gone.png)",
    "```\n\n[plot](javascript:window.ran=1)\n\n```",
]


def parsed(markdown):
    return BeautifulSoup(safe_html(markdown, ATTACHED), "html.parser")


@pytest.mark.parametrize(
    "text",
    ["a<b", "if a<b and c>d & e", "<s> a <pad> </s>", "<script>x</script>", "from $5 to $6"],
)
def test_text_stays_as_typed(text):
    assert parsed(text).get_text().strip() == text


def test_markdown_and_simple_html_are_kept():
    page = parsed("**a** x<sub>1</sub> [b](https://example.org)\n\n|c|d|\n|-|-|\n|`e<f`|g|")
    assert [page.find(tag).text for tag in ("strong", "sub", "th", "code")] == [*"a1c", "e<f"]
    assert page.a["href"] == "https://example.org"


def test_maths_is_mathml():
    assert [each.text for each in parsed(r"$\frac{a_1}{\alpha}<b$").select("mi, mo")] == [*"aα<b"]
    assert parsed("so\n$$\na\n=\nb\n$$").math["display"] == "block"
    assert len(parsed(r"$$\begin{aligned}a&=b\\c&=d\end{aligned}$$").select("mtr")) == 2
    assert parsed("$x^$").code.text == "x^"


@pytest.mark.parametrize(
    "text",
    [
        "![p](attachment:my%20plot.png)",
        '<img width="9" src="attachment:a.png">',
        f"![p](data:image/png;base64,{PNG})",
    ],
)
def test_pasted_pictures_are_kept(text):
    assert parsed(text).img["src"] == f"data:image/png;base64,{PNG}"


def test_a_very_long_answer_is_shown_whole_as_typed():
    text = "*a* <b>" * MAX_CHARACTERS
    assert parsed(text).pre.text == text


def test_no_mixture_is_live_even_after_nbconvert_renders_it_again():
    pieces = [*UNSAFE, "\n\n", "$$", "`", "<pre>", "</p>", "<table>", '"', "\\", "\r", "<!--"]
    for seed in range(150):
        cell = {"source": "".join(random.Random(seed).choices(pieces, k=6))}
        make_cell_safe(cell)
        html = markdown2html_mistune(cell["source"])
        assert html.strip() == cell["source"]
        (whole,) = BeautifulSoup(html.strip(), "html.parser").children
        for tag in whole.find_all():
            assert tag.name not in ("script", "img")
            assert not {"style", "onerror"} & set(tag.attrs)
            assert tag.get("href", "https:").startswith("https:")


def test_nbgraders_own_feedback_in_a_browser(toy, browser, tmp_path):
    master = builtin_masters()["01_averages"]
    lesson, question, course = master.stem, next(iter(master.questions)), tmp_path / "course"
    notebook = json.loads((toy.notebooks / f"{lesson}.ipynb").read_text("utf-8"))
    answer = "\n\n".join([r"So a<b, by $\frac{1}{\sqrt{d}}$. ![p](attachment:a.png)", *UNSAFE])
    notebooks.cell_of(notebook, question).update(source=answer, attachments=ATTACHED)
    given = notebooks.write_folder(tmp_path / "in", {f"a/{lesson}.ipynb": notebook})
    assert main(["new-course", str(course)]) == 0
    assert main(["grade", str(given), "--out", str(tmp_path / "out"), "--course", str(course)]) == 0
    command = [sys.executable, "-m", "nbgrader", "generate_feedback", lesson]
    subprocess.run(command, cwd=course, check=True, capture_output=True)

    page, asked = browser.new_page(offline=True), []
    page.route(lambda url: url.startswith("http"), lambda route: route.abort())
    page.on("request", lambda request: asked.append(request.url))
    page.goto((course / "feedback" / "a" / lesson / f"{lesson}.html").as_uri())
    shown = page.locator(".text_cell_render .tex2jax_ignore")
    assert "So a<b, by" in shown.inner_text() and "<script>" in shown.inner_text()
    for link in shown.locator("a").all():
        assert link.get_attribute("href") is None
        link.click()
    assert shown.locator("img").evaluate_all("all => all.map(each => each.naturalWidth)") == [7]
    above, below = (each.bounding_box() for each in shown.locator("mfrac > *").all())
    assert above["y"] + above["height"] <= below["y"]
    assert page.evaluate("window.ran") is None
    assert asked and not any("pictures.invalid" in each for each in asked)
    page.close()
