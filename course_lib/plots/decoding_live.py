"""Lesson 09's live figures."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from course_lib import live
from course_lib.causal_lm import CausalLM
from course_lib.decoding import caching
from course_lib.errors import InputError
from course_lib.experiments.decoding import next_logits, plain_reader
from course_lib.experiments.speller import ALPHABET, END, letter_ids
from course_lib.inference import device_of
from course_lib.live.figure import LiveFigure, Scene
from course_lib.live.shapes import FAINT, Box, Drawing, Shape, Text, arrow
from course_lib.palette import COLOURS, GREY, KEY, OUTPUT, QUERY

Reshape = Callable[[Tensor, Any], Tensor]
BEGINNINGS = ("q", "th", "ba")
MOST_BEAMS, BEAM_STEPS = 4, 5


def ruler(probs: Mapping[str, float], draw: Callable[[Tensor, Tensor], Tensor]) -> LiveFigure:
    """Probabilities laid end to end, and a random number that lands on one of them."""
    row, tokens = torch.tensor([list(probs.values())]), list(probs)
    edges = [0, *row[0].cumsum(dim=0).tolist()]

    def show(u: float) -> Scene:
        hit, length = int(draw(row, torch.tensor([u]))), 490
        marks = [10 + length * edge for edge in edges]
        shapes: list[Shape] = [*arrow((10 + length * u, 0), (10 + length * u, 26), live.INK)]
        for i, (token, colour) in enumerate(zip(tokens, COLOURS, strict=False)):
            left, right = marks[i : i + 2]
            shapes.append(Box(left, 28, right - left, 40, colour, 0.6 if i == hit else 0.2))
            shapes.append(Text((left + right) / 2, 48, token, size=14, bold=True))
        shapes += [Text(x, 80, f"{edge:.2g}") for x, edge in zip(marks, edges, strict=True)]
        shapes.append(Text(10 + length / 2, 98, "running total", opacity=FAINT))
        return live.scene(
            Drawing(length + 20, 106, tuple(shapes)),
            says=f"u = {u:.2f} lands between {edges[hit]:.2f} and {edges[hit + 1]:.2f}, "
            f"so it draws {tokens[hit]}.",
        )

    alt = "Probabilities end to end from 0 to 1, and an arrow at the random number."
    numbers = [(n + 0.5) / 50 for n in range(50)]
    return live.live(show, alt, u=live.slider("u", numbers, start=0.81, style="{:.2f}"))


def _letters(before: Tensor, after: Tensor) -> Drawing:
    """A bar for each letter, likeliest first, with `before` as outlines. A cut letter is faint."""
    pitch, floor, tallest = 19, 190, 170
    shapes: list[Shape] = [
        Text(pitch * len(ALPHABET), 8, "probability, in percent", anchor="end", opacity=FAINT)
    ]
    for place, i in enumerate(before[0].argsort(descending=True, stable=True).tolist()):
        old, new = float(before[0, i]), float(after[0, i].nan_to_num().clamp(0, 1))
        left, middle, is_kept = place * pitch + 2, (place + 0.5) * pitch, new > 0
        percent = f"{100 * new:.0f}" if new >= 0.005 else ""
        shapes += [
            Box(left, floor - tallest * new, pitch - 4, tallest * new, OUTPUT, 0.9, radius=1),
            Box(left, floor - tallest * old, pitch - 4, tallest * old, line=1, radius=1),
            Text(middle, floor - tallest * max(old, new) - 8, percent, size=11),
            Text(middle, floor + 12, ALPHABET[i], size=14, opacity=1 if is_kept else 0.3),
        ]
    return Drawing(pitch * len(ALPHABET), floor + 22, tuple(shapes))


def temperatures(model: CausalLM, temperature_softmax: Reshape) -> LiveFigure:
    """The next letter's distribution, from cold to hot."""
    logits = {text: next_logits(model, text) for text in BEGINNINGS}

    def draw(text: str, temperature: float) -> Scene:
        probs = temperature_softmax(logits[text], temperature)
        return live.scene(
            _letters(logits[text].softmax(dim=-1), probs),
            says=f"The likeliest letter has {probs.max():.0%}, "
            f"and the nine least likely have {probs[0].sort().values[:9].sum():.1%} in all.",
        )

    return live.live(
        draw,
        "Low temperatures favour the likeliest letter, and high ones level all. Outlines: T = 1.",
        text=live.choice("after", BEGINNINGS, start="th"),
        temperature=live.slider("T", [0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 1, 1.5, 2, 3, 5, 20], 0.5),
    )


