"""A still figure: its look, and how it reaches a notebook."""

import base64
import html
import io
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from course_lib.palette import COLOURS, INK

DPI = 110

Point = tuple[float, float]


@dataclass(frozen=True)
class Picture:
    """A figure and the words that stand in for it. A notebook shows it as a cell's result."""

    figure: Figure
    alt: str

    def png(self) -> bytes:
        """The figure on its own white card, so that it reads on light and dark pages alike."""
        buffer = io.BytesIO()
        self.figure.savefig(buffer, format="png", dpi=DPI, facecolor="white")
        return buffer.getvalue()

    def _ipython_display_(self) -> None:
        from IPython.display import display

        data = {"image/png": base64.b64encode(self.png()).decode(), "text/plain": "<Figure>"}
        display(data, metadata={"image/png": {"alt": self.alt}}, raw=True)
        # JupyterLab and Colab drop an image's alt text, so it is also the caption.
        caption = f'<small class="tex2jax_ignore mathjax_ignore">{html.escape(self.alt)}</small>'
        display({"text/html": caption, "text/plain": self.alt}, raw=True)


def panels(
    columns: int = 1, rows: int = 1, size: Point = (7.5, 3.4), **options: Any
) -> tuple[Figure, list[Axes]]:
    """A figure of `size` inches and its axes, row by row. Options go to Figure.subplots."""
    figure = Figure(figsize=size, layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **options).flat)
    for ax in axes:
        ax.set_prop_cycle(color=COLOURS)
        ax.spines[["top", "right"]].set_visible(False)
    return figure, axes


def heatmap(
    ax: Axes,
    values: Any,
    rows: list[str] | None = None,
    columns: list[str] | None = None,
    *,
    xlabel: str = "key",
    ylabel: str = "query",
    title: str = "",
    numbers: str | None = "{:.2f}",
    **options: Any,
) -> AxesImage:
    """Draw a matrix, with each value written in the format `numbers`. Options go to imshow."""
    grid = np.array(values.tolist() if hasattr(values, "tolist") else values, dtype=float)
    image = ax.imshow(grid, **{"cmap": "Blues", **options})
    ax.set(xlabel=xlabel, ylabel=ylabel, title=title)
    ax.locator_params(integer=True)
    # Tokens are text: a dollar sign in one must not start a formula.
    if rows is not None:
        ax.set_yticks(range(len(rows)), rows, parse_math=False)
    if columns is not None:
        ax.set_xticks(range(len(columns)), columns, parse_math=False)
    if numbers:
        is_dark = image.to_rgba(grid)[..., :3] @ [0.3, 0.59, 0.11] < 0.5
        for (row, column), value in np.ndenumerate(grid):
            colour = "white" if is_dark[row, column] and np.isfinite(value) else INK
            text = numbers.format(value)
            ax.text(column, row, text, ha="center", va="center", color=colour, fontsize=9)
    return image
