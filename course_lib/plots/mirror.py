"""Lesson 16's figures."""

from collections.abc import Mapping

import torch

from course_lib import live
from course_lib.experiments import mirror as lab
from course_lib.experiments.mirror import Trained
from course_lib.inference import evaluating
from course_lib.live import LiveFigure, Scene
from course_lib.palette import BLUE, GREY, ORANGE, WEIGHT
from course_lib.plots.canvas import Picture, panels


def losses(trained: Mapping[str, Trained], alt: str) -> Picture:
    """Each model's training loss."""
    figure, (ax,) = panels(size=(6.6, 3.0))
    for number, (name, each) in enumerate(trained.items()):
        ax.plot(each.losses, label=name, lw=1.4, ls=("-", "--", ":", "-.")[number % 4])
    ax.set(xlabel="step", ylabel="training loss", ylim=(-0.05, 2.8))
    figure.legend(loc="outside right center", frameon=False)
    return Picture(figure, alt)


def symptoms(trained: Mapping[str, Trained]) -> Picture:
    """The suspects' losses."""
    alt = "A's loss falls to zero. B's follows the healthy model's. C's stays near a blind guess."
    return losses(trained, alt)


def own_model(own: Trained, healthy: Trained) -> Picture:
    """The learner's GPT beside the healthy model, and the lowest loss that is honestly possible."""
    alt = "The GPT's loss falls to the grey line, the lowest that a causal model can reach."
    picture = losses({"one sublayer": healthy, "your GPT": own}, alt)
    ax = picture.figure.axes[0]
    ax.axhline(lab.LOWEST_LOSS, color=GREY, lw=1, zorder=0)
    ax.text(0, lab.LOWEST_LOSS - 0.1, "the lowest honest loss", color=GREY, va="top")
    return picture


def influence(trained: Mapping[str, Trained]) -> LiveFigure:
    """Which positions' logits move when one token is changed."""
    moved = {name: lab.influence(each.model) for name, each in trained.items()}
    places = range(lab.LENGTH)

    def draw(name: str, token: int) -> Scene:
        is_still = moved[name] <= 1e-4
        grid = live.matrix(
            moved[name], "how far each position's logits move", WEIGHT,
            rows=[f"position {place}" for place in places], columns=places, blank=is_still,
            limit=4, style="{:.1f}", cell=(36, 22), lit_columns=token, footer="the changed token",
        )  # fmt: skip
        early = [str(place) for place in range(token) if not is_still[place, token]]
        moves = f"position {', '.join(early)}, before it" if early else "no earlier position"
        return live.scene(grid, says=f"Changing token {token} moves {moves}.")

    return live.live(
        draw,
        "An empty cell did not move. In a causal model, all those above the diagonal are empty.",
        name=live.choice("model", trained.keys(), start="A"),
        token=live.slider("changed token", places, start=4),
    )


def company(trained: Mapping[str, Trained]) -> LiveFigure:
    """One row's chance of each right digit, in batches of several sizes."""
    batch, sizes = lab.rows(lab.BATCH), (1, 2, 4, 16, lab.BATCH)
    chances = {}
    for name, each in trained.items():
        for size in sizes:
            with evaluating(each.model):
                guesses = each.model(batch[:size, :-1])[0].softmax(dim=-1)
            chances[name, size] = guesses.gather(1, batch[0, 1:, None])[-lab.HALF :, 0]
    labels = [f"{digit}, at place {lab.HALF + i}" for i, digit in enumerate(batch[0, lab.HALF :])]

    def draw(name: str, size: int) -> Scene:
        now, usual = chances[name, size], chances[name, lab.BATCH]
        title = "the chance that the first row gives to each right digit"
        says = f"These differ by up to {(now - usual).abs().max():.2f} from a batch of {lab.BATCH}."
        return live.scene(live.bars(now, labels, title, BLUE, behind=usual, width=300), says=says)

    return live.live(
        draw,
        f"The outlines are the chances in a batch of {lab.BATCH}. Only B's depend on the batch.",
        name=live.choice("model", trained.keys(), start="B"),
        size=live.slider("rows in the batch", sizes),
    )


def gradients(trained: Mapping[str, Trained]) -> LiveFigure:
    """The size of each parameter's gradient, as a share of the model's largest."""
    sizes = {name: lab.gradient_sizes(each.model) for name, each in trained.items()}

    def draw(name: str) -> Scene:
        lengths = torch.tensor([*sizes[name].values()], device="cpu")
        idle = [i for i, length in enumerate(lengths) if length == 0]
        labels = [each.removeprefix("layer.").removesuffix(".weight") for each in sizes[name]]
        title = "length of the gradient, as a share of the longest"
        bars = live.bars(lengths / lengths.max(), labels, title, ORANGE, lit=idle, width=240)
        return live.scene(bars, says=f"{len(idle) or 'None'} of its parameters get no gradient.")

    return live.live(
        draw,
        "In C, no gradient reaches the matrices that make the queries and the keys.",
        name=live.choice("model", trained.keys(), start="C"),
    )