def cuts(model: CausalLM, top_k: Reshape, top_p: Reshape) -> LiveFigure:
    """What top-k and then top-p keep of a peaked distribution and of a flat one."""
    probs = {text: next_logits(model, text).softmax(dim=-1) for text in BEGINNINGS}

    def draw(text: str, k: int, p: float) -> Scene:
        kept = top_p(top_k(probs[text], k), p)
        return live.scene(
            _letters(probs[text], kept),
            says=f"Kept: {int((kept > 0).sum())} of {len(ALPHABET)}, "
            f"which held {probs[text][kept > 0].sum():.0%} before the cut.",
        )

    return live.live(
        draw,
        "Top-k keeps a fixed number of letters, and top-p as many as it needs. Outlines: no cut.",
        text=live.choice("after", BEGINNINGS, start="ba"),
        k=live.slider("k", [1, 2, 3, 5, 10, len(ALPHABET)], start=len(ALPHABET)),
        p=live.slider("p", [0.3, 0.5, 0.7, 0.85, 0.95, 1], start=0.85),
    )


@dataclass(frozen=True)
class _Node:
    token: str
    parent: int | None
    step: int
    score: float


def beams(
    model: CausalLM, beam_step: Callable[..., Any], beginning: str, width: int = 3
) -> LiveFigure:
    """The tree that a beam search grows, a step at a time."""
    if not isinstance(width, int) or width not in range(1, MOST_BEAMS + 1):
        raise InputError(f"The picture has room for a width of 1 to {MOST_BEAMS}, not {width!r}.")
    ids, reader = letter_ids([beginning] * width), plain_reader(model)
    scores = torch.tensor([[0.0] + [-math.inf] * (width - 1)])
    ended = torch.zeros(1, width, dtype=torch.bool)
    nodes, tips = [_Node(str(beginning).strip()[-4:] or ".", None, 0, 0.0)], [[0] * width]
    for step in range(1, BEAM_STEPS + 1):
        log_probs = reader(ids.to(device_of(model))).log_softmax(dim=-1)[None].cpu()
        scores, parents, tokens = beam_step(scores, log_probs, ended, END)
        tips.append([])
        for score, parent, token in zip(
            *(x[0].tolist() for x in (scores, parents, tokens)), strict=True
        ):
            if not ended[0, parent]:
                nodes.append(_Node(ALPHABET[token], tips[-2][parent], step, score))
            tips[-1].append(tips[-2][parent] if ended[0, parent] else len(nodes) - 1)
        ids, ended = torch.cat([ids[parents[0]], tokens.T], dim=1), tokens == END
        if ended.all():
            break

    def path(node: int | None) -> list[int]:
        return [] if node is None else [*path(nodes[node].parent), node]

    def draw(step: int) -> Scene:
        alive = {node for tip in tips[step] for node in path(tip)}
        words = ["".join(nodes[i].token for i in path(tip)) for tip in dict.fromkeys(tips[step])]
        return live.scene(
            live.tree(
                [node.token for node in nodes],
                [node.parent for node in nodes],
                notes=[f"{node.score:.1f}".replace("-", "−") for node in nodes],
                lit=tips[step],
                faded=[i for i in range(len(nodes)) if i not in alive],
                hidden=[i for i, node in enumerate(nodes) if node.step > step],
            ),
            says=f"The beams, best first: {'  '.join(f'“{word}”' for word in words)}",
        )

    alt = "A tree of beginnings with their scores. Beams are outlined, and dropped ones are faded."
    names = [str(step) for step in range(len(tips))]
    return live.live(draw, alt, step=live.steps("step", names, start=min(3, len(tips) - 1)))


def cache(
    model: CausalLM,
    projection: Callable[[nn.Module], nn.Module],
    cached_step: Callable[[CausalLM, Tensor, int], Tensor],
    prompt: str = "tra",
    steps: int = 5,
) -> LiveFigure:
    """The first layer's keys, as its cache returns them at each step of greedy decoding."""
    ids, seen, keys = letter_ids([prompt], device_of(model)), 0, []
    with caching(model, projection) as caches:
        caches[0].register_forward_hook(lambda _, __, output: keys.append(output[0, :, :8].clone()))
        for _ in range(steps):
            logits = cached_step(model, ids, seen)
            logits[:, END] = -math.inf  # so that the word lasts for every step
            seen, ids = ids.shape[1], torch.cat([ids, logits.argmax(dim=-1, keepdim=True)], dim=1)
    letters, limit = [ALPHABET[i] for i in ids[0].tolist()], float(keys[-1].abs().max())

    def draw(step: int) -> Scene:
        old, total = len(keys[step - 1]) if step else 0, len(keys[step])
        colours = [GREY] * old + [QUERY] * (total - old) + [OUTPUT]
        notes = ["cached"] * old + ["run"] * (total - old) + ["written"]
        look: dict[str, Any] = {"signed": True, "limit": limit, "style": "{:.1f}", "cell": (40, 22)}
        rows, new = letters[:total], range(old, total)
        return live.scene(
            live.chips(letters[: total + 1], "", colours, under=notes, lit=new),
            live.matrix(keys[step], "keys: first 8 features", KEY, rows=rows, lit_rows=new, **look),
            says=f"Decode: one token runs, and {old} rows are looked up."
            if step
            else f"Prefill: all {total} tokens of the prompt run in one pass.",
        )

    alt = "The cache of keys grows by one row at each step, and its old rows never change."
    return live.live(draw, alt, step=live.steps("step", steps, start=2))
