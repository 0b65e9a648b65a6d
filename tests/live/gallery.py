"""One figure with every kind of mark, and the controls that the lessons' first two lack."""

import torch

from course_lib import live
from course_lib.palette import KEY, QUERY

WORDS = ["The", " river", " bank", " flooded"]
SCORES = torch.tensor([[2.0, 0, -1, 0], [1, 2, 0, -2], [-1, 3, 0, 2], [0, 1, 1, 0]])


def gallery(words=WORDS):
    def draw(heat, causal, step, token):
        scores = SCORES.masked_fill(torch.ones(4, 4).triu(1).bool() & causal, -torch.inf)
        weights = (scores / heat).softmax(dim=-1)
        xs = torch.linspace(1, 100, 30)
        return live.scene(
            live.row(
                live.links(weights, words, words, "links", lit=token, point="token"),
                live.matrix(scores, "scores", rows=words, columns=words, signed=True,
                            lit_rows=token),
            ),
            live.row(
                live.plane(
                    live.line(xs, xs**-heat, "decay"),
                    live.line(xs, 1 / xs, colour=KEY, dashed=True),
                    x=(1, 100), y=(0.001, 1), log="y", size=(160, 90), xlabel="step", ylabel="loss",
                ),
                live.dial([step, 1], "dial", [QUERY, KEY]),
                live.tree(words, [None, 0, 0, 1], notes=["", "−0.1", "−2.3", "−0.4"], lit=[0, 1],
                          faded=2, hidden=range(step + 2, 4)),
            ),
            live.row(
                live.chips(words, "chips", under=range(4), lit=step),
                live.bars(weights[token], words, behind=SCORES[token].softmax(dim=0)),
            ),
            says=f"{words[token].strip()} at {heat:g}, step {step}, causal {causal}",
        )  # fmt: skip

    return live.live(
        draw,
        "Every mark.",
        heat=live.slider("temperature", [0.5, 1, 2], start=1),
        causal=live.choice("mask", {"none": False, "causal": True}),
        step=live.steps("step", 3),
        token=live.point("a token", 4, start=2),
    )
