"""Figures for lesson 14."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor, nn

from course_lib import live
from course_lib.errors import InputError
from course_lib.experiments.fine_tuning import Watch
from course_lib.live import LiveFigure, Scene, number
from course_lib.live.shapes import label
from course_lib.palette import BLUE, GREEN, GREY, ORANGE, OUTPUT
from course_lib.plots.canvas import Picture, arrow, box, panels
from course_lib.tuning import Adapter, Chat, ChatModel

MOST_TOKENS = 120
_SHORT = {"<|im_start|>": "start", "<|im_end|>": "end"}


def graded_tokens(base: ChatModel, chat: Chat) -> LiveFigure:
    ids, graded = base.tokens(chat)
    if len(ids) > MOST_TOKENS:
        raise InputError(f"The figure has room for {MOST_TOKENS} tokens, not {len(ids):,}.")
    pieces = [base.tokenizer.decode([each], skip_special_tokens=False) for each in ids]
    words = [f"<{_SHORT[each]}>" if each in _SHORT else each for each in pieces]

    def draw(place: int) -> Scene:
        says = f"“{label(words[place])}” is read, but the model is never asked to guess it."
        if graded[place]:
            says = (
                f"“{label(words[place])}” is graded. The guess comes from the vector at "
                f"“{label(words[place - 1])}”, one place before it."
            )
        chips = live.chips(
            words, f"{sum(graded)} of {len(ids)} tokens are graded",
            [OUTPUT if each else GREY for each in graded],
            shades=[0.7 if each else 0.1 for each in graded],
            lit=[place - 1, place] if graded[place] else place, point="place",
        )  # fmt: skip
        return live.scene(chips, says=says)

    return live.live(
        draw,
        "A chat as the model reads it. Only the assistant's words and its end token are graded.",
        place=live.point("a token", len(ids), start=graded.index(True)),
    )


def lora_paths() -> Picture:
    figure, (ax,) = panels(size=(7.5, 2.5))
    box(ax, (0.4, 0), "x\n576", GREY, (0.8, 0.7))
    box(ax, (3.6, 0.75), "base, frozen\n576 × 576 = 331,776", GREY, (3.6, 0.9))
    box(ax, (2.45, -0.75), "a, trained\n8 × 576", BLUE, (1.3, 0.7))
    box(ax, (4.75, -0.75), "b, trained\n576 × 8", ORANGE, (1.3, 0.7))
    box(ax, (6.6, 0), "+", GREY, (0.5, 0.5))
    box(ax, (7.9, 0), "output\n576", OUTPUT, (0.9, 0.7))
    for start, end in [
        *[((0.8, 0.1), (1.8, 0.75)), ((0.8, -0.1), (1.8, -0.75)), ((3.1, -0.75), (4.1, -0.75))],
        *[((5.4, 0.75), (6.35, 0.1)), ((5.4, -0.75), (6.35, -0.1)), ((6.85, 0), (7.45, 0))],
    ]:
        arrow(ax, start, end)
    ax.text(3.6, -0.62, "8 wide", ha="center", fontsize=9)
    ax.text(5.95, -0.72, "× scale", fontsize=9)
    ax.set(xlim=(-0.1, 8.5), ylim=(-1.25, 1.35))
    ax.axis("off")
    return Picture(figure, "A LoRA layer adds a narrow, trained path to a frozen linear layer.")


def low_rank(lora_linear: Callable[..., Any]) -> LiveFigure:
    """The closest that the learner's layer can come to a given change, at each rank."""
    size = 15
    places = torch.linspace(-1, 1, size)
    radii = (places[:, None] ** 2 + places**2).sqrt()
    wanted = (-(((radii - 0.7) / 0.22) ** 2)).exp()
    left, sizes, right = torch.linalg.svd(wanted)

    def draw(rank: int) -> Scene:
        layer = lora_linear(nn.Linear(size, size), rank, rank)
        layer.a.copy_(sizes[:rank, None].sqrt() * right[:rank])
        layer.b.copy_(left[:, :rank] * sizes[:rank].sqrt())
        change = (layer(torch.eye(size)) - layer.base(torch.eye(size))).T
        b, a, made, goal = (
            live.matrix(values, title, colour, signed=True, limit=1, cell=8)
            for values, title, colour in [
                (layer.b, "b", ORANGE),
                (layer.a, "a", BLUE),
                (change, "the change made", OUTPUT),
                (wanted, "the change wanted", GREY),
            ]
        )
        missed = (change - wanted).norm() / wanted.norm()
        return live.scene(
            live.row(goal, "≈", made, "=", b, "×", a, gap=8),
            live.signed_key(),
            says=f"Rank {rank} has {2 * size * rank} numbers, where the whole matrix has "
            f"{size * size}. What it misses is {missed:.0%} of the size of the change.",
        )

    return live.live(
        draw,
        "At rank 1, every row of the change is a multiple of one row. Each further rank adds "
        "another such pattern, and a few are enough for a simple change.",
        rank=live.slider("rank", range(1, 7), start=2),
    )


