"""A live figure: every state is drawn here, in Python, and the page looks them up."""

import html
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import torch

from course_lib.live.controls import Control
from course_lib.live.embedding import embedded
from course_lib.live.layout import column
from course_lib.live.png import SHARPNESS, png
from course_lib.live.shapes import Cells, Drawing, Group, Mark, Shape, Zone

MAX_STATES = 4000
MAX_BYTES = 1_500_000


@dataclass(frozen=True)
class Scene:
    """One state of a figure: what it shows, and the sentence under it."""

    drawing: Drawing
    says: str


def scene(*marks: Mark | str, says: str = "") -> Scene:
    """Marks one below another, and a sentence that tells what they show."""
    return Scene(column(*marks), says)


@dataclass(frozen=True, repr=False)
class LiveFigure:
    """A notebook shows it as a cell's result. `scenes` has one for each combination of values."""

    alt: str
    controls: Mapping[str, Control]
    scenes: tuple[Scene, ...]
    steady: bool = True  # every scene gets the height of the tallest

    def indices(self, **state: Any) -> list[int]:
        """Where each control stands in a state. Controls not named are at their start."""
        if unknown := state.keys() - self.controls.keys():
            raise ValueError(f"There is no control {min(unknown)!r}.")
        return [
            control.index(state[name]) if name in state else control.start
            for name, control in self.controls.items()
        ]

    def at(self, **state: Any) -> Scene:
        """The scene of one state."""
        place = 0
        for index, control in zip(self.indices(**state), self.controls.values(), strict=True):
            place = place * len(control.values) + index
        return self.scenes[place]

    def png(self, **state: Any) -> bytes:
        """One state as a picture."""
        return png(self.at(**state).drawing)

    def html(self) -> str:
        """The opening state as a picture, and the player that replaces it where scripts run."""
        says = self.at().says
        invitation = " Run this cell to make the figure live." if self.controls else ""
        still = f"<p>{html.escape(says)}</p>" * bool(says)
        still += f"<p><small>{html.escape(self.alt)}{invitation}</small></p>"
        page = embedded(
            __package__, "live-figure", self._data(), self.png(), self.alt, still, SHARPNESS
        )
        if len(page) > MAX_BYTES:
            raise ValueError(
                f"This figure takes {len(page):,} bytes, and the limit is {MAX_BYTES:,}. "
                "Give it fewer states, or less to show."
            )
        return page

    def _repr_html_(self) -> str:
        return self.html()

    def __repr__(self) -> str:
        return "<Live figure>"

    def _data(self) -> dict[str, Any]:
        table, sentences = _ShapeTable(self.controls), dict[str, int]()
        tallest = max(each.drawing.height for each in self.scenes)
        frames = [
            (
                table.add(each.drawing.at(0, 0)),
                sentences.setdefault(each.says, len(sentences)),
                math.ceil(tallest if self.steady else each.drawing.height),
            )
            for each in self.scenes
        ]
        fields = ("kind", "title", "names", "start", "columns")
        return {
            "shapes": list(table.rows),
            "frames": frames,
            "sentences": list(sentences),
            "controls": [
                {"name": name} | {field: getattr(control, field) for field in fields}
                for name, control in self.controls.items()
            ],
            "width": math.ceil(max(each.drawing.width for each in self.scenes)),
            "caption": self.alt,
        }


def live(draw: Callable[..., Scene], alt: str, /, **controls: Control) -> LiveFigure:
    """Call `draw`, with an argument for each control, on every combination of their values.

    `alt` describes the figure, and is also its caption.
    """
    count = math.prod(len(control.values) for control in controls.values())
    if count > MAX_STATES:
        raise ValueError(f"These controls make {count:,} states, and the limit is {MAX_STATES:,}.")
    states = product(*(control.values for control in controls.values()))
    with torch.no_grad():
        scenes = tuple(draw(**dict(zip(controls, state, strict=True))) for state in states)
    return LiveFigure(alt, controls, scenes)


class _ShapeTable:
    """Numbers the shapes, so that whatever states have in common is sent once."""

    def __init__(self, controls: Mapping[str, Control]) -> None:
        self.controls = controls
        self.rows: dict[tuple[Any, ...], int] = {}
        self.seen: dict[tuple[type, Shape], int] = {}
        self.members: dict[int, tuple[int, ...]] = {}  # by the identity of a group's shapes

    def add(self, shape: Shape) -> int:
        if isinstance(shape, Group):
            if id(shape.shapes) not in self.members:
                self.members[id(shape.shapes)] = tuple(map(self.add, shape.shapes))
            return self._number("Group", *_rounded(shape[:2]), self.members[id(shape.shapes)])
        if isinstance(shape, Zone) and shape.control not in self.controls:
            raise ValueError(f"A mark names the control {shape.control!r}, which is not there.")
        key = (type(shape), shape)
        if key not in self.seen:
            fields = shape if isinstance(shape, Cells) else _rounded(shape)
            self.seen[key] = self._number(type(shape).__name__, *fields)
        return self.seen[key]

    def _number(self, *row: Any) -> int:
        return self.rows.setdefault(row, len(self.rows))


def _rounded(value: Any) -> Any:
    """Numbers with no more digits than the eye can use."""
    if isinstance(value, tuple):
        return tuple(map(_rounded, value))
    if isinstance(value, str):
        return value
    near = round(float(value), 2 if abs(value) < 1 else 1)
    return int(near) if near.is_integer() else near
