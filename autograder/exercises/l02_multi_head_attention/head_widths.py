"""`head_widths`: the heads of published models."""

import random
from collections.abc import Sequence

from autograder.exercises.l02_multi_head_attention.shared import full_width_slip
from autograder.exercises.shared.attention_sizes import attention_parameters
from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step
from autograder.spec.wording import Wording


def _head_width(name: str, model: str, d_model: int, heads: int) -> Step:
    prompt = f"d_head of {model}"
    return Step(
        name,
        prompt,
        lambda _: d_model // heads,
        (full_width_slip(d_model),),
        points=0.25,
        working=f"{d_model} / {heads}",
    )


_PUBLISHED = (
    ("the 2017 base Transformer", 512, 8),
    ("GPT-2 XL", 1600, 25),
    ("GPT-3, the largest", 12288, 96),
    ("Llama 2, 7 billion", 4096, 32),
)
_HEADS_COST_PARAMETERS = Wording(
    "parameters_depend_on_heads",
    "Your count changes with the number of heads.",
    "Write down the shapes of the four projections. Where does the number of heads appear?",
)


def _widths(models: Sequence[tuple[str, int, int]]) -> Problem:
    """Each model's name, width and number of heads. The last one's heads are to be found."""
    base, second, third, (last, width, heads) = models
    rows = [f"| {name} | {d_model} | {count} | ? |" for name, d_model, count in models[:3]]
    rows.append(f"| {last} | {width} | ? | {width // heads} |")
    return Problem(
        "\n".join(["| model | `d_model` | heads | `d_head` |", "|---|---|---|---|", *rows]),
        (
            _head_width("base", "the 2017 base model", *base[1:]),
            _head_width("gpt2", "GPT-2 XL", *second[1:]),
            _head_width("gpt3", "GPT-3", *third[1:]),
            Step(
                "llama_heads",
                "the number of heads of Llama 2",
                lambda _: heads,
                points=0.25,
                working=f"{width} / {width // heads}",
            ),
            attention_parameters(
                "parameters",
                "in one attention layer of the base model",
                *base[1:],
            ),
            Step(
                "with_16_heads",
                "the same, if it had 16 heads",
                lambda lines: lines["parameters"],
                (
                    Slip.of(_HEADS_COST_PARAMETERS, lambda lines: lines["parameters"] * 2),
                    Slip.of(_HEADS_COST_PARAMETERS, lambda lines: lines["parameters"] // 2),
                ),
                working="The projections keep their shapes, however the heads divide them.",
            ),
        ),
    )


def _own_numbers(rng: random.Random) -> Problem:
    heads = [rng.randrange(least, 2 * least) for least in (8, 17, 50, 30)]
    d_heads = [rng.randrange(32, 200, step) for step in (16, 4, 4, 4)]
    models = [(f"model {m}", h * d, h) for m, h, d in zip("ABCD", heads, d_heads, strict=True)]
    problem = _widths(models)
    return problem.reworded(
        f"These four models are made up.\n\n{problem.statement}",
        base="d_head of model A",
        gpt2="d_head of model B",
        gpt3="d_head of model C",
        llama_heads="the number of heads of model D",
        parameters="in one attention layer of model A, with biases",
    )


EXERCISE = PaperExercise(
    id="head_widths",
    title="the heads of published models",
    difficulty="Easy",
    minutes=7,
    problem=_widths(_PUBLISHED),
    vary=_own_numbers,
    hints=Hints(
        idea="The heads divide the model's width between them. They do not add to it.",
        formula="`d_model` = heads × `d_head`. A linear layer from m features to n has m·n weights "
        "and n biases.",
        outline="For the parameters, count one projection from 512 features to 512, then count "
        "the projections in the diagram.",
    ),
    help={"May I let Python do the arithmetic?": "Yes. A line can be a sum such as `3 * 20 + 1`."},
)
