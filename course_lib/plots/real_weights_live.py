"""Lesson 10's live figures."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor

from course_lib import live
from course_lib.experiments.real_weights import ids_of, looks_of, pieces_of, pronoun_swing
from course_lib.live.figure import LiveFigure, Scene
from course_lib.live.shapes import label
from course_lib.palette import GREY, OUTPUT, QUERY, WEIGHT

MOST_TOKENS = 40


def left_padding(positions_and_mask: Callable[[Tensor], tuple[Tensor, Tensor]]) -> LiveFigure:
    """Positions and mask, as a prompt gets shorter and its padding longer."""
    words = ["She", "had", "a", "hot", "cup", "of"]

    def draw(pads: int) -> Scene:
        tokens = ["pad"] * pads + words[pads:]
        positions, mask = positions_and_mask(torch.arange(len(words))[None] >= pads)
        colours = [GREY] * pads + [QUERY] * (len(words) - pads)
        ticks = [["✓"] * len(words)] * len(words)
        look: dict[str, Any] = {"rows": tokens, "columns": tokens, "texts": ticks, "limit": 2}
        return live.scene(
            live.chips(tokens, "tokens and positions", colours, under=positions[0].tolist()),
            live.matrix(mask[0, 0], "which keys each query may see", blank=~mask[0, 0], **look),
            says=f"“{words[pads]}” stands in column {pads}, and has position 0.",
        )

    alt = "The triangle starts at the first real token, and each padding row allows only itself."
    return live.live(draw, alt, pads=live.slider("padding tokens", range(len(words)), start=2))


@torch.no_grad()
def guesses(model: Any, tokenizer: Tokenizer, text: str) -> LiveFigure:
    """A causal model's likeliest next tokens after each token of a text, or each of its last."""
    ids = ids_of(tokenizer, text, model)
    best = model(ids)[0, -MOST_TOKENS:].softmax(dim=-1).topk(6)
    tokens = pieces_of(tokenizer, ids[0, -MOST_TOKENS:])
    title = (
        "" if ids.shape[1] == len(tokens) else f"the last {len(tokens)} of {ids.shape[1]} tokens"
    )

    def draw(at: int) -> Scene:
        names = pieces_of(tokenizer, best.indices[at])
        colours = [QUERY if i <= at else GREY for i in range(len(tokens))]
        return live.scene(
            live.chips(tokens, title, colours, lit=at, point="at"),
            live.bars(
                best.values[at], names, "what comes next", OUTPUT, width=260, label_width=110
            ),
            says=f"The best guess is “{label(names[0])}”, at {best.values[at, 0]:.0%}.",
        )

    alt = "One pass gives a guess at the next token after every token of the text."
    return live.live(draw, alt, at=live.point("a token", len(tokens), start=len(tokens) - 1))


def pronoun_heads(
    model: Any, tokenizer: Tokenizer, sentences: Sequence[str], nouns: Sequence[str]
) -> LiveFigure:
    """Every head's swing, and where the chosen head's "it" looks in each sentence."""
    swing = pronoun_swing(model, tokenizer, sentences, nouns)
    looks = [looks_of(model, tokenizer, sentence, "it") for sentence in sentences]
    layers, heads = swing.shape

    def draw(cell: tuple[int, int]) -> Scene:
        lines = [
            live.chips(
                tokens[:MOST_TOKENS],
                f"what “it” reads in sentence {number}",
                WEIGHT,
                shades=weights[cell][:MOST_TOKENS],
                under=[
                    f"{w:.2f}" if w >= 0.02 else "" for w in weights[cell][:MOST_TOKENS].tolist()
                ],
            )
            for number, (tokens, weights) in enumerate(looks, start=1)
        ]
        grid = live.matrix(
            swing,
            "swing towards the right noun, by head",
            rows=[f"layer {n}" for n in range(layers)],
            columns=range(heads),
            signed=True,
            cell=(38, 24),
            lit_cells=[cell],
            point="cell",
        )
        says = f"Layer {cell[0]}, head {cell[1]}: the weights from “it” in each sentence."
        return live.scene(grid, *lines, says=says)

    best = divmod(int(swing.argmax()), heads)
    alt = f"Most heads barely swing. The largest swing is in layer {best[0]}, head {best[1]}."
    return live.live(draw, alt, cell=live.point("a head", layers, heads, start=best))