def trained_parameters(adapter: Adapter) -> Picture:
    """What is trained, by the flags in the model, and the memory that this takes."""
    with adapter.applied():
        parameters = list(adapter.base.model.parameters())
    trained = sum(each.numel() for each in parameters if each.requires_grad)
    frozen = sum(map(torch.numel, parameters)) - trained
    names = ["with LoRA", "everything"]
    figure, (left, right) = panels(2, size=(7.5, 2), sharey=True)
    counts = [trained / 1e6, frozen / 1e6]
    left.bar_label(left.barh(names, counts), fmt="{:.1f}", padding=3)
    memory = [(4 * frozen + 16 * trained) / 1e6, 16 * frozen / 1e6]
    right.bar_label(right.barh(names, memory, color=ORANGE), fmt="{:,.0f}", padding=3)
    left.set(xlabel="millions of parameters trained", ylabel="tuning", xlim=(0, 1.2 * counts[1]))
    right.set(xlabel="MB of weights, gradients, averages", xlim=(0, 1.2 * memory[1]))
    share = f"{trained / frozen:.2%} of the model's {frozen:,}"
    return Picture(figure, f"LoRA trains {trained:,} parameters, which is {share}.")


def learning(watch: Watch) -> LiveFigure:
    steps, losses = list(watch.probabilities), watch.run.losses
    answers = [[_SHORT.get(piece, piece) for piece in each] for each in watch.answers()]

    def draw(look: int) -> Scene:
        step = steps[look]
        found = watch.probabilities[step]
        rows = [
            live.chips(words, chat[-2][1].partition(": ")[2], GREEN, shades=each, width=400,
                       under=[f"{100 * p:.0f}" for p in each.tolist()])
            for chat, words, each in zip(watch.chats, answers, found, strict=True)
        ]  # fmt: skip
        curve = live.plane(
            live.line(range(1, len(losses) + 1), losses, colour=GREY, width=0.8),
            live.line(range(1, step + 1), losses[:step]),
            x=(0, watch.run.recipe.steps), y=(0, 1.05 * max(losses, default=1)), size=(110, 150),
            xlabel="step", ylabel="training loss",
        )  # fmt: skip
        whole = sum(each.prod().item() for each in found) / len(found)
        return live.scene(
            live.row(live.column(*rows, align="left", gap=6), curve),
            says=f"At step {step}, the whole of a right answer has a mean probability of "
            f"{whole:.1%}.",
        )

    return live.live(
        draw,
        "Dates that the model never trains on. Under each token of the right answer is its "
        "probability in percent, given the right tokens before it.",
        look=live.steps("training", [f"step {step}" for step in steps]),
    )


def dpo_plane(dpo_loss: Callable[..., Tensor]) -> LiveFigure:
    """The loss of one pair, and the way that its gradient pushes."""
    span = (-5.0, 5.0)

    def draw(gains: tuple[float, float], beta: float) -> Scene:
        reference = torch.full((1, 2, 1), -6.0)
        with torch.enable_grad():
            tuned = (reference + torch.tensor(gains).view(1, 2, 1)).requires_grad_()
            loss = dpo_loss(tuned, reference, torch.ones(1, 2, 1, dtype=torch.bool), beta)
            (gradient,) = torch.autograd.grad(loss, tuned)
        tip = (torch.tensor(gains) - 2 * gradient.flatten() / beta).clamp(*span)
        plane = live.plane(
            live.line(span, span, colour=GREY, dashed=True, width=1),
            live.arrow(tip, colour=OUTPUT, start=gains),
            live.dot(gains, colour=BLUE, handle=True),
            x=span, y=span, size=(260, 260), drag="gains",
            xlabel="chosen: gain in log-probability", ylabel="rejected: gain in log-probability",
        )  # fmt: skip
        chance = math.exp(-loss.item())
        return live.scene(
            plane,
            says=f"The gains differ by {number(gains[0] - gains[1], '{:.0f}')}, so the chosen "
            f"answer wins with probability {chance:.2f}. The loss is {loss:.2f}.",
        )

    return live.live(
        draw,
        "The arrow is the way that training pushes. It fades once the chosen answer is well ahead. "
        "A move parallel to the dashed line changes nothing, even if both answers grow unlikely.",
        gains=live.drag("the pair", span, span, start=(-1, 1), points=11),
        beta=live.choice("beta", [0.1, 0.5, 2.0], start=0.5),
    )


def preferences(history: Mapping[int, Tensor]) -> Picture:
    figure, (ax,) = panels(size=(7.5, 2.8))
    for column, (name, style) in enumerate([("chosen: day first", "o-"), ("rejected", "s--")]):
        means = [each[:, column].mean().item() for each in history.values()]
        ax.plot(list(history), means, style, label=name)
    ax.set(xlabel="step of DPO", ylabel="mean log-probability")
    ax.legend(frameon=False)
    return Picture(figure, "The two readings of six dates that DPO does not train on.")
