"""Live figures for lesson 03."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch

from course_lib import live
from course_lib.experiments.depth import DEPTH, NormClass, Wiring, input_kept, sizes_by_depth
from course_lib.live import Drawing, LiveFigure, Scene, number
from course_lib.palette import COLOURS, GREY, OUTPUT

SCALES = [0.75, 1, 1.5, 2, 2.5, 3]


def _by_depth(curves: Mapping[str, Sequence[float]], title: str, **options: Any) -> Drawing:
    lines = [
        live.line(range(len(curve)), curve, "", COLOURS[i], dashed=i == 0)
        for i, curve in enumerate(curves.values())
    ]
    xlabel = "depth, from input to output"
    return live.plane(*lines, x=(0, DEPTH), title=title, xlabel=xlabel, size=(240, 190), **options)


def _key(wirings: Mapping[str, Wiring]) -> Drawing:
    names = [f"{'- - -' if i == 0 else '——'} {name}" for i, name in enumerate(wirings)]
    return live.row(*(live.note(name, COLOURS[i], bold=True) for i, name in enumerate(names)))


def fade_or_explode(wirings: Mapping[str, Wiring]) -> LiveFigure:
    """The size of the tokens and of their gradients through a stack, as its parameters grow."""

    def draw(scale: float) -> Scene:
        sizes = {name: sizes_by_depth(wiring, scale) for name, wiring in wirings.items()}
        planes = [
            _by_depth(
                {name: torch.tensor(pair[side]).log10().tolist() for name, pair in sizes.items()},
                title, y=(-32, 16), ylabel="size, as a power of ten",
            )
            for side, title in enumerate(("tokens, going right", "gradients, going left"))
        ]  # fmt: skip
        arrived = ", ".join(f"{name} {back[0]:.2g}" for name, (_, back) in sizes.items())
        return live.scene(
            live.row(*planes, gap=8),
            _key(wirings),
            says=f"A gradient of size 1 sets out from the output. At the input it is: {arrived}.",
        )

    return live.live(
        draw,
        "With small parameters the plain stack fades and the residual one does not. With large "
        "ones both explode.",
        scale=live.slider("parameters ×", SCALES, start=1),
    )


def normalise_a_token(norm_class: NormClass) -> LiveFigure:
    """One token, shifted and stretched, before and after a new LayerNorm."""
    token, norm = torch.tensor([1.0, -2, 0.5, 3, -1, -1.5]), norm_class(6)
    names = [f"feature {i}" for i in range(len(token))]

    def draw(factor: float, shift: float) -> Scene:
        x = token * factor + shift
        y = norm(x[None, None])[0, 0]
        before, after = (
            f"mean {number(each.mean().item())} and spread {number(each.std(correction=0).item())}"
            for each in (x, y)
        )
        return live.scene(
            live.row(
                live.bars(x, names, "before", GREY, span=(-15, 15)),
                live.bars(y, names, "after LayerNorm", OUTPUT, span=(-3, 3)),
            ),
            says=f"The token goes in with {before}. It comes out with {after}.",
        )

    return live.live(
        draw,
        "Shifting or stretching a token does not change its output, until the token is so flat "
        "that epsilon matters.",
        factor=live.slider("multiply by", [0, 0.001, 0.01, 0.1, 0.5, 1, 2, 3], start=2),
        shift=live.slider("then add", range(-6, 7, 2), start=4),
    )


def what_survives(wirings: Mapping[str, Wiring]) -> LiveFigure:
    """The size of the stream through a stack, and how like the input it stays."""

    def draw(scale: float) -> Scene:
        sizes = {name: sizes_by_depth(wiring, scale)[0] for name, wiring in wirings.items()}
        kept = {name: input_kept(wiring, scale) for name, wiring in wirings.items()}
        ends = [
            f"{name} ends with size {sizes[name][-1]:.1f} and likeness {number(kept[name][-1])}."
            for name in wirings
        ]
        return live.scene(
            live.row(
                _by_depth(sizes, "size of the stream", y=(0, 14), ylabel="root mean square"),
                _by_depth(kept, "likeness to the input", y=(-0.1, 1), ylabel="cosine"),
                gap=8,
            ),
            _key(wirings),
            says=" ".join(ends),
        )

    return live.live(
        draw,
        "Neither placement explodes. Post-LN holds the size at 1, but loses the input sooner.",
        scale=live.slider("parameters ×", SCALES, start=1.5),
    )
