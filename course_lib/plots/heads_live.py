"""Live figures for lesson 02."""

from collections.abc import Callable

import torch
from torch import Tensor

from course_lib import live
from course_lib.experiments.heads import Reader, encode, neighbours_found
from course_lib.explorer import record_attention
from course_lib.live import Drawing, LiveFigure, Scene
from course_lib.palette import QUERY, WEIGHT

TOKENS, FEATURES = "abcd", 6


def cut_into_heads(split_heads: Callable[[Tensor, int], Tensor]) -> LiveFigure:
    """Where each feature of each token goes, under a true split and under a bare reshape."""
    x = torch.arange(len(TOKENS) * FEATURES).float().reshape(1, len(TOKENS), FEATURES)

    def bare_reshape(x: Tensor, n_heads: int) -> Tensor:
        return x.reshape(1, n_heads, len(TOKENS), -1)

    def block(numbers: Tensor, title: str, wanted: int, point: str = "") -> Drawing:
        names = [
            [f"{TOKENS[n // FEATURES]}{n % FEATURES}" for n in line]
            for line in numbers.long().tolist()
        ]
        return live.matrix(
            numbers // FEATURES, title, QUERY, texts=names, limit=len(TOKENS), cell=(34, 24),
            rows=range(len(TOKENS)), lit_cells=(numbers == wanted).nonzero().tolist(), point=point,
        )  # fmt: skip

    def draw(cut: Callable[[Tensor, int], Tensor], n_heads: int, cell: tuple[int, int]) -> Scene:
        token, feature = cell
        wanted, heads = token * FEATURES + feature, cut(x, n_heads)[0]
        head, position, place = (heads == wanted).nonzero()[0].tolist()
        return live.scene(
            block(x[0], "four tokens, a to d", wanted, "cell"),
            live.row(*(block(each, f"head {i}", wanted) for i, each in enumerate(heads))),
            says=f"Feature {feature} of token {TOKENS[token]} goes to head {head}, position "
            f"{position}, place {place}."
            + f" It came from position {token}."
            * (position != token),
        )

    return live.live(
        draw,
        "A true split gives each head a slice of every token. A bare reshape mixes the tokens up.",
        cut=live.choice("cut by", {"split_heads": split_heads, "a bare reshape": bare_reshape}),
        n_heads=live.choice("heads", [1, 2, 3, 6], start=2),
        cell=live.point("a feature in the top block", len(TOKENS), FEATURES, start=(1, 4)),
    )


def who_reads_whom(readers: dict[str, Reader], words: list[str]) -> LiveFigure:
    """Each head's weights for one word, and the neighbours that the layer then reports."""
    x = encode(words)
    weights = {
        name: record_attention(reader.layer, x)["attention"][0] for name, reader in readers.items()
    }
    found = {name: neighbours_found(reader, words) for name, reader in readers.items()}

    def draw(layer: str, word: int) -> Scene:
        left, right = found[layer][word]
        heads = [
            live.chips(words, f"head {i} reads", shades=head[word], colour=WEIGHT,
                       under=[f"{weight:.2f}" for weight in head[word]])
            for i, head in enumerate(weights[layer])
        ]  # fmt: skip
        return live.scene(
            live.chips(words, "query", QUERY, lit=word, point="word"),
            *heads,
            says=f"With {layer}, “{words[word]}” reports “{left}” on its left and “{right}” on "
            "its right.",
        )

    return live.live(
        draw,
        "One head has one blend of the neighbours. Two heads have two, and recover both words.",
        layer=live.choice("layer", list(readers), start=list(readers)[-1]),
        word=live.point("a word in the top line", len(words), start=3),
    )
