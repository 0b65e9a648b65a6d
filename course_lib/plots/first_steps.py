"""Lesson 00's figures."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from course_lib import live
from course_lib.experiments import first_steps as lab
from course_lib.experiments.first_steps import LETTERS
from course_lib.live import Drawing, LiveFigure, Scene
from course_lib.palette import BLUE, GREEN, GREY, ORANGE
from course_lib.plots.canvas import Picture, heatmap, panels

DESCENT_STEPS = 8


def _whole(values: Tensor, title: str, colour: str, **options: Any) -> Drawing:
    return live.matrix(values, title, colour, style="{:g}", cell=(36, 26), **options)


def broadcasting() -> LiveFigure:
    """One table plus tensors of several shapes, each shown as it is stretched."""
    table = torch.arange(12.0, device="cpu").view(3, 4)
    shapes = {"(4,)": (4,), "(3, 1)": (3, 1), "(1,)": (1,), "(3,)": (3,)}
    stories = {
        (4,): "(4,) lines up with the last axis, and is used again for each row.",
        (3, 1): "The axis of size 1 is stretched, so each row gets one number.",
        (1,): "One number is stretched both ways.",
        (3,): "(3,) lines up with the last axis too. But 3 is not 4, so this is an error.",
    }

    def draw(shape: tuple[int, ...]) -> Scene:
        other = 10 * (1 + torch.arange(shape[0], device="cpu").view(shape).float())
        left = _whole(table, "a: (3, 4)", BLUE)
        marks: list[Drawing | str]
        if shape == (3,):
            marks = [_whole(other, "b: (3,)", ORANGE, limit=60), "=", "an error"]
        else:
            rows, columns = torch.atleast_2d(other).shape
            given = [(range(rows), range(columns))]
            stretched = _whole(
                other.expand(3, 4), "b, stretched", ORANGE, limit=60, lit_cells=given
            )
            marks = [stretched, "=", _whole(table + other, "a + b: (3, 4)", GREEN, limit=60)]
        return live.scene(live.row(left, "+", *marks), says=stories[shape])

    return live.live(
        draw,
        "Broadcasting: the outlined numbers are b, which is repeated to fill the shape of a.",
        shape=live.choice("shape of b", shapes),
    )


def pair_table(table: Tensor) -> Picture:
    """The chance of each letter after each letter."""
    figure, (ax,) = panels(size=(6.2, 5.0))
    names = list(LETTERS)
    image = heatmap(ax, table, names, names, xlabel="next letter", ylabel="letter", numbers=None)
    figure.colorbar(image, label="chance", shrink=0.7)
    alt = "Each row gives the chances of the next letter. The darkest cell is u after q."
    return Picture(figure, alt)


def matrix_product() -> LiveFigure:
    """Each entry of a product, with the row and the column that make it."""
    a = torch.tensor([[1.0, 0, 2], [3, 1, 0]], device="cpu")
    b = torch.tensor([[2.0, 1, 0, 1], [0, 3, 1, 2], [1, 0, 2, 4]], device="cpu")

    def draw(entry: tuple[int, int]) -> Scene:
        i, j = entry
        terms = " + ".join(
            f"{x:g}×{y:g}" for x, y in zip(a[i].tolist(), b[:, j].tolist(), strict=True)
        )
        marks = live.row(
            _whole(a, "a: (2, 3)", BLUE, lit_rows=i),
            "@",
            _whole(b, "b: (3, 4)", ORANGE, lit_columns=j),
            "=",
            _whole(a @ b, "a @ b: (2, 4)", GREEN, lit_cells=[entry], point="entry"),
        )
        return live.scene(marks, says=f"Row {i} with column {j}: {terms} = {(a @ b)[i, j]:g}.")

    return live.live(
        draw,
        "Each entry of a matrix product is the dot product of a row and a column.",
        entry=live.point("an entry of the result", 2, 4, start=(0, 3)),
    )


def nearest_letters(
    table: Tensor, likeness_of_rows: Callable[[Tensor, Tensor], Tensor]
) -> LiveFigure:
    """For each letter, the others whose rows of the table are most like its own."""
    likeness, letters = likeness_of_rows(table[1:], table[1:]), LETTERS[1:]

    def draw(letter: int) -> Scene:
        order = [i for i in likeness[letter].argsort(descending=True).tolist() if i != letter][:5]
        names = [letters[i] for i in order]
        return live.scene(
            live.chips(letters, "", BLUE, shades=likeness[letter] ** 2, lit=letter, point="letter"),
            live.bars(likeness[letter, order], names, "cosine", BLUE, width=300, label_width=20),
            says=f"By what follows it, {letters[letter]} is most like {', '.join(names[:3])}.",
        )

    return live.live(
        draw,
        "Letters that are followed by the same letters have rows with a high cosine.",
        letter=live.point("a letter", len(letters), start=0),
    )


def descent() -> LiveFigure:
    """Gradient descent on the loss (3w - 3)², at several rates."""
    weights = torch.linspace(-1, 3, 81, device="cpu")

    def loss(w: Tensor) -> Tensor:
        return (3 * w - 3) ** 2

    def draw(rate: float, step: int) -> Scene:
        path = 1 + (1 - 18 * rate) ** torch.arange(step + 1, device="cpu")
        plane = live.plane(
            live.line(weights, loss(weights), colour=GREY, width=1),
            live.line(path, loss(path), colour=ORANGE),
            *(live.dot((w, loss(w)), colour=ORANGE, radius=3) for w in path[:-1]),
            live.dot((path[-1], loss(path[-1])), f"step {step}", ORANGE, radius=5.5),
            x=(-1, 3), y=(0, 36), size=(440, 200), xlabel="w", ylabel="loss",
        )  # fmt: skip
        return live.scene(
            plane, says=f"Step {step}: w is {path[-1]:.2f}, loss {loss(path[-1]):.2f}."
        )

    return live.live(
        draw,
        "A small rate creeps downhill. A larger one overshoots, and one too large climbs out.",
        rate=live.slider("learning rate", [0.005, 0.02, 0.05, 0.1, 0.115], start=0.02),
        step=live.steps("step", map(str, range(DESCENT_STEPS + 1)), start=DESCENT_STEPS),
    )


def learning(stages: Sequence[lab.Stage], counted: Tensor) -> LiveFigure:
    """The model's table beside the counted one, with words that it makes up, as it trains."""

    def grid(table: Tensor, title: str) -> Drawing:
        footer = "letter down and next letter across, from . to z"
        return live.matrix(table, title, ORANGE, limit=0.3, cell=9, footer=footer)

    def draw(stage: int) -> Scene:
        now = stages[stage]
        return live.scene(
            live.row(grid(now.table, "learned"), grid(counted, "counted"), gap=30),
            live.chips(lab.made_up_words(now.table, 6), "words that it makes up", ORANGE),
            says=f"At step {now.step} the loss is {now.loss:.2f}.",
        )

    return live.live(
        draw,
        "The model's table starts as noise, and comes to look like the one that was counted.",
        stage=live.steps("step", [str(each.step) for each in stages], start=-1),
    )
