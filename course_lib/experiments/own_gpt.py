"""Lesson 13's experiments."""

import gzip
from dataclasses import dataclass, replace

import torch
from torch import nn

from course_lib import gpt
from course_lib.data.python_texts import library_source
from course_lib.experiments.scale import sized
from course_lib.gpt.parts import Code
from course_lib.tokens import to_bytes

LINE_WIDTH, SCORED_TOKENS = 72, 16_000
PASSAGES, PASSAGE_TOKENS = 80, 250
WIDTHS, STEPS = (4, 16, 56), (20, 100, 500)


@dataclass(frozen=True)
class Point:
    """One finished run of the comparison of sizes."""

    parameters: int
    flops: int
    loss: float


def source() -> str:
    """The lesson's text."""
    return library_source()[: sized(None, 40_000)]


def first_loss(model: nn.Module, text: gpt.Text, size: gpt.Size) -> float:
    """The loss of a model that is on the CPU, on some of the held-out text."""
    return gpt.score(gpt.GPT(model, text.tokenizer, size), text.validation, most_tokens=2048).loss


def print_look(look: gpt.Look) -> None:
    """The losses, and as much of the sample as fits on a line."""
    line = " ".join(look.sample.replace("\n", " ↵ ").split())
    print(look, "    " + printable(line)[: LINE_WIDTH - 4], sep="\n", flush=True)


def printable(sample: str) -> str:
    """An untrained model writes any byte, and some of those would move a cursor."""
    return "".join(c if c.isprintable() or c == "\n" else "�" for c in sample)


def gzip_bits(text: gpt.Text) -> float:
    """The bits per byte that gzip needs for the held-out text."""
    data = to_bytes(text.tokenizer.decode(text.validation.tolist()))
    return 8 * len(gzip.compress(data)) / len(data)


def short_run(text: gpt.Text, parts: gpt.Parts, seed: int = 0) -> gpt.Score:
    """The held-out score of a very small model after a few seconds."""
    return _finished(text, parts, 24, sized(200, 2), seed)[1]


def on_a_small_text(text: gpt.Text, parts: gpt.Parts, seed: int = 0) -> gpt.Run:
    """A finished run of about ten passes over 20,000 tokens from all over the training text."""
    passages = [part[:PASSAGE_TOKENS] for part in text.train.tensor_split(PASSAGES)]
    small = replace(text, train=torch.cat(passages))
    run = gpt.Run(small, gpt.Size(1, 64, 2, 32), gpt.Recipe(sized(400, 2), seed=seed), parts)
    _train(run, looks=10)
    return run


def sizes_and_budgets(text: gpt.Text, parts: gpt.Parts, seed: int = 0) -> list[list[Point]]:
    """For each of three widths, three runs from nothing, each five times as long as the last."""

    def point(width: int, steps: int) -> Point:
        run, score = _finished(text, parts, width, steps, seed)
        return Point(run.gpt.n_parameters, run.flops, score.loss)

    return [[point(width, steps) for steps in sized(STEPS, (1, 2, 3))] for width in WIDTHS]


def _finished(
    text: gpt.Text, parts: gpt.Parts, width: int, steps: int, seed: int
) -> tuple[gpt.Run, gpt.Score]:
    run = gpt.Run(text, gpt.Size(1, width, 2, 32), gpt.Recipe(steps, rate=0.03, seed=seed), parts)
    _train(run, looks=0)
    return run, gpt.score(run.gpt, text.validation, parts, most_tokens=SCORED_TOKENS)


def _train(run: gpt.Run, looks: int) -> None:
    try:
        run.train(looks, show=lambda look: None)
    except gpt.Stopped:
        raise gpt.Stopped(
            f"Stopped after step {len(run.losses)} of a short run. Run the cell to start it again."
        ) from None


def valley_paths(adamw_update: Code, steps: int) -> dict[str, torch.Tensor]:
    """Where two weights go under each optimiser, on the loss (a² + 100 b²) / 2: (steps + 1, 2)."""
    steepness, start = torch.tensor([[1.0, 100.0], [-4.0, 1.0]], device="cpu")
    plain, adam = [start], [start]
    averages = torch.zeros_like(start), torch.zeros_like(start)
    for step in range(1, steps + 1):
        plain.append(plain[-1] - 0.018 * steepness * plain[-1])  # above 0.02, b would blow up
        gradient = steepness * adam[-1]
        weight, averages = adamw_update(adam[-1], gradient, averages, step, 0.2, (0.8, 0.99), 0.0)
        adam.append(weight)
    return {"gradient descent": torch.stack(plain), "AdamW": torch.stack(adam)}
