"""Figures that move. Python draws every state, and one small player shows them."""

from course_lib.live.charts import area, arrow, bars, dial, dot, line, plane
from course_lib.live.controls import choice, click, drag, point, slider, steps
from course_lib.live.figure import LiveFigure, Scene, live, scene
from course_lib.live.layout import column, note, row
from course_lib.live.matrices import matrix, signed_key
from course_lib.live.shapes import INK, Drawing, number
from course_lib.live.tokens import chips, links, tree

__all__ = [
    "INK",
    "Drawing",
    "LiveFigure",
    "Scene",
    "area",
    "arrow",
    "bars",
    "chips",
    "choice",
    "click",
    "column",
    "dial",
    "dot",
    "drag",
    "line",
    "links",
    "live",
    "matrix",
    "note",
    "number",
    "plane",
    "point",
    "row",
    "scene",
    "signed_key",
    "slider",
    "steps",
    "tree",
]
