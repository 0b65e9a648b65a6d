"""What each part opens to. Every function returns a Scene of real numbers from a trace."""

from typing import Any

import torch
from torch import Tensor

from course_lib import live
from course_lib.live import INK, Drawing, Scene, number
from course_lib.live.shapes import label
from course_lib.palette import GREY, OUTPUT
from course_lib.whole_model.inputs import Rows
from course_lib.whole_model.trace import StackTrace, Sublayer, Trace

GUESSES = 6
ROW_HEIGHT = 18


def vectors(
    values: Tensor,
    rows: Rows,
    title: str,
    colour: str = INK,
    features: int = 5,
    named: bool = False,
    **options: Any,
) -> Drawing:
    """The first features of each row, over the shape of the whole. `named` labels the rows."""
    shown = values[:, :features].numpy()
    largest = abs(shown).max()
    defaults: dict[str, Any] = {
        "cell": (32, ROW_HEIGHT),
        "signed": colour == INK,
        "style": "{:.0f}" if largest >= 99.5 else "{:.1f}" if largest >= 1 else "{:.2f}",
        "footer": f"{len(rows.groups)} × {values.shape[1]:,}",
    }
    blank = [[gap] for gap in rows.gaps]
    labels = rows.labels if named else None
    return live.matrix(shown, title, colour, rows=labels, blank=blank, **defaults | options)


def tokens(stack: StackTrace) -> Scene:
    words, ids = stack.rows.words, stack.rows.ids
    if not ids:
        says = (
            "Sound is cut into frames of 20 ms. Each row in this view is the first frame of a "
            "stretch, and a weight is the whole stretch's. The last stretch runs on to 30 s."
        )
        return live.scene(live.chips(words, colour=GREY), says=says)
    says = "The input is cut into tokens. All that the model sees of one is its id, written below."
    return live.scene(live.chips(words, colour=GREY, under=ids), says=says)


def embedding(stack: StackTrace) -> Scene:
    rows, width = stack.rows, stack.embedded.shape[1]
    if stack.looked_up is None:
        says = f"Two convolutions turn each frame into {width} numbers, and its position is added."
        return _line(
            vectors(stack.embedded, rows, "into block 0", features=12, named=True), says=says
        )
    order = (
        "Nothing is added here: positions enter later, by turning the queries and keys (RoPE)."
        if stack.looked_up.equal(stack.embedded)
        else "A vector for its position is added, so the same token differs from place to place."
    )
    return _line(
        vectors(stack.looked_up, rows, "row of the token table", features=7, named=True),
        "→",
        vectors(stack.embedded, rows, "into block 0", features=7),
        says=f"Each id picks a row of {width} learned numbers. {order}",
    )


def residual(step: Sublayer, rows: Rows, norm_first: bool) -> Scene:
    adding = live.row(
        vectors(step.before, rows, "the stream", named=True), "+",
        vectors(step.adds, rows, "the layer's output"), "=",
        vectors(step.total, rows, "their sum"), gap=8,
    )  # fmt: skip
    norming = live.row(
        vectors(step.norm_in, rows, "into the norm", named=True), "→",
        vectors(step.norm_out, rows, "to the layer" if norm_first else "the new stream"), gap=8,
    )  # fmt: skip
    was, added = (_size(each[rows.focus]) for each in (step.before, step.adds))
    order = "the layer reads a normed copy of the stream" if norm_first else "the sum is normed"
    return live.scene(
        *((norming, adding) if norm_first else (adding, norming)),
        live.signed_key(),
        says=f"{'Pre' if norm_first else 'Post'}-LN: {order}. For “{rows.labels[rows.focus]}”, "
        f"the layer adds a vector of length {added} to one of length {was}.",
    )


def feed_forward(step: Sublayer, rows: Rows) -> Scene:
    assert isinstance(step.inner, Tensor)
    wide = step.inner[rows.focus]
    return _line(
        vectors(step.reads, rows, "input", features=4, named=True), "→",
        vectors(step.inner, rows, "widened and activated", features=24, cell=(10, ROW_HEIGHT)), "→",
        vectors(step.adds, rows, "narrowed again", features=4),
        says=f"Each token goes through alone. For “{rows.labels[rows.focus]}”, "
        f"{int((wide > 0).sum()):,} of the {len(wide):,} wide features are above zero.",
    )  # fmt: skip


def memory(stack: StackTrace) -> Scene:
    return _line(
        vectors(stack.output, stack.rows, "the encoder's output", features=12, named=True),
        says="The encoder runs once. Every cross-attention takes its keys and values from this.",
    )


def logits(trace: Trace) -> Scene:
    last, vocab = trace.stacks[-1], trace.logits.shape[1]
    best = trace.logits[last.rows.focus].topk(min(GUESSES, vocab)).indices
    names = [label(trace.reading.word(token), 10) for token in best.tolist()]
    shown = trace.logits[:, best]
    scores = vectors(
        shown - shown.amin(dim=1, keepdim=True), last.rows, "logits", OUTPUT, GUESSES,
        texts=[[number(logit, "{:.1f}") for logit in line] for line in shown.tolist()],
        columns=names, cell=(52, ROW_HEIGHT), lit_rows=last.rows.focus,
        footer=f"{len(last.rows.groups)} × {vocab:,}",
    )  # fmt: skip
    final = vectors(last.output, last.rows, "the stack's output", named=True)
    return live.scene(
        live.row(final, "→", scores, gap=8, align="bottom"),
        live.signed_key(),
        says=f"Every position scores all {vocab:,} tokens. These are the {len(best)} that score "
        "highest in the outlined row. Only the differences within a row matter.",
    )


def guesses(trace: Trace, count: int, width: float) -> tuple[Drawing, str, float]:
    """Bars of the likeliest tokens, and the first of them with its probability."""
    chances = trace.logits[trace.stacks[-1].rows.focus].softmax(dim=0)
    top = chances.topk(min(count, len(chances)))
    words = [label(trace.reading.word(token), 10) for token in top.indices.tolist()]
    title = "next token" if trace.reading.writes else "the blank"
    drawn = live.bars(top.values, words, title, OUTPUT, style="{:.1%}", lit=0, width=width)
    return drawn, words[0], float(top.values[0])


def choice(trace: Trace) -> Scene:
    bars, word, chance = guesses(trace, 10, 300)
    rows, writes = trace.stacks[-1].rows, trace.reading.writes
    place = len(rows.words) if writes else rows.positions[rows.focus]
    words = [*rows.words[:place], word, *rows.words[place + 1 :]]
    colours = [OUTPUT if i == place else GREY for i in range(len(words))]
    then = " It joins the input, and the model runs again." * writes
    return live.scene(
        bars,
        live.chips(words, colour=colours, lit=place),
        says=f"The softmax turns one row of logits into probabilities. The likeliest token is "
        f"“{word}”, at {number(chance, '{:.1%}')}.{then}",
    )


def _line(*marks: Drawing | str, says: str) -> Scene:
    return live.scene(live.row(*marks, gap=8), live.signed_key(), says=says)


def _size(vector: Tensor) -> str:
    return number(float(torch.linalg.vector_norm(vector)), "{:.1f}")
