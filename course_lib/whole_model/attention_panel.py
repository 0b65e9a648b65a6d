"""An attention layer opened up: all its heads, and one head's three matrix products."""

from typing import Any

from torch import Tensor

from course_lib import live
from course_lib.live import INK, Drawing, Scene, number
from course_lib.live.shapes import FAINT, Box, Cells, Group, Shape, Text, Zone
from course_lib.palette import KEY, OUTPUT, QUERY, VALUE, WEIGHT
from course_lib.whole_model.inputs import Rows
from course_lib.whole_model.outline import WIDTH
from course_lib.whole_model.panels import ROW_HEIGHT, vectors
from course_lib.whole_model.trace import Heads, Sublayer

FEATURES = 4
SMALL = (11, ROW_HEIGHT)  # for a matrix whose numbers stand in the line above


def attention(step: Sublayer, rows: Rows, keys: Rows, masked: bool) -> list[Scene]:
    """A scene for each head."""
    heads = step.inner
    assert isinstance(heads, Heads)
    count, _, d_head = heads.q.shape
    overview, pitch = _thumbnails(heads.weights)
    read = vectors(step.reads, rows, "input", features=FEATURES, named=True, cell=SMALL)
    gaps = [[a or b for b in keys.gaps] for a in rows.gaps]
    cross = rows is not keys
    origins = (
        "Queries come from the input, and keys and values from the memory."
        if cross
        else "Three learned matrices turn the input into queries, keys and values."
    )
    makes = "The mask and the softmax make" if masked else "The softmax makes"
    headings = [
        _heading("1. project", origins),
        _heading(
            "2. score", f"Every query meets every key, and the result is divided by √{d_head}."
        ),
        _heading("3. blend", f"{makes} weights of the scores, which average the values."),
    ]
    grouped = f" Each head of keys and values serves {count // heads.kv_heads} heads of queries."

    def one(head: int) -> Scene:
        q, k, v, weights = heads.q[head], heads.k[head], heads.v[head], heads.weights[head]
        square: dict[str, Any] = {
            "columns": keys.labels,
            "cell": (32, ROW_HEIGHT),
            "footer": f"{len(rows.groups)} × {len(keys.groups)}",
            "lit_rows": rows.focus,
        }
        project = (
            read, "→", vectors(q, rows, "queries Q", QUERY, FEATURES),
            vectors(k, keys, "keys K", KEY, FEATURES, named=cross),
            vectors(v, keys, "values V", VALUE, FEATURES),
        )  # fmt: skip
        turned = live.matrix(
            k[:, :FEATURES].T, "Kᵀ", KEY, cell=SMALL[0], blank=keys.gaps, style="{:.1f}",
            footer=f"{d_head} × {len(keys.groups)}",
        )  # fmt: skip
        scores = heads.scores[head]
        style = "{:.0f}" if scores.abs().max() >= 99.5 else "{:.1f}"
        score = (
            vectors(q, rows, "Q", QUERY, FEATURES, True, cell=SMALL), "×", turned, "=",
            live.matrix(scores, "scores", signed=True, style=style, blank=gaps, **square),
        )  # fmt: skip
        shut = [
            [gap or (masked and w == 0) for w in line]
            for gap, line in zip(rows.gaps, weights.tolist(), strict=True)
        ]
        blend = (
            live.matrix(weights, "weights", rows=rows.labels, limit=1, blank=shut, **square), "×",
            vectors(v, keys, "V", VALUE, FEATURES, cell=SMALL), "=",
            vectors(heads.output[head], rows, "output", OUTPUT, FEATURES),
        )  # fmt: skip
        ring = Box(head * pitch - 2, -2, pitch - 4, pitch - 4, WEIGHT, 0, 2.5, 4)
        products: list[tuple[Drawing | str, ...]] = [project, score, blend]
        lines = [
            live.column(heading, live.row(*marks, gap=7, align="bottom"), gap=6)
            for heading, marks in zip(headings, products, strict=True)
        ]
        shares = _shares(weights[rows.focus], keys)
        return live.scene(
            Drawing(overview.width, overview.height, (overview.at(0, 0), ring)),
            *lines,
            says=f"In head {head}, “{rows.labels[rows.focus]}” reads {shares}."
            + grouped * (heads.kv_heads < count),
        )

    return [one(head) for head in range(count)]


def _shares(weights: Tensor, keys: Rows) -> str:
    """The keys that get most of one query's weight, in words."""
    top = weights.topk(min(3, len(weights)))
    names = ["the tokens left out" if keys.gaps[j] else f"“{keys.labels[j]}”" for j in top.indices]
    shares = zip(names, (number(weight, "{:.0%}") for weight in top.values.tolist()), strict=True)
    return ", ".join(f"{name} {share}" for name, share in shares if share != "0%")


def _heading(title: str, words: str) -> Drawing:
    return live.row(live.note(title, bold=True), live.note(words), gap=10)


def _thumbnails(weights: Tensor) -> tuple[Drawing, float]:
    """Each head's weights as a small square to click on, and the distance from one to the next."""
    count, queries, keys = weights.shape
    pitch = min(53, WIDTH // count)
    side, shapes = pitch - 8, list[Shape]()
    # The root lets small weights show, and ten levels are all that the eye can tell apart.
    shades = (weights.nan_to_num().clamp(0, 1).sqrt() * 10).round().int().flatten(1) * 10
    for head, shade in enumerate(shades.tolist()):
        cells = Cells(side / keys, side / queries, keys, tuple(shade), (WEIGHT, WEIGHT), (), 0)
        name = Text(
            side / 2, side + 11, f"head {head}" if pitch > 44 else str(head), INK, 10, opacity=FAINT
        )
        shapes.append(
            Group(head * pitch, 0, (cells, name, Zone(0, 0, side, side + 16, "head", first=head)))
        )
    return Drawing(pitch * count, side + 18, tuple(shapes)), pitch
