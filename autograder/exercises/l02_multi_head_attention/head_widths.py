"""`head_widths`: the heads of published models."""

from autograder.exercises.l02_multi_head_attention.shared import full_width_slip
from autograder.exercises.shared.attention_sizes import attention_parameters
from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step
from autograder.spec.wording import Wording


def _head_width(name: str, model: str, d_model: int, heads: int) -> Step:
    prompt = f"d_head of {model}"
    return Step(name, prompt, lambda _: d_model // heads, (full_width_slip(d_model),), points=0.25)


_HEADS_COST_PARAMETERS = Wording(
    "parameters_depend_on_heads",
    "Your count changes with the number of heads.",
    "Write down the shapes of the four projections. Where does the number of heads appear?",
)

EXERCISE = PaperExercise(
    id="head_widths",
    title="the heads of published models",
    difficulty="Easy",
    minutes=7,
    problem=Problem(
        "| model | `d_model` | heads | `d_head` |\n|---|---|---|---|\n"
        "| the 2017 base Transformer | 512 | 8 | ? |\n"
        "| GPT-2 XL | 1600 | 25 | ? |\n"
        "| GPT-3, the largest | 12288 | 96 | ? |\n"
        "| Llama 2, 7 billion | 4096 | ? | 128 |",
        (
            _head_width("base", "the 2017 base model", 512, 8),
            _head_width("gpt2", "GPT-2 XL", 1600, 25),
            _head_width("gpt3", "GPT-3", 12288, 96),
            Step(
                "llama_heads", "the number of heads of Llama 2", lambda _: 4096 // 128, points=0.25
            ),
            attention_parameters(
                "parameters", "weights and biases in one attention layer of the base model", 512, 8
            ),
            Step(
                "with_16_heads",
                "the same, if it had 16 heads",
                lambda lines: lines["parameters"],
                (
                    Slip.of(_HEADS_COST_PARAMETERS, lambda lines: lines["parameters"] * 2),
                    Slip.of(_HEADS_COST_PARAMETERS, lambda lines: lines["parameters"] // 2),
                ),
            ),
        ),
    ),
    hints=Hints(
        idea="The heads divide the model's width between them. They do not add to it.",
        formula="`d_model` = heads × `d_head`. A linear layer from m features to n has m·n weights "
        "and n biases.",
        outline="For the parameters, count one projection from 512 features to 512, then count "
        "the projections in the diagram.",
    ),
    help={"May I let Python do the arithmetic?": "Yes. A line can be a sum such as `3 * 20 + 1`."},
)
