"""Figures for lesson 15."""

import torch
from torch import Tensor

from course_lib import live
from course_lib.experiments.looking_inside import KnockOuts, Lens, Patching, by_half
from course_lib.live import LiveFigure, Scene, number
from course_lib.live.shapes import label
from course_lib.palette import BLUE, GREY, KEY, ORANGE, OUTPUT, QUERY, RED, VALUE, WEIGHT
from course_lib.plots.canvas import Picture, arrow, box, panels

LENS_COLUMNS = 10


def stream_sizes(names: list[str], streams: list[Tensor]) -> LiveFigure:
    """The last token's first features at each depth, and what the block there added."""
    vectors = torch.stack([stream[0, -1] for stream in streams]).cpu()
    shown = vectors[:, :32]

    def draw(depth: int) -> Scene:
        says = f"After the embedding, the vector has length {vectors[0].norm():.0f}."
        if depth:
            kept = torch.cosine_similarity(vectors[depth], vectors[depth - 1], dim=0)
            says = (
                f"After {names[depth]} it has length {vectors[depth].norm():.0f}. Its cosine with "
                f"the row above is {kept:.2f}, where 1 is the same direction."
            )
        grid = live.matrix(
            shown, "the last token's stream: the first 32 features", OUTPUT, rows=names,
            signed=True, limit=float(shown.abs().quantile(0.95)), cell=(14, 20), lit_rows=depth,
            point="depth",
        )  # fmt: skip
        return live.scene(grid, live.signed_key(), says=says)

    return live.live(
        draw,
        "One token's vector at each depth. The middle blocks each keep most of what was there.",
        depth=live.point("a row", len(names), start=min(3, len(names) - 1)),
    )


def lens(found: Lens) -> LiveFigure:
    """The likeliest next token at each depth and position, and the runners-up of any one."""
    count = min(LENS_COLUMNS, len(found.tokens))
    tokens, probabilities = found.tokens[-count:], found.probabilities[:, -count:]
    guesses = [depth[-count:] for depth in found.guesses]
    texts = [[label(five[0], 7) for five in depth] for depth in guesses]

    def draw(cell: tuple[int, int]) -> Scene:
        depth, position = cell
        five = guesses[depth][position]
        grid = live.matrix(
            probabilities[..., 0], "the likeliest token after each one", OUTPUT, limit=1,
            rows=found.depths, columns=[label(each, 8) for each in tokens], texts=texts,
            cell=(55, 24), lit_cells=[cell], point="cell",
        )  # fmt: skip
        bars = live.bars(probabilities[cell], five, "probability", OUTPUT, label_width=100)
        return live.scene(
            grid,
            bars,
            says=f"Stopped after {found.depths[depth]}, the model would follow "
            f"“{label(tokens[position])}” with “{label(five[0])}”.",
        )

    return live.live(
        draw,
        "The logit lens. Depth runs downward, so the bottom row is the model's real prediction. "
        "A stronger colour is a higher probability.",
        cell=live.point("a cell", len(found.depths), count, (len(found.depths) - 1, count - 1)),
    )


def repeated_losses(losses: Tensor) -> Picture:
    figure, (ax,) = panels(size=(7.5, 2.8))
    ax.plot(range(1, len(losses) + 1), losses)
    ax.axvline((len(losses) + 1) / 2, color=GREY, linestyle="--", label="the repeat begins")
    ax.set(xlabel="position of the token", ylabel="loss", ylim=(0, None))
    ax.legend(frameon=False)
    return Picture(figure, "The loss on random tokens collapses as soon as they start to repeat.")


def induction() -> Picture:
    figure, (ax,) = panels(size=(7.5, 2.3))
    words = ["Mrs", "Quill", "sat", "down", "and", "Mrs", "?"]
    colours = [KEY, VALUE, GREY, GREY, GREY, QUERY, OUTPUT]
    for place, (word, colour) in enumerate(zip(words, colours, strict=True)):
        box(ax, (place, 0), word, colour, (0.8, 0.5))
    arrow(ax, (5, 0.27), (1.1, 0.27), WEIGHT, connectionstyle="arc3,rad=0.22")
    ax.text(3, 1.2, "find the token that came after my own, and read it", ha="center")
    arrow(ax, (1, -0.27), (5.9, -0.27), VALUE, connectionstyle="arc3,rad=0.15")
    ax.text(3.5, -1.1, "predict that it comes again", ha="center")
    ax.set(xlim=(-0.6, 6.6), ylim=(-1.3, 1.5))
    ax.axis("off")
    return Picture(figure, "Induction: the second “Mrs” attends to “Quill”, and predicts it.")


