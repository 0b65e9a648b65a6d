"""A model and a typed input as one live figure: the outline, and below it the part that is open."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from course_lib import live
from course_lib.inference import attention_layers, evaluating
from course_lib.live import Drawing, LiveFigure, Scene
from course_lib.live.figure import MAX_STATES
from course_lib.live.shapes import FAINT, Box, Text, Zone
from course_lib.palette import QUERY
from course_lib.whole_model import panels
from course_lib.whole_model.attention_panel import FEATURES, attention
from course_lib.whole_model.inputs import CannotShow, read
from course_lib.whole_model.journey import journey
from course_lib.whole_model.lessons import BUILT_IN
from course_lib.whole_model.outline import LOOKS, WIDTH, outline
from course_lib.whole_model.trace import Heads, StackTrace, Trace, stacks_of, trace

MOST_ROWS, FEWEST_ROWS = 10, 5
MOST_NUMBERS = 80_000  # in all the heads together, which keeps an output near half a megabyte


@dataclass(frozen=True, repr=False)
class Sentence:
    """Why there is nothing to show. A notebook prints it as it stands."""

    text: str

    def __repr__(self) -> str:
        return self.text


def open_up(
    model: Any, text: Any, tokenizer: Any, *, part: str = "journey", block: int = 0, head: int = 0
) -> LiveFigure | Sentence:
    """One forward pass on `text`, with every part to click on; or a sentence that says why not.

    An encoder-decoder takes its Corpus as `tokenizer`, and Whisper takes a sound file as `text`.
    `part`, `block` and `head` say where the view opens.
    """
    if model is None:
        return Sentence("There is no model to open up, because it could not be loaded.")
    try:
        stacks_of(model)
        with evaluating(model):
            recorded = trace(model, read(model, text, tokenizer, _room(model)))
        return _figure(recorded, part, block, head)
    except CannotShow as error:
        return Sentence(str(error))


def _room(model: Any) -> int:
    """How many rows a matrix may have. The more heads there are to show, the fewer."""
    heads = sum(getattr(layer, "n_heads", 12) for layer in attention_layers(model).values())
    rows = range(MOST_ROWS, FEWEST_ROWS, -1)
    return next(
        (n for n in rows if heads * n * (2 * n + 4 * FEATURES) <= MOST_NUMBERS), FEWEST_ROWS
    )


def _figure(recorded: Trace, start: str, first_block: int, first_head: int) -> LiveFigure:
    stacks = {each.stack.name: each for each in recorded.stacks}
    inner = [name for each in recorded.stacks for name in [*each.stack.parts(), "memory"]][:-1]
    parts = ["journey", *inner, "logits", "choice"]
    targets = {name: i for i, name in enumerate(parts)}
    layers = [step.inner for each in recorded.stacks for step in each.blocks[0].values()]
    n_heads = max(len(layer.q) for layer in layers if isinstance(layer, Heads))
    n_blocks = max(len(each.blocks) for each in recorded.stacks)
    if len(parts) * n_blocks * n_heads > MAX_STATES:
        raise CannotShow(f"{n_blocks} blocks of {n_heads} heads are too many for one view.")
    opening = [name for name in parts if start in (name, name.rpartition(".")[2])]
    if (
        not opening
        or first_block not in range(-n_blocks, n_blocks)
        or first_head not in range(n_heads)
    ):
        kinds = ", ".join(dict.fromkeys(name.rpartition(".")[2] for name in parts))
        sizes = f"blocks 0 to {n_blocks - 1}, heads 0 to {n_heads - 1}"
        raise CannotShow(f"This model has {sizes}, and the parts {kinds}.")
    journeys, outlined = journey(recorded), tuple(each.stack for each in recorded.stacks)

    @cache
    def top(name: str) -> Drawing:
        drawn = outline(outlined, {name}, "part", targets, recorded.reading.writes)
        lit = name == "journey"
        pill = (
            Box(1, 8, 136, 26, QUERY, 0.26 if lit else 0.07, 2 if lit else 0.6, 13),
            Text(69, 21, "the whole journey", size=11.5, opacity=1 if lit else FAINT, bold=lit),
            Zone(1, 8, 136, 26, "part"),
        )
        return drawn._replace(shapes=(drawn.at(0, 0), *pill))

    @cache
    def opened(name: str, block: int | None) -> list[Scene]:
        """The scenes of a part: one for each head, if it has any."""
        stack = stacks.get(name.partition(".")[0], recorded.stacks[0])
        kind = name.rpartition(".")[2]
        scenes = (
            [journeys[block or 0]]
            if kind == "journey"
            else _panels(recorded, stack, kind, block or 0)
        )
        heading = _heading(recorded, stack, kind, block)
        return [live.scene(top(name), heading, each.drawing, says=each.says) for each in scenes]

    def draw(part: int, block: int, head: int) -> Scene:
        stack, _, kind = parts[part].rpartition(".")
        if kind in ("tokens", "embedding", "memory", "logits", "choice"):
            return opened(parts[part], None)[0]
        scenes = opened(parts[part], min(block, len(stacks[stack].blocks) - 1) if stack else block)
        return scenes[min(head, len(scenes) - 1)]

    shortened = " A row marked … stands for the tokens that are left out."
    figure = live.live(
        draw,
        "One forward pass of a real model. A matrix shows its first few features, with its whole "
        "shape below it. Point at a small cell to read its number."
        + shortened
        * any(any(rows.gaps) for rows in recorded.reading.rows),
        part=live.click("a part", parts, opening[-1]),
        head=live.click("a head", [f"head {n}" for n in range(n_heads)], f"head {first_head}"),
        block=live.steps("block", map(str, range(n_blocks)), first_block),
    )
    return replace(figure, steady=False)


def _panels(recorded: Trace, stack: StackTrace, kind: str, block: int) -> list[Scene]:
    steps = stack.blocks[block]
    if kind == "self_attn":
        masked = recorded.reading.writes and stack is recorded.stacks[-1]
        return attention(steps[kind], stack.rows, stack.rows, masked)
    if kind == "cross_attn":
        return attention(steps[kind], stack.rows, recorded.stacks[0].rows, False)
    if kind == "ffn":
        return [panels.feed_forward(steps[kind], stack.rows)]
    if kind.startswith("norm"):
        step = list(steps.values())[int(kind[-1]) - 1]
        return [panels.residual(step, stack.rows, stack.stack.norm_first)]
    if kind in ("logits", "choice"):
        return [(panels.logits if kind == "logits" else panels.choice)(recorded)]
    return [
        {"tokens": panels.tokens, "embedding": panels.embedding, "memory": panels.memory}[kind](
            stack
        )
    ]


def _heading(recorded: Trace, stack: StackTrace, kind: str, block: int | None) -> Drawing:
    """The open part's name, and the lessons that build it."""
    if kind == "journey":
        title, where = "From tokens to a guess", "Click any part above to open it"
    else:
        title = (LOOKS[kind][0] if kind in LOOKS else "norm and residual add").capitalize()
        if block is not None:
            title += f" in {stack.stack.name} block {block}".replace("stack ", "")
        lessons = {"self_attn": "lessons 1 and 2", "cross_attn": "lessons 2 and 6"}
        if len(recorded.stacks) == 1:
            lessons |= {"embedding": "lessons 7 and 10", "logits": "lessons 7 and 10"}
        where = f"You build it in {lessons.get(kind, f'lesson {BUILT_IN[kind]}')}"
    shapes = (
        Box(0, 0, WIDTH, 28, live.INK, 0.06, radius=6),
        Text(10, 14, title, size=14, anchor="start", bold=True),
        Text(WIDTH - 10, 14, where, QUERY, anchor="end"),
    )
    return Drawing(WIDTH, 28, shapes)
