"""The course's map: which lesson builds which part of the model."""

from dataclasses import replace
from fnmatch import fnmatch
from typing import NamedTuple

from course_lib import live
from course_lib.live import LiveFigure, Scene
from course_lib.palette import QUERY
from course_lib.whole_model.outline import SELF_ONLY, WIDTH, WITH_CROSS, Stack, outline

STACKS = (
    Stack("encoder", "encoder block, repeated", SELF_ONLY),
    Stack("decoder", "decoder block, repeated", WITH_CROSS),
)
PARTS = (
    *(name for stack in STACKS for name in (stack.name, *stack.parts())),
    *("memory", "logits", "choice", "loss"),
)
# The lesson to open for each kind of part.
BUILT_IN = {
    "tokens": 12,
    "embedding": 7,
    "self_attn": 1,
    "cross_attn": 6,
    "ffn": 4,
    "norm1": 3,
    "norm2": 3,
    "norm3": 3,
    "encoder": 5,
    "memory": 5,
    "decoder": 6,
    "logits": 7,
    "choice": 9,
    "loss": 8,
}
_GPT = "decoder decoder.embedding decoder.self_attn decoder.ffn decoder.norm[13] logits"


class Lesson(NamedTuple):
    title: str
    lit: str  # patterns of the parts' names
    about: str


LESSONS = (
    Lesson(
        "Before you start",
        "*",
        "Tokens go in at the left, and the next comes out at the right. You will build it all.",
    ),
    Lesson(
        "Attention by hand",
        "*_attn",
        "Attention lets each token read from the others. It is the only part that does.",
    ),
    Lesson(
        "Multi-head attention",
        "*_attn",
        "Several attentions run side by side, so that a token can look for several things.",
    ),
    Lesson(
        "Layer norm and residuals",
        "*.norm?",
        "Each layer adds to a running vector, and a norm holds the numbers at a steady size.",
    ),
    Lesson(
        "The feed-forward layer",
        "*.ffn",
        "After a token has gathered from the others, this layer works on that token alone.",
    ),
    Lesson(
        "The encoder block",
        "encoder encoder.[sfn]* memory",
        "The parts so far make a block, and a stack of blocks reads a whole input.",
    ),
    Lesson(
        "The decoder",
        "decoder decoder.[scfn]*",
        "A second stack reads what has been written so far, and the encoder's memory.",
    ),
    Lesson(
        "The full model",
        "*.embedding encoder decoder memory logits",
        "Embeddings at one end and logits at the other join the two stacks into a model.",
    ),
    Lesson(
        "Training well",
        "loss",
        "The loss measures the model's surprise, and its gradient moves every parameter.",
    ),
    Lesson(
        "Decoding",
        "choice",
        "The model only scores tokens. Choosing one, and going round again, writes a text.",
    ),
    Lesson(
        "Real weights",
        _GPT,
        "GPT-2 is one stack with no cross-attention. Your blocks can run its published weights.",
    ),
    Lesson(
        "Modern blocks",
        "decoder.self_attn decoder.ffn decoder.norm[13]",
        "Today's models keep this outline, and replace each of the parts inside a block.",
    ),
    Lesson(
        "Tokens",
        "*.tokens",
        "Before the model sees a text, a tokenizer cuts it into pieces and numbers them.",
    ),
    Lesson(
        "Your own GPT",
        f"{_GPT} decoder.tokens choice loss",
        "One stack, trained by your own loop on a text, learns to write more of it.",
    ),
    Lesson(
        "Fine-tuning",
        "decoder.self_attn decoder.ffn loss",
        "A new loss and a few new parameters teach a trained model a new task.",
    ),
    Lesson(
        "Looking inside",
        "decoder decoder.self_attn decoder.norm[13] logits",
        "Read the running vector, knock heads out, and find which part does what.",
    ),
    Lesson(
        "On your own",
        "*",
        "Find the faults in broken models, and then write a whole one from a blank page.",
    ),
)


def course_map(lesson: int) -> LiveFigure:
    """The outline of the whole model, with the parts of a lesson from 0 to 16 lit."""
    if lesson not in range(len(LESSONS)):
        raise ValueError(f"The lessons are numbered 0 to {len(LESSONS) - 1}, not {lesson!r}.")
    targets = {part: BUILT_IN[part.rpartition(".")[2]] for part in PARTS}
    # An exercise asks where the norms go, so the map leaves them out until that lesson is over.
    stacks = tuple(replace(each, shows_norms=lesson > BUILT_IN["norm1"]) for each in STACKS)
    done = [0.35 if number < lesson else 0.04 for number in range(len(LESSONS))]

    def draw(shown: int) -> Scene:
        title, patterns, about = LESSONS[shown]
        lit = {part for part in PARTS if any(fnmatch(part, each) for each in patterns.split())}
        numbers = live.chips(
            range(len(LESSONS)), "", QUERY, shades=done, lit=shown, width=WIDTH, point="shown"
        )
        return live.scene(
            outline(stacks, lit, "shown", targets),
            live.row("lesson", numbers, gap=10),
            says=f"Lesson {shown}: {title}. {about}",
        )

    names = [f"{number}. {each.title}" for number, each in enumerate(LESSONS)]
    return live.live(
        draw,
        "The map of the course: an encoder above and a decoder below, with one lesson's parts lit.",
        shown=live.click("a part or a lesson", names, names[lesson]),
    )