def heads(scores: Tensor, weights: Tensor) -> LiveFigure:
    """Every head's score, and its map. weights: (blocks, batch, heads, seq, seq) on short rows."""
    maps, period = weights[:, 0].cpu(), weights.shape[-1] // 2
    letters = [chr(ord("A") + i) for i in range(period)] * 2
    future = torch.ones(2 * period, 2 * period, dtype=torch.bool, device="cpu").triu(1)
    blocks = [f"block {block}" for block in range(len(scores))]

    percents = [[f"{100 * score:.0f}" for score in row] for row in scores.tolist()]

    def draw(head: tuple[int, int]) -> Scene:
        grid = live.matrix(
            scores, "induction score of each head, in percent", OUTPUT, limit=1, rows=blocks,
            columns=range(scores.shape[1]), texts=percents, cell=(21, 24), lit_cells=[head],
            point="head",
        )  # fmt: skip
        pattern = live.matrix(
            maps[head], "its weights on a short row", WEIGHT, limit=1, rows=letters,
            columns=letters, cell=12, blank=future, footer="a row is a query, a column a key",
        )  # fmt: skip
        return live.scene(
            live.row(grid, pattern, align="top"),
            says=f"Head {head[1]} of block {head[0]} scores {scores[head]:.0%}.",
        )

    best = divmod(int(scores.argmax()), scores.shape[1])
    return live.live(
        draw,
        "A few heads in the later blocks score highly. Their maps have a stripe: in the repeat, "
        "B reads the first C, C reads the first D, and so on.",
        head=live.point("a head", len(scores), scores.shape[1], best),
    )


def knock_outs(found: KnockOuts) -> LiveFigure:
    top = 1.1 * max(float(each.max()) for both in found.losses.values() for each in both)

    def draw(count: int) -> Scene:
        best, others = found.losses[count]
        places = range(1, len(best) + 1)
        curves = live.plane(
            live.line(places, others, colour=BLUE, dashed=True),
            live.line(places, best, colour=RED),
            x=(0, len(best) + 1), y=(0, top), size=(455, 190), xlabel="position of the token",
            ylabel="loss",
        )  # fmt: skip
        key = live.row(
            live.note("without the best scorers (solid)", RED),
            live.note("without low scorers (dashed)", BLUE),
        )
        says = f"With every head in place, the loss on the repeat is {by_half(best)[1]:.1f}."
        if count:
            says = (
                f"Without the best {count}, the loss on the repeat is {by_half(best)[1]:.1f}. "
                f"Without {count} of the low scorers it is {by_half(others)[1]:.1f}."
            )
        return live.scene(key, curves, says=says)

    return live.live(
        draw,
        "Removing induction heads raises the loss on the repeat. Removing as many other heads "
        "from the same blocks hardly does.",
        count=live.slider("heads knocked out", list(found.losses), start=max(found.losses)),
    )


def two_runs() -> Picture:
    figure, (ax,) = panels(size=(7.5, 2.9))
    runs = [(0, "France", "clean run", BLUE), (4.4, "Spain", "corrupted run", ORANGE)]
    for left, country, name, colour in runs:
        ax.text(left + 1, 3.75, name, ha="center", weight="bold")
        for column, word in enumerate([country, "…", "fluent"]):
            x = left + column
            ax.text(x, 3.25, word, ha="center")
            for y in (2.7, 1.7, 0.7):
                is_patched = column == 0 and y == 1.7
                box(ax, (x, y), "", BLUE if is_patched else colour, (0.7, 0.45))
                if y > 1:
                    arrow(ax, (x, y - 0.25), (x, y - 0.75))
        arrow(ax, (left + 2, 0.45), (left + 2, 0.05))
    ax.text(2, -0.3, "French", ha="center")
    ax.text(6.4, -0.3, "French or Spanish?", ha="center")
    arrow(ax, (0.3, 1.45), (4.1, 1.45), BLUE, connectionstyle="arc3,rad=0.1", lw=2)
    ax.text(3.25, 1.55, "copy one\nvector", ha="center", color=BLUE)
    for y, name in zip((2.7, 1.7, 0.7), ("block 0", "block 1", "block 2"), strict=True):
        ax.text(-0.55, y, name, ha="right", va="center", color=GREY)
    ax.set(xlim=(-1.5, 7.5), ylim=(-0.5, 4.1))
    ax.axis("off")
    return Picture(figure, "Patching copies one vector from the clean run into the corrupted one.")


def patching(found: Patching) -> LiveFigure:
    """The recovery at each depth and position."""
    width = min(44, 540 // len(found.tokens))
    right, wrong = found.answers

    def draw(kind: str, cell: tuple[int, int]) -> Scene:
        grid = found.recovery[kind]
        matrix = live.matrix(
            grid.nan_to_num(), "recovery: 0 is the corrupted run, and 1 the clean one", OUTPUT,
            rows=found.depths, columns=found.tokens, signed=True, limit=1, blank=grid.isnan(),
            cell=(width, 24), lit_cells=[cell], point="cell",
        )  # fmt: skip
        says = "There is nothing to patch here."
        if not grid[cell].isnan():
            high, low = found.differences
            share = float(grid[cell])
            says = (
                f"Patching {kind} at {found.depths[cell[0]]}, on "
                f"“{label(found.tokens[cell[1]])}”, takes “{right}” minus “{wrong}” from "
                f"{number(low, '{:.1f}')} to {number(low + share * (high - low), '{:.1f}')}. "
                f"The clean run has {number(high, '{:.1f}')}."
            )
        return live.scene(matrix, says=says)

    shape = len(found.depths), len(found.tokens)
    return live.live(
        draw,
        "Each cell is one experiment, in which one vector comes from the clean run. A strong "
        "colour means that this vector alone brings the clean answer back.",
        kind=live.choice("patch", list(found.recovery)),
        cell=live.point("a cell", *shape, start=(shape[0] - 2, shape[1] - 1)),
    )
