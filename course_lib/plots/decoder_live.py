"""Live figures for lesson 06."""

import math
from collections.abc import Callable, Mapping

import torch
from torch import Tensor

from course_lib import live
from course_lib.dot_product import attention
from course_lib.experiments.digits import END, LENGTH, START, Run, as_row
from course_lib.experiments.fitting import seeded
from course_lib.explorer import record_attention
from course_lib.live import LiveFigure, Scene
from course_lib.palette import GREY, KEY, OUTPUT, QUERY, VALUE, WEIGHT

_NAMES = {START: "start", END: "end"}


def apply_the_mask(causal_mask: Callable[[int], Tensor]) -> LiveFigure:
    """Scores, masked scores and weights, as the target grows a token at a time."""
    words = ["start", "2", "5", "7", "9"]
    with seeded():
        q, k, v = torch.randn(3, len(words), 8)

    def draw(last: int, masked: bool) -> Scene:
        n = last + 1
        mask = causal_mask(n) if masked else torch.ones(n, n, dtype=torch.bool)
        scores = (q[:n] @ k[:n].T / math.sqrt(8)).masked_fill(~mask, -math.inf)
        weights = attention(q[:n], k[:n], v[:n], mask)[1]
        seen = words[:n]
        return live.scene(
            live.row(
                live.matrix(scores, "scores", GREY, rows=seen, columns=seen, signed=True, limit=2,
                            style="{:.1f}"),
                "softmax →",
                live.matrix(weights, "weights", WEIGHT, rows=seen, columns=seen, limit=1),
            ),
            live.signed_key(),
            says=f"In a target of length {n}, “start” gives itself the weight {weights[0, 0]:.2f}.",
        )  # fmt: skip

    return live.live(
        draw,
        "Queries go down and keys across. Under the mask, a new token leaves the earlier rows of "
        "weights as they were. Without it, they all change.",
        last=live.steps("newest token", [f"“{word}”" for word in words], start=-1),
        masked=live.choice("mask", {"causal": True, "none": False}),
    )


def two_lengths() -> LiveFigure:
    """One head of cross-attention, for any length of target and of source."""
    source = ["thank", "you", "so", "very", "much"]
    target = ["start", "je", "vous", "remercie", "bien"]
    with seeded():
        q, k, v = torch.randn(3, 5, 2)

    def draw(targets: int, sources: int) -> Scene:
        output, weights = attention(q[:targets], k[:sources], v[:sources])
        asking, read = target[:targets], source[:sources]
        return live.scene(
            live.row(
                live.matrix(weights, "weights", WEIGHT, rows=asking, columns=read, limit=1,
                            cell=(36, 26)),
                "×",
                live.matrix(v[:sources], "values", VALUE, rows=read, signed=True, limit=2,
                            style="{:.1f}", cell=(32, 26)),
                "=",
                live.matrix(output, "output", OUTPUT, rows=asking, signed=True, limit=2,
                            style="{:.1f}", cell=(32, 26)),
                gap=10,
            ),
            live.signed_key(),
            says=f"({targets} × {sources}) times ({sources} × 2) is ({targets} × 2).",
        )  # fmt: skip

    return live.live(
        draw,
        "An untrained head. The output has a row for each target token, however long the source.",
        targets=live.slider("target tokens", range(1, 6), start=3),
        sources=live.slider("source tokens", range(1, 6), start=5),
    )


def watch_it_write(runs: Mapping[str, Run], digits: list[int]) -> LiveFigure:
    """Each sorter writes its answer a token at a time, with what it reads and what it scores."""
    source, names = as_row(digits), [_NAMES.get(token, str(token)) for token in range(END + 1)]

    def writing(run: Run) -> list[Scene]:
        written, scenes = [START], []
        for _ in range(LENGTH + 1):
            target = torch.tensor([written])
            chances = run.model(source, target)[0, -1].softmax(dim=-1)
            layers = record_attention(run.model, source, target, only="cross_attn")
            read = torch.cat(list(layers.values()))[:, :, -1].mean(dim=(0, 1))
            best = chances.topk(3)
            likeliest = [names[token] for token in best.indices]
            scenes.append(
                live.scene(
                    live.chips([names[token] for token in written], "written so far", QUERY,
                               lit=len(written) - 1),
                    live.chips(source[0].tolist(), "the source, shaded by cross-attention", KEY,
                               shades=read / read.max(), under=[f"{w:.2f}" for w in read]),
                    live.bars(best.values, likeliest, "likeliest next tokens", OUTPUT, lit=0,
                              label_width=32),
                    says=f"After “{names[written[-1]]}” it writes “{likeliest[0]}”.",
                )
            )  # fmt: skip
            written.append(int(best.indices[0]))
        return scenes

    scenes = {name: writing(run) for name, run in runs.items()}

    def draw(step: int, model: str = next(iter(runs))) -> Scene:
        return scenes[model][step]

    return live.live(
        draw,
        "A decoder writes a token, appends it and runs again. The weights are those of the newest "
        "token, averaged over heads and layers.",
        step=live.steps("token", LENGTH + 1, start=4),
        **({"model": live.choice("trained with", list(runs))} if len(runs) > 1 else {}),
    )
