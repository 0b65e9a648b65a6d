"""Live figures for lesson 01."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from course_lib import live
from course_lib.dot_product import attention_loops
from course_lib.errors import InputError
from course_lib.experiments.attention import PROJECTIONS, Attention, embed, toy_words
from course_lib.live import Drawing, LiveFigure, Scene, number
from course_lib.palette import GREY, KEY, OUTPUT, QUERY, VALUE, WEIGHT

# Where a word's name stands clear of the arrows that end beside it.
_CLEAR: dict[str, dict[str, Any]] = {
    "river": {"below": True},
    "flooded": {"below": True, "left": True},
    "lent": {"below": True, "left": True},
}


def two_banks(
    attend: Callable[..., Tensor] = attention_loops,
    projections: Sequence[Tensor] = PROJECTIONS,
    sentences: Sequence[str] = ("river bank flooded", "the bank lent cash"),
) -> LiveFigure:
    """Where self-attention moves each toy word of each sentence, and what that word read."""
    typed = [toy_words(each) for each in ([sentences] if isinstance(sentences, str) else sentences)]
    if not typed:
        raise InputError('Give at least one sentence, such as "the river bank".')

    def draw(words: list[str], word: int) -> Scene:
        x, word = embed(words), min(word, len(words) - 1)
        q, k, v = (x @ projection for projection in projections)
        output = attend(q, k, v)[word, :2]
        weights = attend(q, k, torch.eye(len(words)))[word]  # these values give the weights back
        others = {name: x[i, :2] for i, name in enumerate(words) if name != words[word]}
        meanings = live.plane(
            *(live.dot(at, name, GREY, **_CLEAR.get(name, {})) for name, at in others.items()),
            live.dot(x[word, :2], words[word], QUERY, **_CLEAR.get(words[word], {})),
            live.arrow(output, "", OUTPUT, start=x[word, :2], width=3),
            x=(-0.15, 1.3), y=(-0.15, 1.15), xlabel="about water", ylabel="about money",
            size=(250, 224),
        )  # fmt: skip
        reading = live.column(
            live.chips(words, "sentence", QUERY, lit=word, point="word", width=270),
            live.bars(weights, words, "weights", WEIGHT, label_width=48),
        )
        before, after = (", ".join(map(number, at.tolist())) for at in (x[word, :2], output))
        return live.scene(
            live.row(meanings, reading, align="top"),
            says=f"“{words[word]}” goes in as ({before}) and comes out as ({after}).",
        )

    start = typed[0].index("bank") if "bank" in typed[0] else 0
    return live.live(
        draw,
        "Attention moves a word towards the words that it reads. The same bank moves towards "
        "water in one sentence and towards money in another.",
        words=live.choice("sentence", {" ".join(words): words for words in typed}),
        word=live.point("a word of the sentence", max(map(len, typed)), start=start),
    )


def sharpen_a_softmax(softmax: Callable[[Tensor], Tensor]) -> LiveFigure:
    """Four scores, multiplied and shifted, and their weights."""
    base, names = torch.tensor([1.0, 0.0, 2.0, 1.5]), [f"key {j}" for j in range(4)]

    def draw(factor: float, shift: float) -> Scene:
        scores = base * factor + shift
        weights = softmax(scores)
        return live.scene(
            live.row(
                live.bars(scores, names, "scores", KEY, span=(-4, 18), style="{:.1f}"),
                live.bars(weights, names, "weights", WEIGHT),
            ),
            says=f"The largest weight is {weights.max():.0%}.",
        )

    return live.live(
        draw,
        "Adding to the scores changes no weight. Multiplying goes from even weights to one winner.",
        factor=live.slider("multiply by", [0, 0.1, 0.3, 0.5, 1, 2, 3, 5, 7], start=1),
        shift=live.slider("then add", [-4, -2, 0, 2, 4], start=0),
    )


def drag_a_query(attention: Attention) -> LiveFigure:
    keys = torch.tensor([[2.0, 0.0], [-1.0, 1.7], [-1.0, -1.7]])
    values = torch.tensor([[1.0, 2.0], [0.0, 1.0], [3.0, 0.0]])
    names, span = ["key 0", "key 1", "key 2"], (-2.5, 2.5)

    def draw(query: tuple[float, float]) -> Scene:
        (output,), (weights,) = attention(torch.tensor([query]), keys, values)
        asking = live.plane(
            *(live.arrow(key, name, KEY) for key, name in zip(keys, names, strict=True)),
            live.arrow(query, colour=QUERY, width=3),
            live.dot(query, "query", QUERY, radius=0, handle=True, left=-1.5 < query[0] < 0),
            x=span, y=span, size=(190, 190), title="Compare with the keys", drag="query",
        )  # fmt: skip
        shares = live.column(
            live.bars(keys @ torch.tensor(query), names, "scores", KEY, span=(-7, 7), width=70,
                      style="{:.1f}"),
            live.bars(weights, names, "weights", WEIGHT, width=70),
        )  # fmt: skip
        pulls = [
            live.line([x, output[0]], [y, output[1]], "", WEIGHT, width=0.5 + 7 * weight)
            for (x, y), weight in zip(values.tolist(), weights.tolist(), strict=True)
        ]
        blending = live.plane(
            live.area(values, VALUE),
            *pulls,
            *(live.dot(values[j], f"value {j}", VALUE, radius=6, below=j == 1) for j in range(3)),
            live.dot(output, "output", OUTPUT, radius=6, below=True),
            x=(-0.3, 4.2), y=(-0.5, 2.5), size=(190, 190), title="Blend the values",
        )  # fmt: skip
        terms = " + ".join(f"{weight:.2f} × value {j}" for j, weight in enumerate(weights))
        where = ", ".join(map(number, output.tolist()))
        return live.scene(
            live.row(asking, shares, blending, gap=10), says=f"output = {terms} = ({where})"
        )

    return live.live(
        draw,
        "Turn the query towards a key, and that key's value pulls the output. A longer query "
        "chooses more sharply. The output never leaves the triangle of the values.",
        query=live.drag("the query", span, span, start=(1, 0.75)),
    )


def three_products(attention: Attention) -> LiveFigure:
    """Each of attention's products, with the row and the column behind any cell of its result."""
    words, features = ["the", "river", "bank", "rose"], ["0", "1", "2"]
    x = torch.tensor([[0.0, 1, 0], [2, 0, 1], [1, 1, 2], [1, 0, 0]])
    w_q = torch.tensor([[0.0, 1, 0], [1, 0, 0], [1, 0, -1]])
    q, k, v = x @ w_q, x * torch.tensor([1, -1, 0]) + x.roll(1, dims=1), x.flip(-1)
    output, weights = attention(q, k, v)

    def block(values: Tensor, title: str, colour: str, **options: Any) -> Drawing:
        rows, columns = (words if side == len(words) else features for side in values.shape)
        style = "{:g}" if values.equal(values.round()) else "{:.2f}"
        title += " ({} × {})".format(*values.shape)
        texts = [[number(value, style) for value in row] for row in values.tolist()]
        # One colour cannot show a sign, so a negative number is left as pale as a zero.
        return live.matrix(
            values.clamp(min=0), title, colour, rows=rows, columns=columns, texts=texts,
            cell=(36, 22), **options,
        )  # fmt: skip

    products = {
        "1. project": [(x, "tokens X", GREY), (w_q, "projection", QUERY), (q, "queries Q", QUERY)],
        "2. score": [(q, "queries Q", QUERY), (k.T, "keys Kᵀ", KEY), (q @ k.T, "scores", WEIGHT)],
        "3. blend": [
            (weights, "weights", WEIGHT),
            (v, "values V", VALUE),
            (output, "output", OUTPUT),
        ],
    }
    remarks = [
        "Two more projections give the keys and the values.",
        "Scaling and the softmax then turn each row into weights.",
        "Each token's output is its weighted average of the values.",
    ]

    def draw(cell: tuple[int, int]) -> Scene:
        pointed, i = divmod(cell[0], len(words))
        lines, says = [], ""
        for n, (name, (left, right, result)) in enumerate(products.items()):
            j, lit = min(cell[1], result[0].shape[1] - 1), n == pointed
            blocks = live.row(
                block(*left, lit_rows=[i] * lit), "×", block(*right, lit_columns=[j] * lit), "=",
                block(*result, lit_cells=[(i, j)] * lit, point="cell", point_from=n * len(words)),
                gap=12,
            )  # fmt: skip
            if lit:
                pairs = zip(left[0][i], right[0][:, j], strict=True)
                terms = " + ".join(f"{_short(a)} × {_short(b)}" for a, b in pairs)
                column = f"“{words[j]}”" if result[0].shape[1] == len(words) else j
                total = _short(result[0][i, j], "")
                says = f"Row “{words[i]}” times column {column}: {terms} = {total}"
            heading = live.row(live.note(name, bold=True), live.note(remarks[n]))
            lines.append(live.column(heading, blocks, gap=6))
        return live.scene(*lines, says=says)

    return live.live(
        draw,
        "Attention is three matrix products. In each, a cell of the result is one row of the left "
        "matrix times one column of the right.",
        cell=live.point("a cell of any result", 3 * len(words), len(words), start=(6, 1)),
    )


def _short(value: Tensor, brackets: str = "()") -> str:
    """A number with no needless digits, in brackets if it is negative."""
    text = number(round(value.item(), 2), "{:g}")
    return text.join(brackets) if brackets and text.startswith("−") else text
