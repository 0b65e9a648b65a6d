"""Widths, parameters and multiplications of multi-head attention, on paper."""

from autograder.exercises.heads.shapes import full_width_slip
from autograder.spec.exercise import Hints
from autograder.spec.paper import PaperExercise, Problem, Slip, Step


def attention_parameters(name: str, prompt: str, d_model: int, heads: int) -> Step:
    one_projection = d_model * d_model + d_model
    slips = (
        Slip(
            "biases_left_out",
            "You left out the biases.",
            "A linear layer has one for each of its outputs.",
            lambda _: 4 * d_model * d_model,
        ),
        Slip(
            "three_projections",
            "You counted three projections.",
            "What happens after the heads are merged?",
            lambda _: 3 * one_projection,
        ),
        Slip(
            "projections_for_each_head",
            "You gave every head four projections of the full size.",
            "The heads are slices of the same four projections.",
            lambda _: 4 * one_projection * heads,
        ),
    )
    return Step(name, prompt, lambda _: 4 * one_projection, slips)


def _head_width(name: str, model: str, d_model: int, heads: int) -> Step:
    prompt = f"d_head of {model}"
    return Step(name, prompt, lambda _: d_model // heads, (full_width_slip(d_model),), points=0.25)


_HEADS_COST_PARAMETERS = (
    "parameters_depend_on_heads",
    "Your count changes with the number of heads.",
    "Write down the shapes of the four projections. Where does the number of heads appear?",
)

HEAD_WIDTHS = PaperExercise(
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
                    Slip(*_HEADS_COST_PARAMETERS, lambda lines: lines["parameters"] * 2),
                    Slip(*_HEADS_COST_PARAMETERS, lambda lines: lines["parameters"] // 2),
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


def _multiplications(seq: int, d_model: int, heads: int) -> Problem:
    one_head = Slip(
        "one_head_counted",
        "You counted one head.",
        "Every head has a table of weights of its own.",
        lambda _: seq * seq * d_model // heads,
    )
    full_width = Slip(
        "head_has_full_width",
        "You gave each head the whole model width.",
        "How long are the vectors that one head works on?",
        lambda _: seq * seq * d_model * heads,
    )
    entries = Slip(
        "counted_entries",
        "You counted the scores, not the multiplications.",
        "Each score is a dot product. How many multiplications does one take?",
        lambda _: seq * seq * heads,
    )
    projections = (
        Slip(
            "one_projection_counted",
            "You counted one projection.",
            "How many linear layers does the diagram have?",
            lambda _: seq * d_model**2,
        ),
        Slip(
            "three_projections",
            "You counted three projections.",
            "What happens after the heads are merged?",
            lambda _: 3 * seq * d_model**2,
        ),
        Slip(
            "one_token_counted",
            "You counted the projections of one token.",
            "Every token goes through them.",
            lambda _: 4 * d_model**2,
        ),
    )
    all_doubled = Slip(
        "all_linear",
        "You doubled everything.",
        "Twice the queries meet twice the keys.",
        lambda lines: 2 * (lines["projections"] + lines["scores"] + lines["averaging"]),
    )
    all_quadrupled = Slip(
        "all_quadratic",
        "You multiplied everything by four.",
        "A projection handles each token once, however many others there are.",
        lambda lines: 4 * (lines["projections"] + lines["scores"] + lines["averaging"]),
    )
    scores_alone = Slip(
        "averaging_left_out",
        "You set the projections against the scores alone.",
        "Averaging the values costs as much again.",
        lambda _: 4 * d_model,
    )
    steps = (
        Step("projections", "in all the projections", lambda _: 4 * seq * d_model**2, projections),
        Step(
            "scores",
            "in queries times keys, over all heads",
            lambda _: seq * seq * d_model,
            (one_head, full_width, entries),
        ),
        Step(
            "averaging",
            "in weights times values, over all heads",
            lambda lines: lines["scores"],
            (one_head, full_width),
        ),
        Step(
            "twice_as_long",
            f"the total of those three for {2 * seq} tokens",
            lambda lines: 2 * lines["projections"] + 4 * (lines["scores"] + lines["averaging"]),
            (all_doubled, all_quadrupled),
        ),
        Step(
            "break_even",
            "the length at which scores plus averaging equal the projections",
            # Plain integers, because NumPy would let lines of zeros give 0 // 0 = 0.
            lambda lines: (
                seq * int(lines["projections"]) // int(lines["scores"] + lines["averaging"])
            ),
            (scores_alone,),
        ),
    )
    statement = (
        f"Self-attention runs on one sequence of {seq} tokens, with `d_model` = {d_model} and "
        f"{heads} heads."
    )
    return Problem(statement, steps)


MULTIPLICATIONS = PaperExercise(
    id="attention_multiplications",
    title="count the multiplications",
    difficulty="Medium",
    minutes=10,
    problem=_multiplications(seq=100, d_model=512, heads=8),
    hints=Hints(
        idea="Write the two shapes of each matrix product. Count one head, then all of them.",
        formula="An (a, b) matrix times a (b, c) matrix takes a·b·c multiplications.",
        outline="A projection is (100, 512) times (512, 512). One head's scores are (100, 64) "
        "times (64, 100). For the last line, write both costs with n for 100 and set them equal.",
    ),
    help={"The numbers are huge": "Type the product, such as `10 * 20 * 30`. It must be exact."},
)
