"""The explorer as a notebook output: a picture, and a script that replaces it where scripts run."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from torch import Tensor

from course_lib.explorer.maps import AttentionMap, labelled
from course_lib.live.embedding import embedded
from course_lib.live.shapes import label
from course_lib.picture import Picture, heatmap, panels

MAX_WEIGHTS = 1_000_000


@dataclass(frozen=True)
class Explorer:
    """Attention maps, and where to open: a layer by number or name, a head, and a query.

    head=None is the mean of the heads, and query=None shows every query at once.
    """

    maps: tuple[AttentionMap, ...]
    layer: int | str = 0
    head: int | None = 0
    query: int | None = None

    def __post_init__(self) -> None:
        count = sum(each.weights.numel() for each in self.maps)
        if count > MAX_WEIGHTS:
            raise ValueError(
                f"{count:,} weights are too many for one output: the limit is {MAX_WEIGHTS:,}. "
                "Use a shorter text, or fewer layers."
            )
        n_heads, n_queries, _ = self.maps[self._layer_number()].weights.shape
        _require_index("head", self.head, n_heads)
        _require_index("query", self.query, n_queries)

    def picture(self) -> Picture:
        """The opening layer and head as a heat map."""
        shown = self.maps[self._layer_number()]
        weights = shown.weights.mean(dim=0) if self.head is None else shown.weights[self.head]
        title = f"{shown.name}, " + ("mean of heads" if self.head is None else f"head {self.head}")
        rows, columns = weights.shape
        size = (min(9, 3.4 + 0.22 * columns), min(8, 2.3 + 0.22 * rows))
        figure, (ax,) = panels(size=size)
        labels = ([label(token, 14) for token in side] for side in (shown.queries, shown.keys))
        image = heatmap(ax, weights, *labels, numbers=None, vmin=0, vmax=1, aspect="auto")
        ax.set_title(title, fontsize=10, parse_math=False)
        ax.tick_params(labelsize=min(9, 400 / max(rows, columns)))
        ax.tick_params(axis="x", rotation=90)
        figure.colorbar(image, label="weight")
        return Picture(figure, f"Attention weights of {title}: {rows} queries by {columns} keys.")

    def html(self) -> str:
        """A fragment that needs nothing from outside, and has no ids to clash with another's."""
        picture = self.picture()
        with warnings.catch_warnings():
            # Matplotlib's font lacks many scripts. The browser draws the real tokens.
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not")
            png = picture.png()
        still = "<p>Run this cell to choose a layer and a head, and to point at tokens.</p>"
        return embedded(__package__, "attention-explorer", self._data(), png, picture.alt, still)

    def _repr_html_(self) -> str:
        return self.html()

    def __repr__(self) -> str:
        return f"Attention explorer of {len(self.maps)} layer{'s' * (len(self.maps) != 1)}"

    def _layer_number(self) -> int:
        names = [each.name for each in self.maps]
        if isinstance(self.layer, int):
            _require_index("layer", self.layer, len(names))
            return self.layer % len(names)
        if self.layer not in names:
            raise ValueError(f"There is no layer {self.layer!r}. There are: {', '.join(names)}.")
        return names.index(self.layer)

    def _data(self) -> dict[str, Any]:
        # Layers mostly share their tokens, so each list is sent once.
        texts = list(dict.fromkeys(t for each in self.maps for t in (each.queries, each.keys)))
        layers = [
            [
                each.name,
                _percents(each.weights),
                _percents(each.weights.mean(dim=0)),
                texts.index(each.queries),
                texts.index(each.keys),
            ]
            for each in self.maps
        ]
        start = [self._layer_number(), self.head, self.query]
        return {"texts": texts, "layers": layers, "start": start}


def explore(
    weights: Tensor | Mapping[str, Tensor],
    queries: Sequence[object],
    keys: Sequence[object] | None = None,
    *,
    layer: int | str = 0,
    head: int | None = 0,
    query: int | None = None,
) -> Explorer:
    """Explore one layer's weights, (heads, queries, keys), or several layers' by name.

    queries and keys are the tokens. Give keys only for cross-attention.
    """
    layers = weights if isinstance(weights, Mapping) else {"attention": weights}
    keys = queries if keys is None else keys
    maps = tuple(labelled(name, each, queries, keys) for name, each in layers.items())
    return Explorer(maps, layer, head, query)


def _percents(weights: Tensor) -> list[Any]:
    return (weights.flatten(-2) * 100).round().int().tolist()


def _require_index(what: str, index: int | None, count: int) -> None:
    if index is not None and not -count <= index < count:
        raise ValueError(f"There is no {what} {index}: there are {count}, counted from 0.")
