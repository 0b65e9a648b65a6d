"""Lesson 07's live figures."""

from collections.abc import Callable

import torch
from torch import Tensor

from course_lib import live
from course_lib.data import END_ID, PAD_ID, START_ID, Corpus
from course_lib.errors import InputError
from course_lib.experiments.pronouncing import Film, Reading
from course_lib.inference import evaluating
from course_lib.live.figure import LiveFigure, Scene
from course_lib.palette import KEY, OUTPUT, QUERY, WEIGHT


def _names(corpus: Corpus, ids: Tensor) -> list[str]:
    special = {PAD_ID: "pad", START_ID: "start", END_ID: "end"}
    return [special.get(i, corpus.target_vocab.tokens[i]) for i in ids.tolist()]


def teacher_forcing(
    shift_right: Callable[[Tensor, int], Tensor], corpus: Corpus, target: Tensor
) -> LiveFigure:
    """What each position of one target row may read, and what it is scored on."""
    reads, wants = _names(corpus, shift_right(target[None], START_ID)[0]), _names(corpus, target)

    def line(names: list[str], title: str, colour: str, lit: range) -> live.Drawing:
        places = range(len(names))
        return live.matrix(
            [at in lit for at in places], title, colour, columns=places, texts=[names], limit=1.5,
            cell=(60, 28), lit_cells=[(0, lit)], point="at",
        )  # fmt: skip

    def draw(at: int) -> Scene:
        says = f"Position {at} reads {' '.join(reads[: at + 1])}, and is scored on {wants[at]}."
        return live.scene(
            line(reads, "decoder input", QUERY, range(at + 1)),
            line(wants, "target", OUTPUT, range(at, at + 1)),
            says=f"Position {at} is padding, so it is not scored." if wants[at] == "pad" else says,
        )

    alt = "Each position reads the input up to itself, and is scored on the target under it."
    return live.live(
        draw, alt, at=live.point("a position", len(reads), start=min(2, len(reads) - 1))
    )


def surprise(sequence_loss: Callable[[Tensor, Tensor, int], Tensor], vocab: int) -> LiveFigure:
    """The loss of one position, against the probability of its right token."""

    def loss(chance: float) -> float:
        chances = torch.full((1, 1, vocab), (1 - chance) / (vocab - 1))
        chances[..., 1] = chance
        return float(sequence_loss(chances.log(), torch.tensor([[1]]), 0))

    chances = sorted({0.003, 0.006, 0.012, 1 / vocab, *(n / 20 for n in range(1, 20)), 0.99})
    curve = live.line(chances, list(map(loss, chances)))

    def draw(chance: float) -> Scene:
        blind = f" That is a blind guess among {vocab}." if chance == 1 / vocab else ""
        return live.scene(
            live.plane(
                curve,
                live.dot((chance, loss(chance)), f"{loss(chance):.2f}", OUTPUT),
                x=(0, 1),
                y=(0, 6),
                xlabel="probability given to the right token",
                ylabel="loss",
                size=(420, 180),
            ),
            says=f"A probability of {chance:.1%} costs {loss(chance):.2f}.{blind}",
        )

    alt = "The loss is zero at a probability of one, and rises without limit towards zero."
    return live.live(draw, alt, chance=live.slider("probability", chances, 1 / vocab, "{:.1%}"))


def attention_forming(film: Film) -> LiveFigure:
    """Cross-attention at moments of training, and the probability of each right sound."""
    steps = sorted(film.frames)
    if not steps:
        raise InputError("There is nothing to show yet: run the cell that trains the model.")

    def draw(row: int, moment: int) -> Scene:
        letters, sounds = list(film.words[row]), film.sounds(row)
        weights, chances = (each[row, : len(sounds)] for each in film.frames[steps[moment]])
        grid = weights[:, : len(letters)]
        return live.scene(
            live.row(
                live.matrix(grid, "weights", rows=sounds, columns=letters, limit=1, cell=(36, 22)),
                live.bars(chances, sounds, "probability of the right sound", OUTPUT, width=130),
                align="bottom",
                gap=30,
            ),
            says=f"After {steps[moment]:,} steps, a sound's favourite letter gets "
            f"{grid.amax(dim=-1).mean():.0%} of its weight, on average.",
        )

    return live.live(
        draw,
        "Cross-attention starts almost even, and training draws it into a diagonal.",
        row=live.choice("word", {word: row for row, word in enumerate(film.words)}),
        moment=live.steps("training", [f"step {step:,}" for step in steps], start=-1),
    )


def writing(reading: Reading, corpus: Corpus) -> LiveFigure:
    """One word's greedy decoding, a step at a time."""
    with evaluating(reading.model):
        best = reading.model(*reading.inputs)[0].softmax(dim=-1).topk(5)
    weights, read = reading.cross_attention()[-1], ["start", *reading.sounds]

    def draw(step: int) -> Scene:
        names = _names(corpus, best.indices[step])
        return live.scene(
            live.chips(reading.sounds, "the model says", OUTPUT, shades=0.4),
            live.chips(reading.letters, "letters, shaded by weight", WEIGHT, shades=weights[step]),
            live.chips(read[: step + 1], "in this step the decoder reads", KEY, lit=step),
            live.bars(best.values[step], names, "what comes next", OUTPUT, lit=0, label_width=40),
            says=f"The likeliest is {names[0]}, at {best.values[step, 0]:.0%}.",
        )

    alt = f"Greedy decoding takes the likeliest sound at each step. {reading}."
    return live.live(draw, alt, step=live.steps("step", len(read), start=len(read) // 2))
