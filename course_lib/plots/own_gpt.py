"""Lesson 13's figures."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from course_lib import gpt, live
from course_lib.experiments import own_gpt as lab
from course_lib.experiments.tokens import pieces
from course_lib.gpt.parts import Code
from course_lib.live import LiveFigure, Scene
from course_lib.palette import BLUE, GREY, ORANGE
from course_lib.plots.canvas import Picture, panels
from course_lib.tokens import BytePairTokenizer

SAMPLE_LINES, SAMPLE_WIDTH, VALLEY_STEPS = 6, 76, 40


def windows(
    tokenizer: BytePairTokenizer, text_windows: Callable[[Tensor, int, int], Sequence[Tensor]]
) -> LiveFigure:
    """Each token of a line of code as a target, with what the model sees before it."""
    line, length = "if not name: raise ValueError('the file has no name') # for the user", 6
    ids = torch.tensor(tokenizer.encode(line), device="cpu")
    names = pieces(tokenizer, ids.tolist())

    def draw(offset: int, target: int) -> Scene:
        inputs, targets = text_windows(ids, length, offset)
        row, column = divmod(target - offset - 1, length)
        is_used = 0 <= row < len(inputs)
        seen = range(target - column - 1, target) if is_used else range(0)
        colours = [BLUE if at in seen else GREY for at in range(len(ids))]
        colours[target] = ORANGE
        blocks = [
            live.matrix(
                torch.zeros_like(values), title, colour, cell=(80, 24),
                texts=[pieces(tokenizer, each) for each in values.tolist()],
                lit_cells=[(row, at) for at in lit] * is_used,
            )
            for values, title, colour, lit in (
                (inputs, "inputs", BLUE, range(column + 1)),
                (targets, "targets", ORANGE, [column]),
            )
        ]  # fmt: skip
        says = f"At this offset, “{names[target]}” is nobody's target."
        if is_used:
            before = "".join(names[at] for at in seen)
            says = f"In window {row}, the model sees “{before}” and should say “{names[target]}”."
        text = live.chips(names, "the text", colours, lit=[*seen, target], point="target")
        return live.scene(text, *blocks, says=says)

    return live.live(
        draw,
        "Each position of a window is an example of its own, and sees only the window so far. "
        "Another offset gives the same token another amount of context.",
        offset=live.slider("offset", range(length)),
        target=live.point("a token of the text", len(ids), start=10),
    )


def valley(adamw_update: Code) -> LiveFigure:
    """Plain gradient descent and AdamW, on two weights whose gradients differ greatly."""
    paths = lab.valley_paths(adamw_update, VALLEY_STEPS)
    turn = torch.linspace(0, 2 * torch.pi, 60, device="cpu")
    contours = [
        live.line(size * turn.cos(), size * turn.sin() / 10, colour=GREY, width=0.6)
        for size in (1, 2, 3, 4.4)
    ]

    def draw(step: int) -> Scene:
        items, key = [], []
        for (name, path), colour in zip(paths.items(), (ORANGE, BLUE), strict=True):
            items.append(
                live.line(path[: step + 1, 0], path[: step + 1, 1], colour=colour, width=1.5)
            )
            items.append(live.dot(path[step], colour=colour))
            key.append(live.note(name, colour, bold=True))
        plane = live.plane(
            *contours, live.dot((0, 0), colour=live.INK, radius=2.5), *items,
            x=(-4.5, 4.5), y=(-1.2, 1.2), size=(455, 220),
            xlabel="a weight with a small gradient", ylabel="one with a large gradient",
        )  # fmt: skip
        plain, adam = (path[step].norm() for path in paths.values())
        says = f"Distance from the lowest point: {plain:.2f} by descent, {adam:.2f} by AdamW."
        return live.scene(live.row(*key), plane, says=says)

    return live.live(
        draw,
        "In a narrow valley, gradient descent bounces between the walls and creeps along the "
        "floor. AdamW starts both weights at the same pace.",
        step=live.steps("step", map(str, range(VALLEY_STEPS + 1)), start=25),
    )


def learning(run: gpt.Run) -> LiveFigure:
    """The losses, and what the model wrote, at each look of a run."""
    looks = run.looks
    if not looks:
        raise gpt.GPTError("This run has not been trained yet: run the cell that trains it.")
    steps = [look.step for look in looks]
    curves = {
        "training text": ([look.train_loss for look in looks], BLUE),
        "held out": ([look.validation_loss for look in looks], ORANGE),
    }
    losses = [loss for values, _ in curves.values() for loss in values]

    def draw(stage: int) -> Scene:
        items = []
        for name, (values, colour) in curves.items():
            items.append(live.line(steps[: stage + 1], values[: stage + 1], colour=colour))
            items.append(
                live.dot((steps[stage], values[stage]), name, colour, below=colour == BLUE)
            )
        plane = live.plane(
            *items, x=(0, run.recipe.steps), y=(min(losses) - 0.8, max(losses) + 0.3),
            size=(450, 170), xlabel="step", ylabel="loss",
        )  # fmt: skip
        lines = lab.printable(looks[stage].sample).split("\n") + [""] * SAMPLE_LINES
        sample = [live.note(_cut(line), size=13) for line in lines[:SAMPLE_LINES]]
        heading = live.note("the start of what it writes", bold=True)
        says = (
            f"After {steps[stage]:,} steps the held-out loss is {looks[stage].validation_loss:.2f}."
        )
        return live.scene(plane, live.column(heading, *sample, gap=0), says=says)

    return live.live(
        draw,
        "The loss falls fast and then slowly, while the samples go from random tokens to "
        "something that looks like Python.",
        stage=live.steps("step", map(str, steps), start=-1),
    )


def _cut(line: str) -> str:
    return line if len(line) <= SAMPLE_WIDTH else line[: SAMPLE_WIDTH - 1] + "…"


def overfitting(run: gpt.Run) -> Picture:
    """Both losses of a run, against the passes that it has made over its text."""
    passes = [
        look.step * run.recipe.batch * run.gpt.size.context / len(run.text.train)
        for look in run.looks
    ]
    figure, (ax,) = panels(size=(7.2, 3.2))
    ax.plot(passes, [look.train_loss for look in run.looks], "o-", label="training text")
    ax.plot(passes, [look.validation_loss for look in run.looks], "s-", label="held out")
    best = min(look.validation_loss for look in run.looks)
    ax.axhline(best, color=GREY, ls=":", lw=1, label="the lowest held-out loss")
    ax.set(xlabel="passes over the training text", ylabel="loss")
    ax.legend(frameon=False, loc="lower left")
    return Picture(
        figure,
        "On a small text the training loss keeps falling. The held-out loss falls at first, "
        "and then rises.",
    )


def loss_by_compute(curves: Sequence[Sequence[lab.Point]]) -> Picture:
    """A line for each size of model, and a point for each run."""
    figure, (ax,) = panels(size=(7.2, 3.6))
    for points, marker in zip(curves, "os^", strict=True):
        flops, losses = [point.flops for point in points], [point.loss for point in points]
        ax.plot(flops, losses, marker=marker, label=f"{points[0].parameters:,} parameters")
    ax.set(xscale="log", xlabel="FLOPs of the whole run", ylabel="held-out loss")
    ax.legend(frameon=False)
    return Picture(
        figure,
        "Each size gains from a longer run, but the lines cross: the best size for a budget "
        "grows with the budget.",
    )
