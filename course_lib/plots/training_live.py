"""Lesson 08's live figures."""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from course_lib import live
from course_lib.live.figure import LiveFigure, Scene
from course_lib.palette import BLUE, GREY, ORANGE, OUTPUT
from course_lib.training import edit_distance


def schedule(learning_rate: Callable[[int, int, int, float], float]) -> LiveFigure:
    """The course's schedule beside that of the 2017 paper, for any warm-up and length."""
    peak = 1.0

    def draw(warmup: int, total: int) -> Scene:
        steps = sorted({*range(0, total, 20), warmup - 1, total - 1})
        rates = [learning_rate(step, total, warmup, peak) for step in steps]
        paper = [peak * min((n + 1) / warmup, math.sqrt(warmup / (n + 1))) for n in steps]
        return live.scene(
            live.plane(
                live.line(steps, paper, "2017", ORANGE, dashed=True),
                live.line(steps, rates, "yours", BLUE),
                x=(0, 1100),
                y=(0, 1.05),
                xlabel="step",
                ylabel="share of the peak rate",
                size=(460, 180),
            ),
            says=f"At the last step your rate is {rates[-1]:.1%} of its peak, "
            f"and the 2017 paper's is {paper[-1]:.0%}.",
        )

    return live.live(
        draw,
        "Both schedules climb to a peak. Yours then falls in a straight line towards zero.",
        warmup=live.slider("warm-up steps", [1, 30, 100, 200, 400], start=100),
        total=live.slider("steps in all", [400, 600, 800, 1000], start=1000),
    )


def clipping(clip_gradients: Callable[[list[Tensor], float], float]) -> LiveFigure:
    """The gradient of a model with two parameters, before and after clipping at 1."""
    span = (-3, 3)
    angles = torch.linspace(0, 2 * math.pi, 49)
    ceiling = live.area(torch.stack([angles.cos(), angles.sin()], dim=1), GREY, 0.2)

    def draw(gradient: tuple[float, float]) -> Scene:
        parameters: list[Tensor] = [nn.Parameter(torch.zeros(1)) for _ in gradient]
        for parameter, value in zip(parameters, gradient, strict=True):
            parameter.grad = torch.tensor([float(value)])
        norm = float(clip_gradients(parameters, 1.0))
        after = torch.cat([p.grad for p in parameters if p.grad is not None])
        return live.scene(
            live.row(live.note("before (dashed)", BLUE), live.note("after (solid)", OUTPUT)),
            live.plane(
                ceiling,
                live.arrow(gradient, "", BLUE, dashed=True),
                live.arrow(after, "", OUTPUT, width=3),
                live.dot(gradient, "", BLUE, handle=True),
                x=span,
                y=span,
                xlabel="first parameter's gradient",
                ylabel="second parameter's gradient",
                size=(280, 280),
                drag="gradient",
            ),
            says=f"The norm is {norm:.2f}, so "
            + (f"both numbers are divided by {norm:.2f}." if norm > 1 else "nothing changes."),
        )

    alt = "A gradient outside the grey circle is pulled back to its edge, in the same direction."
    return live.live(draw, alt, gradient=live.drag("the gradient", span, span, (2, 1.5), points=13))


def smoothing(loss: Callable[[Tensor, Tensor, int, float], Tensor], vocab: int = 42) -> LiveFigure:
    """The loss as the right token's logit pulls ahead of all the others."""
    leads, target = torch.linspace(2, 14, 49), torch.tensor([[1]])
    is_target = torch.arange(vocab).view(1, 1, -1) == 1

    def draw(share: float) -> Scene:
        losses = torch.tensor([float(loss(is_target * lead, target, 0, share)) for lead in leads])
        best = leads[losses.argmin()]
        chance = (is_target * best).softmax(dim=-1).max()
        lowest = f"The loss is lowest at a lead of {best:.1f}, a probability of about {chance:.0%}."
        return live.scene(
            live.plane(
                live.line(leads, losses),
                live.dot((best, losses.min()), "lowest" if share else "", OUTPUT),
                x=(2, 14),
                y=(0, 4.2),
                xlabel=f"lead of the right logit over the other {vocab - 1}",
                ylabel="loss",
                size=(420, 180),
            ),
            says=lowest if share else "With no smoothing, a larger lead is always better.",
        )

    alt = "With smoothing the loss has a lowest point, and more smoothing moves it to the left."
    shares = live.slider("smoothing", [0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3], start=0.1)
    return live.live(draw, alt, share=shares)


def newton_schulz(gradient: Tensor, orthogonalize: Callable[[Tensor, int], Tensor]) -> LiveFigure:
    """A gradient's singular values, a step at a time."""
    values = [torch.linalg.svdvals(orthogonalize(gradient.clone(), steps)) for steps in range(9)]
    places = list(range(len(values[0])))

    def draw(steps: int) -> Scene:
        return live.scene(
            live.plane(
                live.line(places, values[0], "", GREY, dashed=True),
                live.line(places, values[steps], "", BLUE),
                x=(0, len(places)),
                y=(1e-4, 2),
                log="y",
                xlabel="direction, strongest first (dashed: before any step)",
                ylabel="singular value",
                size=(440, 200),
            ),
            says=f"{int((values[steps] > 0.6).sum())} of the {len(places)} are above 0.6.",
        )

    alt = "Each step lifts the small singular values, and leaves the large ones near one."
    return live.live(draw, alt, steps=live.steps("steps", list(map(str, range(9))), start=5))


def edit_table(written: Sequence[str], right: Sequence[str]) -> LiveFigure:
    """The table of edit distances, and the three neighbours that each cell comes from."""
    rows, columns = range(len(written) + 1), range(len(right) + 1)
    table = [[edit_distance(written[:i], right[:j]) for j in columns] for i in rows]

    def draw(cell: tuple[int, int]) -> Scene:
        i, j = cell
        texts = [list(map(str, row)) for row in table]
        says = f"One side is empty, so this is the other's length, {i + j}."
        if i and j:
            for row, column, sign in ((i - 1, j, "↓"), (i, j - 1, "→"), (i - 1, j - 1, "↘")):
                texts[row][column] += f" {sign}"
            says = (
                f"↓ Delete: {table[i - 1][j]} + 1. → Insert: {table[i][j - 1]} + 1. "
                f"↘ Pair {written[i - 1]} with {right[j - 1]}: {table[i - 1][j - 1]} + "
                f"{int(written[i - 1] != right[j - 1])}. The least is {table[i][j]}."
            )
        return live.scene(
            live.matrix(
                table,
                "written (down) against right (across)",
                BLUE,
                rows=["nothing", *written],
                columns=["nothing", *right],
                texts=texts,
                cell=(52, 28),
                lit_cells=[cell],
                point="cell",
            ),
            says=says,
        )

    alt = f"A table of edit distances, with {table[-1][-1]} in its last corner."
    start = min(2, len(written)), min(1, len(right))
    return live.live(draw, alt, cell=live.point("a cell", len(rows), len(columns), start))
