"""What the lessons' still figures are drawn with: colours, panels, boxes and arrows."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import FancyBboxPatch

from course_lib.palette import (
    BLUE,
    COLOURS,
    GREEN,
    GREY,
    INK,
    KEY,
    ORANGE,
    OUTPUT,
    PURPLE,
    QUERY,
    RED,
    SKY,
    VALUE,
    WEIGHT,
    YELLOW,
)
from course_lib.picture import Picture, Point, heatmap, panels

__all__ = [
    "BLUE",
    "COLOURS",
    "GREEN",
    "GREY",
    "INK",
    "KEY",
    "ORANGE",
    "OUTPUT",
    "PURPLE",
    "QUERY",
    "RED",
    "SKY",
    "VALUE",
    "WEIGHT",
    "YELLOW",
    "Picture",
    "Point",
    "arrow",
    "box",
    "heatmap",
    "panels",
]


def box(ax: Axes, centre: Point, text: str, colour: str = BLUE, size: Point = (1.6, 0.6)) -> None:
    """One labelled box of a diagram, in data units."""
    corner = (centre[0] - size[0] / 2, centre[1] - size[1] / 2)
    style = "round,pad=0,rounding_size=0.08"
    ax.add_patch(FancyBboxPatch(corner, *size, boxstyle=style, fc=colour + "30", ec=colour, lw=1.4))
    ax.text(*centre, text, ha="center", va="center", color=INK, fontsize=9.5)


def arrow(ax: Axes, start: Point, end: Point, colour: str = GREY, **style: Any) -> None:
    """One arrow of a diagram, in data units."""
    look = {"arrowstyle": "-|>", "color": colour, "lw": 1.4, "shrinkA": 0, "shrinkB": 0, **style}
    ax.annotate("", xy=end, xytext=start, arrowprops=look)
