import io
import math
import random

import pytest
import torch
from PIL import Image

from course_lib import live
from course_lib.dot_product import attention
from course_lib.live.shapes import Box, Cells, Text, flattened
from course_lib.plots.attention_live import drag_a_query, three_products
from tests.live.gallery import gallery


def shapes(drawing, kind):
    return [shape for shape, _ in flattened(drawing.shapes) if isinstance(shape, kind)]


def still(*marks):
    return live.live(lambda: live.scene(*marks), "alt")


def test_every_state_is_found_again_by_its_values():
    chance = random.Random(0)
    figure = live.live(
        lambda **state: live.scene(says=repr(state)),
        "alt",
        size=live.slider("size", torch.tensor([0.5, 1, 4])),
        word=live.choice("word", {"first": "a", "second": "b"}),
        cell=live.point("a cell", 2, 3),
        place=live.drag("it", (0, 2), (-1, 1), start=(0.9, 0.8), points=3),
    )
    assert "'place': (1.0, 1.0)" in figure.at().says
    for _ in range(50):
        state = {name: chance.choice(each.values) for name, each in figure.controls.items()}
        assert figure.at(**state).says == repr(state)


def test_the_lessons_figures_show_the_learners_numbers():
    def first_key_only(q, k, v):
        return attention(q, k, v, torch.arange(len(k)) == 0)

    assert drag_a_query(first_key_only).at(query=(-2, -2)).says.endswith("= (1.00, 2.00)")
    assert ": 1 × 1 + 0 × 0 + 0 × 1" in three_products(first_key_only).at(cell=(10, 1)).says


def test_a_matrix_shades_by_size_and_sign_and_spells_out_odd_values():
    drawn = live.matrix(
        [[2, -1, -0.001], [-math.inf, math.nan, 9]], signed=True, blank=[[0, 0, 0], [0, 0, 1]]
    )
    (cells,) = shapes(drawn, Cells)
    assert cells.texts == ("2.00", "−1.00", "0.00", "−∞", "NaN", "")
    assert cells.shades == (72, -39, 0, 0, 0, 0)


def test_bars_grow_from_zero_in_proportion():
    _, up, _, down = shapes(live.bars([2, -1], "ab", span=(-2, 2), width=100), Box)
    assert (up.width, down.width, down.x + down.width) == pytest.approx((50, 25, up.x))


@pytest.mark.parametrize("odd", [math.nan, math.inf, -math.inf, 0.0, 1e30])
def test_odd_numbers_from_a_learner_still_give_a_page(odd):
    pair = torch.tensor([odd, odd])
    items = live.arrow(pair, "a"), live.dot(pair, "b"), live.line(pair, pair, "c", dashed=True)
    figure = still(
        live.plane(*items, live.line([0, 1], [0, 1], width=odd), x=(0, 1), y=(0.1, 1), log="y"),
        live.row(live.matrix(pair), live.bars(pair, "ab"), live.dial(pair)),
        live.row(live.links(pair[None], "a", "ab"), live.chips("ab", shades=pair)),
    )
    assert "data-packed" in figure.html()


def test_the_picture_is_drawn_from_the_same_marks():
    image = Image.open(io.BytesIO(still(live.bars([1, 0], "ab", colour="#0000ff")).png()))
    rgb, middle = image.convert("RGB"), image.width // 2
    assert rgb.getpixel((0, 0)) == (255, 255, 255)
    assert rgb.getpixel((middle, image.height // 3))[0] < 40
    assert rgb.getpixel((middle, 2 * image.height // 3))[0] > 230


def test_a_long_line_of_tokens_wraps_and_each_stays_one_line():
    drawn = live.chips(["a\nb", " ", "x" * 99] * 20)
    assert drawn.width <= 645
    assert [text.text for text in shapes(drawn, Text)[:3]] == ["a\\nb", "␣", "x" * 15 + "…"]


def test_the_output_is_the_same_each_time_and_small():
    first, second = gallery(), gallery()
    assert (repr(first), first.html()) == ("<Live figure>", second.html())
    assert len(first.html()) < 80_000


def test_an_authors_slips_are_named():
    with pytest.raises(ValueError, match="10,000 states"):
        live.live(print, "alt", cell=live.point("a cell", 100, 100))
    with pytest.raises(ValueError, match="names the control 'token'"):
        still(live.chips("ab", point="token")).html()
    with pytest.raises(ValueError, match="3 labels for a side of 1"):
        live.matrix([1, 2], rows="abc")
