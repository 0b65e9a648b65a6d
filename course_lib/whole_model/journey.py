"""The journey at a glance: each token's vector after every block, and what one token reads."""

from course_lib import live
from course_lib.live import INK, Drawing, Scene, number
from course_lib.live.shapes import FAINT, Box, Path, Shape, Text, curve, text_width
from course_lib.palette import WEIGHT
from course_lib.whole_model.panels import guesses
from course_lib.whole_model.trace import Heads, StackTrace, Trace

MOST_BLOCKS = 12  # a deeper stack is shown in pages
LANE, TOP, WIDTH = 26, 24, 445


def journey(trace: Trace) -> list[Scene]:
    """A scene for each block, with that block picked out."""
    bars, word, chance = guesses(trace, 5, 56)
    flows = [_flows(stack) for stack in trace.stacks]
    last = trace.stacks[-1].rows
    says = (
        f"Each token is a vector, and every block rewrites it. The curves show what "
        f"“{last.labels[last.focus]}” reads in each block, averaged over the heads. "
        f"From its last vector the model guesses “{word}”, at {number(chance, '{:.1%}')}."
    )
    scenes = []
    for block in range(max(map(len, flows))):
        *upper, lower = (each[min(block, len(each) - 1)] for each in flows)
        lines = [live.row(flow, "→", "memory", gap=6) for flow in upper]
        scenes.append(
            live.scene(*lines, live.row(lower, "→", bars, gap=4), live.signed_key(), says=says)
        )
    return scenes


def _flows(stack: StackTrace) -> list[Drawing]:
    count, rows, flows = len(stack.blocks), stack.rows, []
    pages = -(-count // MOST_BLOCKS)
    per_page = -(-count // pages)
    left = 10 + max(map(text_width, rows.labels))
    pitch = (WIDTH - left) / (per_page + 0.5)
    strip, height = round(min(0.48 * pitch, 96)), LANE * len(rows.labels)
    features = min(max(3, strip // 6), stack.embedded.shape[1])
    streams = [stack.embedded, *(block["ffn"].after for block in stack.blocks)]
    names: list[Shape] = [
        Text(left - 8, TOP + (i + 0.5) * LANE, word, anchor="end", bold=i == rows.focus)
        for i, word in enumerate(rows.labels)
    ]

    def vectors(stage: int, x: float) -> list[Shape]:
        shown, cell = streams[stage][:, :features], (strip / features, LANE - 8)
        limit = float(shown.abs().quantile(0.9))
        drawn = [
            live.matrix(line, signed=True, limit=limit, cell=cell, blank=gap)
            for line, gap in zip(shown, rows.gaps, strict=True)
        ]
        return [each.at(x - 2, TOP + i * LANE + 2) for i, each in enumerate(drawn)]

    for first in range(0, count, per_page):
        blocks, shapes = range(first, min(count, first + per_page)), [*names, *vectors(first, left)]
        shapes.append(Text(left + strip / 2, 10, "…" if first else "in", size=10, opacity=FAINT))
        for block in blocks:
            x = left + (block - first) * pitch + strip
            lanes = (TOP + (i + 0.5) * LANE for i in range(len(rows.labels)))
            shapes += [Path(((x, y), (x + pitch - strip, y)), opacity=0.2) for y in lanes]
            shapes += _reads(stack, block, x, pitch - strip, 0.35)
            name = f"block {block}" if pitch > 60 else str(block)
            shapes += [
                *vectors(block + 1, x + pitch - strip),
                Text(x + pitch / 2, 10, name, size=10, opacity=FAINT),
            ]
        right = left + len(blocks) * pitch + strip + 4
        if blocks.stop < count:
            shapes.append(Text(right, 10, f"… {count - 1}", INK, 10, "start", FAINT))
        page = Drawing(right, TOP + height, tuple(shapes))
        for block in blocks:
            x = left + (block - first) * pitch + strip
            ring = Box(x + 1, 0, pitch + 2, TOP + height, INK, 0.1, 1, 6, 0.35)
            reads = _reads(stack, block, x, pitch - strip, 1)
            flows.append(page._replace(shapes=(ring, page.at(0, 0), *reads)))
    return flows


def _reads(stack: StackTrace, block: int, x: float, width: float, opacity: float) -> list[Shape]:
    """A curve from every token to the one in focus, as heavy as its mean weight."""
    heads, focus = stack.blocks[block]["self_attn"].inner, stack.rows.focus
    assert isinstance(heads, Heads)
    weights = heads.weights[:, focus].mean(dim=0).nan_to_num().clamp(0, 1).tolist()
    end = (x + width, TOP + (focus + 0.5) * LANE)
    bends = [curve((x, TOP + (i + 0.5) * LANE), end, upright=False) for i in range(len(weights))]
    pairs = zip(bends, weights, strict=True)
    return [Path(bend, WEIGHT, 0.8 + 4 * weight, opacity * weight**0.4) for bend, weight in pairs]
