"""Live figures for lesson 04."""

from typing import Any

import torch

from course_lib import live
from course_lib.experiments.feed_forward import Layer, fit_curve
from course_lib.experiments.fitting import seeded
from course_lib.live import LiveFigure, Scene, number
from course_lib.palette import BLUE, GREEN, GREY, ORANGE, OUTPUT, PURPLE

# The lesson's worked example, a unit to a row.
PATTERNS = torch.tensor([[1.0, 1], [1, -1], [0, 2]])
BIASES = torch.tensor([0.0, -1, -3])
ADDED = torch.tensor([[1.0, 0], [5, 5], [-1, -2]])
# Where each unit is on, within the square that the token is dragged over.
_REGIONS = (
    [(-3, 3), (3, 3), (3, -3)],
    [(-2, -3), (3, 2), (3, -3)],
    [(-3, 1.5), (-3, 3), (3, 3), (3, 1.5)],
)


def switch_units_on(layer_class: Layer) -> LiveFigure:
    """The worked example's three hidden units, for any token."""
    with seeded():
        layer: Any = layer_class(2, 3)
    with torch.no_grad():
        layer.up.weight.copy_(PATTERNS)
        layer.up.bias.copy_(BIASES)
        layer.down.weight.copy_(ADDED.T)
        layer.down.bias.copy_(torch.tensor([0.0, 1]))
    names, colours, span = ["unit 0", "unit 1", "unit 2"], (ORANGE, GREEN, PURPLE), (-3, 3)
    regions = [live.area(each, colours[i], 0.2) for i, each in enumerate(_REGIONS)]
    labels = [
        live.dot(at, name, colour, radius=0)
        for at, name, colour in zip(
            [(0, 0.3), (-0.3, -2.6), (-3, 1.6)], names, colours, strict=True
        )
    ]

    def draw(token: tuple[float, float]) -> Scene:
        x = torch.tensor(token)
        widened, output = layer.up(x), layer(x).tolist()
        hidden = widened.relu()
        terms = [
            "{:g} × ({:g}, {:g})".format(unit, *added).replace("-", "−")
            for unit, added in zip(hidden.tolist(), ADDED.tolist(), strict=True)
            if unit
        ]
        where = live.plane(
            *regions, *labels, live.dot(token, "token", BLUE, handle=True),
            x=span, y=span, xlabel="feature 0", ylabel="feature 1", size=(250, 250),
            title="where each unit is on", drag="token",
        )  # fmt: skip
        stages = live.column(
            live.bars(widened, names, "widened", colours, span=(-9, 9), style="{:.1f}"),
            live.bars(hidden, names, "after the ReLU", colours, span=(-9, 9), style="{:.1f}"),
        )
        result = ", ".join(number(each, "{:g}") for each in output)
        return live.scene(
            live.row(where, stages), says=f"output = {' + '.join([*terms, '(0, 1)'])} = ({result})"
        )

    return live.live(
        draw,
        "A straight line divides where a unit is on from where it is off. Only the units that "
        "are on add their rows to the output.",
        token=live.drag("the token", span, span, start=(1, 2), points=13),
    )


def more_corners(layer_class: Layer, widths: list[int]) -> LiveFigure:
    """A wave, as ReLU layers of each hidden width learn to follow it."""
    x = torch.linspace(-2, 2, 200)[:, None]
    y = torch.sin(3 * x)
    layers: dict[int, Any] = {d_ff: fit_curve(layer_class, d_ff, x, y) for d_ff in widths}

    def draw(d_ff: int) -> Scene:
        layer = layers[d_ff]
        corners = -layer.up.bias / layer.up.weight[:, 0]
        corners = corners[corners.abs() < 2, None]
        dots = torch.cat([corners, layer(corners)], dim=1)
        curves = live.plane(
            live.line(x[:, 0], y[:, 0], "", GREY, dashed=True),
            live.line(x[:, 0], layer(x)[:, 0], "", BLUE),
            *(live.dot(at, "", OUTPUT, radius=3.5) for at in dots),
            x=(-2, 2), y=(-1.5, 1.5), xlabel="input", ylabel="output", size=(480, 200),
        )  # fmt: skip
        return live.scene(
            curves,
            says=f"Of {d_ff} units, {len(corners)} have their corner in view. The mean squared "
            f"error is {(layer(x) - y).square().mean():.4f}.",
        )

    return live.live(
        draw,
        "A dashed wave, fitted with straight pieces. Each dot is where one unit switches on.",
        d_ff=live.slider("hidden units", widths, start=widths[(len(widths) - 1) // 2]),
    )
